package followup

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
)

// Sort returns the indices of x in ascending order of value, ties by index, and
// the values in that order. x must not hold NaN.
//
// A radix sort on the upper 32 bits of each value leaves only short runs to be
// sorted by the lower 32 bits.
func Sort(x []float64) (order []int32, sorted []float64) {
	const lowerMask = 1<<32 - 1
	keys := make([]uint64, len(x))
	for i, v := range x {
		keys[i] = toOrderedBits(v)&^lowerMask | uint64(i)
	}
	keys = sortUpperHalves(keys)

	order, sorted = make([]int32, len(x)), make([]float64, len(x))
	for i, key := range keys {
		order[i], sorted[i] = int32(key), x[int32(key)]
	}
	var hi int
	for lo := 0; lo < len(keys); lo = hi {
		isSorted := true
		for hi = lo + 1; hi < len(keys) && keys[hi]>>32 == keys[lo]>>32; hi++ {
			isSorted = isSorted && sorted[hi-1] <= sorted[hi]
		}
		if isSorted {
			continue
		}
		for i := lo; i < hi; i++ {
			keys[i] = toOrderedBits(sorted[i])<<32 | keys[i]&lowerMask
		}
		slices.Sort(keys[lo:hi])
		for i := lo; i < hi; i++ {
			order[i], sorted[i] = int32(keys[i]), x[int32(keys[i])]
		}
	}
	return order, sorted
}

// toOrderedBits maps floats to integers of the same order, and ±0 to the same integer.
func toOrderedBits(x float64) uint64 {
	if x == 0 {
		return 1 << 63
	}
	bits := math.Float64bits(x)
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
}

// sortUpperHalves sorts keys whose lower halves are in order already.
func sortUpperHalves(keys []uint64) []uint64 {
	const digitBits, mask = 11, 1<<11 - 1
	if len(keys) < 256 { // too few keys to amortize the digit histograms
		slices.Sort(keys)
		return keys
	}
	buffer := make([]uint64, len(keys))
	for shift := uint(32); shift < 64; shift += digitBits {
		var next [mask + 1]int32
		for _, key := range keys {
			next[key>>shift&mask]++
		}
		var total int32
		for digit, count := range &next {
			next[digit], total = total, total+count
		}
		for _, key := range keys {
			digit := key >> shift & mask
			buffer[next[digit]] = key
			next[digit]++
		}
		keys, buffer = buffer, keys
	}
	return keys
}

// Indices returns 0, …, n-1.
func Indices(n int) []int32 {
	indices := make([]int32, n)
	for i := range indices {
		indices[i] = int32(i)
	}
	return indices
}

// Factor assigns each row a level: a group, stratum or cluster. The zero value
// assigns all rows the same level.
type Factor struct {
	Codes  []int32 // per row, from 0 to Levels-1
	Levels int
}

// Split groups rows by level.
func (f Factor) Split(rows []int32) column.Groups { return column.GroupRows(rows, f.Codes, f.Levels) }
