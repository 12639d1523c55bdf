package neighbors

import (
	"math"
	"math/bits"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// FindDistinctRows returns the ascending index of the first row in each set of equal
// rows of x, and for every row the position of its set in that list.
func FindDistinctRows(x *num.Matrix) (firsts, sets []int32) {
	sets = make([]int32, x.Rows)
	size := bits.Len(uint(2 * x.Rows))
	table := make([]int32, 1<<size) // open addressing; a slot holds a set's position plus one
	for i := range x.Rows {
		slot := int(hashRow(x.Row(i)) >> (64 - size))
		for table[slot] > 0 && !slices.Equal(x.Row(int(firsts[table[slot]-1])), x.Row(i)) {
			slot = (slot + 1) % len(table)
		}
		if table[slot] == 0 {
			firsts = append(firsts, int32(i))
			table[slot] = int32(len(firsts))
		}
		sets[i] = table[slot] - 1
	}
	return firsts, sets
}

func hashRow(row []float64) (h uint64) {
	for _, v := range row {
		if v == 0 {
			v = 0 // -0 equals 0
		}
		h = (bits.RotateLeft64(h, 27) ^ bits.RotateLeft64(math.Float64bits(v), 32)) * 0x9e3779b97f4a7c15
	}
	return h
}
