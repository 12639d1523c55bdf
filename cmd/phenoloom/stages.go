package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/phenoloom/phenoloom/internal/suggest"
	"github.com/phenoloom/phenoloom/schema"
	"github.com/phenoloom/phenoloom/stages/data"
)

func (a *app) newStagesCommand() *cobra.Command {
	var markdown bool
	cmd := &cobra.Command{
		Use:   "stages [NAME]",
		Short: "List the stages and pipelines, or describe one",
		Args:  requireArgCount(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			references, err := a.loadReferences(args)
			var text string
			switch {
			case err != nil:
				return err
			case a.json:
				return a.printJSON(references)
			case markdown:
				text = formatMarkdownReference(references)
			case len(args) == 1:
				text = formatPlainReference(references[0])
			default:
				text = formatReferenceList(references)
			}
			_, err = fmt.Fprint(a.stdout, text)
			return err
		},
	}
	cmd.Flags().BoolVar(&markdown, "markdown", false, "write the complete reference as Markdown")
	return cmd
}

// loadReferences returns the reference of every stage and pipeline, or only that of args[0].
func (a *app) loadReferences(args []string) ([]schema.Reference, error) {
	var all []schema.Reference
	for _, d := range a.engine.Stages() {
		all = append(all, schema.StageReference(d))
	}
	pipelines := schema.PipelineNames(a.engine.Pipelines())
	for _, name := range pipelines {
		p, err := schema.DescribePipeline(a.engine.Pipelines(), name)
		if err != nil {
			return nil, err
		}
		all = append(all, p.Reference())
	}
	if len(args) == 0 {
		return all, nil
	}
	names := slices.Concat(a.engine.StageNames(), pipelines)
	if i := slices.Index(names, args[0]); i >= 0 {
		return all[i : i+1], nil
	}
	return nil, fmt.Errorf("unknown stage %q; %s", args[0], suggest.FormatHint(args[0], names))
}

func formatReferenceList(references []schema.Reference) string {
	var names, summaries []string
	for _, r := range references {
		names, summaries = append(names, formatHeading(r)), append(summaries, r.Summary)
	}
	return formatTable([]*data.Column{data.Texts("name", names), data.Texts("summary", summaries)}, 0)
}

func formatHeading(r schema.Reference) string {
	if r.Pipeline {
		return "use: " + r.Name
	}
	return r.Name
}

type section struct {
	title string
	items []schema.Item
}

func listSections(r schema.Reference) []section {
	all := []section{{"Inputs", r.Inputs}, {"Parameters", r.Params}, {"Outputs", r.Outputs}, {"Metrics", r.Metrics}}
	return slices.DeleteFunc(all, func(s section) bool { return len(s.items) == 0 })
}

func formatPlainReference(r schema.Reference) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n", formatHeading(r), r.Summary)
	for _, s := range listSections(r) {
		fmt.Fprintf(&b, "\n%s\n", s.title)
		for _, item := range s.items {
			fmt.Fprintf(&b, "  %s\n      %s\n", strings.TrimSuffix(item.Name+": "+item.Signature(), ": "), item.Doc)
		}
	}
	return b.String()
}

func formatMarkdownReference(references []schema.Reference) string {
	escape := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace
	var b strings.Builder
	b.WriteString("# Stage reference\n\n`phenoloom stages --markdown` writes this page from the stages themselves. " +
		"A stage's first output is its main one.\n\n| Name | Summary |\n|---|---|\n")
	for _, r := range references {
		fmt.Fprintf(&b, "| [`%s`](#%s) | %s |\n", formatHeading(r), strings.ReplaceAll(formatHeading(r), ": ", "-"), escape(r.Summary))
	}
	for _, r := range references {
		fmt.Fprintf(&b, "\n## %s\n\n%s\n", formatHeading(r), escape(r.Summary))
		for _, s := range listSections(r) {
			fmt.Fprintf(&b, "\n| %s | Type | Meaning |\n|---|---|---|\n", s.title)
			for _, item := range s.items {
				fmt.Fprintf(&b, "| `%s` | %s | %s |\n", item.Name, escape(item.Signature()), escape(item.Doc))
			}
		}
	}
	return b.String()
}
