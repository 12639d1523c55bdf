package num

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/phenoloom/phenoloom/internal/num/kernel"
)

func newRandomMatrix(r *Rand, rows, cols int) *Matrix {
	return &Matrix{Rows: rows, Cols: cols, Data: sampleNormals(r, rows*cols)}
}

func toDense(m *Matrix) *mat.Dense { return mat.NewDense(m.Rows, m.Cols, m.Data) }

func computeGram(x *Matrix, weights []float64) *Matrix {
	g := NewMatrix(x.Cols, x.Cols)
	Gram(g, x, weights)
	return g
}

func TestMulVecIsDotByRow(t *testing.T) {
	forEachLevel(t, func(t *testing.T) {
		r := NewRand(1)
		for cols := range 70 {
			m, v := newRandomMatrix(r, cols%7, cols), sampleNormals(r, cols)
			actual := sampleNormals(r, m.Rows)
			MulVec(actual, m, v)
			for i := range m.Rows {
				if expected := kernel.DotGo(m.Row(i), v); !hasSameBits(actual[i], expected) {
					t.Fatalf("%d columns, row %d: got %v, expected %v", cols, i, actual[i], expected)
				}
			}
		}
	})
}

func TestGramTilesMatchScalarLoop(t *testing.T) {
	forEachLevel(t, func(t *testing.T) {
		r := NewRand(2)
		for cols := kernel.GramTileRows; cols < 42; cols++ {
			for _, rows := range []int{1, 2, 37, gramBlockRows} {
				x, weights := newRandomMatrix(r, rows, cols), sampleNormals(r, rows)
				expected := NewMatrix(cols, cols)
				addNarrowGram(expected, x.Data, weights)
				expected.copyUpperToLower()
				if !slices.EqualFunc(computeGram(x, weights).Data, expected.Data, hasSameBits) {
					t.Fatalf("%d × %d differs", rows, cols)
				}
			}
		}
	})
}

func TestGramAgreesWithGonum(t *testing.T) {
	r := NewRand(3)
	for _, cols := range []int{1, 2, 3, 4, 5, 20, 101} {
		x, weights := newRandomMatrix(r, 300, cols), sampleNormals(r, 300)
		var weighted, unweighted mat.Dense
		weighted.Product(toDense(x).T(), mat.NewDiagDense(x.Rows, weights), toDense(x))
		unweighted.Mul(toDense(x).T(), toDense(x))

		actual := computeGram(x, weights)
		if !mat.EqualApprox(toDense(actual), &weighted, 1e-12) {
			t.Errorf("%d columns: the weighted matrix differs", cols)
		}
		Gram(actual, x, nil)
		if unweighted.Add(&unweighted, &weighted); !mat.EqualApprox(toDense(actual), &unweighted, 1e-12) {
			t.Errorf("%d columns: adding the unweighted matrix differs", cols)
		}
		if !mat.Equal(toDense(actual), toDense(actual).T()) {
			t.Errorf("%d columns: not symmetric", cols)
		}
	}
}

func BenchmarkMatrix(b *testing.B) {
	const rows = 6000
	for _, cols := range []int{5, 20, 28, 100} {
		x, v, w := newRandomMatrix(NewRand(1), rows, cols), sampleNormals(NewRand(2), cols), sampleNormals(NewRand(3), rows)
		g, dst := NewMatrix(cols, cols), make([]float64, rows)
		b.Run(fmt.Sprint("Gram/", cols), func(b *testing.B) { benchmarkLevels(b, func() { Gram(g, x, w) }) })
		b.Run(fmt.Sprint("MulVec/", cols), func(b *testing.B) { benchmarkLevels(b, func() { MulVec(dst, x, v) }) })
	}
}
