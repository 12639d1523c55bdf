package metric_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/metric/metrictest"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

func computeReferenceDistance(m metric.Metric, x *num.Matrix, a, b []float64) float64 {
	var numerator, denominator float64
	switch m {
	case metric.Euclidean:
		return floats.Distance(a, b, 2)
	case metric.Manhattan:
		return floats.Distance(a, b, 1)
	case metric.Cosine:
		return 1 - floats.Dot(a, b)/floats.Norm(a, 2)/floats.Norm(b, 2)
	case metric.Correlation:
		return 1 - stat.Correlation(a, b, nil)
	case metric.Jaccard:
		for j := range a {
			numerator, denominator = numerator+min(a[j], b[j]), denominator+max(a[j], b[j])
		}
		return 1 - numerator/denominator
	}
	for j := range a {
		low, high := a[j], a[j]
		for i := range x.Rows {
			low, high = min(low, x.At(i, j)), max(high, x.At(i, j))
		}
		if high > low {
			numerator, denominator = numerator+math.Abs(a[j]-b[j])/(high-low), denominator+1
		}
	}
	return numerator / max(denominator, 1)
}

func TestDistancesFollowTheirFormulas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, x := metrictest.DrawRows(t, 40)
		all := metrictest.ComputeDistanceMatrix(metrictest.NewSpace(t, m, x))
		for i := range x.Rows {
			for j := range x.Rows {
				actual, expected := all.At(i, j), computeReferenceDistance(m, x, x.Row(i), x.Row(j))
				if !(math.Abs(actual-expected) < 1e-13) || actual != all.At(j, i) || i == j && actual != 0 {
					t.Fatalf("rows %d and %d are %v apart, and %v the other way; expected %v", i, j, actual, all.At(j, i), expected)
				}
			}
		}
	})
}

func TestSpecialPairs(t *testing.T) {
	tests := []struct {
		name     string
		metric   metric.Metric
		rows     []float64 // three of two values; the first two are measured
		nominal  []bool
		expected float64
	}{
		{"empty sets", metric.Jaccard, []float64{0, 0, 0, 0, 1, 1}, nil, 0},
		{"one empty set", metric.Jaccard, []float64{0, 0, 0, 1, 1, 1}, nil, 1},
		{"parallel rows", metric.Cosine, []float64{0.1, 0.7, 0.3, 2.1, 1, 1}, nil, 0},
		{"tiny rows", metric.Cosine, []float64{1e-200, 0, 0, 1e-200, 1, 1}, nil, 1},
		{"neighbouring codes", metric.Gower, []float64{0, 0, 1, 1, 4, 4}, []bool{true, false}, (1 + 0.25) / 2},
		{"distant codes", metric.Gower, []float64{0, 0, 4, 1, 1, 4}, []bool{true, false}, (1 + 0.25) / 2},
	}
	for _, test := range tests {
		s, err := metric.NewSpace(test.metric, &num.Matrix{Rows: 3, Cols: 2, Data: test.rows}, test.nominal)
		if err != nil {
			t.Fatalf("%s: %v", test.name, err)
		}
		if actual := metrictest.ComputeDistanceMatrix(s).At(0, 1); actual != test.expected {
			t.Errorf("%s: got %v, expected %v", test.name, actual, test.expected)
		}
	}
}

func TestUndefinedRowsAreRejected(t *testing.T) {
	tests := []struct {
		metric   metric.Metric
		row      []float64
		expected metric.RowError
	}{
		{metric.Euclidean, []float64{0, math.NaN()}, metric.RowError{Reason: metric.OutOfRange, Row: 1, Column: 1}},
		{metric.Manhattan, []float64{-1e300, 0}, metric.RowError{Reason: metric.OutOfRange, Row: 1}},
		{metric.Jaccard, []float64{1, 2}, metric.RowError{Reason: metric.OutsideUnitInterval, Row: 1, Column: 1}},
		{metric.Cosine, []float64{0, 0}, metric.RowError{Reason: metric.AllZero, Row: 1}},
		{metric.Correlation, []float64{3, 3}, metric.RowError{Reason: metric.AllEqual, Row: 1}},
	}
	for _, test := range tests {
		_, err := metric.NewSpace(test.metric, &num.Matrix{Rows: 2, Cols: 2, Data: append([]float64{0, 1}, test.row...)}, nil)
		if actual, ok := errors.AsType[*metric.RowError](err); !ok || *actual != test.expected {
			t.Errorf("%s on %v: got %v, expected %v", test.metric, test.row, err, &test.expected)
		}
	}
}

func checkEccentricities(t rapid.TB, s *metric.Space) {
	actual, err := s.Eccentricities(parallel.Workers{})
	if err != nil {
		t.Fatal(err)
	}
	all := metrictest.ComputeDistanceMatrix(s)
	for i := range actual {
		if expected := slices.Max(all.Row(i)); actual[i] != expected {
			t.Fatalf("%s, row %d: got %v, expected %v", s.Metric(), i, actual[i], expected)
		}
	}
}

func TestEccentricitiesMatchBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, x := metrictest.DrawRows(t, 300)
		checkEccentricities(t, metrictest.NewSpace(t, m, x))
	})
	// Here balls span many tiles, or with few steps several batches.
	for _, m := range metrictest.Metrics {
		for _, steps := range []int{1, 1000} {
			x := metrictest.GenerateRows(num.NewRand(1), 1200, 2+steps/500, steps)
			checkEccentricities(t, metrictest.NewSpace(t, m, x))
		}
	}
	checkEccentricities(t, metrictest.NewSpace(t, metric.Cosine, sampleNormalMatrix(1200, 3)))
}

func sampleNormalMatrix(rows, columns int) *num.Matrix {
	rng, x := num.NewRand(1), num.NewMatrix(rows, columns)
	for i := range x.Data {
		x.Data[i] = rng.Normal()
	}
	return x
}

func BenchmarkEccentricities(b *testing.B) {
	for _, m := range []metric.Metric{metric.Cosine, metric.Euclidean} {
		for _, columns := range []int{7, 50} {
			b.Run(fmt.Sprintf("%s/%d", m, columns), func(b *testing.B) {
				s := metrictest.NewSpace(b, m, sampleNormalMatrix(13_000, columns))
				for b.Loop() {
					if _, err := s.Eccentricities(parallel.Workers{}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestExtremeKeysMatchBruteForce(t *testing.T) {
	check := func(t rapid.TB, s *metric.Space) {
		rows := s.Rows()[1:]
		if len(rows) < 2 {
			return
		}
		all, closest, farthest := metrictest.ComputeDistanceMatrix(s), math.Inf(1), 0.0
		for i, a := range rows {
			for _, b := range rows[:i] {
				closest, farthest = min(closest, all.At(int(a), int(b))), max(farthest, all.At(int(a), int(b)))
			}
		}
		minKey, maxKey, err := s.FindExtremeKeys(parallel.Workers{}, rows)
		if err != nil || s.Distance(minKey) != closest || s.Distance(maxKey) != farthest {
			t.Fatalf("%s: got %v and %v (%v), expected %v and %v", s.Metric(), s.Distance(minKey), s.Distance(maxKey), err, closest, farthest)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		m, x := metrictest.DrawRows(t, 300)
		check(t, metrictest.NewSpace(t, m, x))
	})
	for seed := range uint64(60) { // without ties, and with balls of many tiles
		x := metrictest.GenerateRows(num.NewRand(seed), 600, 3+int(seed%5), 1<<30)
		check(t, metrictest.NewSpace(t, metrictest.Metrics[seed%6], x))
	}
}
