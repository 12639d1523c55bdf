package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// A sweepSlice is the set of sweep points that differ from anchor only on the one or two axes in free.
type sweepSlice struct {
	axes   []Axis
	points []Point
	metric string
	anchor []int
	free   []int
}

func (s sweepSlice) filterPoints() []Point {
	return slices.DeleteFunc(slices.Clone(s.points), func(p Point) bool {
		for a, i := range p.Indices {
			if i != s.anchor[a] && !slices.Contains(s.free, a) {
				return true
			}
		}
		return false
	})
}

func (s sweepSlice) buildPanelsAlong(axis int) []figure.Panel {
	panels := make([]figure.Panel, len(s.axes[axis].Values))
	s.anchor = slices.Clone(s.anchor)
	for i, value := range s.axes[axis].Values {
		s.anchor[axis] = i
		panels[i] = s.buildPanel()
		panels[i].Title = s.axes[axis].Name + " = " + value.String()
	}
	return panels
}

func (s sweepSlice) buildPanel() figure.Panel {
	isText := func(v data.Scalar) bool { return v.Kind > data.Integer || v.IsMissing() }
	const minCurvePoints, maxCurves = 20, 8
	switch values := s.axes[s.free[0]].Values; {
	case len(s.free) == 2 && len(values) >= minCurvePoints && len(s.axes[s.free[1]].Values) <= maxCurves && !slices.ContainsFunc(values, isText):
		return s.buildMultiCurvePanel()
	case len(s.free) == 2:
		return s.buildHeatmapPanel()
	case slices.ContainsFunc(values, isText):
		return s.buildDotPanel()
	}
	return s.buildCurvePanel()
}

func (s sweepSlice) buildCurvePanel() figure.Panel {
	const maxDots = 100
	axis, members := s.axes[s.free[0]], s.filterPoints()
	x := func(p Point) float64 { return axis.Values[p.Indices[s.free[0]]].Value }
	slices.SortStableFunc(members, func(a, b Point) int { return cmp.Compare(x(a), x(b)) })
	curve := figure.Curve{X: mapSlice(members, x), Y: mapSlice(members, func(p Point) float64 { return p.getNumericMetric(s.metric) })}
	if len(members) <= maxDots {
		curve.Style = figure.LineAndDots
	}
	isInteger := !slices.ContainsFunc(axis.Values, func(v data.Scalar) bool { return v.Kind != data.Integer })
	panel := figure.Panel{X: figure.Axis{Label: axis.Name, IntegerTicks: isInteger}, Y: figure.Axis{Label: s.metric}, Layers: []figure.Layer{curve}}
	selected := slices.DeleteFunc(members, func(p Point) bool { return !p.IsSelected })
	for _, p := range selected {
		rule := figure.Rule{Vertical: true, At: x(p), Label: "selected"}
		if len(selected) > 1 {
			rule.Label = axis.Values[p.Indices[s.free[0]]].String()
		}
		panel.Layers = append(panel.Layers, rule)
	}
	return panel
}

// buildMultiCurvePanel plots one curve along the longer axis per value of the shorter axis, with a dot on each selected point.
func (s sweepSlice) buildMultiCurvePanel() figure.Panel {
	longAxis, shortAxis := s.free[0], s.free[1]
	selected := figure.Curve{Style: figure.Dots}
	for _, p := range s.filterPoints() {
		if p.IsSelected {
			selected.X, selected.Y = append(selected.X, s.axes[longAxis].Values[p.Indices[longAxis]].Value), append(selected.Y, p.getNumericMetric(s.metric))
		}
	}
	s.free = s.free[:1]
	panels := s.buildPanelsAlong(shortAxis)
	combined := figure.Panel{X: panels[0].X, Y: panels[0].Y}
	for _, p := range panels {
		curve := p.Layers[0].(figure.Curve)
		curve.Series, curve.Style = p.Title, figure.Line
		combined.Layers = append(combined.Layers, curve)
	}
	combined.Layers = append(combined.Layers, selected)
	return combined
}

func (s sweepSlice) buildDotPanel() figure.Panel {
	y, first := s.buildAxisWindow(s.free[0])
	dots := figure.Curve{Style: figure.Dots}
	selected := figure.Curve{Style: figure.Dots, Series: "selected"}
	for _, p := range s.filterPoints() {
		if i := p.Indices[s.free[0]] - first; i >= 0 && i < len(y.Levels) {
			target := &dots
			if p.IsSelected {
				target = &selected
			}
			target.X, target.Y = append(target.X, p.getNumericMetric(s.metric)), append(target.Y, float64(i))
		}
	}
	panel := figure.Panel{X: figure.Axis{Label: s.metric}, Y: y, Layers: []figure.Layer{dots}}
	if selected.X != nil {
		panel.Layers = append(panel.Layers, selected)
	}
	return panel
}

func (s sweepSlice) buildHeatmapPanel() figure.Panel {
	x, left := s.buildAxisWindow(s.free[0])
	y, top := s.buildAxisWindow(s.free[1])
	heat := figure.Heatmap{Label: s.metric}
	for range y.Levels {
		heat.Values = append(heat.Values, slices.Repeat([]float64{math.NaN()}, len(x.Levels)))
	}
	for _, p := range s.filterPoints() {
		column, row := p.Indices[s.free[0]]-left, p.Indices[s.free[1]]-top
		if column < 0 || column >= len(x.Levels) || row < 0 || row >= len(y.Levels) {
			continue
		}
		if heat.Values[row][column] = p.getNumericMetric(s.metric); p.IsSelected {
			heat.Marked = append(heat.Marked, [2]int{row, column})
		}
	}
	return figure.Panel{X: x, Y: y, Layers: []figure.Layer{heat}}
}

// buildAxisWindow returns a categorical axis of up to maxLevels values of axis a around the anchor, and the index of the first.
func (s sweepSlice) buildAxisWindow(a int) (figure.Axis, int) {
	const maxLevels = 50
	values := s.axes[a].Values
	first := max(0, min(s.anchor[a]-maxLevels/2, len(values)-maxLevels))
	return figure.Axis{Label: s.axes[a].Name, Levels: mapSlice(values[first:min(first+maxLevels, len(values))], data.Scalar.String)}, first
}
