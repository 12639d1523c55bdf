package alignment

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A state holds the parameters, and every subject's placement drawn conditional on them.
type state struct {
	parameters
	placements []int32
	sufficientStats
}

// A sufficientStats holds the sufficient statistics of the placements for the parameters' conditional distributions.
type sufficientStats struct {
	cells        []cell    // laid out by the Shape
	clusterSizes []float64 // of each cluster
	loglik       float64   // of the parameters in standard units, summed over all placements
}

// A cell holds the count and sum of the values assigned to one point of one curve.
type cell struct{ count, sum float64 }

func (t sufficientStats) add(other sufficientStats) sufficientStats {
	for i, c := range other.cells {
		t.cells[i].count += c.count
		t.cells[i].sum += c.sum
	}
	num.Axpy(1, other.clusterSizes, t.clusterSizes)
	t.loglik += other.loglik
	return t
}

// A sampler runs one chain. After its workers are cancelled its states are invalid, so every loop
// over steps must check stopped.
type sampler struct {
	*posterior
	workers parallel.Workers
	rand    *num.Rand
	stopped bool
}

// A likelihoodTable holds the parameters in the float32 layout that num.SubtractWindows reads.
type likelihoodTable struct {
	prior   []float32 // the log weight of each placement, padded
	curves  []float32
	weights []float32 // of each variable's squared errors
}

func (p *posterior) newLikelihoodTable(x parameters) *likelihoodTable {
	width := (p.placementCount() + num.WindowWidth - 1) / num.WindowWidth * num.WindowWidth
	c := &likelihoodTable{prior: slices.Repeat([]float32{float32(math.Inf(-1))}, width), curves: make([]float32, len(x.curves)+width)}
	for j, weight := range computeLogPriors(x.weights, p.startWeights) {
		c.prior[j] = float32(weight)
	}
	for i, value := range x.curves {
		c.curves[i] = float32(value)
	}
	for _, variance := range x.variances {
		c.weights = append(c.weights, float32(0.5/variance))
	}
	return c
}

// computeLogPriors returns the log prior of each placement.
func computeLogPriors(clusters, starts []float64) []float64 {
	logs := make([]float64, len(clusters)*len(starts))
	for k, weight := range clusters {
		logs[k] = num.Log(weight)
	}
	for m, weight := range slices.Backward(starts) {
		start := num.Log(weight)
		for k := range clusters {
			logs[m*len(clusters)+k] = logs[k] + start
		}
	}
	return logs
}

// sweepPlacements draws every subject's placement given the parameters.
func (s *sampler) sweepPlacements(x parameters) *state {
	const subjectsPerChunk = 1024
	next := &state{parameters: x, placements: make([]int32, s.series.SubjectCount())}
	table, streams := s.newLikelihoodTable(x), s.rand.Split(s.rand.Uint64())
	total, err := parallel.Reduce(s.workers, len(next.placements), subjectsPerChunk, func(lo, hi int) sufficientStats {
		return s.samplePlacements(table, streams.Split(uint64(lo)), next.placements[lo:hi], lo)
	}, sufficientStats.add)
	if s.stopped = err != nil; s.stopped {
		total = s.newSufficientStats()
	}
	for v, variance := range x.variances {
		total.loglik += float64(s.counts[v] * normalLogDensity(0, variance))
	}
	next.sufficientStats = total
	return next
}

func (p *posterior) newSufficientStats() sufficientStats {
	return sufficientStats{cells: make([]cell, p.cellCount()), clusterSizes: make([]float64, p.Clusters)}
}

// samplePlacements samples the placements of the subjects from index first on.
func (p *posterior) samplePlacements(table *likelihoodTable, r *num.Rand, placements []int32, first int) sufficientStats {
	t, scores, product := p.newSufficientStats(), make([]float32, len(table.prior)), 1.0
	for i := range placements {
		base := table.prior
		for v, weight := range table.weights {
			lo, hi := p.series.trackBounds(first+i, v)
			num.SubtractWindows(scores, base, table.curves, p.offsets[lo:hi], p.values[lo:hi], weight)
			base = scores
		}
		placement, maxScore, total := r.SampleSoftmax(scores)
		placements[i] = int32(placement)
		t.loglik += float64(maxScore)
		if product *= float64(total); product > 1e250 { // amortizes one logarithm over many subjects
			t.loglik, product = t.loglik+num.Log(product), 1
		}
	}
	t.loglik += num.Log(product)

	for i, placement := range placements {
		lo, hi := p.series.Bounds[(first+i)*p.Variables], p.series.Bounds[(first+i+1)*p.Variables]
		window, values := t.cells[placement:], p.values[lo:hi]
		for j, offset := range p.offsets[lo:hi] {
			window[offset].count++
			window[offset].sum += float64(values[j])
		}
		t.clusterSizes[placement%int32(p.Clusters)]++
	}
	return t
}

// runGibbsStep draws the curves, the noise and the weights given the placements, and then new placements.
func (s *sampler) runGibbsStep(current *state) *state {
	x := current.clone()
	for v, variance := range x.variances {
		for k := range s.Clusters {
			s.storeCurve(x.curves, v, k, s.curvePrior(v).sampleConditional(extractCurve(s.Shape, current.cells, v, k), variance, s.rand))
		}
		if x.variances[v] = s.fixedVariance[v]; x.variances[v] == 0 {
			shape, scale := s.computeNoisePosterior(v, x.curves, current.cells)
			x.variances[v] = scale / s.rand.Gamma(shape)
		}
	}
	for k, n := range current.clusterSizes {
		x.weights[k] = s.rand.Gamma(n + 1)
	}
	normalizeWeights(x.weights)
	return s.sweepPlacements(x)
}

// computeNoisePosterior returns the inverse gamma distribution of a variable's variance, given curves and placements.
func (p *posterior) computeNoisePosterior(v int, curves []float64, cells []cell) (shape, scale float64) {
	residualSquares := p.squares[v]
	for i := p.CellIndex(v, 0, 0); i < p.CellIndex(v+1, 0, 0); i++ {
		residualSquares += float64(curves[i] * (float64(curves[i]*cells[i].count) - float64(2*cells[i].sum)))
	}
	return noiseShape + float64(p.counts[v]/2), noiseScale + float64(max(residualSquares, 0)/2)
}
