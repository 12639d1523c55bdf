package num

import (
	"math/bits"

	"github.com/phenoloom/phenoloom/internal/num/kernel"
)

// RankMatrix is a square matrix of non-negative integers that supports vectorized
// searches on the column-wise maximum of a subset of its rows.
type RankMatrix struct {
	n, stride int
	data      []int32
}

// NewRankMatrix returns an n × n matrix of the value fill, which must not match any search.
func NewRankMatrix(n int, fill int32) *RankMatrix {
	stride := (n + kernel.RankGroupSize - 1) / kernel.RankGroupSize * kernel.RankGroupSize
	r := &RankMatrix{n, stride, make([]int32, n*stride)}
	for i := range r.data {
		r.data[i] = fill
	}
	return r
}

// At returns element (i, j).
func (r *RankMatrix) At(i, j int32) int32 { return r.data[int(i)*r.stride+int(j)] }

// Set sets element (i, j).
func (r *RankMatrix) Set(i, j, v int32) { r.data[int(i)*r.stride+int(j)] = v }

// FindFirstBelow returns the first column before end in which all the rows are
// below limit, or end if there is none.
func (r *RankMatrix) FindFirstBelow(rows []int32, limit, end int32) int32 {
	r.checkRows(rows)
	return min(end, int32(kernel.FindFirstBelow(r.data, r.stride, rows, min(int(end), r.stride), limit)))
}

// AppendBetween appends to dst, in ascending order, the columns in which the maximum
// of the rows is in [lo, hi). It requires lo ≤ hi.
func (r *RankMatrix) AppendBetween(dst, rows []int32, lo, hi int32) []int32 {
	r.checkRows(rows)
	var buffer [32]uint32
	for first := 0; first < r.stride; first += len(buffer) * kernel.RankGroupSize {
		bitmask := buffer[:min(len(buffer), (r.stride-first)/kernel.RankGroupSize)]
		kernel.MarkBetween(bitmask, r.data[first:], r.stride, rows, lo, hi)
		for g, word := range bitmask {
			for ; word != 0; word &= word - 1 {
				dst = append(dst, int32(first+g*kernel.RankGroupSize+bits.TrailingZeros32(word)))
			}
		}
	}
	return dst
}

func (r *RankMatrix) checkRows(rows []int32) {
	for _, row := range rows {
		if uint(row) >= uint(r.n) {
			panic("num: RankMatrix: index in rows is out of range")
		}
	}
}
