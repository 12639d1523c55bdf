// Package famd is the factor analysis of mixed data (Bécue-Bertaut and Pagès 2008): principal
// components in which a number has inertia 1, and a category one less than its level count.
package famd

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/design"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// Axes are the principal axes. A row's coordinate on axis k is Σ Loadings[k][j]·(x[j] − Centers[j]).
type Axes struct {
	Centers  []float64   `json:"centers"`
	Loadings [][]float64 `json:"loadings"`
	// Eigenvalues are the variances of the coordinates, with denominator n, in descending order.
	Eigenvalues []float64 `json:"eigenvalues"`
	// Contributions[k][j] is the fraction of the variance of axis k that is due to term j.
	Contributions [][]float64 `json:"contributions"`
}

const rowsPerChunk = 1024

// Fit returns all principal axes of terms, which must be complete and not constant. Numbers are divided
// by their standard deviation, with denominator n, and indicators by the square root of their proportion.
func Fit(w parallel.Workers, terms []design.Term) (*Axes, error) {
	n, p := len(terms[0].Values), len(terms)
	axes, scales := &Axes{Centers: make([]float64, p)}, make([]float64, p)
	for j, term := range terms {
		axes.Centers[j] = num.Mean(term.Values)
		if scales[j] = math.Sqrt(axes.Centers[j]); !term.IsIndicator {
			scales[j] = math.Sqrt(num.Variance(term.Values) * float64(n-1) / float64(n))
		}
	}
	products, err := parallel.Reduce(w, n, rowsPerChunk, func(lo, hi int) *num.Matrix {
		block, part := num.NewMatrix(hi-lo, p), num.NewMatrix(p, p)
		for j, term := range terms {
			for i, v := range term.Values[lo:hi] {
				block.Set(i, j, (v-axes.Centers[j])/scales[j])
			}
		}
		num.Gram(part, block, nil)
		return part
	}, func(a, b *num.Matrix) *num.Matrix {
		num.Axpy(1, b.Data, a.Data)
		return a
	})
	if err != nil {
		return nil, err
	}
	values, vectors, err := num.EigenSym(products)
	if err != nil {
		return nil, err
	}
	for k, value := range values {
		loadings, contributions := make([]float64, p), make([]float64, p)
		for j, v := range vectors.Row(k) {
			loadings[j], contributions[j] = v/scales[j], v*v
		}
		axes.Eigenvalues = append(axes.Eigenvalues, max(value, 0)/float64(n))
		axes.Loadings, axes.Contributions = append(axes.Loadings, loadings), append(axes.Contributions, contributions)
	}
	return axes, nil
}

// Truncate drops all but the first k axes.
func (a *Axes) Truncate(k int) {
	a.Loadings, a.Eigenvalues, a.Contributions = a.Loadings[:k], a.Eigenvalues[:k], a.Contributions[:k]
}

// Project returns the coordinates of the rows on each axis. Each row is projected independently.
func (a *Axes) Project(w parallel.Workers, terms []design.Term) ([][]float64, error) {
	n := len(terms[0].Values)
	coordinates := make([][]float64, len(a.Loadings))
	for k := range coordinates {
		coordinates[k] = make([]float64, n)
	}
	return coordinates, w.For(n, rowsPerChunk, func(lo, hi int) {
		centered := make([]float64, hi-lo)
		for j, term := range terms {
			for i, v := range term.Values[lo:hi] {
				centered[i] = v - a.Centers[j]
			}
			for k, loadings := range a.Loadings {
				num.Axpy(loadings[j], centered, coordinates[k][lo:hi])
			}
		}
	})
}
