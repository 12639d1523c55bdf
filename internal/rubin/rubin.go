// Package rubin combines estimates from multiply imputed data by Rubin's rules (Rubin 1987,
// "Multiple Imputation for Nonresponse in Surveys"), with the degrees of freedom of Barnard and Rubin (1999).
package rubin

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/num"
)

// minNormalDF is the degrees of freedom above which a limiting distribution is used.
const minNormalDF = 1e10

// Pooled is one quantity, combined over its imputations.
type Pooled struct {
	Estimate float64
	// Total = Within + (1 + 1/m)·Between is the variance of the estimate.
	Within, Between, Total float64
	// DF is infinite if the imputations agree and the sample is large.
	DF float64
	// MissingInformation is the fraction of missing information.
	MissingInformation float64
}

// Pool combines at least two estimates with their variances. completeDF is the complete-data
// degrees of freedom, or +Inf for a large sample.
func Pool(estimates, variances []float64, completeDF float64) Pooled {
	m := float64(len(estimates))
	p := Pooled{Estimate: num.Mean(estimates), Within: num.Mean(variances), Between: num.Variance(estimates)}
	added := float64((1 + 1/m) * p.Between)
	p.Total = p.Within + added

	lambda := 0.0 // the proportion of the variance due to missing data
	if added > 0 {
		lambda = added / p.Total
	}
	p.DF = (m - 1) / (lambda * lambda)
	if !math.IsInf(completeDF, 1) {
		observed := (completeDF + 1) / (completeDF + 3) * completeDF * (1 - lambda)
		p.DF = 1 / (1/p.DF + 1/observed)
	}
	p.MissingInformation = lambda + float64((1-lambda)*2/(p.DF+3))
	return p
}

// Margin returns half the width of the interval with the given coverage.
func (p Pooled) Margin(coverage float64) float64 {
	if p.Total == 0 {
		return 0
	}
	return num.InvertTail(p.tailProbability, (1-coverage)/2) * math.Sqrt(p.Total)
}

// P returns the two-sided p-value against zero, or NaN if the estimate has no variance.
func (p Pooled) P() float64 {
	if p.Total == 0 {
		return math.NaN()
	}
	return 2 * p.tailProbability(math.Abs(p.Estimate)/math.Sqrt(p.Total))
}

func (p Pooled) tailProbability(t float64) float64 {
	switch {
	case p.DF > minNormalDF:
		return num.NormalCDF(-t)
	case p.DF == 0:
		return 0.5
	}
	return num.StudentSF(t, p.DF)
}
