package lens

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// ComputeMeanDistances returns each row's mean distance to all rows, itself included.
func ComputeMeanDistances(w parallel.Workers, s *metric.Space) ([]float64, error) {
	if !s.Metric().IsAngular() {
		return averageDistances(w, s, func([]float64) {})
	}
	// The distance is half a squared chord, and mean squares decompose about the centroid.
	c, means := centerDirections(s), make([]float64, s.Len())
	for i := range means {
		means[i] = num.Dot(c.Row(i), c.Row(i))
	}
	variance := num.Mean(means)
	for i := range means {
		means[i] = (means[i] + variance) / 2
	}
	return means, nil
}

// EstimateDensities returns each row's mean of exp(-d² / 2h²) over its distances d to all
// rows, itself included, for a positive bandwidth h.
func EstimateDensities(w parallel.Workers, s *metric.Space, bandwidth float64) ([]float64, error) {
	// Clamping prevents ∞ × 0 when bandwidth² underflows.
	factor := max(-0.5/(bandwidth*bandwidth), -math.MaxFloat64)
	return averageDistances(w, s, func(distances []float64) {
		squareAndScale(distances, factor)
		num.ExpSlice(distances, distances)
	})
}

// EstimateBandwidth returns the radius that contains about √n of the n rows: the 1/√n quantile of
// the positive distances among up to 500 rows. It returns 1 if no distance is positive.
func EstimateBandwidth(s *metric.Space) float64 {
	rows := sampleRows(s.Len(), 500)
	block := s.Block(rows)
	var buf metric.Buffer
	var positive []float64
	for i, row := range rows {
		positive = append(positive, slices.DeleteFunc(block.Distances(&buf, row, 0, i), func(d float64) bool { return d == 0 })...)
	}
	if len(positive) == 0 {
		return 1
	}
	slices.Sort(positive)
	return num.Quantile(positive, 1/math.Sqrt(float64(s.Len())))
}

// averageDistances returns each row's mean distance after applying transform in place.
func averageDistances(w parallel.Workers, s *metric.Space, transform func(distances []float64)) ([]float64, error) {
	rows, means := s.Rows(), make([]float64, s.Len())
	err := s.Block(rows).Scan(w, rows, func(i, _ int, distances []float64) {
		transform(distances)
		means[i] += num.Sum(distances)
	})
	for i := range means {
		means[i] /= float64(len(rows))
	}
	return means, err
}
