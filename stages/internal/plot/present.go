package plot

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// Present implements [stages.Presenter].
func (s *Plot) Present(r *Result) figure.Section {
	f := figure.Figure{Name: cmp.Or(s.Name, s.Kind), Title: cmp.Or(s.Heading, s.formatTitle()), Caption: figure.NewText(s.formatCaption()), Finding: s.Finding}
	if len(s.Facet) == 2 {
		f.Columns = countFirstRowFacets(r.Values.Column("facet").Levels)
	}
	if s.Kind == "graph" {
		f.Panels = s.buildGraphPanels(r)
		if len(s.Color) > 0 && r.Values.Column(escapeColorName(s.Color[0])).Kind.IsDictionaryEncoded() {
			f.Legend = s.getColorLabel()
		}
		return figure.Section{Figures: []figure.Figure{f}}
	}
	if color := r.Values.Column("color"); color != nil && color.Kind.IsDictionaryEncoded() {
		f.Legend = s.getColorLabel()
	}
	for _, facet := range splitByLevel(r.Values, "facet") {
		f.Panels = append(f.Panels, s.buildPanel(facet))
	}
	s.shareAxes(f.Panels, r.Values)
	return figure.Section{Figures: []figure.Figure{f}}
}

// countFirstRowFacets counts the facets with the same first-column level as the first facet. It returns 0 unless there are several.
func countFirstRowFacets(titles []string) int {
	first, _, _ := strings.Cut(titles[0], ", ")
	if n := slices.IndexFunc(titles, func(title string) bool { return !strings.HasPrefix(title, first+", ") }); n > 1 {
		return n
	}
	return 0
}

// A levelSubset is the rows of a table at one level of a column.
type levelSubset struct {
	*data.Table
	level string
}

// splitByLevel returns a subset for each nonempty level of column by, or all of t if it has no such column.
func splitByLevel(t *data.Table, by string) []levelSubset {
	c := t.Column(by)
	if c == nil {
		return []levelSubset{{Table: t}}
	}
	var subsets []levelSubset
	for code, rows := range column.GroupBy(c.Codes, nil).Slices() {
		if len(rows) > 0 {
			subsets = append(subsets, levelSubset{t.Take(rows), c.Levels[code]})
		}
	}
	return subsets
}

func (s *Plot) buildPanel(facet levelSubset) figure.Panel {
	p := figure.Panel{Title: facet.level, X: s.buildAxis("x", s.getLabel(string(s.X)), facet), Y: s.buildAxis("y", s.getLabel(string(s.Y)), facet)}
	switch s.Kind {
	case "scatter":
		points := figure.Scatter{X: facet.Column("x").Values, Y: facet.Column("y").Values}
		if c := facet.Column("color"); c != nil {
			points.Group, points.Levels, points.Value, points.Label = c.Codes, c.Levels, c.Values, s.getColorLabel()
		}
		p.Layers = []figure.Layer{points}
	case "heatmap":
		p.Layers = []figure.Layer{s.buildHeatmap(facet.Table)}
	default:
		for _, series := range splitByLevel(facet.Table, "color") {
			p.Layers = append(p.Layers, s.buildLayer(series))
		}
	}
	switch {
	case s.Kind == "density":
		p.Y.Label = "Density"
	case s.Shares:
		p.Y = figure.Axis{Label: "Proportion of rows", Percent: true}
	case s.Kind == "bar" && s.Y == "":
		p.Y = figure.Axis{Label: "Rows", IntegerTicks: true}
	}
	return p
}

func (s *Plot) buildAxis(key, label string, values levelSubset) figure.Axis {
	axis := figure.Axis{Label: label, Log: slices.Contains(s.Log, key)}
	if c := values.Column(key); c != nil {
		axis.Levels, axis.IntegerTicks = c.Levels, c.Kind == data.Integer
	}
	return axis
}

// shareAxes gives the panels of a scatter plot one scale, so that they can be compared.
func (s *Plot) shareAxes(panels []figure.Panel, values *data.Table) {
	if s.Kind != "scatter" || len(panels) == 1 {
		return
	}
	for i := range panels {
		for key, axis := range map[string]*figure.Axis{"x": &panels[i].X, "y": &panels[i].Y} {
			if !axis.Log {
				axis.Min, axis.Max = roundOutward(slices.Min(values.Column(key).Values), slices.Max(values.Column(key).Values))
			}
		}
	}
}

// roundOutward widens a range to multiples of a power of two, so that its limits disclose no individual value.
func roundOutward(low, high float64) (float64, float64) {
	_, exponent := math.Frexp(high - low)
	step := math.Ldexp(1, exponent-4)
	return math.Floor(low/step-0.5) * step, math.Ceil(high/step+0.5) * step
}

// buildLayer draws one series of densities, boxes or bars.
func (s *Plot) buildLayer(series levelSubset) figure.Layer {
	x := series.Column("x")
	if s.Kind == "density" {
		curve := figure.Curve{Series: series.level, X: x.Values, Y: slices.Clone(series.Column("density").Values), Support: readCounts(series.Column("subjects"))}
		for k, subjects := range curve.Support {
			if subjects == 0 { // a kernel's tail would disclose the value of a nearby subject
				curve.Y[k] = math.NaN()
			}
		}
		return curve
	}
	rows := slices.Repeat([]int32{-1}, len(x.Levels))
	for row, code := range x.Codes {
		rows[code] = int32(row)
	}
	subjects := readCounts(series.Column("subjects").Take(rows))
	if s.Kind == "bar" {
		heights := getHeightColumn(series.Table).Take(rows).Values
		if s.Shares {
			total := num.Sum(series.Column("rows").Values)
			heights = analysis.Map(heights, func(count float64) float64 { return count / total })
		}
		return figure.Bars{Series: series.level, Values: heights, Support: subjects}
	}
	boxes := make([]figure.Box, len(rows))
	var q [len(boxColumns)][]float64
	for i, name := range boxColumns {
		q[i] = series.Column(name).Take(rows).Values
	}
	for i := range boxes {
		boxes[i] = figure.Box{N: subjects[i], Low: q[0][i], Lower: q[1][i], Median: q[2][i], Upper: q[3][i], High: q[4][i]}
	}
	return figure.Boxes{Series: series.level, Boxes: boxes}
}

// getHeightColumn returns the values that bars and heat maps show.
func getHeightColumn(t *data.Table) *data.Column { return cmp.Or(t.Column("mean"), t.Column("rows")) }

func (s *Plot) buildHeatmap(t *data.Table) figure.Heatmap {
	x, y, values, subjects := t.Column("x"), t.Column("y"), getHeightColumn(t).Values, readCounts(t.Column("subjects"))
	h := figure.Heatmap{Label: cmp.Or(s.getColorLabel(), "Rows")}
	for range y.Levels {
		h.Values = append(h.Values, slices.Repeat([]float64{math.NaN()}, len(x.Levels)))
		h.Support = append(h.Support, make([]int, len(x.Levels)))
	}
	for row := range t.Len {
		h.Values[y.Codes[row]][x.Codes[row]], h.Support[y.Codes[row]][x.Codes[row]] = values[row], subjects[row]
	}
	return h
}

// readCounts returns a column of counts, with 0 for missing values.
func readCounts(c *data.Column) []int {
	counts := make([]int, c.Len())
	for i, v := range c.Values {
		if !c.IsMissing(i) {
			counts[i] = int(v)
		}
	}
	return counts
}

func (s *Plot) getLabel(column string) string { return cmp.Or(s.Labels[column], column) }

// formatLevel prefixes a numeric or Boolean level with its column's label, since it is ambiguous alone.
func (s *Plot) formatLevel(column, level string) string {
	if _, err := strconv.ParseFloat(level, 64); err == nil || level == "true" || level == "false" {
		return s.getLabel(column) + " " + level
	}
	return level
}

func (s *Plot) getColorLabel() string {
	if len(s.Color) == 0 {
		return ""
	}
	return s.getLabel(s.Color[0])
}

func (s *Plot) formatTitle() string {
	x, y, color := s.getLabel(string(s.X)), s.getLabel(string(s.Y)), s.getColorLabel()
	subject, by := cmp.Or(y, "Rows"), []string{x, color}
	switch s.Kind {
	case "scatter":
		subject, by = y+" against "+x, by[1:]
	case "density":
		subject, by = x, by[1:]
	case "heatmap":
		subject, by = cmp.Or(color, "Rows"), []string{x, y}
	case "graph":
		subject = "The graph"
	}
	if by = slices.DeleteFunc(by, func(label string) bool { return label == "" }); len(by) == 0 {
		return subject
	}
	return subject + " by " + strings.Join(by, " and ")
}

func (s *Plot) formatCaption() string {
	note := ""
	switch {
	case s.Kind == "density":
		note = "Gaussian kernel density estimates with Silverman's bandwidth, each of area 1 before truncation to the range of the data."
	case s.Kind == "box":
		note = "Boxes show the median and quartiles, and whiskers the 5th and 95th percentiles."
	case s.Kind == "bar" && s.Y != "":
		note = "Bars show means."
	case s.Kind == "heatmap":
		note = "A cross marks a cell without a value."
	case s.Kind == "graph":
		note = "Nodes are sized by their number of subjects."
	}
	return strings.TrimSpace(s.Caption + " " + note)
}
