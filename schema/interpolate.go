package schema

import (
	"errors"
	"strings"

	"github.com/phenoloom/phenoloom/internal/expression"
	"github.com/phenoloom/phenoloom/internal/suggest"
)

// ErrUnknown is returned for a value that cannot be resolved: a metric of a step that has not run, or
// a value whose error is already reported. It is never reported as a diagnostic.
var ErrUnknown = errors.New("value is not resolved")

// An Interpolator substitutes params, sweep and steps for one task. The zero value resolves only params.
type Interpolator struct {
	// Axis returns the value of an axis at this point, or nil if there is no such axis.
	Axis func(interpolateName string) *Node
	// Metric returns the value of steps.path in scope.
	Metric func(scope *Scope, path []string) (any, error)

	depth, nodeCount int
	limitErr         error // a single error, however many values exceed maxNodes
}

// NewStaticInterpolator returns an interpolator for which every axis and metric is unknown.
func NewStaticInterpolator() *Interpolator {
	return &Interpolator{
		Axis:   func(string) *Node { return &Node{Kind: Unknown} },
		Metric: func(*Scope, []string) (any, error) { return nil, ErrUnknown },
	}
}

// Interpolate returns n with its own $(…) substituted, but not those of its items. A value that consists
// of one param or axis becomes that node, so it keeps its exact text and its source position.
func (v *Interpolator) Interpolate(n *Node) (*Node, error) {
	if v.nodeCount++; v.nodeCount == maxNodes+1 {
		v.limitErr = n.Errorf("the value expands to more than %d values", maxNodes)
	}
	if v.limitErr != nil {
		return nil, v.limitErr
	}
	if n.Kind == Unknown {
		return nil, ErrUnknown
	}
	if n.Kind != Swept && n.template == nil && !n.coerceToList {
		return n, nil
	}
	resolved, err := recurse(v, n, v.substitute)
	if err == nil && n.coerceToList && resolved.Kind == Scalar {
		return &Node{Kind: List, Items: []*Node{resolved}, Pos: resolved.Pos, Scope: resolved.Scope}, nil
	}
	return resolved, err
}

// recurse calls visit with a depth limit, which detects a param that refers to itself.
func recurse[T any](v *Interpolator, n *Node, visit func(*Node) (T, error)) (result T, err error) {
	if v.depth++; v.depth > 2*maxNesting {
		err = n.Errorf("this value refers to itself, or is nested more than %d deep", maxNesting)
	} else {
		result, err = visit(n)
	}
	v.depth--
	return result, err
}

func (v *Interpolator) substitute(n *Node) (*Node, error) {
	switch {
	case n.Kind == Swept:
		value, err := v.resolveAxis(func() *Node { return n }, n.Text)
		if err == nil && n.Entries != nil {
			return v.Interpolate(n.Get(value.Text))
		}
		return value, err
	case n.template == nil:
		unwrapped := *n
		unwrapped.coerceToList = false
		return &unwrapped, nil
	case len(n.template) == 1 && n.template[0].Expr != nil:
		return v.segment(n, n.template[0])
	}
	var text strings.Builder
	for _, segment := range n.template {
		part, err := v.formatSegment(n, segment)
		if err != nil {
			return nil, err
		}
		if text.WriteString(part); text.Len() > maxFileBytes {
			return nil, n.Errorf("the value expands to more than %d bytes", maxFileBytes)
		}
	}
	resolved := n.withText(text.String())
	resolved.Quoted = true
	return resolved, nil
}

func (v *Interpolator) segment(n *Node, segment expression.Segment) (*Node, error) {
	if ref, ok := segment.Expr.Ref(); ok {
		return v.resolveReference(n, ref, segment.Offset)
	}
	if names := segment.Expr.Names(); len(names) > 0 {
		return nil, n.newUndefinedNameError(names[0], segment.Offset, "$(…)")
	}
	bound, err := v.bindReferences(n, segment.Expr, segment.Offset)
	if err != nil {
		return nil, err
	}
	value, err := bound.EvaluateScalar(nil)
	if err != nil {
		return nil, n.wrapExpressionError(err, segment.Offset)
	}
	return n.withValue(value), nil
}

// newUndefinedNameError rejects a bare name in a context that has neither columns nor metrics.
func (n *Node) newUndefinedNameError(ref expression.Ref, offset int, context string) error {
	name := ref.Path[0]
	hint := "write params.NAME or sweep.AXIS; text needs quotes, and a condition on columns or metrics has no $(…)"
	if n.Scope.Params.Get(name) != nil {
		hint = "write params." + name
	}
	return n.WithOffset(offset+ref.Offset).Errorf("undefined name %q in %s", name, context).WithHint(hint)
}

func (v *Interpolator) formatSegment(n *Node, segment expression.Segment) (string, error) {
	if segment.Expr == nil {
		return segment.Text, nil
	}
	resolved, err := v.segment(n, segment)
	if err != nil {
		return "", err
	}
	if resolved.Kind == Scalar {
		return resolved.Text, nil
	}
	value, err := v.toExpressionValue(resolved)
	return expression.Format(value), err
}

// resolveReference returns the interpolated node that the reference ref in n denotes.
func (v *Interpolator) resolveReference(n *Node, ref expression.Ref, offset int) (*Node, error) {
	root, path := ref.Path[0], ref.Path[1:]
	at := func() *Node { return n.WithOffset(offset + ref.Offset) }
	switch {
	case root == "steps" && v.Metric == nil:
		return nil, at().Errorf("this value cannot depend on the result of a step").
			WithHint("inputs, axes, when and paths may depend only on params and sweep, so that the graph is known before the run")
	case root == "steps":
		value, err := v.Metric(n.Scope, path)
		if err != nil && !errors.Is(err, ErrUnknown) {
			err = at().Errorf("%v", err)
		}
		return n.withValue(value), err
	case root == "sweep":
		return v.resolveAxis(at, n.Scope.Prefix+strings.Join(path, "."))
	}
	target := n.Scope.Params
	for i, key := range path {
		if target.Kind == Unknown {
			return nil, ErrUnknown
		}
		member := target.Get(key)
		if member == nil {
			return nil, at().Errorf("%s has no %q", strings.Join(ref.Path[:i+1], "."), key).
				WithHint(suggest.FormatHint(key, target.Keys()))
		}
		var err error
		if target, err = v.Interpolate(member); err != nil {
			return nil, err
		}
	}
	return target, nil
}

// resolveAxis takes the error position as a function, because computing it dominates the cost.
func (v *Interpolator) resolveAxis(at func() *Node, name string) (*Node, error) {
	if v.Axis == nil {
		return nil, at().Errorf("this value cannot depend on the axis %q", name).
			WithHint("use literal values, or list the combinations under points")
	}
	if value := v.Axis(name); value != nil {
		return v.Interpolate(value)
	}
	return nil, at().Errorf("axis %q is not in scope", name).
		WithHint("a step can use the axes of its own sweep and of its inputs, except those that it reduces")
}

// toExpressionValue converts n to the representation that expressions use.
func (v *Interpolator) toExpressionValue(n *Node) (any, error) {
	n, err := v.Interpolate(n)
	if err != nil {
		return nil, err
	}
	switch n.Kind {
	case List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			if list[i], err = recurse(v, item, v.toExpressionValue); err != nil {
				return nil, err
			}
		}
		return list, nil
	case Mapping:
		mapping := make(map[string]any, len(n.Entries))
		for _, e := range n.Entries {
			if mapping[e.Key.Text], err = recurse(v, e.Value, v.toExpressionValue); err != nil {
				return nil, err
			}
		}
		return mapping, nil
	}
	return n.Scalar().Any(), nil
}

// InterpolateAll returns n with all nested values interpolated.
func (v *Interpolator) InterpolateAll(n *Node) (*Node, error) {
	n, err := v.Interpolate(n)
	if err != nil || len(n.Items)+len(n.Entries) == 0 {
		return n, err
	}
	resolved := &Node{Kind: n.Kind, Pos: n.Pos, Scope: n.Scope}
	for _, item := range n.Items {
		if item, err = recurse(v, item, v.InterpolateAll); err != nil {
			return nil, err
		}
		resolved.Items = append(resolved.Items, item)
	}
	for _, e := range n.Entries {
		if e.Key, err = v.Interpolate(e.Key); err != nil {
			return nil, err
		}
		if e.Value, err = recurse(v, e.Value, v.InterpolateAll); err != nil {
			return nil, err
		}
		resolved.Entries = append(resolved.Entries, e)
	}
	return resolved, nil
}
