package schema

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/contract"
)

// bindPipeline sets the inputs and params of scope from the arguments that step passes to p.
func (l *loader) bindPipeline(step *Step, scope *Scope, p *Pipeline) {
	var keys []string
	for _, d := range slices.Concat(p.Inputs, p.Params) {
		keys = append(keys, d.Name())
	}
	l.addErrors(step.Name, step.ValidateKeys("the pipeline "+p.Name, keys)...)

	scope.Info, scope.Outputs = p.PipelineInfo, &Node{Kind: Mapping, Entries: p.Outputs}
	scope.Inputs, scope.Params = &Node{Kind: Mapping}, &Node{Kind: Mapping}
	for _, d := range p.Inputs {
		argument := l.findArgument(step, d)
		if argument.Kind == List && len(argument.Items) == 0 && !d.Optional {
			l.addErrors(step.Name, argument.Errorf("%s must not be empty", d.Name()))
		} else if d.Axis != "" {
			argument = l.expandInputAxis(step, scope, d, argument)
		}
		scope.Inputs.Entries = append(scope.Inputs.Entries, Entry{d.key, argument})
	}
	for _, d := range p.Params {
		argument := *l.findArgument(step, d)
		argument.coerceToList = d.Type == "columns" || d.Type == "list"
		if err := d.validate(&argument); err != nil {
			l.addErrors(step.Name, err)
			argument = *argument.asUnknown()
		}
		scope.Params.Entries = append(scope.Params.Entries, Entry{d.key, &argument})
	}
}

// findArgument returns the value that step passes for d, or else the default of d, or null.
func (l *loader) findArgument(step *Step, d Declaration) *Node {
	switch argument := step.Settings.Get(d.Name()); {
	case argument != nil && (argument.Kind != Null || d.defaultValue != nil):
		return argument
	case d.defaultValue != nil:
		return d.defaultValue
	case !d.Optional:
		l.addErrors(step.Name, step.Key.Errorf("%s is required", d.Name()).WithHint(d.Name()+": "+cmp.Or(d.Doc, d.Type)))
		return step.Key.asUnknown()
	}
	return &Node{Pos: step.Key.Pos, Scope: step.Scope}
}

// expandInputAxis converts an input of the form {name: step, …} into one point per name on the axis d.Axis.
func (l *loader) expandInputAxis(step *Step, scope *Scope, d Declaration, argument *Node) *Node {
	argument, err := new(Interpolator).Interpolate(argument)
	if l.rejectStep(step, err); err != nil || argument.Kind == Null {
		return &Node{Pos: step.Key.Pos, Scope: step.Scope}
	}
	entries := argument.Entries
	for _, item := range argument.AsList() {
		if item.Kind == Scalar {
			entries = append(entries, Entry{item, item})
		}
	}
	var names []*Node
	for _, e := range entries {
		names = append(names, e.Key)
	}
	axis, err := newAxis(d.key.withText(d.Axis), names)
	if l.rejectStep(step, err); err != nil {
		return argument
	}
	scope.Sweeps = append(scope.Sweeps, newAxisGrid(axis))
	swept := axis.Placeholder()
	swept.Entries = entries
	return swept
}

// validate rejects an argument of the wrong type. One that depends on a sweep or a step is validated where it is used.
func (d Declaration) validate(argument *Node) error {
	if _, err := NewStaticInterpolator().InterpolateAll(argument); err != nil && !errors.Is(err, ErrUnknown) {
		return err
	}
	n, _ := NewStaticInterpolator().Interpolate(argument)
	if n == nil || n.Kind == Null {
		return nil
	}
	scalars := map[string]reflect.Value{
		"number": reflect.ValueOf(new(float64)), "integer": reflect.ValueOf(new(int)), "boolean": reflect.ValueOf(new(bool)),
		"text": reflect.ValueOf(new(string)), "column": reflect.ValueOf(new(string)), "expression": reflect.ValueOf(new(string)),
	}
	target, isScalar := scalars[d.Type]
	switch {
	case isScalar && n.Kind != Scalar:
		return n.Errorf("%s takes a single value, not %s", d.Name(), n).WithHint("to run several values, put " + d.Name() + " under sweep")
	case len(d.OneOf) > 0 && !slices.Contains(d.OneOf, n.Text):
		return n.Errorf("%s must be one of %s, not %s", d.Name(), strings.Join(d.OneOf, ", "), n)
	case isScalar:
		if err := contract.SetText(target.Elem(), n.Text); err != nil {
			return n.Errorf("%s must be %v, not %q", d.Name(), err, n.Text)
		}
	case argument.coerceToList && n.Kind != List:
		return n.Errorf("%s must be a list", d.Name())
	case d.Type == "mapping" && n.Kind != Mapping:
		return n.Errorf("%s must be a mapping, such as {name: value}", d.Name())
	}
	return nil
}
