package alignment

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A move modifies entire clusters in place, in a direction in which Gibbs steps mix slowly. It returns the
// log of its Hastings ratio, including the Jacobian.
type move func(s *sampler, x parameters) (logRatio float64)

// runMetropolisStep accepts or rejects a move. The placements are marginalized out of the acceptance ratio,
// and resampled under the proposed curves.
func (s *sampler) runMetropolisStep(current *state, m move) (next *state, accepted bool) {
	x := current.clone()
	logRatio := m(s, x)
	proposed := s.sweepPlacements(x)
	logRatio += proposed.loglik + s.logPrior(x) - current.loglik - s.logPrior(current.parameters)
	if num.Log(s.rand.Float64()) < logRatio {
		return proposed, true
	}
	return current, false
}

// proposeShift shifts one cluster's curves by one point, forwards or backwards. The new point at one end is drawn
// around an extrapolation, and the point dropped at the other is the draw of the reverse move.
func (s *sampler) proposeShift(x parameters) (logRatio float64) {
	k, backwards := s.rand.IntN(s.Clusters), s.rand.IntN(2) == 0
	if s.PointCount() < 3 {
		return 0
	}
	for v, noise := range x.variances {
		// A high roughness penalty extrapolates linearly, and a low one stays near the end point.
		penalty := s.curvePrior(v).roughnessPenalty
		variance := 1 / (penalty + 1/noise)
		extrapolate := func(end, inner float64) float64 { return end + float64(penalty*variance*(end-inner)) }

		curve := extractCurve(s.Shape, x.curves, v, k)
		if backwards {
			slices.Reverse(curve)
		}
		last := len(curve) - 1
		entering, leaving := float64(math.Sqrt(variance)*s.rand.Normal()), curve[last]-extrapolate(curve[last-1], curve[last-2])
		if curve = slices.Insert(curve[:last], 0, extrapolate(curve[0], curve[1])+entering); backwards {
			slices.Reverse(curve)
		}
		s.storeCurve(x.curves, v, k, curve)
		logRatio += normalLogDensity(leaving, variance) - normalLogDensity(entering, variance)
	}
	return logRatio
}

// proposeSplitMerge merges two clusters, preferring similar or small ones, and uses the freed label to split another.
// Both steps preserve the total weight and the weighted mean curve, after Richardson and Green (1997).
// A cluster is split with probability equal to its weight, which cancels the Jacobian.
func (s *sampler) proposeSplitMerge(x parameters) (logRatio float64) {
	if s.Clusters == 1 {
		return 0
	}
	probabilities := s.computeMergeProbabilities(x)
	pair := s.rand.SampleWeighted(probabilities)
	kept, freed := pair/s.Clusters, pair%s.Clusters
	logRatio = s.mergeClusters(x, kept, freed) - num.Log(probabilities[pair])
	parent := s.rand.SampleWeighted(x.weights)
	logRatio -= s.splitCluster(x, parent, freed)
	return logRatio + num.Log(s.computeMergeProbabilities(x)[parent*s.Clusters+freed])
}

// computeMergeProbabilities gives each ordered pair of clusters a probability that decreases with the cost of merging it.
func (s *sampler) computeMergeProbabilities(x parameters) []float64 {
	const minCost = 1e-3
	probabilities := make([]float64, s.Clusters*s.Clusters)
	for a := range s.Clusters {
		for b := range a {
			distance := 0.0
			for v, variance := range x.variances {
				for t := range s.PointCount() {
					distance += square(x.curves[s.CellIndex(v, t, a)]-x.curves[s.CellIndex(v, t, b)]) / variance
				}
			}
			cost := distance / float64(s.PointCount()) / (1/x.weights[a] + 1/x.weights[b])
			probability := 1 / square(minCost+cost)
			probabilities[a*s.Clusters+b], probabilities[b*s.Clusters+a] = probability, probability
		}
	}
	return normalizeWeights(probabilities)
}

// mergeClusters moves cluster b into a, and returns the log density of the split that would undo it.
func (s *sampler) mergeClusters(x parameters, a, b int) (logDensity float64) {
	fraction, difference := x.weights[b]/(x.weights[a]+x.weights[b]), make([]float64, s.PointCount())
	for v, variance := range x.variances {
		for t := range difference {
			difference[t] = x.curves[s.CellIndex(v, t, b)] - x.curves[s.CellIndex(v, t, a)]
			x.curves[s.CellIndex(v, t, a)] += float64(fraction * difference[t])
		}
		logDensity += s.newSplitProposal(v, variance).logDensity(difference)
	}
	x.weights[a], x.weights[b] = x.weights[a]+x.weights[b], 0
	return logDensity
}

// splitCluster moves a uniform fraction of cluster a to the free label b, and returns the log density of its draws.
func (s *sampler) splitCluster(x parameters, a, b int) (logDensity float64) {
	fraction := s.rand.Float64()
	for v, variance := range x.variances {
		difference := s.newSplitProposal(v, variance).sampleConditional(make([]cell, s.PointCount()), variance, s.rand)
		for t := range difference {
			x.curves[s.CellIndex(v, t, a)] -= float64(fraction * difference[t])
			x.curves[s.CellIndex(v, t, b)] = x.curves[s.CellIndex(v, t, a)] + difference[t]
		}
		logDensity += s.newSplitProposal(v, variance).logDensity(difference)
	}
	x.weights[a], x.weights[b] = (1-fraction)*x.weights[a], fraction*x.weights[a]
	return logDensity
}

// newSplitProposal returns the distribution of the difference between the two curves of a split: its variance is about
// that of the noise, and its smoothness that of the difference of two curves from the prior.
func (p *posterior) newSplitProposal(v int, noise float64) gaussianField {
	return gaussianField{newGaussianField(noise, p.correlationLength()).ridge, p.curvePrior(v).roughnessPenalty / 2}
}
