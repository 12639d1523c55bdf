package pmm

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/num"
)

// edgeCaseValues generates values with ties, near ties and outliers.
var edgeCaseValues = rapid.SliceOfN(rapid.OneOf(
	rapid.SampledFrom([]float64{-1, 0, 1}), rapid.Float64Range(1, 1+1e-9), rapid.Float64Range(-1e30, 1e30),
), 1, 200)

func TestRankIsAStableSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := edgeCaseValues.Draw(t, "values")
		var actual, expected []int32
		for i, it := range newRanker(len(values)).sortValues(values) {
			actual, expected = append(actual, it.index()), append(expected, int32(i))
		}
		slices.SortStableFunc(expected, func(a, b int32) int { return cmp.Compare(values[a], values[b]) })
		if !slices.Equal(actual, expected) {
			t.Fatalf("actual %v, expected %v", actual, expected)
		}
	})
}

func TestNearestAgreesWithSortingDistances(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := edgeCaseValues.Draw(t, "values")
		x, k := edgeCaseValues.Draw(t, "x")[0], rapid.IntRange(1, len(values)).Draw(t, "k")
		slices.Sort(values)
		distances := generateValues(len(values), func(i int) float64 { return math.Abs(values[i] - x) })
		window := distances[findNearestWindow(values, x, sort.SearchFloat64s(values, x), k):][:k]
		actual, expected := slices.Sorted(slices.Values(window)), slices.Sorted(slices.Values(distances))[:k]
		if !slices.Equal(actual, expected) {
			t.Fatalf("distances %v, expected %v", actual, expected)
		}
	})
}

func TestSampleDonorProbabilities(t *testing.T) {
	tests := []struct {
		name                  string
		predictions, expected []float64
	}{
		{"distinct", []float64{-9, -2, -1, 1.5, 3}, []float64{0, 1. / 3, 1. / 3, 1. / 3, 0}},
		{"fewer than k donors", []float64{5, 6}, []float64{.5, .5}},
		{"all tied", []float64{1, 1, 1, 1, 1}, []float64{.2, .2, .2, .2, .2}},
		{"tied at the window boundary", []float64{-1, 2, 2, 2, 2, 3}, []float64{1. / 3, 1. / 6, 1. / 6, 1. / 6, 1. / 6, 0}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			const draws = 40000
			rng := num.NewRand(1)
			frequencies := make([]float64, len(tt.expected))
			for range draws {
				pool := Pool{Predictions: tt.predictions, Seed: rng.Uint64()}
				frequencies[pool.sampleDonor(0, sort.SearchFloat64s(tt.predictions, 0), 3, rng)] += 1.0 / draws
			}
			if !slices.EqualFunc(frequencies, tt.expected, func(a, b float64) bool { return math.Abs(a-b) < 0.01 }) {
				t.Errorf("actual %.3f, expected %.3f", frequencies, tt.expected)
			}
		})
	}
}
