package kernel

// RankGroupSize is the number of columns that the kernels process per iteration.
const RankGroupSize = 32

// FindFirstBelowGo returns the first column in which all rows are below limit, or end.
func FindFirstBelowGo(data []int32, stride int, rows []int32, end int, limit int32) int {
columns:
	for j := range end {
		for _, row := range rows {
			if data[int(row)*stride+j] >= limit {
				continue columns
			}
		}
		return j
	}
	return end
}

// MarkBetweenGo sets the bit of each column whose maximum over rows is in [lo, hi).
func MarkBetweenGo(bitmask []uint32, data []int32, stride int, rows []int32, lo, hi int32) {
	for g := range bitmask {
		var maximum [RankGroupSize]int32
		for _, row := range rows {
			for j, v := range (*[RankGroupSize]int32)(data[int(row)*stride+g*RankGroupSize:]) {
				maximum[j] = max(maximum[j], v)
			}
		}
		bitmask[g] = 0
		for j, v := range &maximum {
			if uint32(v-lo) < uint32(hi-lo) {
				bitmask[g] |= 1 << j
			}
		}
	}
}
