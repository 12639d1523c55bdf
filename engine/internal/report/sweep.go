package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/phenoloom/phenoloom/engine/internal/disclosure"
	"github.com/phenoloom/phenoloom/internal/label"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// A Sweep is the table and figures of a step's sweep points.
type Sweep struct {
	Axes       []Axis
	PointCount int
	// Header and Rows are the table, which holds at most maxRows of the points.
	Header   []string
	Rows     []SweepRow
	Figures  []Figure
	Warnings []string
}

// An Axis is an axis of a sweep.
type Axis struct {
	Name   string
	Values []data.Scalar
}

// A Point is one point of a sweep.
type Point struct {
	Indices []int // the index of its value on each axis
	Metrics []disclosure.Metric
	// FailureReason explains why the point has no result.
	FailureReason string
	Warnings      []string
	IsSelected    bool
}

// A SweepRow is a point in the table.
type SweepRow struct {
	Cells      []data.Scalar
	IsSelected bool
}

// NewSweep tabulates and plots points, which must already be masked. ranked lists the metrics by which a select ranked them.
func NewSweep(axes []Axis, points []Point, ranked []string, mask *disclosure.Mask) (*Sweep, error) {
	s := &Sweep{Axes: axes, PointCount: len(points), Warnings: summarizeWarnings(points)}
	names := listMetricNames(points, ranked)
	s.buildTable(points, names)
	if len(points) < 4 {
		return s, nil // too few points to plot
	}
	for i, name := range choosePlotMetrics(points, names, ranked) {
		f, ok := buildSweepFigure(axes, points, name)
		if !ok {
			break
		}
		f.Name = []string{"sweep", "sweep-2"}[i]
		figures, err := newLabeler(mask, new(label.Set), nil).renderFigure(f)
		if err != nil {
			return s, err
		}
		s.Figures = append(s.Figures, figures...)
	}
	return s, nil
}

// listMetricNames returns the distinct metric names, those in ranked first.
func listMetricNames(points []Point, ranked []string) []string {
	var first, rest []string
	seen := map[string]bool{}
	for _, p := range points {
		for _, m := range p.Metrics {
			if !seen[m.Name] && slices.Contains(ranked, m.Name) {
				first = append(first, m.Name)
			} else if !seen[m.Name] {
				rest = append(rest, m.Name)
			}
			seen[m.Name] = true
		}
	}
	return append(first, rest...)
}

func (p Point) getMetric(name string) data.Scalar {
	if i := slices.IndexFunc(p.Metrics, func(m disclosure.Metric) bool { return m.Name == name }); i >= 0 {
		return p.Metrics[i].Value
	}
	return data.MissingScalar(data.Number)
}

// getNumericMetric returns the metric's value, or NaN if it is missing, masked, non-numeric or infinite.
func (p Point) getNumericMetric(name string) float64 {
	value := p.getMetric(name)
	if value.Kind <= data.Integer && isFinite(value.Value) {
		return value.Value
	}
	if digits, isRounded := strings.CutPrefix(value.Text, disclosure.RoundedPrefix); isRounded {
		if count, err := strconv.Atoi(digits); err == nil {
			return float64(count)
		}
	}
	return math.NaN()
}

// buildTable fills Header and Rows with the selected points and the first of the others, up to maxRows in total.
func (s *Sweep) buildTable(points []Point, metrics []string) {
	hasFailures := slices.ContainsFunc(points, func(p Point) bool { return p.FailureReason != "" })
	if s.Header = append(mapSlice(s.Axes, func(a Axis) string { return a.Name }), metrics...); hasFailures {
		s.Header = append(s.Header, "note")
	}
	remaining := maxRows - len(slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return !p.IsSelected }))
	for _, p := range points {
		if !p.IsSelected {
			remaining--
		}
		if !p.IsSelected && remaining < 0 || len(s.Rows) == maxRows {
			continue
		}
		row := SweepRow{IsSelected: p.IsSelected}
		for a, i := range p.Indices {
			row.Cells = append(row.Cells, s.Axes[a].Values[i])
		}
		if row.Cells = append(row.Cells, mapSlice(metrics, p.getMetric)...); hasFailures {
			row.Cells = append(row.Cells, data.String(p.FailureReason))
		}
		s.Rows = append(s.Rows, row)
	}
}

// summarizeWarnings returns the first maxListed distinct warnings, each with the number of points that reported it.
func summarizeWarnings(points []Point) []string {
	const maxListed = 8
	var distinct []string
	counts := map[string]int{}
	for _, p := range points {
		for _, warning := range p.Warnings {
			if counts[warning]++; counts[warning] == 1 {
				distinct = append(distinct, warning)
			}
		}
	}
	lines := mapSlice(distinct[:min(len(distinct), maxListed)], func(warning string) string {
		return fmt.Sprintf("at %d of %d points: %s", counts[warning], len(points), warning)
	})
	if len(distinct) > maxListed {
		lines = append(lines, fmt.Sprintf("%d more are in the step's sweep.csv", len(distinct)-maxListed))
	}
	return lines
}

// choosePlotMetrics returns up to two non-constant metrics in ranked, or else the first non-constant, non-integer metric.
func choosePlotMetrics(points []Point, names, ranked []string) []string {
	var varying, estimates []string
	for _, name := range names {
		values := slices.DeleteFunc(mapSlice(points, func(p Point) float64 { return p.getNumericMetric(name) }), math.IsNaN)
		if len(values) == 0 || slices.Min(values) == slices.Max(values) {
			continue
		}
		if slices.Contains(ranked, name) {
			varying = append(varying, name)
		} else if slices.ContainsFunc(values, func(x float64) bool { return x != math.Trunc(x) }) {
			estimates = append(estimates, name)
		}
	}
	if len(varying) == 0 {
		return estimates[:min(len(estimates), 1)]
	}
	slices.SortStableFunc(varying, func(a, b string) int { return cmp.Compare(slices.Index(ranked, a), slices.Index(ranked, b)) })
	return varying[:min(len(varying), 2)]
}

// buildSweepFigure plots metric against the one or two longest axes. A third axis with up to maxPanels values
// gets one panel per value. The remaining axes are fixed at the selected point's values.
func buildSweepFigure(axes []Axis, points []Point, metric string) (figure.Figure, bool) {
	const maxPanels = 4
	var free []int
	for a := range axes {
		if len(axes[a].Values) > 1 {
			free = append(free, a)
		}
	}
	if len(free) == 0 {
		return figure.Figure{}, false
	}
	slices.SortStableFunc(free, func(a, b int) int { return len(axes[b].Values) - len(axes[a].Values) })
	selected := slices.IndexFunc(points, func(p Point) bool { return p.IsSelected })
	slice := sweepSlice{axes: axes, points: points, metric: metric, anchor: points[max(selected, 0)].Indices, free: free[:min(len(free), 2)]}
	f := figure.Figure{Title: "Parameter sweep: " + metric}
	fixed, caption := free[len(slice.free):], ""
	if selected >= 0 {
		caption = "Selected points are marked."
	}
	if len(fixed) > 0 && len(axes[fixed[0]].Values) <= maxPanels {
		f.Panels, fixed = slice.buildPanelsAlong(fixed[0]), fixed[1:]
	} else {
		f.Panels = []figure.Panel{slice.buildPanel()}
	}
	for _, a := range fixed {
		caption += fmt.Sprintf(" %s is fixed at %s.", axes[a].Name, axes[a].Values[slice.anchor[a]])
	}
	f.Caption = figure.NewText(caption)
	return f, true
}
