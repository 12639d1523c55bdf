package lens

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// An operator multiplies each of some vectors by a symmetric matrix.
type operator func(vectors [][]float64) ([][]float64, error)

// maxLanczosIterations is the iteration limit of findLeadingEigenpairs.
const maxLanczosIterations = 2000

// ErrNoConvergence is returned when the leading eigenvalues are not separated from the next.
var ErrNoConvergence = errors.New("eigensolver did not converge")

// findLeadingEigenpairs returns the k largest eigenvalues of an operator of order n, by value
// and not by magnitude, with their unit eigenvectors. If fewer than k are clearly
// positive it returns a *RankError.
//
// The method is block Lanczos with full reorthogonalisation and thick restarts
// (Wu and Simon 2000): the basis is extended by the residuals of the top k Ritz vectors. A block
// size of k finds repeated eigenvalues, and multiplies k vectors in one pass over the data.
func findLeadingEigenpairs(multiply operator, n, k int) (values []float64, vectors [][]float64, err error) {
	rng := num.NewRand(0)
	candidates := make([][]float64, min(k, n))
	for i := range candidates {
		candidates[i] = make([]float64, n)
		for j := range n {
			candidates[i][j] = rng.Float64() - 0.5
		}
	}
	var s subspace
	for range maxLanczosIterations {
		size := len(s.basis)
		if err := s.extendBasis(multiply, candidates); err != nil {
			return nil, nil, err
		}
		ritzValues, weights, err := num.EigenSym(s.projectOperator())
		if err != nil {
			return nil, nil, err
		}
		norm := max(ritzValues[0], -ritzValues[len(ritzValues)-1])
		best := s.computeRitzVectors(ritzValues[:min(k, n)], weights)
		if candidates = best.computeResiduals(norm); len(candidates) == 0 || len(s.basis) == size {
			// An eigenvalue below this fraction of the norm is rounding error.
			const rankTolerance = 1e-12
			axes := slices.IndexFunc(append(ritzValues, 0), func(v float64) bool { return v <= rankTolerance*norm })
			if axes < k {
				return nil, nil, &RankError{axes}
			}
			return ritzValues[:k], best.basis, nil
		}
		if len(s.basis) >= maxBasisSize(k) {
			s = s.computeRitzVectors(ritzValues[:6+2*k], weights)
		}
	}
	return nil, nil, fmt.Errorf("%w in %d iterations: the top %d eigenvalues are not separated from the next",
		ErrNoConvergence, maxLanczosIterations, k)
}

// maxBasisSize returns the basis size at which the search for k eigenvectors restarts.
func maxBasisSize(k int) int { return 24 + 4*k }

// A subspace is an orthonormal basis and its images under an operator.
type subspace struct {
	basis, images [][]float64
	products      [][]float64 // products[i][j] is images[i]·basis[j], for j up to i
}

// extendBasis orthogonalizes vectors in place and appends those that are linearly independent.
func (s *subspace) extendBasis(multiply operator, vectors [][]float64) error {
	oldSize := len(s.basis)
	for _, v := range vectors {
		before := computeNorm(v)
		for range 2 { // the second pass removes the rounding error of the first
			for _, b := range s.basis {
				num.Axpy(-num.Dot(b, v), b, v)
			}
		}
		if after := computeNorm(v); after > 1e-8*before {
			scaleVector(v, 1/after)
			s.basis = append(s.basis, v)
		}
	}
	images, err := multiply(s.basis[oldSize:])
	for _, image := range images {
		s.images = append(s.images, image)
		products := make([]float64, len(s.images))
		for j := range products {
			products[j] = num.Dot(image, s.basis[j])
		}
		s.products = append(s.products, products)
	}
	return err
}

// projectOperator returns the lower triangle of the operator within the subspace.
func (s *subspace) projectOperator() *num.Matrix {
	m := num.NewMatrix(len(s.basis), len(s.basis))
	for i, products := range s.products {
		copy(m.Row(i), products)
	}
	return m
}

// computeRitzVectors returns the subspace spanned by the first len(values) Ritz vectors.
func (s *subspace) computeRitzVectors(values []float64, weights *num.Matrix) subspace {
	var r subspace
	for i, value := range values {
		r.basis = append(r.basis, combineVectors(s.basis, weights.Row(i)))
		r.images = append(r.images, combineVectors(s.images, weights.Row(i)))
		r.products = append(r.products, append(make([]float64, i, i+1), value))
	}
	return r
}

// computeResiduals returns Av - λv for the Ritz vectors that have not converged to
// 11 significant digits, or to the precision that the operator's norm allows.
func (s *subspace) computeResiduals(norm float64) (unconverged [][]float64) {
	for i, v := range s.basis {
		value, residual := s.products[i][i], slices.Clone(s.images[i])
		num.Axpy(-value, v, residual)
		if computeNorm(residual) > max(1e-11*value, 1e-14*norm) {
			unconverged = append(unconverged, residual)
		}
	}
	return unconverged
}

func combineVectors(vectors [][]float64, weights []float64) []float64 {
	sum := make([]float64, len(vectors[0]))
	for i, v := range vectors {
		num.Axpy(weights[i], v, sum)
	}
	return sum
}

func computeNorm(v []float64) float64 { return math.Sqrt(num.Dot(v, v)) }
