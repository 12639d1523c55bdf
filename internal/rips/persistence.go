package rips

import (
	"cmp"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/graph"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A Bar is a homology class that exists at the lengths in [Birth, Death).
type Bar struct {
	Dimension    int
	Birth, Death float64 // Death is +Inf if the class is alive at the threshold
	// Cycle represents a bar of dimension 1. Its longest edge has the length Birth, and it is a boundary
	// from Death on and not before.
	Cycle Cycle
}

// A Cycle is one or more edge-disjoint loops. A loop lists points, each adjacent to the next and the
// last to the first. The first loop starts with the longest edge.
type Cycle [][]int32

// ComputeBars returns the bars of positive length up to maxDimension, sorted by dimension, descending
// persistence and birth. It returns a [*SizeError] if there are too many simplices.
func (f *Filtration) ComputeBars(w parallel.Workers, maxDimension int) ([]Bar, error) {
	if err := f.checkSimplexCount(maxDimension); err != nil {
		return nil, err
	}
	bars, deaths := f.computeComponentBars()
	for dimension := 1; dimension <= maxDimension; dimension++ {
		pairs, err := f.computePairsWithClearing(w, dimension, deaths)
		if err != nil {
			return nil, err
		}
		found, err := f.buildBars(w, dimension, pairs)
		if err != nil {
			return nil, err
		}
		bars, deaths = append(bars, found...), deaths[:0]
		for _, p := range pairs {
			deaths = append(deaths, p.death)
		}
		slices.Sort(deaths)
	}
	slices.SortStableFunc(bars, func(a, b Bar) int {
		return cmp.Or(cmp.Compare(a.Dimension, b.Dimension), cmp.Compare(b.Death-b.Birth, a.Death-a.Birth), cmp.Compare(a.Birth, b.Birth))
	})
	return bars, nil
}

// computeComponentBars returns the bars of dimension 0, and the edges that merge two components.
func (f *Filtration) computeComponentBars() (bars []Bar, merges []simplex) {
	n := len(f.points)
	sets := graph.NewUnionFind(n)
	for rank := 0; rank < len(f.edges) && len(merges) < n-1; rank++ {
		if e := f.edges[rank]; sets.Union(e.u, e.v) {
			if merges = append(merges, f.encodeEdge(int32(rank))); e.length > 0 {
				bars = append(bars, Bar{Death: e.length})
			}
		}
	}
	for range n - len(merges) {
		bars = append(bars, Bar{Death: math.Inf(1)})
	}
	return bars, merges
}

// computePairsWithClearing returns the non-apparent pairs of a dimension. deaths holds the sorted deaths of dimension-1.
func (f *Filtration) computePairsWithClearing(w parallel.Workers, dimension int, deaths []simplex) ([]persistencePair, error) {
	critical, err := f.findCriticalSimplices(w, dimension)
	if err != nil {
		return nil, err
	}
	return f.computePairs(w, dimension, slices.DeleteFunc(critical, func(s simplex) bool {
		_, isDeath := slices.BinarySearch(deaths, s)
		return isDeath
	}))
}

func (f *Filtration) buildBars(w parallel.Workers, dimension int, pairs []persistencePair) ([]Bar, error) {
	var bars []Bar
	var persistentPairs []persistencePair
	for _, p := range pairs {
		if birth, death := f.lengthAtRank(f.entryRank(p.birth)), f.lengthAtRank(f.entryRank(p.death)); birth < death {
			bars, persistentPairs = append(bars, Bar{Dimension: dimension, Birth: birth, Death: death}), append(persistentPairs, p)
		}
	}
	if dimension != 1 {
		return bars, nil
	}
	b, err := f.newBasis(w, pairs)
	if err != nil {
		return nil, err
	}
	return bars, w.For(len(bars), 32, func(lo, hi int) {
		t := b.newChainReducer()
		for i := lo; i < hi; i++ {
			bars[i].Cycle = t.findRepresentative(persistentPairs[i])
		}
	})
}

// CheckNontrivial reports, for each cycle, whether it is a nontrivial homology class at the length of its
// longest edge: it is in the filtration, and is not a boundary when it enters.
func (f *Filtration) CheckNontrivial(w parallel.Workers, cycles []Cycle) ([]bool, error) {
	_, merges := f.computeComponentBars()
	pairs, err := f.computePairsWithClearing(w, 1, merges)
	if err != nil {
		return nil, err
	}
	b, err := f.newBasis(w, pairs)
	if err != nil {
		return nil, err
	}
	isNontrivial := make([]bool, len(cycles))
	return isNontrivial, w.For(len(cycles), 32, func(lo, hi int) {
		t := b.newChainReducer()
		for i := lo; i < hi; i++ {
			chain := f.buildChain(remapCycle(cycles[i], f.vertices)...)
			if len(chain) > 0 && !slices.Contains(chain, noEdge) {
				last := chain[len(chain)-1]
				isNontrivial[i] = !t.isBoundary(chain, func(death simplex) bool { return f.lengthAtRank(f.entryRank(death)) <= f.lengthAtRank(last) })
			}
		}
	})
}

// remapCycle returns a copy of cycle with each v replaced by mapping[v].
func remapCycle(cycle Cycle, mapping []int32) Cycle {
	result := make(Cycle, len(cycle))
	for i, loop := range cycle {
		result[i] = make([]int32, len(loop))
		for j, v := range loop {
			result[i][j] = mapping[v]
		}
	}
	return result
}
