package design

import (
	"errors"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A Spline is a natural cubic spline basis without an intercept, parameterized as R's splines::ns.
// It is linear beyond the boundary knots.
type Spline struct {
	DF       int       `json:"df"`
	Knots    []float64 `json:"knots"`
	Boundary []float64 `json:"boundary"`
	// HasFixedBoundary is set if the formula specifies Boundary. Otherwise it is the range of the data.
	HasFixedBoundary bool `json:"fixed_boundary"`
}

// Fit returns s with its unspecified knots at the range and at equally spaced quantiles of values.
func (s Spline) Fit(values []float64) (*Spline, error) {
	if s.Boundary == nil {
		s.Boundary = []float64{slices.Min(values), slices.Max(values)}
	}
	if s.Knots == nil {
		inside := slices.DeleteFunc(slices.Sorted(slices.Values(values)), func(x float64) bool { return x < s.Boundary[0] || x > s.Boundary[1] })
		for i := 1; i < s.DF; i++ {
			s.Knots = append(s.Knots, num.Quantile(inside, float64(i)/float64(s.DF)))
		}
	}
	knots := slices.Concat(s.Boundary[:1], s.Knots, s.Boundary[1:])
	for i, knot := range knots[1:] {
		if !(knot > knots[i]) {
			return nil, errors.New("the knots are not distinct and within the boundary knots; lower df, or set knots")
		}
	}
	return &s, nil
}

const splineOrder = 4

// Expand returns the DF basis columns at values. NaN propagates.
func (s *Spline) Expand(values []float64) [][]float64 {
	lo, hi := s.Boundary[0], s.Boundary[1]
	knots := slices.Concat(slices.Repeat([]float64{lo}, splineOrder), s.Knots, slices.Repeat([]float64{hi}, splineOrder))
	// Two Householder reflections project the B-splines onto the subspace with no curvature at the boundary.
	first := newReflection(evaluateBSplines(make([]float64, len(knots)), knots, lo, 2))
	curvature := evaluateBSplines(make([]float64, len(knots)), knots, hi, 2)
	first.apply(curvature)
	second := newReflection(curvature[1:])

	columns := make([][]float64, s.DF)
	for j := range columns {
		columns[j] = make([]float64, len(values))
	}
	buffer, slopeBuffer := make([]float64, len(knots)), make([]float64, len(knots))
	for i, x := range values {
		clamped := min(max(x, lo), hi)
		row := evaluateBSplines(buffer, knots, clamped, 0)
		if x != clamped {
			num.Axpy(x-clamped, evaluateBSplines(slopeBuffer, knots, clamped, 1), row)
		}
		first.apply(row)
		second.apply(row[1:])
		for j, value := range row[2:] {
			columns[j][i] = value
		}
	}
	return columns
}

// evaluateBSplines returns a derivative at x of each cubic B-spline but the first, by the
// Cox–de Boor recurrence. The result aliases buffer, which has the length of knots.
func evaluateBSplines(buffer, knots []float64, x float64, derivative int) []float64 {
	clear(buffer)
	count, interval := len(knots)-splineOrder, splineOrder-1
	for interval < count-1 && knots[interval+1] <= x {
		interval++
	}
	buffer[interval] = 1
	for degree := 1; degree < splineOrder; degree++ {
		for j := interval - degree + 1; j <= interval; j++ {
			scaled := buffer[j] / (knots[j+degree] - knots[j])
			rising, falling := x-knots[j], knots[j+degree]-x
			if degree >= splineOrder-derivative {
				rising, falling = float64(degree), -float64(degree)
			}
			buffer[j-1] += float64(falling * scaled)
			buffer[j] = float64(rising * scaled)
		}
	}
	return buffer[1:count]
}

// A reflection is the vector of a Householder reflection.
type reflection []float64

// newReflection returns the reflection that maps x to a multiple of the first unit vector. It overwrites x.
func newReflection(x []float64) reflection {
	norm := math.Sqrt(num.Dot(x, x))
	if x[0] < 0 {
		norm = -norm
	}
	for i := range x {
		x[i] /= norm
	}
	x[0]++
	return x
}

func (r reflection) apply(y []float64) { num.Axpy(-num.Dot(r, y)/r[0], r, y) }
