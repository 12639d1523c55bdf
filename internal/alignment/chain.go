package alignment

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

const (
	// sweepsPerMove is the interval between moves, each of which costs one sweep.
	sweepsPerMove = 8
	// MaxDraws bounds the draws that a chain keeps; a longer one is thinned.
	MaxDraws = 500
)

// A chain holds the retained draws of one run of the sampler.
type chain struct {
	draws []draw
	MoveCounts
}

// MoveCounts counts the cluster moves proposed after initialization, and the accepted moves of each kind.
type MoveCounts struct{ Proposed, Shifts, SplitMerges int }

// A draw holds the parameters at one sweep, and the statistics for convergence diagnostics. The statistics
// are invariant to shifting a cluster along its curve, which is only weakly identified.
type draw struct {
	parameters
	loglik float64
	// For each variable and cluster, the mean of the values assigned to it, and their slope along the curve.
	levels, slopes []float64
}

// runChain initializes a chain, discards the first quarter of its sweeps as warmup, and retains the rest. Each
// retained draw is relabeled to match the first, which corrects label switching.
func (s *sampler) runChain(o Options) *chain {
	warmup := o.Iterations / 4
	thinning := (o.Iterations - warmup + MaxDraws - 1) / MaxDraws
	c, current := &chain{}, s.initializeChain(o.Moves)
	var pivot []int32
	for i := 0; i < o.Iterations && !s.stopped; i++ {
		if current = s.runGibbsStep(current); o.Moves && i%sweepsPerMove == 0 {
			current = c.attemptMove(s, current)
		}
		if i < warmup || (i-warmup)%thinning != 0 {
			continue
		}
		clusters := s.extractClusters(current.placements)
		if pivot == nil {
			pivot = clusters
		}
		c.draws = append(c.draws, s.recordDraw(current).withClusterOrder(matchLabels(pivot, clusters, s.Clusters)))
	}
	return c
}

// attemptMove alternately proposes a shift and a split-merge move.
func (m *MoveCounts) attemptMove(s *sampler, current *state) *state {
	proposal, count := (*sampler).proposeShift, &m.Shifts
	if m.Proposed++; m.Proposed%2 == 0 {
		proposal, count = (*sampler).proposeSplitMerge, &m.SplitMerges
	}
	next, accepted := s.runMetropolisStep(current, proposal)
	if accepted {
		*count++
	}
	return next
}

func (p *posterior) recordDraw(current *state) draw {
	d := draw{parameters: current.parameters, loglik: current.loglik}
	for v := range p.Variables {
		d.loglik -= float64(p.counts[v] * num.Log(p.scale[v]))
		for k := range p.Clusters {
			var fit Line
			for t := range p.PointCount() {
				if c := current.cells[p.CellIndex(v, t, k)]; c.count > 0 {
					fit.Add(float64(t), c.sum/c.count, c.count)
				}
			}
			slope := fit.Slope()
			if math.IsNaN(slope) {
				slope = 0
			}
			d.levels, d.slopes = append(d.levels, fit.y), append(d.slopes, slope)
		}
	}
	return d
}

func (d draw) withClusterOrder(order []int) draw {
	d.curves, d.weights = permuteClusters(d.curves, order), permuteClusters(d.weights, order)
	d.levels, d.slopes = permuteClusters(d.levels, order), permuteClusters(d.slopes, order)
	return d
}

func (c *chain) reorderClusters(order []int) {
	for i, d := range c.draws {
		c.draws[i] = d.withClusterOrder(order)
	}
}

// extractTrace returns one quantity at each draw.
func (c *chain) extractTrace(statistic func(d *draw) float64) []float64 {
	trace := make([]float64, len(c.draws))
	for i := range trace {
		trace[i] = statistic(&c.draws[i])
	}
	return trace
}

func (c *chain) extractLogliks() []float64 {
	return c.extractTrace(func(d *draw) float64 { return d.loglik })
}

// extractPointDraws returns the draws of one point of one curve, in the variable's original units.
func (p *posterior) extractPointDraws(c *chain, cell int) []float64 {
	v := cell / p.CellIndex(1, 0, 0)
	return c.extractTrace(func(d *draw) float64 { return p.center[v] + float64(p.scale[v]*d.curves[cell]) })
}

// buildModel returns the posterior summary of a chain.
func (p *posterior) buildModel(c *chain) *Model {
	m := &Model{Shape: p.Shape, StartWeights: p.startWeights}
	for k := range p.Clusters {
		m.Weights = append(m.Weights, num.Mean(c.extractTrace(func(d *draw) float64 { return d.weights[k] })))
	}
	for v, scale := range p.scale {
		m.Sigma = append(m.Sigma, scale*num.Mean(c.extractTrace(func(d *draw) float64 { return math.Sqrt(d.variances[v]) })))
	}
	for cell := range p.cellCount() {
		draws := p.extractPointDraws(c, cell)
		m.Mean, m.SD = append(m.Mean, num.Mean(draws)), append(m.SD, math.Sqrt(num.Variance(draws)))
	}
	return m
}

// computeCredibleBand returns the central 95% interval of each point.
func (p *posterior) computeCredibleBand(c *chain) (lower, upper []float64) {
	for cell := range p.cellCount() {
		draws := p.extractPointDraws(c, cell)
		slices.Sort(draws)
		lower, upper = append(lower, num.Quantile(draws, 0.025)), append(upper, num.Quantile(draws, 0.975))
	}
	return lower, upper
}
