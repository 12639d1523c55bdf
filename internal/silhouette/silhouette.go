// Package silhouette measures how well groups are separated (Rousseeuw 1987).
package silhouette

import (
	"math"
	"slices"
	"sync"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// Widths stores, for each row, (b − a) / max(a, b), where a is its mean distance to the rest of its
// group and b the minimum mean distance to another group, its neighbor. The width is 0 for a
// singleton group, and where a = b = 0.
type Widths struct {
	Width    []float64
	Neighbor []int32 // ties are broken by the lowest group
}

// rowsPerChunk fixes the order in which distances are summed.
const rowsPerChunk = 256

// An accumulator sums distances between rows sorted by group. Each pair of groups is computed once.
type accumulator struct {
	block  *metric.Block
	starts []int // group g has the positions from starts[g] up to starts[g+1]
	within []float64

	mu       sync.Mutex
	nearest  []float64
	neighbor []int32
}

// ComputeWidths returns the widths of the rows of a space. Labels run from 0, and at least two must occur.
// It computes n²/2 distances in O(n) memory.
func ComputeWidths(w parallel.Workers, space *metric.Space, labels []int32) (Widths, error) {
	n := len(labels)
	groups := column.GroupBy(labels, nil)
	order, starts := groups.Members, make([]int, len(groups.Bounds))
	for g, bound := range groups.Bounds {
		starts[g] = int(bound)
	}
	s := &accumulator{
		block: space.Block(order), starts: starts, within: make([]float64, n),
		nearest: slices.Repeat([]float64{math.Inf(1)}, n), neighbor: make([]int32, n),
	}
	if err := w.For(len(s.starts)-1, 1, func(g, _ int) { s.accumulateGroup(w, g) }); err != nil {
		return Widths{}, err
	}

	widths := Widths{make([]float64, n), make([]int32, n)}
	for position, row := range order {
		size := s.starts[labels[row]+1] - s.starts[labels[row]]
		widths.Neighbor[row] = s.neighbor[position]
		if a, b := s.within[position]/float64(size-1), s.nearest[position]; size > 1 && a != b {
			widths.Width[row] = (b - a) / max(a, b)
		}
	}
	return widths, nil
}

// accumulateGroup sums the distances from the rows of group g to g and to all later groups.
func (s *accumulator) accumulateGroup(w parallel.Workers, g int) {
	lo, hi := s.starts[g], s.starts[g+1]
	// The error is the context's, which the caller's loop returns too.
	totals, _ := parallel.Reduce(w, hi-lo, rowsPerChunk, func(from, to int) []float64 {
		return s.accumulateRows(g, lo+from, lo+to)
	}, func(a, b []float64) []float64 {
		num.Axpy(1, b, a)
		return a
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, total := range totals {
		s.updateNeighbor(hi+i, g, total/float64(hi-lo))
	}
}

// accumulateRows updates the neighbors of positions [from, to) of group g with their mean distance to
// each later group. It returns, for each position in those groups, the sum of its distances to these rows.
func (s *accumulator) accumulateRows(g, from, to int) []float64 {
	n, later, groups := s.block.Len(), s.starts[g+1], len(s.starts)-1
	totals, sums := make([]float64, n-later), num.NewMatrix(to-from, groups-g)
	var buffer metric.Buffer
	first := g // the first group that overlaps the batch
	for lo := s.starts[g] / num.TileWidth * num.TileWidth; lo < n; lo += metric.BatchSize {
		hi := min(lo+metric.BatchSize, n)
		for s.starts[first+1] <= lo {
			first++
		}
		for position := from; position < to; position++ {
			distances, byGroup := s.block.Distances(&buffer, s.block.Row(position), lo, hi), sums.Row(position-from)
			for other := first; other < groups && s.starts[other] < hi; other++ {
				byGroup[other-g] += num.Sum(distances[max(s.starts[other], lo)-lo : min(s.starts[other+1], hi)-lo])
			}
			if start := max(later, lo); start < hi {
				num.Axpy(1, distances[start-lo:], totals[start-later:hi-later])
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for position := from; position < to; position++ {
		byGroup := sums.Row(position - from)
		s.within[position] = byGroup[0]
		for other := g + 1; other < groups; other++ {
			if size := s.starts[other+1] - s.starts[other]; size > 0 {
				s.updateNeighbor(position, other, byGroup[other-g]/float64(size))
			}
		}
	}
	return totals
}

// updateNeighbor keeps the nearer neighbor. The result is independent of the call order.
func (s *accumulator) updateNeighbor(position, group int, distance float64) {
	if best := s.nearest[position]; distance < best || distance == best && int32(group) < s.neighbor[position] {
		s.nearest[position], s.neighbor[position] = distance, int32(group)
	}
}
