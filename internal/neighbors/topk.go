package neighbors

import (
	"math"
	"math/bits"
)

// A candidate is a row with the bits of its key, which sort as the key does since no key is negative.
type candidate struct{ bits, row uint64 }

func newCandidate(key float64, row int32) candidate {
	return candidate{math.Float64bits(key), uint64(row)}
}

func (c candidate) key() float64 { return math.Float64frombits(c.bits) }

// compareBefore returns 1 if c sorts before d by key and then row, and otherwise 0. It uses the
// borrow of a subtraction, because a branch would be unpredictable.
func (c candidate) compareBefore(d candidate) int {
	_, borrow := bits.Sub64(c.row, d.row, 0)
	_, borrow = bits.Sub64(c.bits, d.bits, borrow)
	return int(borrow)
}

// A topKBuffer keeps the k nearest rows offered to it, in any order. It accumulates up to
// 2k candidates, and then selects the nearest k.
type topKBuffer struct {
	query       int32
	k           int
	excludedRow int32   // a row to exclude, or -1
	limit       float64 // no larger key can be among the nearest
	candidates  []candidate
}

// newTopKBuffers returns an empty buffer for each query.
func newTopKBuffers(queries []int32, k int, excludeSelf bool) []*topKBuffer {
	lists, capacity := make([]topKBuffer, len(queries)), 2*k
	pointers, storage := make([]*topKBuffer, len(queries)), make([]candidate, capacity*len(queries))
	for i, query := range queries {
		lists[i] = topKBuffer{query: query, k: k, excludedRow: -1, limit: math.Inf(1), candidates: storage[i*capacity:][:0:capacity]}
		if pointers[i] = &lists[i]; excludeSelf {
			lists[i].excludedRow = query
		}
	}
	return pointers
}

func (l *topKBuffer) offerRow(key float64, row int32) {
	if key <= l.limit && row != l.excludedRow {
		if l.candidates = append(l.candidates, newCandidate(key, row)); len(l.candidates) == cap(l.candidates) {
			l.selectTopK()
		}
	}
}

// selectTopK drops all but the k nearest candidates, using quickselect.
func (l *topKBuffer) selectTopK() {
	if len(l.candidates) <= l.k {
		return
	}
	last := l.k - 1
	for lo, hi := 0, len(l.candidates); hi-lo > 1; {
		switch pivotIndex := lo + partitionCandidates(l.candidates[lo:hi]); {
		case pivotIndex < last:
			lo = pivotIndex + 1
		case pivotIndex > last:
			hi = pivotIndex
		default:
			lo = hi
		}
	}
	l.candidates, l.limit = l.candidates[:l.k], l.candidates[last].key()
}

// sortTopK returns up to k nearest candidates, nearest first.
func (l *topKBuffer) sortTopK() []candidate {
	l.selectTopK()
	sortCandidates(l.candidates)
	return l.candidates
}

func sortCandidates(list []candidate) {
	const rankSortThreshold = 8
	for len(list) > rankSortThreshold {
		pivotIndex := partitionCandidates(list)
		sortCandidates(list[:pivotIndex])
		list = list[pivotIndex+1:]
	}
	var unordered [rankSortThreshold]candidate
	rest := unordered[:copy(unordered[:], list)]
	for _, c := range rest {
		list[c.computeRank(rest)] = c
	}
}

// computeRank counts the candidates in list that sort before c.
func (c candidate) computeRank(list []candidate) (rank int) {
	for _, other := range list {
		rank += other.compareBefore(c)
	}
	return rank
}

// partitionCandidates partitions list around its middle element, and returns the pivot's final index.
func partitionCandidates(list []candidate) int {
	last, pivotIndex := len(list)-1, 0
	pivot := list[last/2]
	list[last/2] = list[last]
	for i, c := range list[:last] {
		list[i], list[pivotIndex] = list[pivotIndex], c
		pivotIndex += c.compareBefore(pivot)
	}
	list[last], list[pivotIndex] = list[pivotIndex], pivot
	return pivotIndex
}
