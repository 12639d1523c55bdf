package incidence

import (
	"iter"
	"math"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// CompareCurves tests that curves, which have no delayed entry, are equal (Gray 1988, "A class of K-sample tests for
// comparing the cumulative incidence of a competing risk", with rho = 0). The time is O(event times × groups³).
//
// Each score is an integral over the martingales of both event types in every group. An event affects the score at its own
// time and, through the estimated risk sets, at all later times; so a first pass totals that drift, and a second sums the variance.
func CompareCurves(w parallel.Workers, curves []Curve) (followup.Test, error) {
	groupCount := len(curves)
	scores, drift := make([]float64, groupCount), num.NewMatrix(groupCount, groupCount)
	for s := range iterateEventTimes(curves) {
		if err := w.Err(); err != nil {
			return followup.Test{}, err
		}
		for k, g := range s.groups {
			scores[k] += float64(g.Events) - s.eventCount*g.subdistributionRiskSet/s.subdistributionRiskSet
			num.Axpy(s.hazard, s.computeContrast(k), drift.Row(k))
		}
	}
	variance := num.NewMatrix(groupCount, groupCount)
	for s := range iterateEventTimes(curves) {
		if err := w.Err(); err != nil {
			return followup.Test{}, err
		}
		for k := range s.groups {
			s.addVariance(k, drift.Row(k), variance)
		}
	}
	for i := range groupCount {
		for j := range i {
			variance.Set(j, i, variance.At(i, j))
		}
	}
	if total := num.Sum(scores) + num.Sum(variance.Data); math.IsNaN(total) || math.IsInf(total, 0) {
		return followup.Test{Statistic: math.NaN(), P: math.NaN()}, nil
	}
	return followup.ChiSquare(scores, variance, followup.Indices(groupCount)[1:]), nil
}

// groupState is one group at an event time.
type groupState struct {
	Point                  // only its counts are set
	before, after          Estimator
	weight                 float64 // the number at risk over the survival: the group's size times its probability of being uncensored
	subdistributionRiskSet float64
	nextPoint              int
}

// pooledState is all groups at a time at which an event of either type occurs.
type pooledState struct {
	groups                                     []groupState
	eventCount, weight, subdistributionRiskSet float64 // sums over groups
	incidence, hazard                          float64 // under the null hypothesis; hazard is that of the subdistribution
	contrast                                   []float64
}

// iterateEventTimes yields the state at each event time. It reuses one state.
func iterateEventTimes(curves []Curve) iter.Seq[*pooledState] {
	return func(yield func(*pooledState) bool) {
		s := &pooledState{groups: make([]groupState, len(curves)), contrast: make([]float64, len(curves))}
		for k := range s.groups {
			s.groups[k].after = NewEstimator()
		}
		for _, time := range curves[0].timeline.Times {
			if s.advance(curves, time) && !yield(s) {
				return
			}
		}
	}
}

// advance moves s to time, and reports whether an event of either type occurs then.
func (s *pooledState) advance(curves []Curve, time float64) (hasEvent bool) {
	s.eventCount, s.weight, s.subdistributionRiskSet = 0, 0, 0
	for k := range s.groups {
		g := &s.groups[k]
		g.Point, g.before, g.weight, g.subdistributionRiskSet = Point{}, g.after, 0, 0
		if g.nextPoint == len(curves[k].Points) {
			continue
		}
		next := curves[k].Points[g.nextPoint]
		if g.AtRisk = next.AtRisk; next.Time == time {
			g.Events, g.Competing, g.nextPoint = next.Events, next.Competing, g.nextPoint+1
			g.after.AddTime(g.AtRisk, g.Events, g.Competing)
		}
		g.weight = float64(g.AtRisk) / g.before.Survival
		g.subdistributionRiskSet = float64(g.weight * (1 - g.before.Incidence))
		s.eventCount, s.weight = s.eventCount+float64(g.Events), s.weight+g.weight
		s.subdistributionRiskSet += g.subdistributionRiskSet
		hasEvent = hasEvent || g.Events+g.Competing > 0
	}
	if s.hazard = 0; s.eventCount > 0 {
		increment := s.eventCount / s.weight
		s.hazard, s.incidence = increment/(1-s.incidence), s.incidence+increment
	}
	return hasEvent
}

// computeContrast returns the derivative of each score by the incidence increment of group k. The next call overwrites it.
func (s *pooledState) computeContrast(k int) []float64 {
	fraction := s.groups[k].weight / s.weight
	for i := range s.groups {
		s.contrast[i] = -fraction * s.groups[i].weight
	}
	s.contrast[k] = s.groups[k].weight * (1 - fraction)
	return s.contrast
}

// addVariance adds the terms of group k to the lower triangle of variance, and subtracts this time from remainingDrift.
func (s *pooledState) addVariance(k int, remainingDrift []float64, variance *num.Matrix) {
	g := &s.groups[k]
	if g.AtRisk == 0 {
		return
	}
	influence := s.computeContrast(k)
	num.Axpy(-s.hazard, influence, remainingDrift)
	ratio := 0.0
	if g.after.Survival > 0 {
		ratio = (1 - s.incidence) / g.after.Survival
	}
	if s.eventCount > 0 {
		num.Axpy(1-ratio, remainingDrift, influence)
		addOuterProduct(variance, correctForTies(s.eventCount, float64(s.weight*g.before.Survival))/(s.weight*g.weight), influence)
	}
	if g.Competing > 0 {
		addOuterProduct(variance, correctForTies(float64(g.Competing), float64(g.AtRisk))*ratio*ratio/(g.weight*g.weight), remainingDrift)
	}
}

// correctForTies returns eventCount times the finite-population correction.
func correctForTies(eventCount, atRisk float64) float64 {
	if eventCount == 1 {
		return 1
	}
	return eventCount * (atRisk - eventCount) / (atRisk - 1)
}

func addOuterProduct(lower *num.Matrix, scale float64, x []float64) {
	for i, value := range x {
		num.Axpy(scale*value, x[:i+1], lower.Row(i)[:i+1])
	}
}
