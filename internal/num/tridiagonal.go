package num

import (
	"fmt"
	"math"

	"github.com/phenoloom/phenoloom/internal/num/kernel"
)

// negligible is far below the rounding error of a matrix scaled to about 1.
const negligible = epsilon * epsilon

// tridiagonal is a symmetric matrix written as basisᵀ·T·basis, where T is
// tridiagonal and the rows of basis are orthonormal.
type tridiagonal struct {
	diagonal    []float64
	offDiagonal []float64 // offDiagonal[i] is T(i, i+1)
	basis       *Matrix
}

// tridiagonalize reduces a by Householder reflections I - v·vᵀ. It leaves each v
// in the part of a's row that the reflection clears.
func tridiagonalize(a *Matrix) *tridiagonal {
	n := a.Rows
	t := &tridiagonal{diagonal: make([]float64, n), offDiagonal: make([]float64, n), basis: NewMatrix(n, n)}
	scratch := make([]float64, n)
	for k := range n {
		v, w := a.Row(k)[k+1:], scratch[k+1:]
		t.diagonal[k], t.offDiagonal[k] = a.At(k, k), makeReflector(v)
		for i := range v {
			w[i] = kernel.Dot(a.Row(k + 1 + i)[k+1:], v)
		}
		kernel.Axpy(-kernel.Dot(w, v)/2, v, w)
		for i := range v {
			row := a.Row(k + 1 + i)[k+1:]
			kernel.Axpy(-v[i], w, row)
			kernel.Axpy(-w[i], v, row)
		}
	}
	// Multiplied in reverse order, each reflection modifies only a trailing submatrix.
	for k := n - 1; k >= 0; k-- {
		t.basis.Set(k, k, 1)
		v := a.Row(k)[k+1:]
		for i := k + 1; i < n; i++ {
			row := t.basis.Row(i)[k+1:]
			kernel.Axpy(-kernel.Dot(row, v), v, row)
		}
	}
	return t
}

// makeReflector replaces x by the v for which (I - v·vᵀ)x is zero after its first
// element, and returns that element.
func makeReflector(x []float64) float64 {
	if len(x) == 0 {
		return 0
	}
	first, tailSquaredNorm := x[0], kernel.Dot(x[1:], x[1:])
	if tailSquaredNorm <= negligible*negligible {
		clear(x)
		return first
	}
	norm := math.Copysign(math.Sqrt(addProduct(tailSquaredNorm, first, first)), first)
	x[0] += norm
	length := math.Sqrt(norm * x[0])
	for i := range x {
		x[i] /= length
	}
	return -norm
}

// diagonalize rotates the basis until T is diagonal, from its last row up.
func (t *tridiagonal) diagonalize() error {
	remainingSteps := 30 * len(t.diagonal) // two or three steps for each eigenvalue are usual
	for hi := len(t.diagonal) - 1; hi > 0; {
		lo := hi
		for lo > 0 && t.isCoupled(lo-1) {
			lo--
		}
		if lo == hi {
			hi--
			continue
		}
		if remainingSteps--; remainingSteps < 0 {
			return fmt.Errorf("eigenvalues did not converge in %d QR steps", 30*len(t.diagonal))
		}
		t.applyQRStep(lo, hi)
	}
	return nil
}

// isCoupled reports whether T(i, i+1) exceeds rounding error.
func (t *tridiagonal) isCoupled(i int) bool {
	return math.Abs(t.offDiagonal[i]) > addProduct(negligible, epsilon/2, math.Abs(t.diagonal[i])+math.Abs(t.diagonal[i+1]))
}

// applyQRStep applies Wilkinson's shift to rows lo to hi, and chases the bulge that
// this makes down the diagonal with Givens rotations.
func (t *tridiagonal) applyQRStep(lo, hi int) {
	d, e := t.diagonal, t.offDiagonal
	half := float64((d[hi-1] - d[hi]) / 2)
	shift := d[hi] - e[hi-1]*e[hi-1]/(half+math.Copysign(hypot(half, e[hi-1]), half))
	x, bulge := d[lo]-shift, e[lo]
	for k := lo; k < hi; k++ {
		r := hypot(x, bulge)
		c, s := 1.0, 0.0
		if r > 0 {
			c, s = x/r, bulge/r
		}
		if k > lo {
			e[k-1] = r
		}
		g := float64(s*(d[k+1]-d[k])) + float64(2*c*e[k])
		d[k], d[k+1], e[k] = addProduct(d[k], s, g), addProduct(d[k+1], -s, g), addProduct(-e[k], c, g)
		if k+1 < hi {
			x, bulge = e[k], s*e[k+1]
			e[k+1] *= c
		}
		kernel.Rotate(c, s, t.basis.Row(k), t.basis.Row(k+1))
	}
}

// hypot returns √(x² + y²) without squaring either.
func hypot(x, y float64) float64 {
	small, large := min(math.Abs(x), math.Abs(y)), max(math.Abs(x), math.Abs(y))
	if large == 0 {
		return 0
	}
	ratio := small / large
	return float64(large * math.Sqrt(addProduct(1, ratio, ratio)))
}
