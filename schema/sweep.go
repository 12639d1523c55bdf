package schema

import (
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/suggest"
)

// An Axis is a named list of values.
type Axis struct {
	Name   string // with the prefix of its scope, which keeps a pipeline's axes private
	Key    *Node  // where it is declared
	Values []*Node
	Labels []string // the text of each value, which identifies it
}

// IndexOf returns the index of the value that equals text, or -1. The text 0.50 equals the value 0.5.
func (a *Axis) IndexOf(text string) int {
	if i := slices.Index(a.Labels, text); i >= 0 {
		return i
	}
	if a.isInvalid() {
		return 0
	}
	target := a.Key.withText(text).Scalar()
	return slices.IndexFunc(a.Values, func(n *Node) bool {
		value := n.Scalar()
		return !target.Kind.IsDictionaryEncoded() && !value.Kind.IsDictionaryEncoded() && value.Value == target.Value
	})
}

// isInvalid reports whether the axis has an error, in which case it has one Unknown value.
func (a *Axis) isInvalid() bool { return a.Values[0].Kind == Unknown }

// Placeholder returns a node that interpolates to the axis's value at each point.
func (a *Axis) Placeholder() *Node {
	return &Node{Kind: Swept, Text: a.Name, Pos: a.Key.Pos, Scope: a.Key.Scope}
}

func newAxis(key *Node, values []*Node) (*Axis, error) {
	a := &Axis{Name: key.Scope.Prefix + key.Text, Key: key, Values: values}
	if !identifierPattern.MatchString(key.Text) {
		return nil, key.Errorf("invalid axis name %q", key.Text).WithHint(identifierHint)
	}
	if len(values) == 0 {
		return nil, key.Errorf("the axis %s has no values", key.Text)
	}
	seen := make(map[string]bool, len(values))
	for _, value := range values {
		label := value.String()
		if seen[label] {
			return nil, value.Errorf("the axis %s has the duplicate value %s", key.Text, label)
		}
		seen[label], a.Labels = true, append(a.Labels, label)
	}
	return a, nil
}

// readSweep expands the value of a sweep key. An axis with an error gets one Unknown value,
// so that the rest of the step can still be validated.
func (l *loader) readSweep(step *Step, n *Node) {
	n, err := new(Interpolator).Interpolate(n)
	if err == nil && n.Kind != Mapping {
		err = n.Errorf("sweep must map axes to their values, as in {bins: [8, 10], intervals: 6..14}")
	}
	if l.rejectStep(step, err); err != nil {
		return
	}
	valid := true
	for _, e := range n.Entries {
		if e.Key.Text == "exclude" {
			continue
		}
		part, err := readAxes(e)
		if err == nil {
			part, err = step.Sweep.Join(part)
		}
		if err != nil {
			l.addErrors(step.Name, err)
			valid, step.Invalid = false, step.Invalid || e.Key.Text == "points" || !identifierPattern.MatchString(e.Key.Text)
			axis := &Axis{Name: e.Key.Scope.Prefix + e.Key.Text, Key: e.Key, Values: []*Node{e.Key.asUnknown()}, Labels: []string{"?"}}
			part, err = step.Sweep.Join(newAxisGrid(axis))
		}
		if err == nil {
			step.Sweep = part
		}
	}
	for _, rule := range flattenList(n.Get("exclude")) {
		if !valid {
			break
		}
		kept, err := excludePoints(step.Sweep, rule)
		if l.addErrors(step.Name, err); err == nil {
			step.Sweep = kept
		}
	}
}

func readAxes(e Entry) (*Grid, error) {
	n, err := new(Interpolator).InterpolateAll(e.Value)
	if err != nil {
		return nil, err
	}
	if e.Key.Text == "points" {
		return readPoints(n)
	}
	var values []*Node
	for _, item := range n.AsList() {
		expanded := []*Node{item}
		if isRange(item) || n.Kind == Mapping {
			if expanded, err = expandRange(item); err != nil {
				return nil, err
			}
		}
		if values = append(values, expanded...); len(values) > MaxPoints {
			return nil, newTooManyPointsError(n)
		}
	}
	axis, err := newAxis(e.Key, values)
	if err != nil {
		return nil, err
	}
	return newAxisGrid(axis), nil
}

// readPoints reads explicit combinations.
func readPoints(n *Node) (*Grid, error) {
	if n.Kind != List || len(n.Items) == 0 || len(n.Items[0].Entries) == 0 {
		return nil, n.Errorf("points must be a list of combinations, as in [{bins: 8, overlap: 0.5}]")
	}
	first := n.Items[0]
	points := make([][]int, len(n.Items))
	var axes []*Axis
	for _, e := range first.Entries {
		var values []*Node
		index := map[string]int{}
		for i, item := range n.Items {
			value := item.Get(e.Key.Text)
			if value == nil || len(item.Entries) != len(first.Entries) {
				return nil, item.Errorf("every point must have the same axes: %s", strings.Join(first.Keys(), ", "))
			}
			if _, known := index[value.String()]; !known {
				index[value.String()], values = len(values), append(values, value)
			}
			points[i] = append(points[i], index[value.String()])
		}
		axis, err := newAxis(e.Key, values)
		if err != nil {
			return nil, err
		}
		axes = append(axes, axis)
	}
	grid := newGrid(axes, points)
	for i, item := range n.Items {
		if grid.index[grid.Point(i).encodeKey(axes)] != i {
			return nil, item.Errorf("duplicate point")
		}
	}
	return grid, nil
}

// excludePoints removes the points that match rule, which is a mapping of axis values or a condition.
func excludePoints(grid *Grid, rule *Node) (*Grid, error) {
	matches := newConditionPredicate(rule)
	if rule.Kind == Mapping {
		var err error
		if matches, err = newValuePredicate(grid, rule); err != nil {
			return nil, err
		}
	}
	var kept [][]int
	for i, indices := range grid.points {
		drop, err := matches(grid.Point(i))
		if err != nil {
			return nil, err
		}
		if !drop {
			kept = append(kept, indices)
		}
	}
	if len(kept) == 0 {
		return nil, rule.Errorf("exclude removes every point")
	}
	return newGrid(grid.Axes, kept), nil
}

// A pointPredicate reports whether a rule matches a point.
type pointPredicate func(Point) (bool, error)

// newConditionPredicate evaluates a condition, in which axes can be named with or without "sweep.".
func newConditionPredicate(condition *Node) pointPredicate {
	return func(p Point) (bool, error) {
		return (&Interpolator{Axis: p.Value}).EvaluateCondition(condition, func(name string) (any, bool) {
			if value := p.Value(condition.Scope.Prefix + name); value != nil {
				return value.Scalar().Any(), true
			}
			return nil, false
		})
	}
}

// newValuePredicate matches a mapping from axis names to a value or a list of values.
func newValuePredicate(grid *Grid, rule *Node) (pointPredicate, error) {
	rule, err := new(Interpolator).InterpolateAll(rule)
	if err != nil {
		return nil, err
	}
	listed := map[*Axis]map[*Node]bool{}
	for _, e := range rule.Entries {
		axis := grid.Axis(rule.Scope.Prefix + e.Key.Text)
		if axis == nil {
			return nil, e.Key.Errorf("this sweep has no axis %q", e.Key.Text).WithHint(suggest.FormatHint(e.Key.Text, grid.Names()))
		}
		excluded := []*Node{e.Value}
		if e.Value.Kind == List && axis.IndexOf(e.Value.String()) < 0 {
			excluded = e.Value.Items
		}
		listed[axis] = map[*Node]bool{}
		for _, value := range excluded {
			i := axis.IndexOf(value.String())
			if i < 0 {
				return nil, value.Errorf("the axis %s has no value %s", e.Key.Text, value).WithHint(suggest.FormatHint("", axis.Labels))
			}
			listed[axis][axis.Values[i]] = true
		}
	}
	return func(p Point) (bool, error) {
		return !slices.ContainsFunc(grid.Axes, func(a *Axis) bool { return listed[a] != nil && !listed[a][p.Value(a.Name)] }), nil
	}, nil
}
