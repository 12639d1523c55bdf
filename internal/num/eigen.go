package num

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num/kernel"
)

// EigenSym returns the eigenvalues of a symmetric matrix in descending order, and
// its unit eigenvectors as the rows of a matrix: vectors.Row(k) belongs to
// values[k]. In each vector the element of largest magnitude is positive; of
// several that tie to within 10⁻⁹ of it, the first. Only the lower triangle of a
// is read, and it must be finite.
//
// The method is Householder reduction followed by implicit QR steps (Golub and
// Van Loan 2013, "Matrix Computations", §8.3).
func EigenSym(a *Matrix) (values []float64, vectors *Matrix, err error) {
	checkEqualLength(a.Rows, a.Cols)
	scaled, exponent, err := scaleSymmetric(a)
	if err != nil {
		return nil, nil, err
	}
	t := tridiagonalize(scaled)
	if err := t.diagonalize(); err != nil {
		return nil, nil, err
	}
	order := make([]int, a.Rows)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(t.diagonal[j], t.diagonal[i]) })

	values, vectors = make([]float64, a.Rows), NewMatrix(a.Rows, a.Rows)
	for k, i := range order {
		values[k] = math.Ldexp(t.diagonal[i], exponent)
		v := t.basis.Row(i)
		kernel.Axpy(findLeadingSign(v), v, vectors.Row(k))
	}
	return values, vectors, nil
}

// scaleSymmetric returns the full matrix a/2^exponent, whose largest element is
// near 1, so that squares neither overflow nor underflow.
func scaleSymmetric(a *Matrix) (scaled *Matrix, exponent int, err error) {
	largest := 0.0
	for i := range a.Rows {
		largest = max(largest, maxAbs(a.Row(i)[:i+1]))
	}
	if !(largest <= math.MaxFloat64) {
		return nil, 0, fmt.Errorf("matrix contains the non-finite value %v", largest)
	}
	_, exponent = math.Frexp(largest)
	scaled = NewMatrix(a.Rows, a.Rows)
	for i := range a.Rows {
		for j := range i + 1 {
			scaled.Set(j, i, math.Ldexp(a.At(i, j), -exponent))
		}
	}
	scaled.copyUpperToLower()
	return scaled, exponent, nil
}

// findLeadingSign returns the sign of the first element of maximum magnitude. The
// tolerance prevents rounding from breaking ties between elements equal by symmetry.
func findLeadingSign(v []float64) float64 {
	threshold := maxAbs(v) * (1 - 1e-9)
	first := slices.IndexFunc(v, func(x float64) bool { return math.Abs(x) >= threshold })
	return math.Copysign(1, v[first])
}

func maxAbs(x []float64) float64 {
	largest := 0.0
	for _, v := range x {
		largest = max(largest, math.Abs(v))
	}
	return largest
}
