package homology

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/stages/figure"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// Present implements [stages.Presenter].
func (s *Rips) Present(r *RipsResult) figure.Section {
	v := reportView{Rips: s, RipsResult: r, hasPatterns: r.PatternCount != nil}
	section := figure.Section{
		Method: v.describeMethod(),
		Citations: []string{
			"Edelsbrunner H, Letscher D, Zomorodian A. Topological persistence and simplification. Discrete Comput Geom 2002;28:511–33.",
			"Bauer U. Ripser: efficient computation of Vietoris–Rips persistence barcodes. J Appl Comput Topol 2021;5:391–423.",
		},
		Figures: []figure.Figure{v.buildBarcode(), v.buildDiagram()},
		Tables:  []figure.Table{v.buildSummaryTable()},
	}
	cycles := v.collectCycles()
	for _, c := range cycles[:min(len(cycles), s.Draw)] {
		if f, ok := v.buildCycleFigure(c); ok {
			section.Figures = append(section.Figures, f)
		}
	}
	if len(cycles) > 0 {
		section.Tables = append(section.Tables, v.buildCycleTable(cycles))
	}
	if v.hasPatterns && len(cycles) > 0 {
		section.Findings = []figure.Text{v.describeFinding(cycles)}
	}
	if v.hasPatterns && r.Equal.Len > 0 {
		section.Tables = append(section.Tables, v.buildEqualTable())
	}
	return section
}

// A reportView formats a result for the report.
type reportView struct {
	*Rips
	*RipsResult
	hasPatterns bool
}

func (v reportView) distanceLabel() string {
	if v.hasPatterns {
		return "Jaccard distance"
	}
	return "Distance"
}

func (v reportView) describeMethod() figure.Text {
	subject, limit, resampled := "the rows", "", ""
	if v.hasPatterns {
		subject = "the patterns, under the Jaccard distance between their sets of patients,"
	} else if v.Columns != nil {
		subject = fmt.Sprintf("the rows, under the %s distance,", v.Metric)
	}
	if v.Threshold != nil {
		limit = fmt.Sprintf(" and up to a distance of %g", *v.Threshold)
	}
	if v.Survival != nil {
		resampled = fmt.Sprintf(" A representative cycle of each loop was re-evaluated in %d bootstrap resamples of the patients.", v.resampleCount(v.hasPatterns))
	}
	return figure.Textf("The Vietoris–Rips persistent homology of %v was computed modulo 2, up to dimension %d%v.%v",
		figure.Textf(subject), v.MaxDimension, figure.Textf(limit), figure.Textf(resampled))
}

// A bar is a row of the bars table.
type bar struct{ birth, death, survival float64 }

// selectBars returns the bars of a dimension, longest first.
func (v reportView) selectBars(dimension int) (bars []bar) {
	birth, death, survival := v.Bars.Column("birth").Values, v.Bars.Column("death").Values, v.Bars.Column("survival").Values
	for i, d := range v.Bars.Column("dimension").Values {
		if int(d) == dimension {
			bars = append(bars, bar{birth[i], death[i], survival[i]})
		}
	}
	return bars
}

// computeAxisMax returns the upper limit of the distance axes: the threshold, unless all bars end far below it.
func (v reportView) computeAxisMax() float64 {
	last := 0.0
	for _, x := range slices.Concat(v.Bars.Column("birth").Values, v.Bars.Column("death").Values) {
		if !math.IsInf(x, 1) {
			last = max(last, x)
		}
	}
	switch {
	case v.maxEdgeLength() > 0 && v.maxEdgeLength() <= 2*last:
		return v.maxEdgeLength()
	case last == 0:
		return 1
	}
	return 1.05 * last
}

func formatDimension(dimension int) string {
	if names := []string{"Components", "Loops", "Voids"}; dimension < len(names) {
		return fmt.Sprintf("%s (H%d)", names[dimension], dimension)
	}
	return fmt.Sprintf("H%d", dimension)
}

func (v reportView) buildSummaryTable() figure.Table {
	t := figure.Table{
		Name: "bars-by-dimension", Title: "The longest finite bar in each dimension",
		Header: toTexts("Dimension", "Birth", "Death"),
	}
	for dimension := range v.MaxDimension + 1 {
		longest, bars := bar{birth: math.NaN(), death: math.NaN()}, v.selectBars(dimension)
		if i := slices.IndexFunc(bars, func(b bar) bool { return !math.IsInf(b.death, 1) }); i >= 0 {
			longest = bars[i]
		}
		t.Rows = append(t.Rows, []figure.Text{figure.Textf(formatDimension(dimension)), formatNumber(longest.birth), formatNumber(longest.death)})
	}
	return t
}

func (v reportView) buildBarcode() figure.Figure {
	const maxBars = 100
	f := figure.Figure{Name: "barcode", Title: "Barcode"}
	f.Caption = figure.Textf("Each bar spans the distances at which one feature exists. An arrow marks a feature with infinite persistence.")
	for dimension := range v.MaxDimension + 1 {
		bars := v.selectBars(dimension)
		switch {
		case len(bars) == 0:
			continue
		case len(bars) <= maxBars:
		case dimension == 0:
			for i := range maxBars {
				bars[i] = bars[i*len(bars)/maxBars]
			}
			f.Caption = figure.Textf("%v Of the components, %d at evenly spaced ranks are drawn.", f.Caption, maxBars)
		default:
			f.Caption = figure.Textf("%v In dimension %d, the %d longest are drawn.", f.Caption, dimension, maxBars)
		}
		bars = bars[:min(len(bars), maxBars)]
		slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(a.birth, b.birth) })
		lines := figure.Intervals{Series: formatDimension(dimension)}
		for _, b := range bars {
			lines.Lower, lines.Upper = append(lines.Lower, b.birth), append(lines.Upper, b.death)
		}
		f.Panels = append(f.Panels, figure.Panel{X: figure.Axis{Label: v.distanceLabel(), Max: v.computeAxisMax()}, Layers: []figure.Layer{lines}})
	}
	return f
}

func (v reportView) buildDiagram() figure.Figure {
	const maxBars = 2000
	end := v.computeAxisMax()
	infinityLine := 1.06 * end
	layers := []figure.Layer{
		figure.Curve{X: []float64{0, end}, Y: []float64{0, end}, Style: figure.Dashed},
		figure.Rule{At: infinityLine, Label: "infinite"},
	}
	caption := "Each point is a bar. Its height above the diagonal is the persistence of the feature."
	isTruncated := false
	for dimension := range v.MaxDimension + 1 {
		bars, dots := v.selectBars(dimension), figure.Curve{Series: formatDimension(dimension), Style: figure.Dots}
		for _, b := range bars[:min(len(bars), maxBars)] {
			dots.X, dots.Y = append(dots.X, b.birth), append(dots.Y, min(b.death, infinityLine))
		}
		if isTruncated = isTruncated || len(bars) > maxBars; len(bars) > 0 {
			layers = append(layers, dots)
		}
	}
	if isTruncated {
		caption += fmt.Sprintf(" The %d longest of a dimension are drawn.", maxBars)
	}
	return figure.Figure{
		Name: "persistence-diagram", Title: "Persistence diagram", Caption: figure.Textf(caption),
		Panels: []figure.Panel{{X: figure.Axis{Label: "Birth"}, Y: figure.Axis{Label: "Death"}, Layers: layers}},
	}
}

func (v reportView) buildEqualTable() figure.Table {
	t := figure.Table{Name: "equal-patterns", Title: "Patterns with the same patients", Header: toTexts("Patterns"), Reference: true}
	var groups [][]string
	for i, group := range v.Equal.Column("group").Values {
		if int(group) > len(groups) {
			groups = append(groups, nil)
		}
		groups[int(group)-1] = append(groups[int(group)-1], v.Equal.Column("name").At(i).String())
	}
	for _, names := range groups {
		t.Rows = append(t.Rows, []figure.Text{joinTexts(" = ", toTexts(names...))})
	}
	return t
}

func toTexts(values ...string) []figure.Text { return analysis.Map(values, figure.NewText) }

func formatNumber(x float64) figure.Text { return figure.Textf("%v", figure.Number(x)) }
