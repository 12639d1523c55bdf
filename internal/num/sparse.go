package num

import "github.com/phenoloom/phenoloom/internal/num/kernel"

// CombineRows sets dst to Σ weights[i]·m.Row(rows[i]), summed in order: one row
// of the product of a sparse matrix and m. m.Cols is a multiple of 8.
func CombineRows(dst []float64, m *Matrix, rows []int32, weights []float32) {
	for _, row := range rows {
		if uint(row) >= uint(m.Rows) {
			panic("num: CombineRows: index in rows is out of range [0, m.Rows)")
		}
	}
	kernel.CombineRows(dst[:m.Cols], m.Data[:m.Rows*m.Cols], rows, weights[:len(rows)])
}

// IndexAtMost returns the first i with x[i] ≤ limit, or len(x) if there is none.
func IndexAtMost(x []float64, limit float64) int { return kernel.IndexAtMost(x, limit) }

// MarkAtMost sets bit i%32 of bitmask[i/32] if and only if x[i] ≤ limit, and returns the written words.
func MarkAtMost(bitmask []uint32, x []float64, limit float64) []uint32 {
	fullWordCount := len(x) / 32
	kernel.MarkAtMost(bitmask[:fullWordCount], x[:32*fullWordCount], limit)
	kernel.MarkAtMostGo(bitmask[fullWordCount:], x[32*fullWordCount:], limit)
	return bitmask[:(len(x)+31)/32]
}
