package mapper

import (
	"math"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/metric/metrictest"
	"github.com/phenoloom/phenoloom/internal/num"
)

// A shape maps row index i and a uniform variate u to a point in the plane.
type shape func(i int, u float64) (x, y float64)

func sampleCircle(_ int, u float64) (x, y float64) { return math.Sincos(2 * math.Pi * u) }

func sampleYShape(i int, u float64) (x, y float64) {
	sin, cos := math.Sincos(float64(i%3) * 2 * math.Pi / 3)
	return -u * cos, u * sin
}

// A syntheticData is a noisy sample from a shape, with the first coordinate as lens.
type syntheticData struct {
	space *metric.Space
	lens  []float64
}

func generateData(t *testing.T, samplePoint shape, seed uint64) syntheticData {
	const rows, noise = 600, 0.02
	rng, points, lens := num.NewRand(seed), num.NewMatrix(rows, 2), make([]float64, rows)
	for i := range rows {
		x, y := samplePoint(i, rng.Float64())
		lens[i] = x + noise*rng.Normal()
		copy(points.Row(i), []float64{lens[i], y + noise*rng.Normal()})
	}
	return syntheticData{metrictest.NewSpace(t, metric.Euclidean, points), lens}
}

type setting struct {
	intervals int
	overlap   float64
	bins      int
}

func (p syntheticData) computeStability(s setting) (*Graph, float64) {
	const resamples = 10
	cover := Cover{[][]float64{p.lens}, []int{s.intervals}, s.overlap}
	fullGraph, mean := must(mustBuildForest(p.space, cover, p.space.Rows()).Cut(s.bins, Nerve)), 0.0
	subjects := slices.Collect(slices.Chunk(p.space.Rows(), 1))
	for i := range uint64(resamples) {
		r := NewResample(num.NewRand(1).Split(i), subjects)
		mean += ComputeAgreement(fullGraph, must(mustBuildForest(p.space, cover, r.Rows).Cut(s.bins, Nerve)), r) / resamples
	}
	return fullGraph, mean
}

// A topology summarizes a graph up to edge subdivision.
type topology struct{ components, cycles, leaves, branchPoints int }

func computeTopology(g *Graph) (t topology) {
	_, t.components = g.Components()
	t.cycles = len(g.Edges()) - g.NodeCount() + t.components
	for v := range int32(g.NodeCount()) {
		switch degree := g.Degree(v); {
		case degree == 1:
			t.leaves++
		case degree > 2:
			t.branchPoints++
		}
	}
	return t
}

func TestTheMostStableGraphHasThePlantedShape(t *testing.T) {
	tests := []struct {
		name     string
		shape    shape
		expected topology
	}{
		{"loop", sampleCircle, topology{components: 1, cycles: 1}},
		{"Y", sampleYShape, topology{components: 1, leaves: 3, branchPoints: 1}},
	}
	for _, test := range tests {
		for seed := range uint64(3) {
			p := generateData(t, test.shape, seed)
			var bestSetting setting
			var found topology
			best := 0.0
			for _, intervals := range []int{1, 2, 4, 8, 16, 40, 200} {
				for _, s := range []setting{{intervals, 0, 5}, {intervals, 0.3, 5}, {intervals, 0.3, 10}, {intervals, 0.3, 100}} {
					if g, stability := p.computeStability(s); stability > best {
						bestSetting, found, best = s, computeTopology(g), stability
					}
				}
			}
			if found != test.expected {
				t.Errorf("%s, seed %d: %+v has the best stability, %.2f, and topology %+v", test.name, seed, bestSetting, best, found)
			}
		}
	}
}

func TestTrivialGraphsHaveNoStability(t *testing.T) {
	p := generateData(t, sampleCircle, 1)
	for name, s := range map[string]setting{
		"one node":            {1, 0, 5},
		"nodes of equal rows": {8, 0.999, 5},
		"too many intervals":  {1000, 0.3, 5},
		"too many bins":       {100, 0, 1000},
	} {
		if g, stability := p.computeStability(s); math.Abs(stability) > 0.05 {
			t.Errorf("%s: %d nodes have the stability %.3f", name, g.NodeCount(), stability)
		}
	}
}

func TestResampleIncludesAllRowsOfSubject(t *testing.T) {
	subjects := [][]int32{{0, 5}, {1, 2, 3}, {4}, {6, 7}, {8}}
	for seed := range uint64(20) {
		r := NewResample(num.NewRand(seed), subjects)
		sampled := slices.DeleteFunc(slices.Clone(subjects), func(rows []int32) bool { return !slices.Contains(r.Rows, rows[0]) })
		if len(sampled) != 3 || !slices.Equal(r.Rows, slices.Concat(sampled...)) {
			t.Errorf("seed %d takes the rows %v", seed, r.Rows)
		}
	}
}
