package num

import "github.com/phenoloom/phenoloom/internal/num/kernel"

// TileWidth is the number of points in a tile.
const TileWidth = kernel.TileWidth

// Tiles stores points in a blocked layout with one point per SIMD lane: a tile holds
// coordinate 0 of TileWidth points, then coordinate 1, and so on. Every lane sums its
// coordinates in order, so the result is bit-identical to a scalar loop at any vector width.
type Tiles struct {
	dims int
	data []float64
}

// NewTiles returns the specified rows of m as tiles. The last tile is padded with zeros.
func NewTiles(m *Matrix, rows []int32) *Tiles {
	tiles := (len(rows) + TileWidth - 1) / TileWidth
	t := &Tiles{m.Cols, make([]float64, tiles*TileWidth*m.Cols)}
	for i, row := range rows {
		t.Set(i, m.Row(int(row)))
	}
	return t
}

// sliceFromPoint returns the data from the first coordinate of point i onwards.
func (t *Tiles) sliceFromPoint(i int) []float64 {
	return t.data[i/TileWidth*TileWidth*t.dims+i%TileWidth:]
}

// Set overwrites point i with x.
func (t *Tiles) Set(i int, x []float64) {
	point := t.sliceFromPoint(i)
	for k, v := range x[:t.dims] {
		point[k*TileWidth] = v
	}
}

// Copy overwrites one point with another.
func (t *Tiles) Copy(to, from int) {
	dst, src := t.sliceFromPoint(to), t.sliceFromPoint(from)
	for k := range t.dims {
		dst[k*TileWidth] = src[k*TileWidth]
	}
}

// SquaredDifferences sets dst[i] to Σ(x - y)², where y is point first+i.
// first and len(dst) are multiples of TileWidth.
func (t *Tiles) SquaredDifferences(dst, x []float64, first int) {
	kernel.SquaredDifferences(dst, x[:t.dims], t.data[first*t.dims:(first+len(dst))*t.dims])
}

// AbsoluteDifferences is like SquaredDifferences, for Σ min(|x - y|, limit).
func (t *Tiles) AbsoluteDifferences(dst, x []float64, first int, limit float64) {
	kernel.AbsoluteDifferences(dst, x[:t.dims], t.data[first*t.dims:(first+len(dst))*t.dims], limit)
}

// SqrtSlice replaces each element of x by its square root.
func SqrtSlice(x []float64) { kernel.SqrtSlice(x) }
