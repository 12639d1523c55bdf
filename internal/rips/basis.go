package rips

import (
	"cmp"
	"slices"

	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A basis has a cycle for each edge that creates a class of dimension 1 and is in no apparent pair. That
// edge is the cycle's youngest, and the cycle becomes a boundary when the paired triangle enters.
// Together with the boundaries of the apparent triangles, the cycles form a basis of the cycle space.
type basis struct {
	*Filtration
	classes map[int32]homologyClass // by the rank of that edge
}

type homologyClass struct {
	chain []int32 // the ranks of the cycle's edges, ascending
	death simplex
}

func (f *Filtration) newBasis(w parallel.Workers, pairs []persistencePair) (*basis, error) {
	b := &basis{f, make(map[int32]homologyClass, len(pairs))}
	byDeath := slices.Clone(pairs)
	slices.SortStableFunc(byDeath, func(p, q persistencePair) int { return cmp.Compare(p.death, q.death) })
	t := b.newChainReducer()
	for _, p := range byDeath {
		if err := w.Err(); err != nil {
			return nil, err
		}
		b.classes[f.entryRank(p.birth)] = homologyClass{t.computeCycle(p), p.death}
	}
	return b, nil
}

// A chainReducer reduces chains against a basis. It is not safe for concurrent use.
type chainReducer struct {
	*basis
	chain mod2Heap[int32] // negated ranks, so that the youngest edge comes first
	paths pathFinder
}

func (b *basis) newChainReducer() *chainReducer {
	return &chainReducer{basis: b, paths: pathFinder{Filtration: b.Filtration}}
}

// computeCycle returns a cycle for p. The basis must contain the cycles of all pairs that die before p.
func (t *chainReducer) computeCycle(p persistencePair) []int32 {
	birth := t.entryRank(p.birth)
	if p.death == noDeath {
		// No boundary has this youngest edge, so any loop through it is a representative.
		return t.buildChain(t.paths.findShortestLoop(birth, noEdge))
	}
	var buf simplexVertices
	t.chain = t.chain[:0]
	t.addEdges(t.buildChain(t.decodeSimplex(&buf, p.death, 2))...)
	for rank, _ := t.popYoungestEdge(); rank != birth; rank, _ = t.popYoungestEdge() {
		t.eliminateEdge(rank)
	}
	chain := []int32{birth}
	for _, negated := range t.chain {
		chain = append(chain, -negated)
	}
	return t.shortenCycle(cancelPairs(chain))
}

// isBoundary reports whether chain is a boundary in the complex of the triangles for which entered is true.
// Those must include the apparent cofacets of its edges.
func (t *chainReducer) isBoundary(chain []int32, entered func(death simplex) bool) bool {
	t.chain = t.chain[:0]
	t.addEdges(chain...)
	for rank, ok := t.popYoungestEdge(); ok; rank, ok = t.popYoungestEdge() {
		if c, isBirthEdge := t.classes[rank]; isBirthEdge && !entered(c.death) {
			return false
		}
		t.eliminateEdge(rank)
	}
	return true
}

func (t *chainReducer) addEdges(ranks ...int32) {
	for _, rank := range ranks {
		t.chain.add(-rank)
	}
}

// popYoungestEdge removes the youngest edge from the chain and returns its rank.
func (t *chainReducer) popYoungestEdge() (rank int32, ok bool) {
	negated, ok := t.chain.popPivot()
	return -negated, ok
}

// eliminateEdge adds the remaining edges of the cycle whose youngest edge was just removed.
func (t *chainReducer) eliminateEdge(rank int32) {
	if c, ok := t.classes[rank]; ok {
		t.addEdges(c.chain[:len(c.chain)-1]...)
		return
	}
	e := t.edges[rank]
	apex := t.findCommonNeighbor([]int32{e.u, e.v}, rank, t.vertexCount())
	t.addEdges(t.edgeRank(e.u, apex), t.edgeRank(e.v, apex))
}

// findRepresentative returns a heuristically shortest cycle for p, as point indices.
func (t *chainReducer) findRepresentative(p persistencePair) Cycle {
	birth := t.entryRank(p.birth)
	chain := t.classes[birth].chain
	loops := t.splitIntoLoops(chain)
	const minLoopLength = 4 // three edges bound a triangle
	if p.death != noDeath && len(chain) > minLoopLength {
		entered := func(death simplex) bool { return death <= p.death }
		loops = append(loops[:1], slices.DeleteFunc(loops[1:], func(loop []int32) bool { return t.isBoundary(t.buildChain(loop), entered) })...)
		// The shortest loop may also enclose a hole that dies later, so it must be tested.
		if loop := t.paths.findShortestLoop(birth, len(t.buildChain(loops...))-1); loop != nil && t.isBoundary(t.buildChain(loop), entered) {
			loops = Cycle{loop}
		}
	}
	return remapCycle(loops, t.points)
}
