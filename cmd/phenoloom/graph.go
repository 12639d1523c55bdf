package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/phenoloom/phenoloom/engine"
)

func (a *app) newGraphCommand() *cobra.Command {
	var f studyFlags
	var format string
	cmd := &cobra.Command{
		Use:   "graph STUDY",
		Short: "Draw a study's steps as Mermaid or DOT",
		Args:  requireArgCount(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			notation, ok := notations[format]
			if !ok {
				return fmt.Errorf("--format must be mermaid or dot, not %q", format)
			}
			plan, err := a.engine.Load(args[0], f.overrides)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(plan.Steps())
			}
			_, err = fmt.Fprint(a.stdout, notation.format(plan.Steps()))
			return err
		},
	}
	f.register(cmd)
	cmd.Flags().StringVar(&format, "format", "mermaid", "mermaid or dot")
	return cmd
}

// A notation holds the formats of a graph language. Names need no escaping: the checker limits their characters.
type notation struct{ start, node, edge, end string }

var notations = map[string]notation{
	"mermaid": {"flowchart TD\n", "  s%d[\"%s<br/>%s\"]\n", "  s%d --> s%d\n", ""},
	"dot":     {"digraph study {\n  node [shape=box, style=rounded]\n", "  s%d [label=\"%s\\n%s\"]\n", "  s%d -> s%d\n", "}\n"},
}

func (n notation) format(nodes []engine.Step) string {
	var b strings.Builder
	b.WriteString(n.start)
	indices := make(map[string]int, len(nodes))
	for i, node := range nodes {
		indices[node.Name] = i
		caption := node.Stage
		if len(node.Axes) > 0 {
			caption += fmt.Sprintf(" × %d", node.TaskCount)
		}
		fmt.Fprintf(&b, n.node, i, node.Name, caption)
		for _, dependency := range node.Dependencies {
			fmt.Fprintf(&b, n.edge, indices[dependency], i)
		}
	}
	return b.String() + n.end
}
