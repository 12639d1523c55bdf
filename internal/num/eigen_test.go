package num

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

// newSymmetricMatrix builds a matrix from its upper triangle.
func newSymmetricMatrix(n int, element func(i, j int) float64) *Matrix {
	a := NewMatrix(n, n)
	for i := range n {
		for j := i; j < n; j++ {
			a.Set(i, j, element(i, j))
		}
	}
	a.copyUpperToLower()
	return a
}

// checkEigen verifies the order, residuals, orthonormality and signs of EigenSym(a).
func checkEigen(a *Matrix) error {
	values, vectors, err := EigenSym(a)
	if err != nil {
		return err
	}
	const tolerance = 5e-14
	if !slices.IsSortedFunc(values, func(a, b float64) int { return cmp.Compare(b, a) }) {
		return fmt.Errorf("eigenvalues %v are not in descending order", values)
	}
	margin := tolerance * maxAbs(values)
	residual := make([]float64, a.Rows)
	for k, value := range values {
		v := vectors.Row(k)
		MulVec(residual, a, v)
		if Axpy(-value, v, residual); !(maxAbs(residual) <= margin) {
			return fmt.Errorf("vector %d leaves a residual of %v", k, maxAbs(residual))
		}
		MulVec(residual, vectors, v)
		if residual[k]--; !(maxAbs(residual) <= tolerance) {
			return fmt.Errorf("vector %d is %v from orthonormal", k, maxAbs(residual))
		}
		if slices.Max(v) < -slices.Min(v)*(1-1e-9) {
			return fmt.Errorf("vector %d has the wrong sign", k)
		}
	}
	return nil
}

func TestEigenvaluesAgreeWithGonum(t *testing.T) {
	a := computeGram(newRandomMatrix(NewRand(2), 80, 50), nil)
	var oracle mat.EigenSym
	oracle.Factorize(mat.NewSymDense(a.Rows, a.Data), false)
	expected := oracle.Values(nil)
	slices.Reverse(expected)
	if actual, _, err := EigenSym(a); err != nil || !floats.EqualApprox(actual, expected, 1e-13) {
		t.Errorf("got %v, expected %v; error %v", actual, expected, err)
	}
}

func TestEigenSym(t *testing.T) {
	r := NewRand(1)
	for name, a := range map[string]*Matrix{
		"single":     newSymmetricMatrix(1, func(_, _ int) float64 { return -3 }),
		"zero":       NewMatrix(4, 4),
		"ones":       newSymmetricMatrix(30, func(_, _ int) float64 { return 1 }),
		"random":     newSymmetricMatrix(90, func(_, _ int) float64 { return r.Normal() }),
		"huge":       newSymmetricMatrix(9, func(_, _ int) float64 { return 1e300 * r.Normal() }),
		"tiny":       newSymmetricMatrix(9, func(_, _ int) float64 { return 1e-290 * r.Normal() }),
		"Hilbert":    newSymmetricMatrix(25, func(i, j int) float64 { return 1 / float64(i+j+1) }),
		"descending": newSymmetricMatrix(30, func(i, j int) float64 { return r.Normal() * math.Pow10(-3*(i+j)) }),
		"ascending":  newSymmetricMatrix(30, func(i, j int) float64 { return r.Normal() * math.Pow10(3*(i+j)) }),
		"low rank":   computeGram(newRandomMatrix(r, 3, 60), nil),
		"Wilkinson": newSymmetricMatrix(21, func(i, j int) float64 {
			return map[int]float64{0: math.Abs(float64(i - 10)), 1: 1}[j-i]
		}),
	} {
		if err := checkEigen(a); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestEigenSymOnSparseAndRepeatedElements(t *testing.T) {
	element := rapid.SampledFrom([]float64{0, 0, 0, 1, -1, 2, 1e-8, 1e-17, 1e-31, 1e-160})
	rapid.Check(t, func(t *rapid.T) {
		a := newSymmetricMatrix(rapid.IntRange(1, 9).Draw(t, "n"), func(_, _ int) float64 { return element.Draw(t, "element") })
		if err := checkEigen(a); err != nil {
			t.Fatal(err)
		}
	})
}

func TestEigenSymBreaksASignTieByIndex(t *testing.T) {
	// The upper triangle is not read.
	_, vectors, err := EigenSym(&Matrix{Rows: 2, Cols: 2, Data: []float64{1, math.NaN(), -0.3, 1}})
	const h = math.Sqrt2 / 2
	if err != nil || !floats.EqualApprox(vectors.Data, []float64{h, -h, h, h}, 1e-15) {
		t.Errorf("got %v, error %v", vectors, err)
	}
}

func TestEigenSymRejectsNonFiniteValues(t *testing.T) {
	for _, nonFinite := range []float64{math.NaN(), math.Inf(-1)} {
		if _, _, err := EigenSym(&Matrix{Rows: 2, Cols: 2, Data: []float64{1, nonFinite, nonFinite, 1}}); err == nil {
			t.Errorf("%v: no error", nonFinite)
		}
	}
}

func BenchmarkEigenSym(b *testing.B) {
	for _, n := range []int{28, 300} {
		a := computeGram(newRandomMatrix(NewRand(1), 2*n, n), nil)
		b.Run(fmt.Sprint(n), func(b *testing.B) { benchmarkLevels(b, func() { _, _, _ = EigenSym(a) }) })
		b.Run(fmt.Sprint(n, "/gonum"), func(b *testing.B) {
			for b.Loop() {
				new(mat.EigenSym).Factorize(mat.NewSymDense(n, a.Data), true)
			}
		})
	}
}
