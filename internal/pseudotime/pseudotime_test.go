package pseudotime

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/graph"
	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/metric/metrictest"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

func TestCollinearSeriesContainsAllRowsBetweenEndpoints(t *testing.T) {
	x := num.NewMatrix(900, 1)
	for i := range x.Data {
		x.Data[i] = float64(i)
	}
	s := Sampler{Space: metrictest.NewSpace(t, metric.Euclidean, x), Starts: []int32{100, 101}, Ends: []int32{800}, Size: metric.BatchSize + 50}
	r := num.NewRand(1)
	all, _ := s.GenerateSeries(parallel.Workers{}, r, 5)
	for i, series := range all {
		sample := s.SampleRows(r.Split(uint64(i)))
		start := sample[0]
		expected := slices.Sorted(slices.Values(slices.DeleteFunc(sample, func(row int32) bool { return row < start || row > 800 })))
		if !slices.Equal(series, expected) || !slices.Contains(s.Starts, start) {
			t.Errorf("series %d is %v, expected %v", i, series, expected)
		}
	}
}

func TestTreeWeightMatchesKruskal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, x := metrictest.DrawRows(t, 40)
		if x.Rows < 2 {
			t.Skip()
		}
		s := Sampler{Space: metrictest.NewSpace(t, m, x), Starts: []int32{0}, Ends: []int32{1}, Size: rapid.IntRange(2, x.Rows).Draw(t, "size")}
		tree, all := s.BuildTree(s.SampleRows(num.NewRand(rapid.Uint64().Draw(t, "seed")))), metrictest.ComputeDistanceMatrix(s.Space)
		var edges []graph.Edge
		var weights []float64
		excess := 0.0
		for i, row := range tree.Rows[1:] {
			excess += all.At(int(row), int(tree.Rows[tree.Parent[i+1]]))
			for j, other := range tree.Rows[:i+1] {
				edges, weights = append(edges, graph.Edge{From: int32(j), To: int32(i + 1)}), append(weights, all.At(int(row), int(other)))
			}
		}
		for _, edge := range graph.New(s.Size, edges).SpanningForest(weights) {
			excess -= weights[edge]
		}
		if path := tree.Path(); math.Abs(excess) > 1e-9 || path[0] != 0 || path[len(path)-1] != 1 {
			t.Fatalf("tree weight exceeds the minimum by %v, with path %v", excess, path)
		}
	})
}
