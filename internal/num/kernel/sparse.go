package kernel

// CombineRowsGo sets dst to Σ weights[i]·(row rows[i] of data).
func CombineRowsGo(dst, data []float64, rows []int32, weights []float32) {
	clear(dst)
	for i, row := range rows {
		weight := float64(weights[i])
		for k, v := range data[int(row)*len(dst):][:len(dst)] {
			dst[k] += float64(weight * v)
		}
	}
}

// IndexAtMostGo returns the first i with x[i] ≤ limit, or len(x).
func IndexAtMostGo(x []float64, limit float64) int {
	for i, v := range x {
		if v <= limit {
			return i
		}
	}
	return len(x)
}

// MarkAtMostGo sets bit i of bitmask if and only if x[i] ≤ limit.
func MarkAtMostGo(bitmask []uint32, x []float64, limit float64) {
	for word := 0; 32*word < len(x); word++ {
		var matchBits uint32
		for i, v := range x[32*word : min(32*word+32, len(x))] {
			if v <= limit {
				matchBits |= 1 << i
			}
		}
		bitmask[word] = matchBits
	}
}
