package num

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestCholeskyAgreesWithGonum(t *testing.T) {
	r := NewRand(1)
	for _, n := range []int{1, 2, 7, 40} {
		a, b := computeGram(newRandomMatrix(r, 3*n, n), nil), sampleNormals(r, n)
		c, err := NewCholesky(a)
		if err != nil {
			t.Fatal(err)
		}
		var (
			oracle   mat.Cholesky
			lower    mat.TriDense
			inverse  mat.SymDense
			solution mat.VecDense
		)
		oracle.Factorize(mat.NewSymDense(n, a.Data))
		oracle.LTo(&lower)
		if err := errors.Join(oracle.InverseTo(&inverse), oracle.SolveVecTo(&solution, mat.NewVecDense(n, b))); err != nil {
			t.Fatal(err)
		}
		if !mat.EqualApprox(toDense(c.L), &lower, 1e-13) {
			t.Errorf("n = %d: the factor differs", n)
		}
		if !floats.EqualApprox(c.Solve(b), solution.RawVector().Data, 1e-13) {
			t.Errorf("n = %d: the solution differs", n)
		}
		if actual := toDense(c.Inverse()); !mat.EqualApprox(actual, &inverse, 1e-13) || !mat.Equal(actual, actual.T()) {
			t.Errorf("n = %d: the inverse differs or is not symmetric", n)
		}
	}
}

func TestCholeskyRejectsNonPositiveDefinite(t *testing.T) {
	for name, data := range map[string][]float64{
		"singular":   {1, 1, 1, 1},
		"indefinite": {1, 2, 2, 1},
		"NaN":        {1, math.NaN(), math.NaN(), 1},
		"infinite":   {math.Inf(1), 0, 0, 1},
	} {
		if _, err := NewCholesky(&Matrix{Rows: 2, Cols: 2, Data: data}); !errors.Is(err, ErrNotPositiveDefinite) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCholeskySkipsRedundantColumns(t *testing.T) {
	independent := newRandomMatrix(NewRand(2), 50, 3)
	full := NewMatrix(50, 6)
	for i := range independent.Rows {
		x := independent.Row(i)
		x[2] *= 1e-9 // small units do not make a column redundant
		copy(full.Row(i), []float64{0, x[0], x[1], 1e6 * (x[0] - 0.3*x[1]), x[2], x[0]})
	}
	actual := NewSemidefiniteCholesky(computeGram(full, nil), 1e-10)
	if expected := []int{0, 3, 5}; !slices.Equal(actual.SkippedColumns, expected) {
		t.Fatalf("skipped %v, expected %v", actual.SkippedColumns, expected)
	}
	expected, err := NewCholesky(computeGram(independent, nil))
	if err != nil {
		t.Fatal(err)
	}
	insertZeros := func(x []float64) []float64 { return []float64{0, x[0], x[1], 0, x[2], 0} }
	if x := actual.Solve([]float64{9, 1, 2, 9, 3, 9}); !floats.EqualApprox(x, insertZeros(expected.Solve([]float64{1, 2, 3})), 1e-12) {
		t.Errorf("solution %v", x)
	}
	inverse, small, zeros := actual.Inverse(), expected.Inverse(), make([]float64, 3)
	for i, row := range [][]float64{zeros, small.Row(0), small.Row(1), zeros, small.Row(2), zeros} {
		if !floats.EqualApprox(inverse.Row(i), insertZeros(row), 1e-12) {
			t.Errorf("row %d of the inverse is %v", i, inverse.Row(i))
		}
	}
}

func BenchmarkCholesky28(b *testing.B) {
	a := computeGram(newRandomMatrix(NewRand(1), 100, 28), nil)
	for b.Loop() {
		NewSemidefiniteCholesky(a, 1e-10)
	}
}
