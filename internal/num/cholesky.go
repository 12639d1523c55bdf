package num

import (
	"errors"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num/kernel"
)

// ErrNotPositiveDefinite is returned for a matrix that has no Cholesky factor.
var ErrNotPositiveDefinite = errors.New("the matrix is not positive definite")

// Cholesky is the factorisation A = L·Lᵀ of a symmetric matrix.
type Cholesky struct {
	// L is lower triangular. Its row and column are zero for each skipped column.
	L *Matrix
	// SkippedColumns lists the linearly dependent columns, in ascending order.
	SkippedColumns []int
}

// NewCholesky factors a positive definite matrix, of which it reads the lower triangle.
func NewCholesky(a *Matrix) (*Cholesky, error) {
	c := NewSemidefiniteCholesky(a, 0)
	if len(c.SkippedColumns) > 0 {
		return nil, ErrNotPositiveDefinite
	}
	return c, nil
}

// NewSemidefiniteCholesky factors a positive semidefinite matrix, of which it reads
// the lower triangle. From left to right, it skips each column whose pivot is not
// a finite number above tolerance times its diagonal element. In a Gram matrix
// those are the variables that the earlier ones explain with 1 - R² ≤ tolerance,
// at any scale. Solutions and the inverse are those of the matrix without
// the skipped columns, with zeros at the skipped indices.
func NewSemidefiniteCholesky(a *Matrix, tolerance float64) *Cholesky {
	checkEqualLength(a.Rows, a.Cols)
	c := &Cholesky{L: NewMatrix(a.Rows, a.Rows)}
	for i := range a.Rows {
		row := c.L.Row(i)[:i]
		copy(row, a.Row(i))
		c.substituteForward(row)
		pivot := a.At(i, i) - kernel.Dot(row, row)
		if isPositiveFinite(pivot) && pivot > tolerance*a.At(i, i) {
			c.L.Set(i, i, math.Sqrt(pivot))
		} else {
			clear(row)
			c.SkippedColumns = append(c.SkippedColumns, i)
		}
	}
	return c
}

// Solve returns the x with A·x = b.
func (c *Cholesky) Solve(b []float64) []float64 {
	x := slices.Clone(b)
	c.SolveLower(x)
	c.SolveUpper(x)
	return x
}

// SolveLower replaces x by L⁻¹x, whose squared length is xᵀA⁻¹x.
func (c *Cholesky) SolveLower(x []float64) {
	checkEqualLength(len(x), c.L.Rows)
	c.substituteForward(x)
}

// substituteForward performs forward substitution with the first len(x) rows of L.
func (c *Cholesky) substituteForward(x []float64) {
	for i := range x {
		if row := c.L.Row(i); row[i] == 0 {
			x[i] = 0
		} else {
			x[i] = (x[i] - kernel.Dot(row[:i], x[:i])) / row[i]
		}
	}
}

// SolveUpper replaces x by L⁻ᵀx. That turns independent standard normal variates
// into a draw with covariance A⁻¹.
func (c *Cholesky) SolveUpper(x []float64) {
	checkEqualLength(len(x), c.L.Rows)
	for i := len(x) - 1; i >= 0; i-- {
		if row := c.L.Row(i); row[i] == 0 {
			x[i] = 0
		} else {
			x[i] /= row[i]
			kernel.Axpy(-x[i], row[:i], x[:i])
		}
	}
}

// Inverse returns A⁻¹, which is exactly symmetric.
func (c *Cholesky) Inverse() *Matrix {
	inverse := NewMatrix(c.L.Rows, c.L.Rows)
	for i := range inverse.Rows {
		row := inverse.Row(i)
		row[i] = 1
		c.SolveLower(row)
		c.SolveUpper(row)
	}
	inverse.copyUpperToLower()
	return inverse
}
