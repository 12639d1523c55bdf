package draw

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/phenoloom/phenoloom/stages/figure"
)

var (
	nan, inf = math.NaN(), math.Inf(1)
	terms    = strings.Split("Acute kidney injury,Type 2 diabetes with renal complications,Hypertension,Anemia,Heart failure,Proteinuria,"+
		"Hyperkalemia,Gout,Obesity,Sepsis,Atrial fibrillation,Chronic obstructive pulmonary disease,Edema,Dementia,Acidosis,Asthma", ",")
)

func newAxis(label string) figure.Axis { return figure.Axis{Label: label} }

func newSinglePanelFigure(name string, x, y figure.Axis, layers ...figure.Layer) figure.Figure {
	return figure.Figure{Name: name, Title: name, Legend: "Group", Panels: []figure.Panel{{X: x, Y: y, Layers: layers}}}
}

func newLayerFigure(name string, layer figure.Layer) figure.Figure {
	return newSinglePanelFigure(name, newAxis(""), newAxis(""), layer)
}

func generateSlice[T any](n int, item func(i int) T) []T {
	items := make([]T, n)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

func generateLabels(format string, n int) []string {
	return generateSlice(n, func(i int) string { return fmt.Sprintf(format, i+1) })
}

// A simulator generates the gallery's synthetic data.
type simulator struct{ *rand.Rand }

func newSimulator() simulator { return simulator{rand.New(rand.NewPCG(7, 7))} }

// buildGallery returns a realistic figure of each type.
func buildGallery() []figure.Figure {
	s := newSimulator()
	umap1, umap2 := newAxis("UMAP 1"), newAxis("UMAP 2")
	byValue := s.buildClusters(3000, 5)
	byValue.Group, byValue.Value, byValue.Label = nil, byValue.X, "C-reactive protein (mg/L)"
	return []figure.Figure{
		s.buildSurvival("survival", 3, 150), s.buildSurvival("survival-many", 14, 60), s.buildForest(), s.buildFacets(), s.buildSweep(), s.buildCodes(), s.buildBoxes(), s.buildBarcode(),
		newSinglePanelFigure("scatter", umap1, umap2, s.buildClusters(2000, 6)),
		newSinglePanelFigure("scatter-many", umap1, umap2, s.buildClusters(20000, 30)),
		newSinglePanelFigure("scatter-value", umap1, umap2, byValue),
		newSinglePanelFigure("density", umap1, umap2, buildDensity(s.buildClusters(8000, 5), false)),
		newSinglePanelFigure("density-groups", umap1, umap2, buildDensity(s.buildClusters(8000, 5), true)),
		newSinglePanelFigure("bars", figure.Axis{Label: "Prevalence", Percent: true}, figure.Axis{Levels: terms},
			figure.Bars{Series: "Training", Values: s.sampleUniform(16, 0.4)}, figure.Bars{Series: "Validation", Values: s.sampleUniform(16, 0.4)}),
		newSinglePanelFigure("bars-slanted", figure.Axis{Levels: terms}, newAxis("Patients"), figure.Bars{Values: s.sampleUniform(16, 12000)}),
		newSinglePanelFigure("histogram", figure.Axis{Label: "Visits per patient", IntegerTicks: true}, newAxis("Patients"),
			figure.Bars{At: generateSlice(25, func(i int) float64 { return float64(i + 1) }), Values: generateSlice(25, func(i int) float64 { return float64((i+1)*90) / math.Exp(float64(i)/4) })}),
		newSinglePanelFigure("bic", figure.Axis{Label: "Clusters", IntegerTicks: true}, newAxis("BIC"),
			figure.Curve{X: []float64{1, 2, 3, 4, 5, 6}, Y: []float64{61200, 55400, 53100, 52800, nan, 53000}, Style: figure.LineAndDots},
			figure.Rule{Vertical: true, At: 4, Label: "chosen"}),
		newSinglePanelFigure("p-values", figure.Axis{Label: "Odds ratio", Log: true}, figure.Axis{Label: "p", Log: true},
			figure.Curve{X: []float64{0.3, 1.2, 4, 19}, Y: []float64{1e-9, 0.4, 1e-14, 1e-40}, Style: figure.Dots}, figure.Rule{At: 0.001, Label: "p = 0.001"}),
		newLayerFigure("words", s.buildWordCloud(60)), newLayerFigure("mapper", s.buildMapper(120)), newLayerFigure("mapper-small", s.buildMapper(18)), newLayerFigure("mapper-large", s.buildMapper(2000)),
		newLayerFigure("transitions", buildTransitions(5)), newLayerFigure("two-states", buildTransitions(2)), newLayerFigure("cycle", buildCycle()), newLayerFigure("many-states", buildTransitions(12)), s.buildMaps(),
		newSinglePanelFigure("many-levels", figure.Axis{Levels: generateLabels("Ward %d", 70)}, newAxis("Patients"), figure.Bars{Values: s.sampleUniform(70, 90)}),
		newSinglePanelFigure("long-names", newAxis("Proportion"), figure.Axis{Levels: []string{strings.Join(terms[:4], " or "), strings.Join(terms, "_"), "発熱 <b>&"}},
			figure.Bars{Values: []float64{-0.2, 0.5, 0.1}}),
		newSinglePanelFigure("constant", newAxis("x"), newAxis("y"), figure.Scatter{X: []float64{3}, Y: []float64{0}, Value: []float64{7}}),
		newSinglePanelFigure("empty", newAxis("x"), newAxis("y"), figure.Scatter{}),
		newSinglePanelFigure("zoomed", figure.Axis{Label: "x", Min: 2, Max: 6}, figure.Axis{Label: "y", Max: 5},
			figure.Curve{X: []float64{0, 4, 8}, Y: []float64{0, 7, 0}, Lower: []float64{-1, 4, -1}, Upper: []float64{1, 9, 1}}),
	}
}

func (s simulator) sampleUniform(n int, limit float64) []float64 {
	return generateSlice(n, func(int) float64 { return limit * s.Float64() })
}

func (s simulator) buildSurvival(name string, groups, n int) figure.Figure {
	var layers []figure.Layer
	table := figure.AtRisk{Times: []float64{0, 1000, 2000, 3000, 4000}, Series: generateLabels("Phenotype %d", groups)}
	for g, series := range table.Series {
		c := figure.Curve{Series: series, Style: figure.Steps}
		for i, t, p := 0, 0.0, 1.0; i < n; i, t, p = i+1, t+s.ExpFloat64()*4000/float64(n), p*(1-s.Float64()*float64(g+1)*4/float64(n*groups)) {
			margin := 0.1 * math.Sqrt(t/4000)
			c.X, c.Y, c.Lower, c.Upper = append(c.X, t), append(c.Y, p), append(c.Lower, p*(1-2*margin)), append(c.Upper, min(1, p*(1+2*margin)))
		}
		layers, table.Counts = append(layers, c), append(table.Counts, []int{n, n / 2, n / 3, n / 9, -1})
	}
	return newSinglePanelFigure(name, newAxis("Days"), figure.Axis{Label: "Survival", Percent: true, Max: 1}, append(layers, table)...)
}

func (simulator) buildForest() figure.Figure {
	v := figure.Intervals{
		Estimate: []float64{1.04, 1, 0.71, 2.9, 6.1, 40, nan}, Header: "Hazard ratio (95% CI)\tp",
		Lower: []float64{1.02, nan, 0.45, 1.4, 2.2, 1e-6, nan}, Upper: []float64{1.06, nan, 1.13, 6.2, 17, 1e9, nan},
	}
	for i, e := range v.Estimate {
		v.Labels = append(v.Labels, figure.Textf("%v (%v–%v)\t%v", figure.Number(e), figure.Number(v.Lower[i]), figure.Number(v.Upper[i]), figure.PValue(0.03)))
	}
	rows := []string{"age", "sex: female", "sex: male", "stage: 2", "stage: 3", "stage: 4", "site: other"}
	return newSinglePanelFigure("forest", figure.Axis{Label: "Hazard ratio", Log: true}, figure.Axis{Levels: rows}, figure.Rule{Vertical: true, At: 1}, v)
}

func (s simulator) buildClusters(n, k int) figure.Scatter {
	x, y := s.sampleUniform(k, 4*math.Sqrt(float64(k))), s.sampleUniform(k, 4*math.Sqrt(float64(k)))
	return figure.Scatter{
		X:     generateSlice(n, func(i int) float64 { return x[i%k] + 0.6*s.NormFloat64() }),
		Y:     generateSlice(n, func(i int) float64 { return y[i%k] + 0.6*s.NormFloat64() }),
		Group: generateSlice(n, func(i int) int32 { return int32(i % k) }), Levels: generateLabels("%d", k),
	}
}

func buildDensity(s figure.Scatter, grouped bool) figure.Density {
	const cells = 40
	d := figure.Density{X: [2]float64{-3, 13}, Y: [2]float64{-3, 13}, Levels: s.Levels}
	d.Counts, d.Group = generateSlice(cells, func(int) []int { return make([]int, cells) }), generateSlice(cells, func(int) []int32 { return make([]int32, cells) })
	for i := range s.X {
		x, y := int((s.X[i]+3)/16*cells), int((s.Y[i]+3)/16*cells)
		d.Counts[y][x]++
		d.Group[y][x] = s.Group[i]
	}
	if !grouped {
		d.Group, d.Levels = nil, nil
	}
	return d
}

func (s simulator) buildFacets() figure.Figure {
	f := figure.Figure{Name: "facets", SameAxes: true}
	for k, title := range generateLabels("Cluster %d (n = 412)", 5) {
		years := generateSlice(12, func(i int) float64 { return float64(i) })
		curve := func(shift, noise float64) []float64 {
			return generateSlice(12, func(i int) float64 { return 90 - float64(k*i)*1.3 + shift + noise*s.NormFloat64() })
		}
		traces := figure.Traces{X: generateSlice(80, func(int) []float64 { return years }), Y: generateSlice(80, func(int) []float64 { return curve(6*s.NormFloat64(), 3) })}
		f.Panels = append(f.Panels, figure.Panel{Title: title, X: newAxis("Aligned time (years)"), Y: newAxis("eGFR (mL/min/1.73 m²)"),
			Layers: []figure.Layer{traces, figure.Curve{Series: "Mean", X: years, Y: curve(0, 0), Lower: curve(-8, 0), Upper: curve(8, 0)}}})
	}
	return f
}

func (s simulator) buildMaps() figure.Figure {
	f, points := figure.Figure{Name: "maps"}, s.buildClusters(1500, 5)
	for i, name := range terms[:3] {
		layer := figure.Scatter{X: points.X, Y: points.Y, Value: s.sampleUniform(1500, math.Pow10(2*i-1)), Label: name}
		f.Panels = append(f.Panels, figure.Panel{Title: name, X: newAxis("UMAP 1"), Y: newAxis("UMAP 2"), Layers: []figure.Layer{layer}})
	}
	return f
}

func (s simulator) buildSweep() figure.Figure {
	h := figure.Heatmap{Values: generateSlice(5, func(int) []float64 { return s.sampleUniform(6, 0.7) }), Label: "Silhouette", Marked: [][2]int{{2, 3}}}
	h.Values[0][0] = nan
	h.Labels = generateSlice(5, func(y int) []figure.Text {
		return generateSlice(6, func(x int) figure.Text { return figure.Textf("%v", figure.Number(h.Values[y][x])) })
	})
	return newSinglePanelFigure("sweep", figure.Axis{Label: "Intervals", Levels: generateLabels("%d0", 6)}, figure.Axis{Label: "Overlap", Levels: generateLabels("0.%d", 5)}, h)
}

func (s simulator) buildCodes() figure.Figure {
	f := figure.Figure{Name: "codes"}
	for _, cohort := range []string{"Training", "Validation"} {
		h := figure.Heatmap{Label: "Log odds ratio", Diverging: true}
		h.Values = generateSlice(16, func(int) []float64 { return generateSlice(9, func(int) float64 { return s.NormFloat64() }) })
		h.Values[3][4] = nan
		f.Panels = append(f.Panels, figure.Panel{
			Title: cohort, X: figure.Axis{Label: "Cluster", Levels: generateLabels("%d", 9)}, Y: figure.Axis{Levels: terms}, Layers: []figure.Layer{h},
		})
	}
	return f
}

func (s simulator) buildBoxes() figure.Figure {
	f := figure.Figure{Name: "boxes", Legend: "Cohort"}
	for _, variable := range []string{"Age (years)", "Urea (mmol/L)", "Respiratory rate", "Lymphocytes (10⁹/L)"} {
		p := figure.Panel{Title: variable, X: figure.Axis{Label: "Cluster", Levels: generateLabels("%d", 4)}, Y: newAxis(variable)}
		for _, cohort := range []string{"Training", "Validation"} {
			p.Layers = append(p.Layers, figure.Boxes{Series: cohort, Boxes: generateSlice(4, func(int) figure.Box {
				m := 40 + 30*s.Float64()
				return figure.Box{Low: m - 22, Lower: m - 8, Median: m, Upper: m + 10, High: m + 25}
			})})
		}
		f.Panels = append(f.Panels, p)
	}
	return f
}

func (s simulator) buildBarcode() figure.Figure {
	points := figure.Intervals{Series: "H0", Lower: make([]float64, 40), Upper: generateSlice(40, func(i int) float64 { return 0.6 / float64(i) })}
	loops := figure.Intervals{Series: "H1", Lower: s.sampleUniform(9, 0.5)}
	loops.Upper = generateSlice(9, func(i int) float64 { return loops.Lower[i] + 0.3*s.Float64() })
	return figure.Figure{Name: "barcode", Legend: "Dimension", Panels: []figure.Panel{
		{Title: "Barcode", X: newAxis("Jaccard distance"), Layers: []figure.Layer{points, loops}},
		{Title: "Persistence diagram", X: newAxis("Birth"), Y: newAxis("Death"), Layers: []figure.Layer{
			figure.Curve{X: []float64{0, 0.8}, Y: []float64{0, 0.8}, Style: figure.Dashed},
			figure.Curve{Series: "H0", X: points.Lower, Y: points.Upper, Style: figure.Dots},
			figure.Curve{Series: "H1", X: loops.Lower, Y: loops.Upper, Style: figure.Dots},
		}},
	}}
}

func (s simulator) buildWordCloud(n int) figure.WordCloud {
	return figure.WordCloud{
		Words:   generateSlice(n, func(i int) string { return terms[i%len(terms)] }),
		Weights: generateSlice(n, func(i int) float64 { return 1 / float64(i+2) }),
		Series:  generateSlice(n, func(int) string { return fmt.Sprint("Cluster ", 1+s.IntN(4)) }),
	}
}

// buildMapper returns branching chains with background edges, a few small components, and routes along two branches.
func (s simulator) buildMapper(n int) figure.Network {
	g := figure.Network{Colorings: []figure.Coloring{{Name: "Mean bilirubin (mg/dL)", Values: make([]float64, n)}}}
	parent := make([]int, n)
	for i := range n {
		g.Nodes = append(g.Nodes, figure.Node{Label: figure.Textf("%d", i+1), Size: 5 + int(60*s.ExpFloat64())})
		if i == 0 || i > n*9/10 && s.IntN(2) == 0 {
			parent[i] = i
			continue
		}
		if parent[i] = i - 1; s.IntN(3+n/15) == 0 {
			parent[i] = s.IntN(i)
		}
		g.Colorings[0].Values[i] = g.Colorings[0].Values[parent[i]] + 0.3
		g.Links = append(g.Links, figure.Link{From: parent[i], To: i}, figure.Link{From: parent[parent[i]], To: i, IsBackground: true})
	}
	for k, end := range []int{n / 2, n * 4 / 5} {
		route := figure.Route{Series: fmt.Sprint("Trajectory ", k+1), Nodes: []int{end}}
		for ; end > 0; end = parent[end] {
			route.Nodes = append(route.Nodes, parent[end])
		}
		g.Routes = append(g.Routes, route)
	}
	return g
}

func buildTransitions(n int) figure.Network {
	g := figure.Network{Ring: true, Directed: true}
	for i := range n {
		g.Nodes = append(g.Nodes, figure.Node{Label: figure.Textf("State %d", i+1), Size: 900 - 100*i})
		for step, p := range []float64{0.72, 0.2, 0.05, 0, 0.03}[:min(n, 5)] {
			if p > 0 {
				g.Links = append(g.Links, figure.Link{From: i, To: (i + step) % n, Weight: p, Label: fmt.Sprintf("%.2f", p)})
			}
		}
	}
	return g
}

func buildCycle() figure.Network {
	g := figure.Network{Ring: true}
	for i, pattern := range []string{"", " + cough", " + cough + fever, unspecified", " + fever, unspecified"} {
		g.Nodes = append(g.Nodes, figure.Node{Label: figure.Textf("Abnormal sputum%s (n = %d)", pattern, 26-3*i), Size: 26 - 3*i})
		g.Links = append(g.Links, figure.Link{From: i, To: (i + 1) % 4, Label: fmt.Sprintf("0.2%d", i)})
	}
	return g
}
