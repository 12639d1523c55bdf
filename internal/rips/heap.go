package rips

import "slices"

// A mod2Heap is a formal sum of integers modulo 2. It is a binary min-heap in which equal terms cancel
// when they reach the root.
type mod2Heap[T ~uint64 | ~int32] []T

func (s *mod2Heap[T]) add(term T) {
	heap := append(*s, term)
	i := len(heap) - 1
	for ; i > 0 && heap[(i-1)/2] > term; i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i], *s = term, heap
}

// popPivot removes and returns the smallest term. ok is false if the sum is zero.
func (s *mod2Heap[T]) popPivot() (term T, ok bool) {
	for len(*s) > 0 {
		if term = s.pop(); len(*s) == 0 || (*s)[0] != term {
			return term, true
		}
		s.pop()
	}
	return 0, false
}

func (s *mod2Heap[T]) pop() T {
	heap, n := *s, len(*s)-1
	root, last := heap[0], heap[n]
	i := 0
	for child := 1; child < n; i, child = child, 2*child+1 {
		if heap[child+1] < heap[child] {
			child++
		}
		if heap[child] >= last {
			break
		}
		heap[i] = heap[child]
	}
	heap[i], *s = last, heap[:n]
	return root
}

// cancelPairs sorts terms, and removes pairs of equal terms.
func cancelPairs[T ~uint64 | ~int32](terms []T) []T {
	slices.Sort(terms)
	kept := terms[:0]
	for _, term := range terms {
		if n := len(kept); n > 0 && kept[n-1] == term {
			kept = kept[:n-1]
		} else {
			kept = append(kept, term)
		}
	}
	return kept
}
