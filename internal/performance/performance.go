// Package performance measures the discrimination and calibration of predictions. Each estimate carries
// its influence function, so that the difference between two models on the same subjects has a standard error.
package performance

import (
	"errors"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/cox"
	"github.com/phenoloom/phenoloom/internal/finegray"
	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/glm"
	"github.com/phenoloom/phenoloom/internal/mle"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A Sample holds the observed outcomes, one element per prediction.
type Sample struct {
	Time      []float64 // nil for a binary outcome
	Event     []bool
	Competing []bool
	// Subjects must be set. A subject has several predictions in repeated cross-validation.
	Subjects followup.Factor
	// Folds groups the predictions of one fit. Predictions of different fits are never ranked against each other.
	Folds followup.Factor
}

// An Estimate is a statistic, which is NaN if it is undefined, with each subject's first-order effect on it.
type Estimate struct {
	Value     float64
	Influence []float64
}

// Undefined returns an estimate without a value.
func Undefined() Estimate { return Estimate{Value: math.NaN()} }

// SE returns the infinitesimal jackknife standard error.
func (e Estimate) SE() float64 {
	if math.IsNaN(e.Value) {
		return math.NaN()
	}
	return math.Sqrt(num.Dot(e.Influence, e.Influence))
}

// Subtract returns e − other, both of which must come from one sample.
func (e Estimate) Subtract(other Estimate) Estimate {
	if math.IsNaN(e.Value - other.Value) {
		return Undefined()
	}
	influence := slices.Clone(e.Influence)
	num.Axpy(-1, other.Influence, influence)
	return Estimate{e.Value - other.Value, influence}
}

// buildProblem returns the sample as survival data. A binary outcome becomes events tied at one time.
func (s *Sample) buildProblem() *cox.Problem {
	time := s.Time
	if time == nil {
		time = make([]float64, len(s.Event))
	}
	return &cox.Problem{Timeline: followup.NewTimeline(nil, time, s.Event), Strata: s.Folds, Clusters: s.Subjects, KeepInfluence: true}
}

// ComputeConcordance returns Harrell's C, which for a binary outcome is the area under the ROC curve.
func (s *Sample) ComputeConcordance(w parallel.Workers, predictor []float64) (Estimate, error) {
	c, influence, err := finegray.ComputeConcordance(w, s.buildProblem(), s.Competing, predictor)
	return Estimate{c.C, influence}, err
}

// ComputeSlope returns the calibration slope: the coefficient of predictor in a logistic, Cox or Fine–Gray model.
func (s *Sample) ComputeSlope(w parallel.Workers, predictor []float64) (Estimate, error) {
	fit, err := s.fitRecalibration(w, predictor)
	if errors.Is(err, cox.ErrNoInformation) {
		return Undefined(), nil
	} else if err != nil {
		return Undefined(), err
	}
	if j := len(fit.Coef) - 1; fit.Status[j] == mle.Estimated {
		return Estimate{fit.Coef[j], fit.Influence[j]}, nil
	}
	return Undefined(), nil
}

func (s *Sample) fitRecalibration(w parallel.Workers, predictor []float64) (*mle.Estimates, error) {
	if s.Time == nil {
		fit, err := glm.Fit(w, &glm.Problem{
			Family: glm.Binomial, Outcome: s.Observe(0).outcome, Terms: [][]float64{predictor}, Robust: true, Clusters: s.Subjects, KeepInfluence: true,
		})
		if err != nil {
			return nil, err
		}
		return &fit.Estimates, nil
	}
	p := s.buildProblem()
	p.Terms = [][]float64{predictor}
	fitProblem := cox.Fit
	if slices.Contains(s.Competing, true) {
		fitProblem = func(w parallel.Workers, p *cox.Problem) (*cox.Result, error) { return finegray.Fit(w, p, s.Competing) }
	}
	fit, err := fitProblem(w, p)
	if err != nil {
		return nil, err
	}
	return &fit.Estimates, nil
}

// Select returns the sample of the given predictions, without folds.
func (s *Sample) Select(rows []int32) *Sample {
	selected := &Sample{Subjects: followup.Factor{Levels: s.Subjects.Levels}}
	for _, i := range rows {
		selected.Event, selected.Competing = append(selected.Event, s.Event[i]), append(selected.Competing, s.Competing[i])
		if selected.Subjects.Codes = append(selected.Subjects.Codes, s.Subjects.Codes[i]); s.Time != nil {
			selected.Time = append(selected.Time, s.Time[i])
		}
	}
	return selected
}
