package num

import "github.com/phenoloom/phenoloom/internal/num/kernel"

// VecMul sets dst to Σ v[i]·m.Row(i), summed in order. m.Cols is a multiple of TileWidth.
// Each column uses one SIMD lane, so its result does not depend on the other columns.
func VecMul(dst, v []float64, m *Matrix) {
	checkEqualLength(len(dst), m.Cols/TileWidth*TileWidth)
	checkEqualLength(len(v)*len(dst), len(m.Data))
	kernel.VecMul(dst, v, m.Data)
}

// SoftmaxColumns converts each column of finite log weights to probabilities. It stores each column's
// largest log weight in maxScore and its largest probability in maxProbability, so the log of the column's
// total weight is maxScore − log(maxProbability). m has at least one row, and m.Cols is a multiple of TileWidth.
func SoftmaxColumns(m *Matrix, maxScore, maxProbability []float64) {
	// Far smaller weights would be subnormal in a product, which is slow on many processors.
	const floor = -300
	checkEqualLength(len(maxScore), m.Cols/TileWidth*TileWidth)
	checkEqualLength(len(maxProbability), m.Cols)
	checkEqualLength(max(m.Rows, 1)*len(maxScore), len(m.Data))
	kernel.ShiftColumns(maxScore, m.Data, m.Rows, floor)
	ExpSlice(m.Data, m.Data)
	kernel.ScaleColumns(maxProbability, m.Data, m.Rows)
}

// AddSquaredCombination adds (Σ weights[j]·m.At(j, i))² to each dst[i], summing in the order of j.
// dst has one element per column of m; weights covers the first len(weights) rows.
func AddSquaredCombination(dst, weights []float64, m *Matrix) {
	checkEqualLength(len(dst), m.Cols)
	kernel.AddSquaredCombination(dst, weights, m.Data[:len(weights)*m.Cols:len(m.Data)])
}
