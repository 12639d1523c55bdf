package mapper

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/metric/metrictest"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func mustBuildForest(s *metric.Space, c Cover, rows []int32) *Forest {
	return must(BuildForest(parallel.Workers{}, s, c, rows, 64))
}

func toOneBased(lists [][]int32) [][]int32 {
	for _, list := range lists {
		for i := range list {
			list[i]++
		}
	}
	return lists
}

func listEdges(g *Graph) (ends [][]int32) {
	for _, e := range g.Edges() {
		ends = append(ends, []int32{e.From, e.To})
	}
	return ends
}

func TestMatchesTDAmapper(t *testing.T) {
	var reference struct {
		Cases []struct {
			Name                 string
			Intervals            []int
			Overlap              float64
			Bins                 int
			Lower, Upper         [][]float64
			Cutoffs              []*float64
			Cells                []int32
			Members, Grid, Nerve [][]int32
		}
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/tdamapper.json")), &reference); err != nil {
		t.Fatal(err)
	}
	x, lenses := metrictest.LoadVisits(t)
	s := metrictest.NewSpace(t, metric.Cosine, x)
	for _, c := range reference.Cases {
		t.Run(c.Name, func(t *testing.T) {
			assertEqual := func(label string, expected, actual any, tolerance float64) {
				t.Helper()
				if diff := cmp.Diff(expected, actual, cmpopts.EquateApprox(0, tolerance)); diff != "" {
					t.Errorf("%s (-expected +actual):\n%s", label, diff)
				}
			}
			for l, lens := range lenses {
				in := newIntervals(lens, s.Rows(), c.Intervals[l], c.Overlap)
				assertEqual("intervals", [][]float64{c.Lower[l], c.Upper[l]}, [][]float64{in.lower, in.upper}, 1e-12)
			}
			cellIndex := func(cell Cell) int32 { return cell.Intervals[0] + int32(c.Intervals[0])*cell.Intervals[1] }
			forest := mustBuildForest(s, Cover{lenses, c.Intervals, c.Overlap}, s.Rows())
			for _, tree := range forest.Trees {
				expected := math.Inf(1)
				if cutoff := c.Cutoffs[cellIndex(tree.Cell)]; cutoff != nil {
					expected = *cutoff
				}
				assertEqual("cutoff", expected, tree.findCutoff(c.Bins), 1e-9)
			}
			nerve := must(forest.Cut(c.Bins, Nerve))
			var cells []int32
			for _, node := range nerve.Clusters {
				cells = append(cells, cellIndex(node)+1)
			}
			assertEqual("cells", c.Cells, cells, 0)
			if !slices.EqualFunc(c.Members, toOneBased(nerve.Members()), slices.Equal) {
				t.Error("node members differ from the reference")
			}
			assertEqual("nerve", c.Nerve, toOneBased(listEdges(nerve)), 0)
			assertEqual("grid", c.Grid, toOneBased(listEdges(must(forest.Cut(c.Bins, Grid)))), 0)
		})
	}
}

func TestDegenerateCellsGiveOneNode(t *testing.T) {
	tests := []struct {
		name   string
		metric metric.Metric
		x      num.Matrix
	}{
		{"one row", metric.Euclidean, num.Matrix{Rows: 1, Cols: 1, Data: []float64{1}}},
		{"two rows", metric.Euclidean, num.Matrix{Rows: 2, Cols: 1, Data: []float64{1, 9}}},
		{"equal rows", metric.Euclidean, num.Matrix{Rows: 3, Cols: 1, Data: []float64{1, 1, 1}}},
		{"an equilateral triangle up to rounding error", metric.Euclidean, num.Matrix{Rows: 3, Cols: 2, Data: []float64{0, 0, 1, 0, 0.5, math.Sqrt(0.75)}}},
		{"parallel rows up to rounding error", metric.Cosine, num.Matrix{Rows: 3, Cols: 2, Data: []float64{0.1, 0.7, 0.3, 2.1, 1, 7}}},
	}
	for _, test := range tests {
		s := metrictest.NewSpace(t, test.metric, &test.x)
		g := must(mustBuildForest(s, Cover{[][]float64{make([]float64, s.Len())}, []int{1}, 0}, s.Rows()).Cut(10, Nerve))
		if g.NodeCount() != 1 {
			t.Errorf("%s: got the nodes %v", test.name, g.Members())
		}
	}
}

func TestLimits(t *testing.T) {
	x := metrictest.GenerateRows(num.NewRand(1), 3000, 2, 1000)
	s, lens := metrictest.NewSpace(t, metric.Euclidean, x), x.Data[:x.Rows]
	_, coverErr := BuildForest(parallel.Workers{}, s, Cover{slices.Repeat([][]float64{lens}, 70), slices.Repeat([]int{10}, 70), 0.9}, s.Rows(), 10)
	cut := func(trees int) error {
		_, err := (&Forest{Rows: 1, Trees: slices.Repeat([]Tree{{Rows: []int32{0}}}, trees)}).Cut(10, Nerve)
		return err
	}
	for limit, err := range map[int]error{MaxCellsPerRow: coverErr, MaxNodes: cut(MaxNodes + 1), MaxEdges: cut(2001)} {
		if actual, ok := errors.AsType[*SizeError](err); !ok || actual.Limit != limit {
			t.Errorf("got %v, expected the limit of %d", err, limit)
		}
	}
}

func TestLabels(t *testing.T) {
	// No row has the last label, so it is ignored.
	labels := Labels{Codes: []int32{0, 0, 0, 1, 1, 2, -1}, Levels: 4}
	if label, proportion := labels.FindMajority([]int32{3, 0, 6}); label != 0 || proportion != 0.5 {
		t.Errorf("a tie gives label %d with proportion %v", label, proportion)
	}
	if label, _ := labels.FindMajority([]int32{6}); label != -1 {
		t.Errorf("a node without labels has label %d", label)
	}
	// Rows count 3, 2, 1 and nodes 2, 2, 0.
	if actual, expected := labels.Correlation([]int32{0, 0, 1, 1, -1}), math.Sqrt(0.75); math.Abs(actual-expected) > 1e-15 {
		t.Errorf("correlation %v, expected %v", actual, expected)
	}
	if actual := labels.Correlation([]int32{0, 1, 2}); !math.IsNaN(actual) {
		t.Errorf("equal proportions have correlation %v, expected NaN", actual)
	}
}

func BenchmarkBuildForest(b *testing.B) {
	x := metrictest.GenerateRows(num.NewRand(1), 13_000, 7, 1000)
	s := metrictest.NewSpace(b, metric.Cosine, x)
	cover := Cover{[][]float64{make([]float64, x.Rows), must(s.Eccentricities(parallel.Workers{}))}, []int{7, 7}, 0.6}
	for i := range x.Rows {
		cover.Lenses[0][i] = num.Sum(x.Row(i))
	}
	for b.Loop() {
		mustBuildForest(s, cover, s.Rows())
	}
}

func TestForestEncodingRoundTrip(t *testing.T) {
	x, lenses := metrictest.LoadVisits(t)
	s := metrictest.NewSpace(t, metric.Cosine, x)
	expected, actual := mustBuildForest(s, Cover{lenses, []int{5, 5}, 0.1}, s.Rows()[:300]), new(Forest)
	b := must(expected.MarshalBinary())
	if err := actual.UnmarshalBinary(b); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
	if actual.UnmarshalBinary(b[:len(b)-1]) == nil {
		t.Error("a truncated forest is accepted")
	}
}
