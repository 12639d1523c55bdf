package mapper

import (
	"math/bits"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A Resample is a random half of the subjects.
type Resample struct {
	Rows    []int32
	Anchors []int32 // up to 64 of Rows, from which separations are measured
}

// NewResample draws half of the subjects, rounded up, without replacement, and
// takes all their rows. subjects lists the rows of each.
func NewResample(rng *num.Rand, subjects [][]int32) Resample {
	var r Resample
	for subject, rank := range rng.Perm(len(subjects)) {
		if 2*rank < len(subjects) {
			r.Rows = append(r.Rows, subjects[subject]...)
		}
	}
	for _, i := range rng.Perm(len(r.Rows))[:min(64, len(r.Rows))] {
		r.Anchors = append(r.Anchors, r.Rows[i])
	}
	return r
}

// ComputeAgreement measures how well the graph of a resample reproduces the graph of all rows.
//
// The separation of two rows is the shortest path length between a node of one and a node of
// the other: 0, 1, 2, … or unreachable. Over the pairs of an anchor and another row of the
// resample, the agreement is the proportion with the same separation in both graphs, minus the
// proportion expected by chance: the numerator of Cohen's kappa. The denominator is omitted
// deliberately: a graph with nearly all pairs at one separation is reproducible but
// uninformative, and so scores near 0.
func ComputeAgreement(fullGraph, resampledGraph *Graph, r Resample) float64 {
	pairs := float64(len(r.Anchors) * (len(r.Rows) - 1))
	if pairs == 0 {
		return 0
	}
	a, b := newMultiSourceBFS(fullGraph, r.Anchors), newMultiSourceBFS(resampledGraph, r.Anchors)
	var same, chanceAgreement float64
	addCounts := func(fullCount, resampledCount, inBoth int) {
		same += float64(inBoth)
		chanceAgreement += float64(float64(fullCount) * float64(resampledCount))
	}
	for len(a.frontier) > 0 && len(b.frontier) > 0 {
		a.expandFrontier()
		b.expandFrontier()
		addCounts(countPairs(r.Rows, a.newlyReached, b.newlyReached))
	}
	addCounts(countPairs(r.Rows, a.findUnreachable(), b.findUnreachable()))
	return (same - chanceAgreement/pairs) / pairs
}

func countPairs(rows []int32, a, b []uint64) (inA, inB, inBoth int) {
	for _, row := range rows {
		inA += bits.OnesCount64(a[row])
		inB += bits.OnesCount64(b[row])
		inBoth += bits.OnesCount64(a[row] & b[row])
	}
	return inA, inB, inBoth
}

// A multiSourceBFS is a breadth-first search from all anchors, one per bit.
type multiSourceBFS struct {
	graph      *Graph
	anchorMask uint64 // the bits in use

	frontier []int32  // the nodes to visit in the next step
	pending  []uint64 // by node: the anchors that visit it in the next step
	visited  []uint64 // by node: pending, plus the anchors that have visited it
	scratch  []uint64 // by node: zero between steps

	newlyReached []uint64 // by row: the anchors that reached it in the last step
	reached      []uint64 // by row: the anchors that have reached it
}

func newMultiSourceBFS(g *Graph, anchors []int32) *multiSourceBFS {
	f := &multiSourceBFS{
		graph: g, anchorMask: 1<<len(anchors) - 1,
		pending: make([]uint64, g.NodeCount()), visited: make([]uint64, g.NodeCount()), scratch: make([]uint64, g.NodeCount()),
		newlyReached: make([]uint64, g.rowCount()), reached: make([]uint64, g.rowCount()),
	}
	for bit, row := range anchors {
		f.reached[row] = 1 << bit // so that no anchor is paired with itself
	}
	for v, node := range g.Clusters {
		var nodeAnchors uint64
		for _, row := range node.Rows {
			nodeAnchors |= f.reached[row]
		}
		f.enqueueNode(int32(v), nodeAnchors)
	}
	return f
}

// enqueueNode schedules a visit to node v by the anchors that have not visited it.
func (f *multiSourceBFS) enqueueNode(v int32, anchors uint64) {
	if anchors &^= f.visited[v]; anchors == 0 {
		return
	}
	if f.pending[v] == 0 {
		f.frontier = append(f.frontier, v)
	}
	f.pending[v] |= anchors
	f.visited[v] |= anchors
}

// expandFrontier visits the rows at the next separation.
func (f *multiSourceBFS) expandFrontier() {
	frontier, arrived := f.frontier, f.pending
	f.frontier, f.pending, f.scratch = nil, f.scratch, arrived
	newlyReached, reached := f.newlyReached, f.reached
	clear(newlyReached)
	for _, v := range frontier {
		anchors := arrived[v]
		arrived[v] = 0
		for _, row := range f.graph.Clusters[v].Rows {
			newlyReached[row] |= anchors &^ reached[row]
			reached[row] |= anchors
		}
		for _, u := range f.graph.Neighbors(v) {
			f.enqueueNode(u, anchors)
		}
	}
}

// findUnreachable completes the search and returns, by row, the anchors with no path to it.
func (f *multiSourceBFS) findUnreachable() []uint64 {
	for len(f.frontier) > 0 {
		f.expandFrontier()
	}
	for row, anchors := range f.reached {
		f.newlyReached[row] = f.anchorMask &^ anchors
	}
	return f.newlyReached
}
