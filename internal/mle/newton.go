package mle

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// Near a maximum, Newton steps shrink quadratically. With a monotone likelihood they
// do not: each changes the linear predictor by about 1, while the gain and the
// information in that direction fall by a factor of e. These thresholds distinguish
// the two cases. Coefficients are scaled by the range of their term, so they are unitless.
const (
	convergedGain = 1e-13 // per unit of weight: every step is within 10⁻⁶ of its standard error
	stepTolerance = 1e-4  // a term has not converged while its relative step exceeds this

	minDivergenceIterations = 15    // iterations before slow convergence is classified as a monotone likelihood,
	stalledGain             = 1e-10 // provided that the gain per event is at most this
	maxVarianceInflation    = 1e4   // the variance inflation above which a term is undetermined

	maxStep       = 10 // the maximum change of a coefficient per step, unless its magnitude is larger
	maxHalvings   = 12
	maxIterations = 80
)

// An Objective is a concave log-likelihood of the coefficients of terms that are scaled to a range of 1.
type Objective interface {
	// Evaluate moves the objective to beta, and returns the log-likelihood.
	Evaluate(beta []float64) float64
	// ComputeDerivatives returns the score and the information at the last evaluated coefficients. If the
	// information is a difference of sums, magnitudes holds their magnitude per term; otherwise it is nil.
	ComputeDerivatives() (score []float64, information *num.Matrix, magnitudes []float64)
}

// An Optimizer maximizes an Objective by Newton's method.
type Optimizer struct {
	Beta    []float64
	Loglik  float64
	Initial Quadratic // at the starting coefficients

	// Maximize sets the remaining fields.
	Inverse    *num.Matrix // of the information
	LastStep   []float64   // added to Beta without an evaluation, so the objective is at Beta − LastStep
	Status     []Status
	Iterations int

	workers   parallel.Workers
	objective Objective
}

// NewOptimizer evaluates objective at start, which it retains, and finds the redundant terms.
func NewOptimizer(w parallel.Workers, objective Objective, start []float64) *Optimizer {
	o := &Optimizer{Beta: start, Loglik: objective.Evaluate(start), Status: make([]Status, len(start)), workers: w, objective: objective}
	o.Initial = o.computeQuadratic()
	for _, j := range o.Initial.factor.SkippedColumns {
		o.Status[j] = Redundant
	}
	return o
}

// Maximize iterates until convergence or divergence. The tolerances scale with the number and the
// total weight of the observations.
func (o *Optimizer) Maximize(count int, weight float64) {
	current, previous := o.Initial, o.Initial
	for ; o.Iterations < maxIterations && current.Rank() == o.Initial.Rank(); o.Iterations++ {
		if current.Gain <= convergedGain*weight/float64(count) && !slices.Contains(findUnconverged(o.Beta, current.step), true) {
			num.Axpy(1, current.step, o.Beta)
			o.Inverse, o.LastStep = current.factor.Inverse(), current.step
			return
		}
		stalled := o.Iterations >= minDivergenceIterations && current.Gain <= stalledGain*weight && current.Gain > previous.Gain/10
		if stalled || o.workers.Err() != nil || !o.searchLine(current.step) {
			break
		}
		current, previous = o.computeQuadratic(), current
	}
	o.Inverse = current.factor.Inverse()
	if current.Rank() < o.Initial.Rank() {
		current = previous // the last iterate with full rank
	}
	o.markDiverging(current)
}

// searchLine advances Beta and the objective along step, halving it until the likelihood
// does not decrease. It reports whether a step was accepted.
func (o *Optimizer) searchLine(step []float64) bool {
	length := 1.0
	for j, b := range o.Beta {
		length = min(length, max(maxStep, math.Abs(b))/math.Abs(step[j]))
	}
	minLoglik := o.Loglik - float64(1e-12*math.Abs(o.Loglik)) // allows for rounding
	for range maxHalvings {
		candidate := slices.Clone(o.Beta)
		num.Axpy(length, step, candidate)
		loglik := o.objective.Evaluate(candidate)
		if o.workers.Err() != nil {
			return false
		}
		if loglik >= minLoglik && !math.IsInf(loglik, 1) {
			o.Beta, o.Loglik = candidate, loglik
			return true
		}
		length /= 2
	}
	o.objective.Evaluate(o.Beta)
	return false
}

func findUnconverged(beta, step []float64) []bool {
	unconverged := make([]bool, len(beta))
	for j, b := range beta {
		unconverged[j] = math.Abs(step[j]) > stepTolerance*max(1, math.Abs(b))
	}
	return unconverged
}

// markDiverging sets the status, after a maximization that did not converge, of the
// terms that were still changing and of those whose information has vanished.
func (o *Optimizer) markDiverging(last Quadratic) {
	step, inverse, nullInverse := last.step, last.factor.Inverse(), o.Initial.factor.Inverse()
	for j, unconverged := range findUnconverged(o.Beta, step) {
		switch {
		case o.Status[j] == Redundant:
		case unconverged && step[j] > 0 && o.Beta[j] > 0:
			o.Status[j] = DivergesPositive
		case unconverged && step[j] < 0 && o.Beta[j] < 0:
			o.Status[j] = DivergesNegative
		case unconverged || o.Inverse.At(j, j) == 0 || inverse.At(j, j) > maxVarianceInflation*nullInverse.At(j, j):
			o.Status[j] = Undetermined
		}
	}
}
