package disclosure

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/stages/figure"
)

// maskSingleLayer returns nil if the layer is removed.
func maskSingleLayer(m *Mask, l figure.Layer) figure.Layer {
	f := m.MaskFigure(figure.Figure{Panels: []figure.Panel{{Layers: []figure.Layer{l}}}})
	if len(f.Panels) == 0 {
		return nil
	}
	return f.Panels[0].Layers[0]
}

func TestLayers(t *testing.T) {
	nan, m := math.NaN(), newObservedMask()
	m.isRounded = true
	type floats = []float64
	plain := func(texts ...string) []figure.Text { return mapSlice(texts, figure.NewText) }
	for name, c := range map[string]struct{ input, expected figure.Layer }{
		"traces":                {figure.Traces{X: []floats{{1}}, Y: []floats{{1}}}, nil},
		"a stage's grid":        {figure.Density{Counts: [][]int{{1}}}, nil},
		"a few points":          {figure.Scatter{X: floats{1, 2}, Y: floats{1, 2}}, nil},
		"bars of counts":        {figure.Bars{Values: floats{50, 2, 9}, Support: []int{50, 2, 9}}, figure.Bars{Values: floats{50, nan, 10}}},
		"bars of proportions":   {figure.Bars{Values: floats{49.0 / 102, 2.0 / 102, 51.0 / 102}, Support: []int{49, 2, 51}}, figure.Bars{Values: floats{0.5, nan, 0.5}}},
		"a box of 20":           {figure.Boxes{Boxes: []figure.Box{{N: 20, Low: 1, Lower: 2, Median: 3, Upper: 4, High: 5}}}, figure.Boxes{Boxes: []figure.Box{{N: 20, Low: 2, Lower: 2, Median: 3, Upper: 4, High: 4}}}},
		"the tail of a density": {figure.Curve{X: floats{1, 2, 3}, Y: floats{1, 1, nan}, Support: []int{9, 2, 0}}, figure.Curve{X: floats{1, nan, nan}, Y: floats{1, nan, nan}}},
		"bars of means":         {figure.Bars{Values: floats{1, 2, 3}, Support: []int{50, 2, 9}}, figure.Bars{Values: floats{1, nan, 3}}},
		"bars without support":  {figure.Bars{Series: "P123", Values: floats{1}}, figure.Bars{Series: Elided, Values: floats{1}}},
		"a box":                 {figure.Boxes{Boxes: []figure.Box{{N: 3, Median: 1}}}, figure.Boxes{Boxes: []figure.Box{{Low: nan, Lower: nan, Median: nan, Upper: nan, High: nan}}}},
		"a word":                {figure.WordCloud{Words: []string{"Q1", "E11.9"}}, figure.WordCloud{Words: []string{Elided, "E11.9"}}},
		"numbers at risk":       {figure.AtRisk{Times: floats{0, 1, 2}, Counts: [][]int{{50, 48, 30}, {13, 13, 6}, {1, 0, 0}}}, figure.AtRisk{Times: floats{0, 1, 2}, Counts: [][]int{{50, 50, 30}, {15, 15, 5}, {-1, 0, 0}}}},
		"a labelled proportion": {figure.Intervals{Estimate: floats{0.1, 0.5}, Labels: []figure.Text{figure.FormatCountPercent(2, 20), figure.FormatCountPercent(10, 20)}}, figure.Intervals{Estimate: floats{nan, 0.5}, Labels: plain("<5", "~10 (50.0%)")}},
		"a survival curve": {
			figure.Curve{Style: figure.Steps, X: floats{0, 11.3, 22.7, 33.1, 44.9, 90}, Y: floats{1, 0.9, 0.75, 0.75, 0.6, 0.3}, Support: []int{20, 20, 18, 15, 10, 2}},
			figure.Curve{Style: figure.Steps, X: floats{0, 23, 44.5}, Y: floats{1, 0.75, 0.75}},
		},
		"one event among many who are censored": {
			figure.Curve{Style: figure.Steps, X: floats{0, 10, 20.3, 30}, Y: floats{1, 1, 0.95, 0.95}, Support: []int{40, 40, 20, 10}, Ticks: []bool{false, true, true, true}},
			figure.Curve{Style: figure.Steps, X: floats{0, 20}, Y: floats{1, 1}},
		},
		"a rare word": {
			figure.WordCloud{Words: []string{"gout", "kuru"}, Weights: floats{1, 2}, Support: []int{9, 2}},
			figure.WordCloud{Words: []string{"gout"}, Weights: floats{1}},
		},
		"a table of counts": {
			figure.Heatmap{Values: []floats{{2, 10, 30}, {20, 40, 50}, {60, 70, 80}}, Support: [][]int{{2, 10, 30}, {20, 40, 50}, {60, 70, 80}}},
			figure.Heatmap{Values: []floats{{nan, 10, 30}, {20, 40, 50}, {60, 70, 80}}},
		},
		"a network": {
			figure.Network{
				Nodes:     []figure.Node{{Label: figure.Textf("n = %v", figure.NewCount(3)), Size: 3}, {Label: figure.NewText("b"), Size: 9}},
				Colorings: []figure.Coloring{{Values: floats{71, 60}}, {Group: []int32{0, 0}}},
			},
			figure.Network{
				Nodes:     []figure.Node{{Label: figure.NewText("n = <5"), Size: 1}, {Label: figure.NewText("b"), Size: 10}},
				Colorings: []figure.Coloring{{Values: floats{nan, 60}}, {Group: []int32{-1, 0}}},
			},
		},
	} {
		before := fmt.Sprintf("%+v", c.input)
		if actual, expected := fmt.Sprintf("%+v", maskSingleLayer(m, c.input)), fmt.Sprintf("%+v", c.expected); actual != expected {
			t.Errorf("%s:\n  actual %s\nexpected %s", name, actual, expected)
		}
		if fmt.Sprintf("%+v", c.input) != before {
			t.Errorf("%s: masking modified the input figure", name)
		}
	}
}

func TestRowLevelKeepsPointsAndTraces(t *testing.T) {
	m := New(Policy{MinCount: 5, RowLevel: true})
	for _, l := range []figure.Layer{figure.Scatter{X: []float64{1}, Y: []float64{2}}, figure.Traces{X: [][]float64{{1}}, Y: [][]float64{{2}}},
		figure.Curve{Style: figure.Steps, X: []float64{1}, Y: []float64{1}, Ticks: []bool{true}}} {
		if actual := maskSingleLayer(m, l); fmt.Sprint(actual) != fmt.Sprint(l) {
			t.Errorf("%v became %v", l, actual)
		}
	}
}

func TestDensityShowsNoSmallCellAndNoOutlier(t *testing.T) {
	const outlier = 1e6
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(10, 300).Draw(t, "n")
		values := rapid.SliceOfN(rapid.Float64Range(-50, 50), n, n)
		s := figure.Scatter{X: append(values.Draw(t, "x"), outlier), Y: append(values.Draw(t, "y"), 0), Value: append(values.Draw(t, "value"), outlier)}
		m := newDefaultMask()
		d := maskSingleLayer(m, s).(figure.Density)
		counts, means := slices.Concat(d.Counts...), slices.Concat(d.Value...)
		for i, count := range counts {
			if m.IsSmall(count) || (count == 0) != math.IsNaN(means[i]) || math.Abs(means[i]) > 50.001 {
				t.Fatalf("a cell of %d rows has the mean %v", count, means[i])
			}
		}
		if d.X[1] >= outlier {
			t.Fatalf("the grid spans %v", d.X)
		}
	})
}

func TestAPanelThatOnlyAddedTracesIsRemoved(t *testing.T) {
	base, traces := figure.Curve{X: []float64{1}, Y: []float64{2}}, figure.Traces{X: [][]float64{{1}}, Y: [][]float64{{2}}}
	f := newDefaultMask().MaskFigure(figure.Figure{Panels: []figure.Panel{{Layers: []figure.Layer{base}}, {Layers: []figure.Layer{base, traces}}}})
	if len(f.Panels) != 1 {
		t.Errorf("%d panels remain, expected 1", len(f.Panels))
	}
}
