package num

import "github.com/phenoloom/phenoloom/internal/num/kernel"

// Gram processes gramBlockRows rows at a time, so that they stay in cache.
const gramBlockRows = 128

// Gram adds XᵀWX to the symmetric matrix dst, where W is the diagonal matrix of
// weights, one for each row of x. Nil weights are all 1. For many rows, call it
// on each [Matrix.Slice] of a [Reduce].
func Gram(dst, x *Matrix, weights []float64) {
	checkEqualLength(dst.Rows, x.Cols)
	checkEqualLength(dst.Cols, x.Cols)
	if weights != nil {
		checkEqualLength(len(weights), x.Rows)
	}
	var ones [gramBlockRows]float64
	for i := range ones[:min(gramBlockRows, x.Rows)] {
		ones[i] = 1
	}
	for lo := 0; lo < x.Rows; lo += gramBlockRows {
		hi := min(lo+gramBlockRows, x.Rows)
		w := ones[:hi-lo]
		if weights != nil {
			w = weights[lo:hi]
		}
		if block := x.Slice(lo, hi).Data; x.Cols < kernel.GramTileRows {
			addNarrowGram(dst, block, w)
		} else {
			addTiledGram(dst, block, w)
		}
	}
	dst.copyUpperToLower()
}

// addNarrowGram updates the upper triangle of a matrix that is smaller than a tile.
func addNarrowGram(dst *Matrix, block, weights []float64) {
	p := dst.Cols
	for i := range p {
		for j := i; j < p; j++ {
			sum := 0.0
			for r, w := range weights {
				sum += float64(block[r*p+i] * (w * block[r*p+j]))
			}
			dst.Data[i*p+j] += sum
		}
	}
}

// addTiledGram covers the upper triangle of dst with tiles.
func addTiledGram(dst *Matrix, block, weights []float64) {
	p := dst.Cols
	var t [kernel.GramTileRows * kernel.GramTileCols]float64
	for i := 0; i < p; i += kernel.GramTileRows {
		firstRow := min(i, p-kernel.GramTileRows) // tiles have a fixed height, so the last overlaps its predecessor
		for j := i; j < p; j += kernel.GramTileCols {
			width := min(kernel.GramTileCols, p-j)
			kernel.ComputeGramTile(&t, block[firstRow:], block[j:], weights, p, width)
			for row := i; row < firstRow+kernel.GramTileRows; row++ {
				out := dst.Row(row)[j : j+width]
				for k, v := range t[(row-firstRow)*kernel.GramTileCols:][:width] {
					out[k] += v
				}
			}
		}
	}
}
