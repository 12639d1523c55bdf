// Package mle maximizes a concave log-likelihood, and classifies the terms that have no finite
// estimate. The Cox, Fine–Gray and generalized linear models share it.
package mle

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/num"
)

// Status classifies the estimate of a term.
type Status uint8

// The statuses.
const (
	Estimated Status = iota
	// Redundant terms are linear combinations of earlier terms.
	Redundant
	// DivergesPositive and DivergesNegative terms have a monotone likelihood, which
	// increases as they tend to +∞ or -∞. Other terms are estimated in that limit.
	DivergesPositive
	DivergesNegative
	// Undetermined terms have no information left in that limit.
	Undetermined
)

// Estimates holds the coefficients of a fitted model, in the original units of its terms.
type Estimates struct {
	Status []Status
	// Coef is zero for a redundant term, and NaN for others that have no estimate.
	Coef []float64
	// Variance is the covariance of Coef, which may be robust, and ModelVariance the inverse
	// information. They cover the estimated terms only, and are zero elsewhere.
	Variance, ModelVariance *num.Matrix
	// Influence holds, if requested, each cluster's first-order effect on Coef, by term.
	Influence [][]float64

	NullLoglik, Loglik float64
	Iterations         int
}

// BuildEstimates returns the maximum, with the given covariance of Beta, for terms that were multiplied by scale.
func (o *Optimizer) BuildEstimates(scale []float64, variance *num.Matrix) Estimates {
	e := Estimates{Status: o.Status, Coef: make([]float64, len(scale)), Loglik: o.Loglik, Iterations: o.Iterations}
	for j, b := range o.Beta {
		if e.Coef[j] = b * scale[j]; e.Status[j] > Redundant {
			e.Coef[j] = math.NaN()
		}
	}
	e.Variance, e.ModelVariance = e.unscaleCovariance(variance, scale), e.unscaleCovariance(o.Inverse, scale)
	return e
}

// ComputeInfluence converts score residuals, with a row per cluster, to [Estimates.Influence].
func (o *Optimizer) ComputeInfluence(scale []float64, residuals *num.Matrix) [][]float64 {
	influence := make([][]float64, len(scale))
	for j := range influence {
		weights := make([]float64, len(scale))
		num.Axpy(scale[j], o.Inverse.Row(j), weights)
		influence[j] = make([]float64, residuals.Rows)
		num.MulVec(influence[j], residuals, weights)
	}
	return influence
}

func (e *Estimates) unscaleCovariance(v *num.Matrix, scale []float64) *num.Matrix {
	unscaled := num.NewMatrix(v.Rows, v.Cols)
	for i, a := range scale {
		for j, b := range scale {
			if e.Status[i] == Estimated && e.Status[j] == Estimated {
				unscaled.Set(i, j, v.At(i, j)*(a*b))
			}
		}
	}
	return unscaled
}

// SE returns the standard error of term j.
func (e *Estimates) SE(j int) float64 { return math.Sqrt(max(e.Variance.At(j, j), 0)) }

// FilterEstimated returns the elements of terms whose status is Estimated.
func (e *Estimates) FilterEstimated(terms []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(terms), func(j int32) bool { return e.Status[j] != Estimated })
}

// CountParameters returns the number of terms that are not redundant.
func (e *Estimates) CountParameters() (count int) {
	for _, status := range e.Status {
		if status != Redundant {
			count++
		}
	}
	return count
}

// TestJointly returns the Wald test that the coefficients of terms are zero. It has no
// degrees of freedom if one of them diverges, because the others would understate the evidence.
func (e *Estimates) TestJointly(terms []int32) followup.Test {
	if slices.ContainsFunc(terms, func(j int32) bool { return e.Status[j] > Redundant }) {
		return followup.NewTest(0, 0)
	}
	return followup.ChiSquare(e.Coef, e.Variance, e.FilterEstimated(terms))
}

// EstimateContrast returns weights·Coef and its standard error, or NaN if it involves a term without an estimate.
func (e *Estimates) EstimateContrast(weights []float64) (estimate, se float64) {
	variance := 0.0
	for j, weight := range weights {
		if weight == 0 {
			continue
		}
		if e.Status[j] != Estimated {
			return math.NaN(), math.NaN()
		}
		estimate += float64(weight * e.Coef[j])
		variance += float64(weight * num.Dot(e.Variance.Row(j), weights))
	}
	return estimate, math.Sqrt(max(variance, 0))
}

// ComputeSandwich returns bread·meat·bread, for symmetric matrices.
func ComputeSandwich(bread, meat *num.Matrix) *num.Matrix {
	p := bread.Rows
	product, half := num.NewMatrix(p, p), make([]float64, p)
	for i := range p {
		num.MulVec(half, meat, bread.Row(i))
		for j := range i + 1 {
			v := num.Dot(half, bread.Row(j))
			product.Set(i, j, v)
			product.Set(j, i, v)
		}
	}
	return product
}

// SumByCluster sums the rows of residuals within clusters. The zero Factor makes each row a cluster.
func SumByCluster(residuals *num.Matrix, clusters followup.Factor) *num.Matrix {
	if clusters.Codes == nil {
		return residuals
	}
	sums := num.NewMatrix(clusters.Levels, residuals.Cols)
	for i, cluster := range clusters.Codes {
		num.Axpy(1, residuals.Row(i), sums.Row(int(cluster)))
	}
	return sums
}
