package cox

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/mle"
	"github.com/phenoloom/phenoloom/internal/num"
)

// Transform is the function of time against which proportional hazards are tested.
type Transform uint8

// The transforms. KaplanMeier and Rank pool all strata and ignore weights.
const (
	KaplanMeier Transform = iota // the cumulative event probability just before the time
	Rank                         // the mean rank of the time among all rows
	Identity
	Log // needs every event time to be positive
)

// testProportional computes the score test of adding x·g(time) to the fitted model
// (Grambsch and Therneau 1994), with the exact information.
func (s *state) testProportional(p *Problem, r *Result, solution *mle.Optimizer) []followup.Test {
	g := s.computeSetWeights(p.Transform.apply(p.Timeline))
	score, cross, _ := s.computeDerivatives(func(k int) float64 { return g[k] })
	_, variance, magnitudes := s.computeDerivatives(func(k int) float64 { return g[k] * g[k] })
	for j, step := range solution.LastStep {
		num.Axpy(-step, cross.Row(j), score)
	}
	num.Axpy(-1, mle.ComputeSandwich(cross, solution.Inverse).Data, variance.Data)
	mle.ZeroNegligibleVariances(variance, magnitudes)

	var tests []followup.Test
	for _, terms := range append(slices.Clip(p.Covariates), followup.Indices(s.x.Cols)) {
		tests = append(tests, followup.ChiSquare(score, variance, r.FilterEstimated(terms)))
	}
	return tests
}

// computeSetWeights returns the transformed time of each set, rescaled to [-1, 1].
// The tests are invariant to this, and it avoids cancellation in the information.
func (d *design) computeSetWeights(transformed []float64) []float64 {
	g := make([]float64, d.Len())
	for k, rank := range d.Rank {
		g[k] = transformed[rank]
	}
	centre, scale := mle.ComputeScaling(g)
	for k := range g {
		g[k] = (g[k] - centre) * scale
	}
	return g
}

// apply returns the transform of each time of t at which a row stops.
func (f Transform) apply(t *followup.Timeline) []float64 {
	g := slices.Clone(t.Times)
	survival, stopped, rank := 1.0, 0, 0
	for counts := range t.CountEvents(t.ByStart, t.ByStop) {
		for t.Times[rank] < counts.Time {
			rank++
		}
		tied := counts.Events + counts.Censored
		switch f {
		case KaplanMeier:
			g[rank] = 1 - survival
		case Rank:
			g[rank] = float64(2*stopped + tied) // twice the mean rank, minus 1
		case Log:
			g[rank] = num.Log(counts.Time)
		case Identity:
		}
		survival = float64(survival * (float64(counts.AtRisk-counts.Events) / float64(counts.AtRisk)))
		stopped += tied
	}
	return g
}
