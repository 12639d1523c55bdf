package modularity

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/graph"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// MaxProofNodes is the size of the largest component for which a proof is
// attempted, because memory is quadratic in the node count.
const MaxProofNodes = 1000

// A budget is the remaining work limit of the proofs.
type budget struct {
	remaining int64
	workers   parallel.Workers
}

func (b *budget) consume(visits int) { b.remaining -= int64(visits) }

func (b *budget) isExhausted() bool { return b.remaining <= 0 || b.workers.Err() != nil }

// proveOptimality returns a partition no worse than found, and a score that no partition
// of net exceeds. Given enough budget the two scores are equal.
func proveOptimality(net *network, incumbent partition, work *budget) (best partition, bound int64) {
	// Trivial bound: the sum of all positive pair gains.
	net.forEachEdge(func(a, b int32) { bound += max(0, net.computeGain(1, net.degree[a], net.degree[b])) })
	if bound == incumbent.score || net.nodeCount() > MaxProofNodes || work.isExhausted() {
		return incumbent, bound
	}
	p := prover{
		relaxation:  newRelaxation(net, work),
		net:         net,
		localSearch: newLeiden(work.workers, net, num.NewRand(fixedSeed)),
		best:        incumbent,
	}
	bound = p.exploreBranch(bound)
	return p.best, max(bound, p.best.score)
}

// A prover runs branch and cut. Some optimal partition has connected communities,
// so it suffices to branch on whether the endpoints of each edge share a community.
type prover struct {
	*relaxation
	net         *network
	localSearch *leiden
	best        partition
}

// exploreBranch searches the partitions consistent with the edges fixed so far. It
// takes an upper bound on their scores and returns a tighter one.
func (p *prover) exploreBranch(bound int64) int64 {
	bound = p.tightenBound(bound)
	if p.isFinished(bound) {
		return bound
	}
	rounded := p.roundRelaxation()
	p.best = selectBetter(p.best, p.localSearch.optimizePartition(rounded))
	edge := p.findMostFractional()
	if edge == nil {
		return p.net.scorePartition(rounded).score // all edges are fixed
	}
	edge.low, edge.high = fixedOne, fixedOne
	mergedBound := p.exploreBranch(bound)
	edge.low, edge.high = 0, 0
	separatedBound := p.exploreBranch(bound)
	edge.low, edge.high = 0, fixedOne
	return max(mergedBound, separatedBound)
}

// isFinished reports whether a branch with this bound is pruned or the budget is exhausted.
func (p *prover) isFinished(bound int64) bool { return bound <= p.best.score || p.work.isExhausted() }

// tightenBound lowers bound until progress stalls. Triangle inequalities are cheap
// and often sufficient, so larger stars are added only after the first stall.
func (p *prover) tightenBound(bound int64) int64 {
	const (
		roundsPerCheck = 2
		stallDivisor   = 5 // progress has stalled below 1/stallDivisor of the optimality gap
	)
	for previous := int64(math.MaxInt64); ; {
		latest := int64(math.MaxInt64)
		for range roundsPerCheck {
			if p.isFinished(bound) {
				return bound
			}
			latest = min(latest, p.runCuttingRound())
			bound = min(bound, latest)
		}
		if latest+(latest-p.best.score)/stallDivisor >= previous {
			if p.leaves == maxLeaves {
				return bound
			}
			p.leaves = maxLeaves
		}
		previous = latest
	}
}

// roundRelaxation merges the endpoints of each edge whose relaxed value exceeds 1/2.
func (p *prover) roundRelaxation() []int32 {
	sets := graph.NewUnionFind(p.net.nodeCount())
	p.net.forEachEdge(func(a, b int32) {
		if p.getPair(a, b).value() > fixedOne/2 {
			sets.Union(a, b)
		}
	})
	community, _ := sets.Labels()
	return community
}

// findMostFractional returns the free edge whose value is nearest to 1/2, or nil
// if every edge is fixed.
func (p *prover) findMostFractional() *pair {
	var choice *pair
	maxFractionality := int64(-1)
	p.net.forEachEdge(func(a, b int32) {
		edge := p.getPair(a, b)
		if fractionality := min(edge.value(), fixedOne-edge.value()); edge.low < edge.high && fractionality > maxFractionality {
			choice, maxFractionality = edge, fractionality
		}
	})
	return choice
}
