package num

import (
	"math"
	"slices"
	"testing"
)

func TestRankMatrixMatchesLinearSearch(t *testing.T) {
	forEachLevel(t, func(t *testing.T) {
		random := NewRand(1)
		for _, n := range []int32{1, 31, 32, 33, 100, 1030} {
			r := NewRankMatrix(int(n), math.MaxInt32)
			for i := range min(n, 5) {
				for j := range n {
					r.Set(i, j, int32(random.IntN(40)))
				}
			}
			for range 100 {
				rows := []int32{0, 4 % n, 2 % n, 3 % n}[:1+random.IntN(4)]
				hi, end := int32(random.IntN(42)), int32(random.IntN(int(n)+1))
				lo := int32(random.IntN(int(hi) + 1))
				first, between := searchLinearly(r, n, rows, lo, hi, end)
				if actual := r.FindFirstBelow(rows, hi, end); actual != first {
					t.Fatalf("n = %d: first is %d, expected %d", n, actual, first)
				}
				if actual := r.AppendBetween(nil, rows, lo, hi); !slices.Equal(actual, between) {
					t.Fatalf("n = %d: got %v, expected %v", n, actual, between)
				}
			}
		}
	})
}

func searchLinearly(r *RankMatrix, n int32, rows []int32, lo, hi, end int32) (first int32, between []int32) {
	first = end
	for j := range n {
		var maximum int32
		for _, i := range rows {
			maximum = max(maximum, r.At(i, j))
		}
		if maximum < hi {
			if first = min(first, j); maximum >= lo {
				between = append(between, j)
			}
		}
	}
	return first, between
}
