package hmm

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// An Emission is the conditional density of an observation, as a chain of regressions: each variable on
// the preceding terms, which are the intercept, the lags from the most recent, and the earlier variables.
type Emission struct {
	// Whitening has a row for each variable. Its product with the terms up to that variable's own is
	// the residual, over its standard deviation.
	Whitening [][]float64 `json:"whitening"`
	// Floored lists the variables whose residual variance is clamped to the variance floor.
	Floored []int `json:"floored,omitempty"`
}

// newEmission returns the maximum likelihood emission of d variables with residual variances of at least floor.
// moments is the weighted Gram matrix of the terms, so its first element is the total weight.
func newEmission(moments *num.Matrix, d int, floor float64) Emission {
	const collinearityTolerance = 1e-9
	factor, weight := num.NewSemidefiniteCholesky(moments, collinearityTolerance), moments.At(0, 0)
	var e Emission
	for variable := range d {
		termIndex := moments.Cols - d + variable
		row := slices.Clone(moments.Row(termIndex))
		factor.SolveLower(row)
		clear(row[termIndex:])
		variance := (moments.At(termIndex, termIndex) - num.Dot(row, row)) / weight
		if variance <= floor {
			variance, e.Floored = floor, append(e.Floored, variable)
		}
		factor.SolveUpper(row)
		row[termIndex] = -1
		for j := range row {
			row[j] /= -math.Sqrt(variance)
		}
		e.Whitening = append(e.Whitening, row[:termIndex+1])
	}
	return e
}

// computeLogNormalizer returns the log density of an observation whose residuals are zero.
func (e *Emission) computeLogNormalizer() float64 {
	const logRootTwoPi = 0.918938533204672741780329736406
	sum := 0.0
	for _, row := range e.Whitening {
		sum += num.Log(row[len(row)-1]) - logRootTwoPi
	}
	return sum
}

// Regression returns the emission as a vector autoregression. coefficients has a row for each variable:
// its intercept, then its slope on each lagged term. covariance is the noise covariance.
func (e *Emission) Regression() (coefficients, covariance *num.Matrix) {
	d, predictorCount := len(e.Whitening), len(e.Whitening[0])-1
	coefficients, covariance = num.NewMatrix(d, predictorCount), num.NewMatrix(d, d)
	loadings := num.NewMatrix(d, d) // of each variable on independent standard normal noise
	for i, row := range e.Whitening {
		sd := 1 / row[predictorCount+i]
		num.Axpy(-sd, row[:predictorCount], coefficients.Row(i))
		loadings.Set(i, i, sd)
		for j := range i {
			num.Axpy(-sd*row[predictorCount+j], coefficients.Row(j), coefficients.Row(i))
			num.Axpy(-sd*row[predictorCount+j], loadings.Row(j), loadings.Row(i))
		}
	}
	for i := range d {
		num.MulVec(covariance.Row(i), loadings, loadings.Row(i))
	}
	return coefficients, covariance
}
