package pmm

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A sortItem packs a quantized key in its upper 32 bits and the index of a value in its lower 32.
type sortItem uint64

func (it sortItem) key() uint32  { return uint32(it >> 32) }
func (it sortItem) index() int32 { return int32(it) }

// A ranker sorts a fixed number of values in about linear time. It quantizes them to about a hundred
// buckets per value, radix-sorts the two-digit bucket keys, and compares values only within a bucket.
type ranker struct {
	items, buffer         []sortItem
	digitBits             uint
	lowCounts, highCounts []int32 // the count of each digit, and then its next output index
}

func newRanker(n int) *ranker {
	digitBits := uint(min((bits.Len(uint(n))+7)/2, 15))
	return &ranker{
		items: make([]sortItem, n), buffer: make([]sortItem, n),
		digitBits: digitBits, lowCounts: make([]int32, 1<<digitBits), highCounts: make([]int32, 1<<digitBits),
	}
}

// sortValues returns the items in ascending order of their finite values, with ties ordered by index.
// The result is valid until the next call.
func (r *ranker) sortValues(values []float64) []sortItem {
	r.quantize(values)
	scatterByDigit(r.buffer, r.items, r.lowCounts, 32)
	scatterByDigit(r.items, r.buffer, r.highCounts, 32+r.digitBits)
	sortBuckets(r.items, values)
	return r.items
}

// quantize assigns each value the key of its bucket, and counts the digits.
func (r *ranker) quantize(values []float64) {
	minValue, maxValue := num.MinMax(values) // the sign of a zero changes no key
	maxKey := float64(int(1)<<(2*r.digitBits) - 1)
	scale := maxKey / max(maxValue-minValue, 0x1p-900) // finite, also if all values are equal
	items, low, high, digitBits := r.items[:len(values)], r.lowCounts, r.highCounts, r.digitBits&63
	clear(low)
	clear(high)
	for i, v := range values {
		key := int((v - minValue) * scale)
		items[i] = sortItem(key<<32 | i)
		low[key&(len(low)-1)]++
		high[key>>digitBits]++
	}
}

// scatterByDigit is one stable pass of a radix sort, on the digit that starts at bit shift.
func scatterByDigit(dst, src []sortItem, counts []int32, shift uint) {
	start := int32(0)
	for d, n := range counts {
		counts[d], start = start, start+n
	}
	for _, it := range src {
		next := &counts[int(it>>(shift&63))&(len(counts)-1)]
		dst[*next] = it
		*next++
	}
}

// sortBuckets sorts each run of items with equal keys by value.
func sortBuckets(items []sortItem, values []float64) {
	byValue := func(a, b sortItem) int {
		return cmp.Or(cmp.Compare(values[a.index()], values[b.index()]), cmp.Compare(a, b))
	}
	for end := 1; end < len(items); end++ {
		if start := end - 1; items[start].key() == items[end].key() {
			for end < len(items) && items[start].key() == items[end].key() {
				end++
			}
			slices.SortFunc(items[start:end], byValue)
		}
	}
}
