// Package hypothesis implements the classical tests that compare groups, with the conventions of R's
// stats package, and multiple-testing corrections.
//
// Samples hold finite values only. Where the data allow no test, its statistic and p-value are NaN.
package hypothesis

import (
	"math"
	"slices"
)

// An Alternative is the alternative hypothesis, for the first sample relative to the second.
type Alternative uint8

// The alternatives.
const (
	TwoSided Alternative = iota
	Less
	Greater
)

// selectPValue returns the p-value of a symmetric statistic from its two tails.
func (a Alternative) selectPValue(lower, upper float64) float64 {
	switch a {
	case Less:
		return lower
	case Greater:
		return upper
	}
	return min(1, 2*min(lower, upper))
}

// A Test is the result of a hypothesis test. Fields that do not apply are NaN.
type Test struct {
	Statistic float64
	DF, DF2   float64 // the degrees of freedom; only F has a second
	P         float64
}

var nan = math.NaN()

// UndefinedTest returns the result of a test that could not be computed.
func UndefinedTest() Test { return Test{nan, nan, nan, nan} }

func dropEmptySamples(samples [][]float64) [][]float64 {
	return slices.DeleteFunc(slices.Clone(samples), func(x []float64) bool { return len(x) == 0 })
}
