package mle

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/num"
)

// Quadratic is the second-order approximation of the log-likelihood.
type Quadratic struct {
	Score  []float64
	Gain   float64       // Score·step: twice the predicted increase in log-likelihood
	factor *num.Cholesky // of the information
	step   []float64     // the Newton step
}

func (o *Optimizer) computeQuadratic() Quadratic {
	score, information, magnitudes := o.objective.ComputeDerivatives()
	ZeroNegligibleVariances(information, magnitudes)
	for j, status := range o.Status {
		if status == Redundant {
			information.Set(j, j, 0)
		}
	}
	factor := num.NewSemidefiniteCholesky(information, followup.CollinearityTolerance)
	step := factor.Solve(score)
	return Quadratic{score, num.Dot(score, step), factor, step}
}

// Rank returns the rank of the information.
func (q Quadratic) Rank() int { return len(q.Score) - len(q.factor.SkippedColumns) }

// FindActiveTerms returns the terms with nonzero information.
func (q Quadratic) FindActiveTerms() []int32 {
	return slices.DeleteFunc(followup.Indices(len(q.Score)), func(j int32) bool {
		return slices.Contains(q.factor.SkippedColumns, int(j))
	})
}

// ZeroNegligibleVariances zeroes the diagonal elements of variance that are within
// rounding error of a difference of sums of the given magnitudes, so that Cholesky skips them.
func ZeroNegligibleVariances(variance *num.Matrix, magnitudes []float64) {
	for j, magnitude := range magnitudes {
		if variance.At(j, j) <= followup.CollinearityTolerance*magnitude {
			variance.Set(j, j, 0)
		}
	}
}
