package alignment

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// Settings of the initialization.
const (
	initialSampleSize = 2000
	initialEMSweeps   = 30
	trialsPerCluster  = 4
	sweepsPerTrial    = 12
)

// initialSmoothing replaces the prior's smoothing during initialization. It prevents overfitting on a small
// sample, and extrapolates each curve to points that have no data yet.
const initialSmoothing = 0.75

// initializeChain returns the initial state of a chain. From random curves it runs stochastic EM on a sample of the subjects.
// If moves is set it then tries split-merge moves, and keeps each that raises the likelihood after sweepsPerTrial
// sweeps. These steps need not preserve the posterior, since they yield no draws.
func (s *sampler) initializeChain(moves bool) *state {
	sample := s.rand.Perm(s.series.SubjectCount())
	sample = sample[:min(len(sample), initialSampleSize)]
	slices.Sort(sample)
	pilot := &sampler{posterior: s.withSeries(s.series.Take(sample)), workers: s.workers, rand: s.rand}
	pilot.smoothing = initialSmoothing

	best := pilot.runStochasticEM(pilot.seedParameters(), initialEMSweeps)
	for trial := 0; moves && trial < trialsPerCluster*s.Clusters && !pilot.stopped; trial++ {
		x := best.clone()
		pilot.proposeSplitMerge(x)
		if candidate := pilot.runStochasticEM(x, sweepsPerTrial); candidate.loglik > best.loglik {
			best = candidate
		}
	}
	if s.stopped = pilot.stopped; s.stopped {
		return best
	}
	return s.runStochasticEM(best.parameters, initialEMSweeps)
}

// seedParameters returns constant curves at the means of random subjects, weighted as in k-means++.
func (s *sampler) seedParameters() parameters {
	n := s.series.SubjectCount()
	means := num.NewMatrix(n, s.Variables)
	for i := range n {
		for v := range s.Variables {
			if _, values := s.series.Track(i, v); len(values) > 0 {
				means.Set(i, v, (num.Mean(values)-s.center[v])/s.scale[v])
			}
		}
	}
	x := parameters{
		curves:    make([]float64, s.cellCount()),
		weights:   normalizeWeights(slices.Repeat([]float64{1}, s.Clusters)),
		variances: slices.Repeat([]float64{1 / float64(s.Clusters)}, s.Variables),
	}
	nearest := slices.Repeat([]float64{1}, n)
	for k := range s.Clusters {
		chosen := means.Row(s.rand.SampleWeighted(nearest))
		for v, level := range chosen {
			for t := range s.PointCount() {
				x.curves[s.CellIndex(v, t, k)] = level
			}
		}
		for i := range nearest {
			distance := 0.0
			for v, level := range means.Row(i) {
				distance += square(level - chosen[v])
			}
			nearest[i] = min(nearest[i], distance)
		}
	}
	return x
}

// runStochasticEM runs the specified number of stochastic EM steps.
func (s *sampler) runStochasticEM(x parameters, sweeps int) *state {
	current := s.sweepPlacements(x)
	for i := 0; i < sweeps && !s.stopped; i++ {
		x = current.clone()
		for v, variance := range x.variances {
			for k := range s.Clusters {
				s.storeCurve(x.curves, v, k, s.curvePrior(v).sampleConditional(extractCurve(s.Shape, current.cells, v, k), variance, nil))
			}
			shape, scale := s.computeNoisePosterior(v, x.curves, current.cells)
			x.variances[v] = scale / shape
		}
		for k, n := range current.clusterSizes {
			x.weights[k] = n + 1
		}
		normalizeWeights(x.weights)
		current = s.sweepPlacements(x)
	}
	return current
}
