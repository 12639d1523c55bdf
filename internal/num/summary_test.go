package num

import (
	"math"
	"slices"
	"testing"
)

func TestSummaries(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	tenths := slices.Repeat([]float64{0.1}, 1001)
	sorted := []float64{1, 2, 4, 8, 16}
	for _, c := range []struct {
		name             string
		actual, expected float64
	}{
		{"mean", Mean(sorted), 6.2},
		{"mean of equal values", Mean(tenths), 0.1},
		{"mean of none", Mean(nil), nan},
		{"mean with an infinity", Mean([]float64{1, inf}), inf},
		{"variance far from zero", Variance([]float64{1e9 + 4, 1e9 + 7, 1e9 + 13, 1e9 + 16}), 30},
		{"variance of equal values", Variance(tenths), 0},
		{"variance of one", Variance([]float64{1}), nan},
		{"minimum", Quantile(sorted, 0), 1},
		{"median", Quantile(sorted, 0.5), 4},
		{"maximum", Quantile(sorted, 1), 16},
		{"between two values", Quantile(sorted, 0.8125), 10},
		{"quantile of one", Quantile([]float64{3}, 0.3), 3},
		{"quantile of equal values", Quantile(tenths, 0.3333), 0.1},
		{"quantile across the range", Quantile([]float64{-math.MaxFloat64, math.MaxFloat64}, 0.5), 0},
		{"quantile beside an infinity", Quantile([]float64{-inf, 1}, 0.5), -inf},
		{"quantile of none", Quantile(nil, 0.5), nan},
		{"quantile beyond 1", Quantile(sorted, 1.1), nan},
	} {
		if !hasSameBits(c.actual, c.expected) {
			t.Errorf("%s: got %v, expected %v", c.name, c.actual, c.expected)
		}
	}
}
