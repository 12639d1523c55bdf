package performance

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/num"
)

// An Observation is the status of a sample at a horizon. A row that is censored earlier has weight zero,
// and the others the inverse of the Kaplan–Meier probability of being uncensored (Graf et al. 1999).
type Observation struct {
	EventCount int // by the horizon

	sample          *Sample
	outcome, weight []float64
	steps           []censoringStep // in order of time
	isComplete      bool            // whether the weights represent the whole sample
}

// A censoringStep holds the rows that stop at one time before the horizon. Events precede censoring.
type censoringStep struct {
	observed, censored []int32
	atRisk             float64 // of censoring
}

// Observe returns the status at horizon, which a binary outcome ignores.
func (s *Sample) Observe(horizon float64) *Observation {
	n := len(s.Event)
	o := &Observation{sample: s, outcome: make([]float64, n), weight: make([]float64, n)}
	remaining, uncensored := followup.Indices(n), 1.0
	if s.Time != nil {
		remaining, _ = followup.Sort(s.Time)
	}
	for s.Time != nil && len(remaining) > 0 && s.Time[remaining[0]] < horizon {
		var step censoringStep
		for time := s.Time[remaining[0]]; len(remaining) > 0 && s.Time[remaining[0]] == time; remaining = remaining[1:] {
			if i := remaining[0]; s.Event[i] || s.Competing[i] {
				step.observed, o.weight[i] = append(step.observed, i), 1/uncensored
			} else {
				step.censored = append(step.censored, i)
			}
		}
		if step.atRisk = float64(len(remaining) + len(step.censored)); step.censored != nil {
			uncensored *= float64(len(remaining)) / step.atRisk
		}
		o.steps = append(o.steps, step)
	}
	o.isComplete = uncensored > 0
	for _, i := range remaining {
		o.weight[i] = 1 / uncensored
	}
	for i, isEvent := range s.Event {
		if isEvent && (s.Time == nil || s.Time[i] <= horizon) {
			o.outcome[i], o.EventCount = 1, o.EventCount+1
		}
	}
	return o
}

// ComputeBrier returns the mean squared error of risk.
func (o *Observation) ComputeBrier(risk []float64) Estimate {
	losses := make([]float64, len(risk))
	for i, y := range o.outcome {
		losses[i] = (y - risk[i]) * (y - risk[i])
	}
	return o.computeMean(losses)
}

// ComputeRisk returns the observed risk, which equals the Aalen–Johansen estimate.
func (o *Observation) ComputeRisk() Estimate { return o.computeMean(o.outcome) }

// computeMean returns the weighted mean of values. Its influence includes that on the weights.
func (o *Observation) computeMean(values []float64) Estimate {
	if !o.isComplete {
		return Undefined()
	}
	n, terms := float64(len(values)), make([]float64, len(values))
	for i, value := range values {
		terms[i] = value * o.weight[i]
	}
	later := num.Sum(terms)
	e := Estimate{later / n, make([]float64, o.sample.Subjects.Levels)}
	// Each term gains the integral of later/atRisk against the row's censoring martingale.
	corrections, hasStopped, compensator := make([]float64, len(values)), make([]bool, len(values)), 0.0
	for _, step := range o.steps {
		for _, i := range step.observed {
			later, corrections[i], hasStopped[i] = later-terms[i], -compensator, true
		}
		if step.censored == nil {
			continue
		}
		meanLater := later / (step.atRisk - float64(len(step.censored)))
		compensator += meanLater * float64(len(step.censored)) / step.atRisk
		for _, i := range step.censored {
			corrections[i], hasStopped[i] = meanLater-compensator, true
		}
	}
	for i, subject := range o.sample.Subjects.Codes {
		if !hasStopped[i] {
			corrections[i] = -compensator
		}
		e.Influence[subject] += (terms[i] + corrections[i] - e.Value) / n
	}
	return e
}

// GroupByRisk splits the rows into at most groupCount groups of similar size, in order of risk. Ties stay together.
func GroupByRisk(risk []float64, groupCount int) (groups [][]int32) {
	order, sorted := followup.Sort(risk)
	start := 0
	for g := 1; g <= groupCount; g++ {
		end := g * len(order) / groupCount
		if end <= start {
			continue
		}
		for end < len(order) && sorted[end] == sorted[end-1] {
			end++
		}
		groups, start = append(groups, slices.Clip(order[start:end])), end
	}
	return groups
}
