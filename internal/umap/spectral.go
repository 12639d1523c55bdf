package umap

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// normalizeComponent returns one component of g with its rows renumbered from 0, and each weight
// divided by the square roots of its endpoints' degrees. Its eigenvalues lie in [-1, 1], and
// are one minus those of the normalised Laplacian. It overwrites localIndex.
func (g *Graph) normalizeComponent(w parallel.Workers, rows, localIndex []int32) (*Graph, error) {
	component, scales := &Graph{starts: make([]int, len(rows)+1)}, make([]float32, len(rows))
	for i, row := range rows {
		localIndex[row], scales[i] = int32(i), float32(1/math.Sqrt(g.degree(row)))
		component.starts[i+1] = component.starts[i] + g.starts[row+1] - g.starts[row]
	}
	component.targets, component.weights = make([]int32, component.starts[len(rows)]), make([]float32, component.starts[len(rows)])
	return component, w.For(len(rows), rowsPerChunk, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			targets, weights := g.edges(rows[i])
			renumbered, scaled := component.edges(int32(i))
			for j, target := range targets {
				renumbered[j], scaled[j] = localIndex[target], weights[j]*(scales[i]*scales[localIndex[target]])
			}
		}
	})
}

// computeEigenmap returns the eigenvectors of a normalised graph that follow the leading one,
// which only reflects the degrees (Belkin and Niyogi 2003).
//
// The method is subspace iteration with a Chebyshev filter (Saad 2011, "Numerical
// Methods for Large Eigenvalue Problems", chapter 7). One pass over the edges serves all
// vectors, memory is small, and the work is bounded: an initialization needs little precision.
func (g *Graph) computeEigenmap(w parallel.Workers, dimensions int, rng *num.Rand) ([][]float64, error) {
	const extraVectors, rounds, tolerance = 3, 12, 1e-3
	n, width := g.rowCount(), (dimensions+extraVectors+7)/8*8
	if n <= 4*width {
		return g.computeDenseEigenmap(dimensions)
	}
	s := subspace{Graph: g, w: w, basis: num.NewMatrix(n, width), images: num.NewMatrix(n, width)}
	for i := range s.basis.Data {
		s.basis.Data[i] = rng.Float64() - 0.5
	}
	for round := 0; ; round++ {
		values, err := s.runRayleighRitz()
		if err != nil {
			return nil, err
		}
		if round == rounds || s.computeMaxResidual(values[:dimensions+1]) < tolerance {
			return extractColumns(s.basis, 1, dimensions+1), nil
		}
		if err := s.applyChebyshevFilter(max(values[width-1], -0.5)); err != nil {
			return nil, err
		}
	}
}

func (g *Graph) computeDenseEigenmap(dimensions int) ([][]float64, error) {
	dense := num.NewMatrix(g.rowCount(), g.rowCount())
	for v := range g.rowCount() {
		targets, weights := g.edges(int32(v))
		for j, target := range targets {
			dense.Set(v, int(target), float64(weights[j]))
		}
	}
	_, vectors, err := num.EigenSym(dense)
	if err != nil {
		return nil, err
	}
	axes := make([][]float64, dimensions)
	for k := range axes {
		axes[k] = vectors.Row(k + 1)
	}
	return axes, nil
}

func extractColumns(m *num.Matrix, lo, hi int) [][]float64 {
	axes := make([][]float64, hi-lo)
	for k := range axes {
		axes[k] = make([]float64, m.Rows)
		for i := range m.Rows {
			axes[k][i] = m.At(i, lo+k)
		}
	}
	return axes
}

// A subspace is spanned by the columns of basis. After runRayleighRitz, images is the graph times basis.
type subspace struct {
	*Graph
	w             parallel.Workers
	basis, images *num.Matrix
}

const rowsPerChunk = 512

// multiplyGraph calls visit with each row of the product of the graph and x.
func (s *subspace) multiplyGraph(x *num.Matrix, visit func(row int, product []float64)) error {
	return s.w.For(x.Rows, rowsPerChunk, func(lo, hi int) {
		product := make([]float64, x.Cols)
		for i := lo; i < hi; i++ {
			targets, weights := s.edges(int32(i))
			num.CombineRows(product, x, targets, weights)
			visit(i, product)
		}
	})
}

// runRayleighRitz replaces the basis by its orthonormal Ritz vectors, and returns the
// Ritz values in descending order.
func (s *subspace) runRayleighRitz() ([]float64, error) {
	width := s.basis.Cols
	gram := num.NewMatrix(width, width)
	num.Gram(gram, s.basis, nil)
	factor := num.NewSemidefiniteCholesky(gram, 1e-14)
	for i := range s.basis.Rows {
		factor.SolveLower(s.basis.Row(i))
	}
	if err := s.multiplyGraph(s.basis, func(i int, product []float64) { copy(s.images.Row(i), product) }); err != nil {
		return nil, err
	}
	projection := num.NewMatrix(width, width)
	for i := range s.basis.Rows {
		for k, v := range s.basis.Row(i) {
			num.Axpy(v, s.images.Row(i), projection.Row(k))
		}
	}
	values, rotation, err := num.EigenSym(projection)
	if err != nil {
		return nil, err
	}
	return values, s.w.For(s.basis.Rows, rowsPerChunk, func(lo, hi int) {
		rotated := make([]float64, width)
		for i := lo; i < hi; i++ {
			for _, row := range [][]float64{s.basis.Row(i), s.images.Row(i)} {
				num.MulVec(rotated, rotation, row)
				copy(row, rotated)
			}
		}
	})
}

// computeMaxResidual returns the maximum norm of Av - λv among the first len(values) vectors.
func (s *subspace) computeMaxResidual(values []float64) float64 {
	squares := make([]float64, len(values))
	for i := range s.basis.Rows {
		for k, value := range values {
			r := s.images.At(i, k) - float64(value*s.basis.At(i, k))
			squares[k] += float64(r * r)
		}
	}
	_, maxSquare := num.MinMax(squares)
	return math.Sqrt(maxSquare)
}

// applyChebyshevFilter multiplies the basis by a Chebyshev polynomial of the graph that is bounded by 1
// on the eigenvalues up to cut and grows rapidly above. Its degree is limited so that the columns
// stay numerically independent.
func (s *subspace) applyChebyshevFilter(cut float64) error {
	const maxDegree, maxGrowth = 24, 1e4
	slope, shift := 2/(1+cut), (1-cut)/(1+cut) // maps [-1, cut] to [-1, 1]
	older, newer := s.basis, s.images
	for i, v := range older.Data {
		newer.Data[i] = float64(slope*newer.Data[i]) + float64(shift*v)
	}
	top := slope + shift
	for degree, previousGrowth, growth := 1, 1.0, top; degree < maxDegree && growth < maxGrowth; degree++ {
		err := s.multiplyGraph(newer, func(i int, product []float64) {
			next, last := older.Row(i), newer.Row(i)
			for k, v := range product {
				next[k] = float64(2*slope*v) + float64(2*shift*last[k]) - next[k]
			}
		})
		if err != nil {
			return err
		}
		older, newer = newer, older
		previousGrowth, growth = growth, float64(2*top*growth)-previousGrowth
	}
	s.basis, s.images = newer, older
	return nil
}
