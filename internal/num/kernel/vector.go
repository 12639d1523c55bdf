package kernel

// GramTileRows and GramTileCols are the dimensions of the tile that ComputeGramTile keeps in registers.
const (
	GramTileRows = 4
	GramTileCols = 8
)

// partialSums holds the partial sums of a reduction: term i is added to element i mod 16,
// at any vector width.
type partialSums [16]float64

// reduce reduces p by repeatedly adding its upper half to its lower half.
func (p *partialSums) reduce() float64 {
	return ((p[0] + p[8] + (p[4] + p[12])) + (p[2] + p[10] + (p[6] + p[14]))) +
		((p[1] + p[9] + (p[5] + p[13])) + (p[3] + p[11] + (p[7] + p[15])))
}

// SumGo returns Σ xᵢ.
func SumGo(x []float64) float64 {
	var p partialSums
	for i, v := range x {
		p[i%len(p)] += v
	}
	return p.reduce()
}

// DotGo returns Σ aᵢbᵢ.
func DotGo(a, b []float64) float64 {
	var p partialSums
	b = b[:len(a)]
	for i, v := range a {
		p[i%len(p)] += float64(v * b[i])
	}
	return p.reduce()
}

// AxpyGo adds alpha·x to y.
func AxpyGo(alpha float64, x, y []float64) {
	y = y[:len(x)]
	for i, v := range x {
		y[i] += float64(alpha * v)
	}
}

// ExpSliceGo sets dst[i] to exp(x[i]). exp must be num.Exp, whose steps the assembly repeats.
func ExpSliceGo(dst, x []float64, exp func(float64) float64) {
	dst = dst[:len(x)]
	for i, v := range x {
		dst[i] = exp(v)
	}
}

// RotateGo replaces x by c·x + s·y and y by c·y - s·x.
func RotateGo(c, s float64, x, y []float64) {
	y = y[:len(x)]
	for i, u := range x {
		v := y[i]
		x[i], y[i] = float64(c*u)+float64(s*v), float64(c*v)-float64(s*u)
	}
}

// MulVecGo sets dst[i] to the dot product of v and row i.
func MulVecGo(dst, rows, v []float64) {
	for i := range dst {
		dst[i] = DotGo(v, rows[i*len(v):])
	}
}

// ComputeGramTileGo sets element (i, j) of t, for j < width, to the sum over the rows r,
// in order, of left[r·stride + i]·(weights[r]·right[r·stride + j]).
func ComputeGramTileGo(t *[32]float64, left, right, weights []float64, stride, width int) {
	for j := range width {
		var s0, s1, s2, s3 float64
		for r, w := range weights {
			l, v := left[r*stride:r*stride+GramTileRows], w*right[r*stride+j]
			s0 += float64(l[0] * v)
			s1 += float64(l[1] * v)
			s2 += float64(l[2] * v)
			s3 += float64(l[3] * v)
		}
		t[j], t[GramTileCols+j], t[2*GramTileCols+j], t[3*GramTileCols+j] = s0, s1, s2, s3
	}
}
