package rips

import (
	"math"
	"math/bits"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// An edge joins two vertices.
type edge struct {
	length float64
	u, v   int32
}

// lengthSortKey returns an integer with the same ordering as length. It treats -0 as 0.
func lengthSortKey(length float64) uint64 { return math.Float64bits(length) &^ (1 << 63) }

// Edges are first distributed into bins: 128 per binade of the length, for 16 binades below the longest.
const (
	binCount = 2048
	binShift = 52 - 7
)

func computeBinIndex(length, longest float64) int {
	return binCount - 1 - int(min((lengthSortKey(longest)-lengthSortKey(length))>>binShift, binCount-1))
}

// collectSortedEdges returns the edges no longer than limit, sorted by length, larger point index and smaller
// point index. It computes every distance twice, to avoid a second copy of the edges.
func collectSortedEdges(w parallel.Workers, d Distances, limit float64) ([]edge, error) {
	chunk := d.rowsPerChunk()
	next := make([][binCount]int, (d.n+chunk-1)/chunk) // each chunk's count in each bin, and then its write offset
	forEachSegment := func(visit func(next *[binCount]int, v, first int, lengths []float64)) error {
		return w.For(d.n, chunk, func(lo, hi int) {
			var buf metric.Buffer
			for v := lo; v < hi; v++ {
				d.scanRow(&buf, v, v, func(first int, lengths []float64) bool {
					skipped := num.IndexAtMost(lengths, limit)
					visit(&next[lo/chunk], v, first+skipped, lengths[skipped:])
					return true
				})
			}
		})
	}
	err := forEachSegment(func(next *[binCount]int, _, _ int, lengths []float64) {
		for _, length := range lengths {
			if length <= limit {
				next[computeBinIndex(length, limit)]++
			}
		}
	})
	if err != nil {
		return nil, err
	}
	var starts [binCount + 1]int
	for b := range binCount {
		total := starts[b]
		for c := range next {
			next[c][b], total = total, total+next[c][b]
		}
		starts[b+1] = total
	}
	if starts[binCount] > MaxEdges {
		return nil, &SizeError{Quantity: "edges", Count: float64(starts[binCount]), Limit: MaxEdges}
	}

	edges := make([]edge, starts[binCount])
	err = forEachSegment(func(next *[binCount]int, v, first int, lengths []float64) {
		for i, length := range lengths {
			if length <= limit {
				offset := &next[computeBinIndex(length, limit)]
				edges[*offset] = edge{math.Abs(length), int32(first + i), int32(v)}
				*offset++
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return edges, w.For(binCount, 32, func(lo, hi int) {
		var sorter edgeSorter
		for b := lo; b < hi; b++ {
			sorter.sort(edges[starts[b]:starts[b+1]])
		}
	})
}

// An edgeSorter is a stable MSD radix sort by length, from the first bit in which the lengths differ.
type edgeSorter struct{ scratch []edge }

func (s *edgeSorter) sort(edges []edge) {
	const insertionSortLimit, digitBits = 24, 11
	if len(edges) <= insertionSortLimit {
		insertionSort(edges)
		return
	}
	minKey, maxKey := uint64(math.MaxUint64), uint64(0)
	for _, e := range edges {
		minKey, maxKey = min(minKey, lengthSortKey(e.length)), max(maxKey, lengthSortKey(e.length))
	}
	if minKey == maxKey {
		return
	}
	shift := max(0, bits.Len64(maxKey-minKey)-min(digitBits, bits.Len(uint(len(edges)))))
	var offsets [1<<digitBits + 1]int32
	next := offsets[:(maxKey-minKey)>>shift+2]
	for _, e := range edges {
		next[(lengthSortKey(e.length)-minKey)>>shift+1]++
	}
	for digit := range next[1:] {
		next[digit+1] += next[digit]
	}
	s.scratch = append(s.scratch[:0], edges...)
	for _, e := range s.scratch {
		offset := &next[(lengthSortKey(e.length)-minKey)>>shift]
		edges[*offset] = e
		*offset++
	}
	var start int32
	for _, end := range next {
		s.sort(edges[start:end])
		start = end
	}
}

func insertionSort(edges []edge) {
	for i, e := range edges {
		for ; i > 0 && edges[i-1].length > e.length; i-- {
			edges[i] = edges[i-1]
		}
		edges[i] = e
	}
}
