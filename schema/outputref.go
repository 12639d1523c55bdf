package schema

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/suggest"
)

// An OutputRef is a reference from an input to one output of a step.
type OutputRef struct {
	At     *Node
	Step   *Step
	Output string // empty for the main one
}

// ResolveOutputs returns the outputs that the input n refers to: one, or several tables to be joined by column.
// An omitted optional input of a pipeline refers to none.
func (v *Interpolator) ResolveOutputs(n *Node) ([]OutputRef, error) {
	n, err := v.Interpolate(n)
	if err != nil {
		return nil, err
	}
	switch n.Kind {
	case Mapping:
		return nil, n.Errorf("an input must be STEP or STEP.OUTPUT")
	case Scalar:
		return v.resolveOutputPath(n, n.Scope, strings.Split(n.Text, "."))
	}
	var all []OutputRef
	for _, item := range n.Items {
		refs, err := recurse(v, item, v.ResolveOutputs)
		if err != nil {
			return nil, err
		}
		all = append(all, refs...)
	}
	return all, nil
}

func (v *Interpolator) resolveOutputPath(at *Node, scope *Scope, path []string) ([]OutputRef, error) {
	step, rest := scope.Steps[path[0]], path[1:]
	if step == nil {
		if scope.Inputs != nil && len(rest) == 0 && scope.Inputs.Get(path[0]) != nil {
			return v.ResolveOutputs(scope.Inputs.Get(path[0]))
		}
		return nil, scope.newUnknownStepError(at, path[0])
	}
	if step.Inner == nil {
		return []OutputRef{{at, step, strings.Join(rest, ".")}}, nil
	}
	outputs := step.Inner.Outputs
	switch {
	case len(rest) == 0 && len(outputs.Entries) == 0:
		return nil, at.Errorf("the pipeline %s has no outputs", step.Inner.Info.Name).WithHint("name one of its steps: " + path[0] + ".STEP")
	case len(rest) == 0:
		return v.resolveAlias(at, outputs.Entries[0].Value)
	case len(rest) == 1 && outputs.Get(rest[0]) != nil:
		return v.resolveAlias(at, outputs.Get(rest[0]))
	}
	return v.resolveOutputPath(at, step.Inner, rest)
}

// resolveAlias resolves a pipeline's output, and keeps the caller's node at as the position of any error.
func (v *Interpolator) resolveAlias(at, output *Node) ([]OutputRef, error) {
	refs, err := recurse(v, output, v.ResolveOutputs)
	for i := range refs {
		refs[i].At = at
	}
	return refs, err
}

// ResolveMetric splits steps.path, written at the node at in this scope, into a step and a metric name.
func (s *Scope) ResolveMetric(at *Node, path []string) (*Step, string, error) {
	if len(path) < 2 {
		return nil, "", at.Errorf("a metric reference must include its step").
			WithHint("write steps.STEP.METRIC, or steps.STEP.INNER.METRIC for a pipeline, whose own expect takes INNER.METRIC")
	}
	step := s.Steps[path[0]]
	if step == nil && s.Caller != nil {
		// An input or an output of a pipeline is an alias of the step that produces it.
		if alias := cmp.Or(s.Inputs.Get(path[0]), s.Outputs.Get(path[0])); alias != nil {
			refs, err := new(Interpolator).ResolveOutputs(alias)
			if err != nil {
				return nil, "", err
			} else if len(refs) != 1 {
				return nil, "", at.Errorf("%s does not refer to exactly one step, so it has no metrics", path[0])
			}
			step = refs[0].Step
		}
	}
	switch {
	case step == nil:
		return nil, "", s.newUnknownStepError(at, path[0])
	case step.Inner != nil:
		return step.Inner.ResolveMetric(at, path[1:])
	}
	return step, strings.Join(path[1:], "."), nil
}

func (s *Scope) newUnknownStepError(at *Node, name string) error {
	names := slices.Sorted(maps.Keys(s.Steps))
	if s.Caller != nil {
		names = slices.Concat(names, s.Outputs.Keys(), s.Inputs.Keys())
	}
	return at.Errorf("unknown step %q", s.Prefix+name).WithHint(suggest.FormatHint(name, names))
}
