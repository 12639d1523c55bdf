// Package lockbuilder converts a run record to its lock.
package lockbuilder

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/engine/internal/disclosure"
	"github.com/phenoloom/phenoloom/engine/internal/runrecord"
	"github.com/phenoloom/phenoloom/engine/lock"
	"github.com/phenoloom/phenoloom/internal/version"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

type builder struct {
	record      *runrecord.Record
	mask        *disclosure.Mask
	newTaskMask func(*runrecord.Task) *disclosure.Mask
	// baseNames replaces the path of each source with its base name.
	baseNames *strings.Replacer
	// secrets holds the digests of the source tables that each step descends from.
	secrets []lock.Secret
	// largeSources holds the digests of all source tables that are too large to guess.
	largeSources lock.Secret
}

// Build returns the lock of a run.
func Build(p *disclosure.Publication) *lock.Lock {
	b := &builder{record: p.Record, mask: p.Mask, newTaskMask: p.NewTaskMask, baseNames: newBaseNameReplacer(p.Record)}
	b.deriveSecrets()
	l := &lock.Lock{Format: lock.Format, Phenoloom: version.Release(), Study: b.record.Name, Seed: b.record.Seed, MinCount: b.mask.MinCount, RoundTo: b.mask.RoundTo}
	for i, s := range b.record.Steps {
		if s.Pipeline == nil {
			l.Steps = append(l.Steps, b.buildStep(s, b.secrets[i]))
		}
	}
	return l
}

func newBaseNameReplacer(record *runrecord.Record) *strings.Replacer {
	var paths, pairs []string
	for _, s := range record.Steps {
		for _, f := range s.ListSources() {
			paths = append(paths, f.Name)
		}
	}
	slices.Sort(paths)
	for _, path := range slices.Backward(paths) { // a path precedes its prefixes
		pairs = append(pairs, path, path[strings.LastIndexAny(path, `/\`)+1:])
	}
	return strings.NewReplacer(pairs...)
}

func (b *builder) maskText(text string) string { return b.mask.MaskName(b.baseNames.Replace(text)) }

func (b *builder) buildStep(s *runrecord.Step, secret lock.Secret) *lock.Step {
	step := &lock.Step{Name: s.Name, Stage: s.Stage, Version: s.Definition.Version, Status: formatStatus(s), Inputs: b.formatInputs(s)}
	for _, i := range s.MetricDependencies {
		step.MetricDependencies = append(step.MetricDependencies, b.record.Steps[i].Name)
	}
	// A source table is not part of its own secret, so that its digest shows a change, and its parameters' digests the cause.
	mainSecret, paramSecret, sources := secret, secret, s.ListSources()
	if s.IsSource {
		mainSecret = b.chooseSourceSecret(isLargeSource(s))
	}
	if len(sources) > 0 {
		paramSecret = mainSecret
	}
	for _, f := range sources {
		step.Files = append(step.Files, lock.File{Name: b.maskText(f.Name), Digest: b.chooseSourceSecret(f.Size >= minUnguessableBytes).Digest(f.Digest)})
		paramSecret = paramSecret.With(f.Digest)
	}
	if first := s.FindTask((*runrecord.Task).HasKey); first != nil {
		step.Params, step.Stream = b.formatParams(first, paramSecret), digestSeeds(s)
	}
	switch t := &s.Tasks[0]; {
	case s.IsSwept():
		step.Sweep = &lock.Sweep{
			Axes: b.formatAxes(s, paramSecret), Grid: paramSecret.Digest(b.digestGrid(s)),
			Points: len(s.Tasks) - s.Count(runrecord.Skipped), Unfit: s.Count(runrecord.Unfit),
		}
		if step.Status == "" {
			step.Sweep.Digest = mainSecret.Digest(digestResults(s))
		}
	case t.HasResult():
		step.Selected, step.Metrics, step.Digests = b.formatSelection(t), b.maskMetrics(t), digestOutputs(t, mainSecret, secret)
	}
	return step
}

// formatStatus returns the empty string if the step has its result.
func formatStatus(s *runrecord.Step) string {
	switch {
	case s.Count(runrecord.Failed) > 0:
		return runrecord.Failed.String()
	case s.Count(runrecord.Blocked) > 0:
		return runrecord.Blocked.String()
	case s.Count(runrecord.Pending, runrecord.CacheMiss) > 0:
		return "not run"
	case s.Count(runrecord.Skipped) == len(s.Tasks):
		return runrecord.Skipped.String()
	case s.IsUnfit():
		return runrecord.Unfit.String()
	}
	return ""
}

func (b *builder) formatInputs(s *runrecord.Step) map[string]string {
	inputs := map[string]string{}
	for key, refs := range s.Inputs {
		var names []string
		for _, ref := range refs {
			name := ref.Output
			if ref.Name != "" {
				name = b.mask.MaskName(ref.Name) + ": " + name
			}
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		inputs[key] = strings.Join(names, ", ")
	}
	return inputs
}

// formatParams returns the parameters of a step over all its points. first is its first task with a key.
func (b *builder) formatParams(first *runrecord.Task, secret lock.Secret) map[string]lock.Value {
	s, texts := first.Step, map[string]string{}
	for _, p := range b.newTaskMask(first).FormatParams(s.Definition.Params, first.DecodeStage()) {
		texts[p.Name] = p.Value
	}
	params := map[string]lock.Value{}
	for i, f := range s.Definition.Params {
		values := listDistinct(s, func(t *runrecord.Task) string { return t.Params.Values[i] })
		switch text := texts[f.Key]; {
		case f.Type == reflect.TypeFor[stages.File](), slices.Contains(s.SweptParams, f.Key): // listed as files and axes
		case len(values) > 1:
			params[f.Key] = lock.Value{Text: "(by point)", Digest: secret.Digest(digestTexts(values))}
		case slices.Contains(s.MetricParams, f.Key): // the value may be a small count
			params[f.Key] = lock.Value{Text: "(from a metric)", Digest: secret.Digest(digestTexts(values))}
		case text != "":
			params[f.Key] = newValue(text, truncateText(text), values, secret)
		}
	}
	return params
}

// newValue shows text as its summary, and adds a digest if text is masked or differs from the summary.
func newValue(text, summary string, unmasked []string, secret lock.Secret) lock.Value {
	switch {
	case strings.Contains(text, disclosure.Elided):
		return lock.Value{Text: summary, Digest: secret.Digest(digestTexts(unmasked))}
	case summary != text:
		return lock.Value{Text: summary, Digest: lock.Secret{}.Digest(digestTexts([]string{text}))}
	}
	return lock.Value{Text: text}
}

func truncateText(text string) string {
	const maxLength = 400
	if runes := []rune(text); len(runes) > maxLength {
		return string(runes[:maxLength]) + "…"
	}
	return text
}

// formatAxes returns the axes that originate at a step.
func (b *builder) formatAxes(s *runrecord.Step, secret lock.Secret) map[string]lock.Value {
	const maxListed = 12
	axes := map[string]lock.Value{}
	for _, axis := range s.Axes {
		if axis.IsInherited && !axis.IsDeclared {
			continue
		}
		labels := make([]string, len(axis.Labels))
		for i, label := range axis.Labels {
			labels[i] = b.baseNames.Replace(label)
		}
		masked := b.mask.MaskNames(labels)
		text := "[" + strings.Join(masked, ", ") + "]"
		summary := truncateText(text)
		if n := len(masked); n > maxListed {
			summary = fmt.Sprintf("%d values from %s to %s", n, masked[0], masked[n-1])
		}
		axes[axis.Key] = newValue(text, summary, labels, secret)
	}
	return axes
}

func (b *builder) formatSelection(t *runrecord.Task) string {
	if t.Selection == nil {
		return ""
	}
	var values []string
	for a, axis := range t.Step.Select.ReducedAxes {
		values = append(values, b.maskText(axis.Key+"="+axis.Labels[t.Selection.Ranking[0].Point[a]]))
	}
	return strings.Join(values, ", ")
}

func (b *builder) maskMetrics(t *runrecord.Task) map[string]json.RawMessage {
	classified := disclosure.ClassifyMetrics(t)
	for i, m := range classified {
		classified[i].Value.Text = b.baseNames.Replace(m.Value.Text)
	}
	metrics := map[string]json.RawMessage{}
	for _, m := range b.newTaskMask(t).MaskMetrics(classified) {
		if m.IsRounded { // a comparison must not take it for the exact value
			m.Value = data.String(disclosure.RoundedPrefix + figure.Number(m.Value.Value).String())
		}
		metrics[m.Name] = lock.EncodeMetric(m.Value)
	}
	return metrics
}
