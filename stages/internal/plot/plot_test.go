package plot

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

const visitsCSV = `
id,arm,sex,bili
a,x,f,1
a,x,f,3
b,x,m,5
c,y,f,
c,y,f,8`

// drawLayers returns the layers of a plot's first panel.
func drawLayers(t *testing.T, s *Plot) []figure.Layer {
	t.Helper()
	if s.Data == nil {
		s.Data = stagetest.ParseTable(t, visitsCSV, "id")
	}
	r, err := s.Run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	return s.Present(r).Figures[0].Panels[0].Layers
}

func TestSupportCountsSubjectsNotRows(t *testing.T) {
	nan := math.NaN()
	for _, test := range []struct {
		plot     Plot
		expected []figure.Layer
	}{
		{Plot{Kind: "bar", X: "arm"}, []figure.Layer{figure.Bars{Values: []float64{3, 2}, Support: []int{2, 1}}}},
		{Plot{Kind: "bar", X: "arm", Y: "bili", Color: stages.Columns{"sex"}}, []figure.Layer{
			figure.Bars{Series: "f", Values: []float64{2, 8}, Support: []int{1, 1}},
			figure.Bars{Series: "m", Values: []float64{5, nan}, Support: []int{1, 0}},
		}},
		{Plot{Kind: "box", X: "arm", Y: "bili"}, []figure.Layer{figure.Boxes{Boxes: []figure.Box{
			{N: 2, Low: 1.2, Lower: 2, Median: 3, Upper: 4, High: 4.8}, {N: 1, Low: 8, Lower: 8, Median: 8, Upper: 8, High: 8},
		}}}},
		{Plot{Kind: "heatmap", X: "arm", Y: "sex", Color: stages.Columns{"bili"}}, []figure.Layer{
			figure.Heatmap{Values: [][]float64{{2, 8}, {5, nan}}, Support: [][]int{{1, 1}, {1, 0}}, Label: "bili"},
		}},
	} {
		if diff := cmp.Diff(test.expected, drawLayers(t, &test.plot), cmpopts.EquateNaNs(), cmpopts.EquateApprox(0, 1e-12)); diff != "" {
			t.Errorf("%s: %s", test.plot.Kind, diff)
		}
	}
}

// The expected values are mean(dnorm(at, x, bw.nrd0(x))) in R 4.5.3. The binning error is under 1%.
func TestDensityIsTheGaussianKernelEstimate(t *testing.T) {
	table := stagetest.ReadTable(t, "../../../examples/trajectories/data/pbcseq.csv", "id")
	if actual := estimateBandwidth(table.Column("albumin").Values); math.Abs(actual-0.087137642) > 1e-9 {
		t.Errorf("the bandwidth is %v", actual)
	}
	curve := drawLayers(t, &Plot{Kind: "density", X: "albumin", Data: table})[0].(figure.Curve)
	for k, expected := range map[int]float64{43: 0.150485363, 73: 0.934566378, 95: 0.257069395} {
		if math.Abs(curve.Y[k]/expected-1) > 0.01 {
			t.Errorf("the density at %v is %v, expected %v", curve.X[k], curve.Y[k], expected)
		}
	}
	if last := curve.Support[219]; last != 1 {
		t.Errorf("the support of the single outlier is %d subjects, expected 1", last)
	}
}

func TestGraphIsColoredByItsRows(t *testing.T) {
	table := stagetest.ParseTable(t, visitsCSV, "id")
	g := &data.Graph{Rows: table.Rows, Members: [][]int32{{0, 1, 2}, {2, 3, 4}, {2}}, Edges: []data.Edge{{From: 0, To: 1}, {From: 1, To: 2}}}
	paths := &geometry.Trajectories{Members: g.Members, Paths: [][]int32{{1, 0}}, Phenotype: []int32{0}, Phenotypes: []string{"A"}}
	n := drawLayers(t, &Plot{Kind: "graph", Data: table, Graph: g, Trajectories: paths, Color: stages.Columns{"bili", "sex"}})[0].(figure.Network)
	actual := []any{n.Colorings, n.Links, n.Nodes[0].Size, n.Routes[0].Nodes}
	expected := []any{
		[]figure.Coloring{{Name: "bili", Values: []float64{3, 6.5, 5}}, {Name: "sex", Group: []int32{0, 0, 1}, Levels: []string{"f", "m"}}},
		[]figure.Link{{From: 0, To: 1}, {From: 1, To: 2, IsBackground: true}}, 2, []int{1, 0},
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Error(diff)
	}
}

func TestRejectsInvalidInput(t *testing.T) {
	parseTable := func(text string) *data.Table { return stagetest.ParseTable(t, text, "") }
	for expected, s := range map[string]*Plot{
		`column "a" is of type category`: {Kind: "density", X: "a", Data: parseTable("a\nx")},
		"no row has all the values":      {Kind: "density", X: "a", Log: []string{"x"}, Data: parseTable("a\n0")},
		"duplicate node 1":               {Kind: "graph", Data: parseTable("node,subjects\n1,5\n1,6"), Edges: parseTable("from,to\n1,1")},
		"a node that is not in data":     {Kind: "graph", Data: parseTable("node,subjects\n1,5"), Edges: parseTable("from,to\n1,2")},
	} {
		if _, err := s.Run(stagetest.NewEnv(t)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func TestProportionsArePerColor(t *testing.T) {
	table := stagetest.ParseTable(t, "group,cohort\na,x\nb,x\nb,x\nb,x\na,y\nb,y", "")
	var actual [][]float64
	for _, layer := range drawLayers(t, &Plot{Kind: "bar", Data: table, X: "group", Color: stages.Columns{"cohort"}, Shares: true}) {
		actual = append(actual, layer.(figure.Bars).Values)
	}
	if diff := cmp.Diff([][]float64{{0.25, 0.75}, {0.5, 0.5}}, actual); diff != "" {
		t.Error(diff)
	}
}
