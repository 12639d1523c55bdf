package alignment

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A gaussianField is a zero-mean Gaussian Markov random field over curves. Up to a constant, its log density is
//
//	-(ridge·Σ θ[t]² + roughnessPenalty·Σ (θ[t-1] - 2θ[t] + θ[t+1])²) / 2
type gaussianField struct{ ridge, roughnessPenalty float64 }

// newGaussianField returns the field with approximately the specified marginal variance and correlation length, in
// periods. With a correlationLength of 0 the points are independent, and have exactly that variance.
func newGaussianField(variance, correlationLength float64) gaussianField {
	ridge := 1 / (variance * (1 + float64(2*math.Sqrt2*correlationLength)))
	return gaussianField{ridge, float64(ridge * square(square(correlationLength)))}
}

func (f gaussianField) logDensity(curve []float64) float64 {
	roughness := 0.0
	for t := 2; t < len(curve); t++ {
		roughness += square((curve[t] - curve[t-1]) - (curve[t-1] - curve[t-2]))
	}
	return -(float64(f.ridge*num.Dot(curve, curve)) + float64(f.roughnessPenalty*roughness)) / 2
}

// sampleConditional returns a draw of the curve conditional on cells, whose values have the specified noise variance.
// If r is nil it returns the conditional mode.
func (f gaussianField) sampleConditional(cells []cell, variance float64, r *num.Rand) []float64 {
	// The precision matrix is pentadiagonal. These are its diagonal and two superdiagonals, padded at the end.
	n := len(cells)
	diagonal, first, second, y := make([]float64, n+2), make([]float64, n+2), make([]float64, n+2), make([]float64, n+2)
	for t, c := range cells {
		diagonal[t], y[t] = diagonal[t]+c.count/variance+f.ridge, c.sum/variance
		if t+2 < n {
			diagonal[t], diagonal[t+1], diagonal[t+2] = diagonal[t]+f.roughnessPenalty, diagonal[t+1]+float64(4*f.roughnessPenalty), f.roughnessPenalty
			first[t], first[t+1], second[t] = first[t]-float64(2*f.roughnessPenalty), -2*f.roughnessPenalty, f.roughnessPenalty
		}
	}
	for t := range n {
		a, b := first[t]/diagonal[t], second[t]/diagonal[t]
		diagonal[t+1] -= float64(a * first[t])
		first[t+1] -= float64(a * second[t])
		diagonal[t+2] -= float64(b * second[t])
		y[t+1] -= float64(a * y[t])
		y[t+2] -= float64(b * y[t])
	}
	for t := n - 1; t >= 0; t-- {
		y[t] = (y[t] - float64(first[t]*y[t+1]) - float64(second[t]*y[t+2])) / diagonal[t]
		if r != nil {
			y[t] += r.Normal() / math.Sqrt(diagonal[t])
		}
	}
	return y[:n]
}

// extractCurve returns the elements of one curve from a slice laid out by s.
func extractCurve[T any](s Shape, all []T, variable, cluster int) []T {
	curve := make([]T, s.PointCount())
	for t := range curve {
		curve[t] = all[s.CellIndex(variable, t, cluster)]
	}
	return curve
}

// storeCurve is the inverse of extractCurve.
func (s Shape) storeCurve(all []float64, variable, cluster int, curve []float64) {
	for t, value := range curve {
		all[s.CellIndex(variable, t, cluster)] = value
	}
}
