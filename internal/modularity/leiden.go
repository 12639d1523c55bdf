package modularity

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// fixedSeed seeds every random choice. The goal is an optimum, not a sample, so
// callers do not supply a seed.
const fixedSeed = 1

// runLeidenRestarts returns the best of several Leiden runs, with ties broken by the earliest.
func runLeidenRestarts(w parallel.Workers, net *network, restarts int) (partition, error) {
	run := func(restart, _ int) partition {
		l := newLeiden(w, net, num.NewRand(fixedSeed).Split(uint64(restart)))
		return l.optimizePartition(newSingletonPartition(net.nodeCount()))
	}
	return parallel.Reduce(w, restarts, 1, run, selectBetter)
}

// selectBetter returns b if its score is higher than a's, and otherwise a.
func selectBetter(a, b partition) partition {
	if b.score > a.score {
		return b
	}
	return a
}

func newSingletonPartition(n int) []int32 {
	community := make([]int32, n)
	for v := range community {
		community[v] = int32(v)
	}
	return community
}

// leiden is the algorithm of Traag, Waltman and van Eck (2019, "From Louvain to
// Leiden"), with a simpler refinement.
type leiden struct {
	workers    parallel.Workers
	base       *network
	rand       *num.Rand
	edgeCounts edgeCounter
}

func newLeiden(w parallel.Workers, net *network, rand *num.Rand) *leiden {
	return &leiden{workers: w, base: net, rand: rand, edgeCounts: edgeCounter{edges: make([]int32, net.nodeCount())}}
}

// optimizePartition repeats passes until the score stops increasing. Every community
// of the result is connected.
func (l *leiden) optimizePartition(start []int32) partition {
	best := l.runPass(start)
	for l.workers.Err() == nil {
		next := l.runPass(best.community)
		if next.score <= best.score {
			break
		}
		best = next
	}
	return best
}

// runPass alternates local moving, refinement and aggregation until each
// community is a single node.
func (l *leiden) runPass(start []int32) partition {
	net, community := l.base, slices.Clone(start)
	aggregateNode := newSingletonPartition(net.nodeCount()) // the node of net that contains each base node
	for {
		l.moveNodes(net, community)
		group, count := l.refinePartition(net, community)
		if count == net.nodeCount() {
			return l.base.scorePartition(aggregateNode)
		}
		for v, node := range aggregateNode {
			aggregateNode[v] = group[node]
		}
		coarse := make([]int32, count)
		for v, g := range group {
			coarse[g] = community[v]
		}
		renumberLabels(coarse, net.nodeCount())
		net, community = net.contractGroups(group, count, &l.edgeCounts), coarse
	}
}

// moveNodes moves each node to the community with the maximum gain, which may be
// a new one, and requeues its neighbors in other communities.
func (l *leiden) moveNodes(net *network, community []int32) {
	degree := make([]int64, net.nodeCount())
	for v, c := range community {
		degree[c] += net.degree[v]
	}
	var unused []int32
	for c, d := range degree {
		if d == 0 {
			unused = append(unused, int32(c))
		}
	}
	queue := l.rand.Perm(net.nodeCount())
	queued := slices.Repeat([]bool{true}, net.nodeCount())
	for ; len(queue) > 0; queue = queue[1:] {
		v := int32(queue[0])
		queued[v] = false
		from := community[v]
		degree[from] -= net.degree[v]
		to, gain := l.findBestCommunity(net, v, community, degree)
		if gain < 0 {
			to, unused = unused[len(unused)-1], unused[:len(unused)-1]
		}
		degree[to] += net.degree[v]
		if to == from {
			continue
		}
		community[v] = to
		if degree[from] == 0 {
			unused = append(unused, from)
		}
		for _, next := range net.getLinks(v) {
			if !queued[next.to] && community[next.to] != to {
				queued[next.to] = true
				queue = append(queue, int(next.to))
			}
		}
	}
}

// findBestCommunity returns the community with the maximum gain for v relative to a
// singleton, preferring the current one in a tie. degree must exclude v.
func (l *leiden) findBestCommunity(net *network, v int32, community []int32, degree []int64) (best int32, maxGain int64) {
	defer l.edgeCounts.reset()
	for _, next := range net.getLinks(v) {
		l.edgeCounts.add(community[next.to], next.edges)
	}
	best = community[v]
	maxGain = net.computeGain(l.edgeCounts.edges[best], net.degree[v], degree[best])
	for _, c := range l.edgeCounts.groups {
		if gain := net.computeGain(l.edgeCounts.edges[c], net.degree[v], degree[c]); gain > maxGain {
			best, maxGain = c, gain
		}
	}
	return best, maxGain
}

// refinePartition splits the communities into connected groups: in random order, each
// singleton joins a random adjacent group of its community with a nonnegative gain.
func (l *leiden) refinePartition(net *network, community []int32) (group []int32, count int) {
	group = newSingletonPartition(net.nodeCount())
	degree := slices.Clone(net.degree)
	var choices []int32
	for _, v := range l.rand.Perm(net.nodeCount()) {
		if degree[v] != net.degree[v] {
			continue // another node has joined v
		}
		for _, next := range net.getLinks(int32(v)) {
			if community[next.to] == community[v] {
				l.edgeCounts.add(group[next.to], next.edges)
			}
		}
		choices = choices[:0]
		for _, g := range l.edgeCounts.groups {
			if net.computeGain(l.edgeCounts.edges[g], net.degree[v], degree[g]) >= 0 {
				choices = append(choices, g)
			}
		}
		l.edgeCounts.reset()
		if len(choices) > 0 {
			group[v] = choices[l.rand.IntN(len(choices))]
			degree[group[v]] += net.degree[v]
		}
	}
	return group, renumberLabels(group, net.nodeCount())
}

// renumberLabels replaces labels, which are below limit, by 0, 1, … in order of
// first occurrence, and returns the number of distinct labels.
func renumberLabels(labels []int32, limit int) (count int) {
	rank := make([]int32, limit) // from 1; 0 for an unseen label
	for i, label := range labels {
		if rank[label] == 0 {
			count++
			rank[label] = int32(count)
		}
		labels[i] = rank[label] - 1
	}
	return count
}
