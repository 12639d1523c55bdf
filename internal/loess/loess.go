// Package loess smooths repeated measurements by local regression (Cleveland 1979, "Robust locally weighted
// regression and smoothing scatterplots"), with standard errors that are clustered by subject.
package loess

import (
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A Smoother fits a polynomial around any time to the nearest observations, under tricube weights.
type Smoother struct {
	Times, Values []float64 // sorted by time; not empty
	Subjects      []int32   // the zero-based subject index of each observation
	Span          float64   // the fraction of the observations in each fit, at most 1
	Degree        int
}

// A Point is the smooth curve at one time.
type Point struct {
	Value float64
	// SE is the sandwich estimate over subjects (Liang and Zeger 1986), with each subject's term
	// inflated for its leverage. It is NaN if the fit has only one subject.
	SE float64
	// DF is the effective number of subjects in SE, minus 1.
	DF       float64
	Subjects int // with an observation in the fit
}

// Margin returns half the width of the pointwise interval with the given coverage.
func (p Point) Margin(coverage float64) float64 {
	if math.IsNaN(p.SE) {
		return p.SE
	}
	return p.SE * num.InvertTail(func(t float64) float64 { return num.StudentSF(t, p.DF) }, (1-coverage)/2)
}

// At fits the curve at a time.
func (s *Smoother) At(time float64) Point {
	radius := s.computeBandwidth(time)
	lo := sort.Search(len(s.Times), func(i int) bool { return time-s.Times[i] < radius })
	hi := sort.Search(len(s.Times), func(i int) bool { return s.Times[i]-time >= radius })
	terms := s.Degree + 1
	design, weights := num.NewMatrix(hi-lo, terms), make([]float64, hi-lo)
	moments := make([]float64, terms)
	for i := range weights {
		u := (s.Times[lo+i] - time) / radius
		w := 1 - float64(math.Abs(u)*u*u)
		weights[i] = w * w * w
		for j, power := 0, 1.0; j < terms; j, power = j+1, power*u {
			design.Set(i, j, power)
			moments[j] += float64(weights[i] * power * s.Values[lo+i])
		}
	}
	gram := num.NewMatrix(terms, terms)
	num.Gram(gram, design, weights)
	factor := num.NewSemidefiniteCholesky(gram, 1e-12) // too few distinct times lower the degree
	coefficients := factor.Solve(moments)
	intercept := factor.Inverse().Row(0)

	contributions := make([]contribution, slices.Max(s.Subjects)+1)
	for i, weight := range weights {
		influence, subject := float64(weight*num.Dot(intercept, design.Row(i))), &contributions[s.Subjects[lo+i]]
		subject.present = true
		subject.influence += influence
		subject.residual += float64(influence * (s.Values[lo+i] - num.Dot(coefficients, design.Row(i))))
	}
	return newPoint(coefficients[0], contributions)
}

// contribution is one subject's contribution to a fit. The influences of all subjects sum to 1.
type contribution struct {
	present             bool
	influence, residual float64
}

func newPoint(value float64, contributions []contribution) Point {
	p := Point{Value: value, SE: math.NaN()}
	var variance, squares, fourths float64
	for _, s := range contributions {
		if !s.present {
			continue
		}
		p.Subjects++
		// A subject's leverage shrinks its residuals.
		variance += s.residual * s.residual / max(1-math.Abs(s.influence), 0.25)
		square := float64(s.influence * s.influence)
		squares += square
		fourths += float64(square * square)
	}
	if p.Subjects > 1 {
		p.SE, p.DF = math.Sqrt(variance), max(1, squares*squares/fourths-1)
	}
	return p
}

// computeBandwidth returns the distance at which weights fall to zero: that of the farthest observation in the span.
// With tied times it is widened until enough distinct times have positive weight to determine the polynomial.
func (s *Smoother) computeBandwidth(time float64) float64 {
	n := len(s.Times)
	neighborCount := max(1, int(float64(s.Span*float64(n))+1e-5))
	right, _ := slices.BinarySearch(s.Times, time)
	left, distinct, radius := right-1, 0, -1.0
	for taken := 0; taken < neighborCount || distinct < s.Degree+2; taken++ {
		var distance float64
		switch {
		case taken == n && distinct < s.Degree+2:
			return max(2*radius, math.SmallestNonzeroFloat64)
		case right == n || left >= 0 && time-s.Times[left] < s.Times[right]-time:
			distance, left = time-s.Times[left], left-1
		default:
			distance, right = s.Times[right]-time, right+1
		}
		if distance > radius {
			radius, distinct = distance, distinct+1
		}
	}
	return radius
}

// SupportedRange returns the interval from the time by which minSubjects subjects have been observed to the
// last time from which minSubjects are still observed. It reports false if the interval is empty.
func (s *Smoother) SupportedRange(minSubjects int) (first, last float64, ok bool) {
	findTime := func(order iter.Seq2[int, int32]) float64 {
		seen := map[int32]bool{}
		for i, subject := range order {
			if seen[subject] = true; len(seen) == minSubjects {
				return s.Times[i]
			}
		}
		return math.NaN()
	}
	first, last = findTime(slices.All(s.Subjects)), findTime(slices.Backward(s.Subjects))
	return first, last, first <= last
}
