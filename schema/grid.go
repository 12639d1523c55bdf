package schema

import (
	"slices"
	"strings"
)

// A Grid is the set of points at which a step runs: a relation over named axes.
// An unswept step has a grid of no axes and one point.
type Grid struct {
	Axes   []*Axis
	points [][]int // indices into each axis's values
	index  map[string]int
}

// NewUnitGrid returns the grid with no axes and one point.
func NewUnitGrid() *Grid { return newGrid(nil, [][]int{nil}) }

func newAxisGrid(axis *Axis) *Grid {
	points := make([][]int, len(axis.Values))
	for i := range points {
		points[i] = []int{i}
	}
	return newGrid([]*Axis{axis}, points)
}

// newGrid indexes points. Of duplicate points, IndexOf returns the first.
func newGrid(axes []*Axis, points [][]int) *Grid {
	g := &Grid{Axes: axes, points: points, index: make(map[string]int, len(points))}
	for i := range slices.Backward(points) {
		g.index[g.Point(i).encodeKey(axes)] = i
	}
	return g
}

// Len returns the number of points.
func (g *Grid) Len() int { return len(g.points) }

// Point returns point i.
func (g *Grid) Point(i int) Point { return Point{g, i} }

// Axis returns the named axis, or nil.
func (g *Grid) Axis(name string) *Axis {
	if i := g.findAxisIndex(name); i >= 0 {
		return g.Axes[i]
	}
	return nil
}

func (g *Grid) findAxisIndex(name string) int {
	return slices.IndexFunc(g.Axes, func(a *Axis) bool { return a.Name == name })
}

// Names returns the names of the axes.
func (g *Grid) Names() []string {
	names := make([]string, len(g.Axes))
	for i, a := range g.Axes {
		names[i] = a.Name
	}
	return names
}

// IndexOf returns the index of the point that matches p on the axes of g, or -1. p must have all of those axes.
func (g *Grid) IndexOf(p Point) int {
	if p.Grid == g {
		return p.index
	}
	if i, ok := g.index[p.encodeKey(g.Axes)]; ok {
		return i
	}
	return -1
}

// Project returns the distinct points of g projected onto the axes for which keep returns true.
func (g *Grid) Project(keep func(name string) bool) *Grid {
	axes := slices.DeleteFunc(slices.Clone(g.Axes), func(a *Axis) bool { return !keep(a.Name) })
	if len(axes) == len(g.Axes) {
		return g
	}
	var points [][]int
	seen := map[string]bool{}
	for i := range g.points {
		if p := g.Point(i); !seen[p.encodeKey(axes)] {
			seen[p.encodeKey(axes)], points = true, append(points, p.projectIndices(axes))
		}
	}
	return newGrid(axes, points)
}

// Join returns the natural join of g and other. Axes that both have must have the same values.
// The last axis varies fastest.
func (g *Grid) Join(other *Grid) (*Grid, error) {
	if len(g.Axes) == 0 || g == other {
		return other, nil
	}
	if len(other.Axes) == 0 {
		return g, nil
	}
	var shared, added []*Axis
	for _, axis := range other.Axes {
		switch left := g.Axis(axis.Name); {
		case left == nil:
			added = append(added, axis)
		case left == axis || slices.Equal(slices.Sorted(slices.Values(left.Labels)), slices.Sorted(slices.Values(axis.Labels))):
			shared = append(shared, axis)
		case left.isInvalid() || axis.isInvalid():
			return nil, ErrUnknown
		default:
			return nil, axis.Key.Errorf("the axis %s conflicts with an axis of the same name at %s, which has different values",
				axis.Key.Text, left.Key.Pos).WithHint("axes with the same name are joined: use the same values for both, or rename one")
		}
	}
	matches := map[string][][]int{}
	for i := range other.points {
		p := other.Point(i)
		matches[p.encodeKey(shared)] = append(matches[p.encodeKey(shared)], p.projectIndices(added))
	}
	var points [][]int
	for i, left := range g.points {
		for _, right := range matches[g.Point(i).encodeKey(shared)] {
			points = append(points, slices.Concat(left, right))
		}
		if len(points) > MaxPoints {
			return nil, newTooManyPointsError(other.Axes[0].Key)
		}
	}
	if len(points) == 0 {
		return nil, shared[0].Key.Errorf("this sweep has no point in common with the sweep that it is joined to")
	}
	return newGrid(slices.Concat(g.Axes, added), points), nil
}

func newTooManyPointsError(n *Node) error {
	return n.Errorf("the sweep has more than %d points", MaxPoints).WithHint("sweep a coarse grid first, then refine it")
}

// A Point is one value for each axis of a grid.
type Point struct {
	Grid  *Grid
	index int
}

// Indices returns the index of the point's value on each axis. The caller must not modify it.
func (p Point) Indices() []int { return p.Grid.points[p.index] }

// Value returns the value of the named axis, or nil if the grid has no such axis.
func (p Point) Value(name string) *Node {
	if i := p.Grid.findAxisIndex(name); i >= 0 {
		return p.Grid.Axes[i].Values[p.Indices()[i]]
	}
	return nil
}

// HasValue reports whether the axis called name has the value text at this point.
func (p Point) HasValue(name, text string) bool {
	for i, axis := range p.Grid.Axes {
		if axis.Key.Text == name || axis.Name == name {
			return axis.IndexOf(text) == p.Indices()[i]
		}
	}
	return false
}

// String returns "intervals=7, overlap=0.6", or the empty string for no axes.
func (p Point) String() string {
	parts := make([]string, len(p.Grid.Axes))
	for i, axis := range p.Grid.Axes {
		parts[i] = axis.Key.Text + "=" + axis.Labels[p.Indices()[i]]
	}
	return strings.Join(parts, ", ")
}

func (p Point) encodeKey(axes []*Axis) string {
	var key strings.Builder
	for _, axis := range axes {
		i := p.Grid.findAxisIndex(axis.Name)
		key.WriteString(p.Grid.Axes[i].Labels[p.Indices()[i]])
		key.WriteByte(0)
	}
	return key.String()
}

func (p Point) projectIndices(axes []*Axis) []int {
	indices := make([]int, len(axes))
	for i, axis := range axes {
		indices[i] = p.Indices()[p.Grid.findAxisIndex(axis.Name)]
	}
	return indices
}
