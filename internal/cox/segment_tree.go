package cox

import (
	"iter"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// With delayed entry, running sums must subtract the rows that have not entered
// yet. If one of those has far more risk than all the others, as near a diverging
// coefficient or with an outlier, the subtraction cancels catastrophically. The state is
// then ill-conditioned, and its sums use a segment tree over the sets instead, which
// is slower by a factor of log n and never subtracts. With n sets, node n+k is set k
// and node i spans nodes 2i and 2i+1.

// maxRiskRatio is the largest allowed ratio of a subtracted row's risk to a set's risk.
const maxRiskRatio = 1e5

// isIllConditioned reports whether the running sums have lost too many significant digits.
func (s *state) isIllConditioned() bool {
	for r := range len(s.Runs) - 1 {
		first, end := s.runBounds(r)
		maxRisk := 0.0
		for k := end - 1; k >= first; k-- {
			if maxRisk = max(maxRisk, s.maxEntryRisk[k]); maxRisk > maxRiskRatio*s.sets.risk[k] {
				return true
			}
		}
	}
	return false
}

// coveringNodes yields the minimal set of nodes that covers the sets of the row at position i.
func (d *design) coveringNodes(i int) iter.Seq[int] {
	return func(yield func(int) bool) {
		first := d.LastSetBeforeEntry[i] + 1
		if !d.HasDelayedEntry(i) {
			next, _ := slices.BinarySearch(d.Runs, d.lastSet[i]+1)
			first = d.Runs[next-1]
		}
		for lo, hi := d.Len()+int(first), d.Len()+int(d.lastSet[i])+1; lo < hi; lo, hi = (lo+1)/2, hi/2 {
			if lo%2 == 1 && !yield(lo) || hi%2 == 1 && !yield(hi-1) {
				return
			}
		}
	}
}

// sumByTree recomputes the risk-set sums with the segment tree.
func (s *state) sumByTree() {
	n := s.Len()
	tree := newRiskSums(2*n, 0, s.x.Cols)
	for i, risk := range s.risk {
		if i%chunkSize == 0 && s.workers.Err() != nil {
			return
		}
		for node := range s.coveringNodes(i) {
			tree.risk[node] += risk
			num.Axpy(risk, s.x.Row(i), tree.x.Row(node))
		}
	}
	for node := 2; node < 2*n; node++ {
		tree.addRow(node, tree, node/2)
	}
	copy(s.sets.risk, tree.risk[n:])
	copy(s.sets.x.Data, tree.x.Slice(n, 2*n).Data)
}

// integrate prepares increments, one row per set, for range sums. It converts them to
// prefix sums in place, or returns a segment tree if the state is ill-conditioned.
func (s *state) integrate(increments *num.Matrix) *num.Matrix {
	n, width := increments.Rows, increments.Cols
	if s.illConditioned {
		tree := num.NewMatrix(2*n, width)
		copy(tree.Slice(n, 2*n).Data, increments.Data)
		for node := 2*n - 1; node > 1; node-- {
			num.Axpy(1, tree.Row(node), tree.Row(node/2))
		}
		return tree
	}
	s.forEachRun(func(first, end int) {
		cells := increments.Data[first*width : end*width]
		for i := width; i < len(cells); i++ {
			cells[i] += cells[i-width]
		}
	})
	return increments
}

// integralTerms yields the indices and signs of the rows of integrate's result that
// sum to the total over the sets of the row at position i.
func (s *state) integralTerms(i int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		if !s.illConditioned {
			if yield(int(s.lastSet[i]), 1) && s.HasDelayedEntry(i) {
				yield(int(s.LastSetBeforeEntry[i]), -1)
			}
			return
		}
		for node := range s.coveringNodes(i) {
			if !yield(node, 1) {
				return
			}
		}
	}
}
