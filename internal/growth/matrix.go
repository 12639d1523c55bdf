package growth

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// ridge keeps matrices positive definite in directions about which the data have no information.
const ridge = 1e-6

func addRidge(a *num.Matrix, amount float64) *num.Matrix {
	for i := range a.Rows {
		a.Row(i)[i] += amount
	}
	return a
}

// addScaled returns a + factor·b.
func addScaled(a *num.Matrix, factor float64, b *num.Matrix) *num.Matrix {
	sum := &num.Matrix{Rows: a.Rows, Cols: a.Cols, Data: slices.Clone(a.Data)}
	num.Axpy(factor, b.Data, sum.Data)
	return sum
}

// applyCongruence returns a·b·a for symmetric a and b.
func applyCongruence(a, b *num.Matrix) *num.Matrix {
	product, column := num.NewMatrix(a.Rows, a.Rows), make([]float64, a.Rows)
	for i := range a.Rows {
		num.MulVec(column, b, a.Row(i))
		for j := range i + 1 {
			x := num.Dot(a.Row(j), column)
			product.Set(i, j, x)
			product.Set(j, i, x)
		}
	}
	return product
}

// mapEigenvalues returns the symmetric matrix with the eigenvectors of a, and f of its eigenvalues, which are clamped at 0.
func mapEigenvalues(a *num.Matrix, f func(float64) float64) (*num.Matrix, error) {
	values, vectors, err := num.EigenSym(a)
	if err != nil {
		return nil, err
	}
	result := num.NewMatrix(a.Rows, a.Rows)
	for k, value := range values {
		addOuterProduct(result, f(max(value, 0)), vectors.Row(k))
	}
	return result, nil
}

// addOuterProduct adds factor·x·xᵀ to a.
func addOuterProduct(a *num.Matrix, factor float64, x []float64) {
	for i, left := range x {
		row := a.Row(i)
		for j, right := range x {
			row[j] += float64(factor * float64(left*right))
		}
	}
}

// solveRiccati returns the positive semidefinite X with X·a·X = b, for positive definite a.
func solveRiccati(a, b *num.Matrix) (*num.Matrix, error) {
	root, err := mapEigenvalues(a, math.Sqrt)
	if err != nil {
		return nil, err
	}
	middle, err := mapEigenvalues(applyCongruence(root, b), math.Sqrt)
	if err != nil {
		return nil, err
	}
	return applyCongruence(invertMatrix(root), middle), nil
}

// invertMatrix returns a generalized inverse of a positive semidefinite matrix.
func invertMatrix(a *num.Matrix) *num.Matrix { return num.NewSemidefiniteCholesky(a, 1e-14).Inverse() }
