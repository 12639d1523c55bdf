// Package lca fits latent class models: mixtures in which the features are independent within a class.
//
// Within a class, a categorical feature is multinomial and a continuous one is normal. A missing value is
// omitted from its row's likelihood, which assumes that it is missing at random.
package lca

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A Feature describes one column of the data, in which NaN is a missing value.
type Feature struct {
	Name string `json:"name"`
	// Levels is empty for a continuous feature. The values of a categorical feature are indices into it.
	Levels []string `json:"levels,omitempty"`
	// Center and Scale standardize a continuous feature.
	Center float64 `json:"center,omitempty"`
	Scale  float64 `json:"scale,omitempty"`
}

// IsContinuous reports whether f has no levels.
func (f Feature) IsContinuous() bool { return len(f.Levels) == 0 }

// A Distribution is that of one feature in one class. Mean and Variance are on the standardized scale.
type Distribution struct {
	Probabilities []float64 `json:"probabilities,omitempty"`
	Mean          float64   `json:"mean,omitempty"`
	Variance      float64   `json:"variance,omitempty"`
}

// A Class is one component of the mixture, with a distribution for each feature.
type Class struct {
	Weight        float64        `json:"weight"`
	Distributions []Distribution `json:"distributions"`
}

// A Model is a fitted mixture.
type Model struct {
	Features []Feature `json:"features"`
	Classes  []Class   `json:"classes"`
}

// The log likelihood of a row in a class is linear in the row's sufficient statistics: a constant 1,
// an indicator for each level of a categorical feature, and 1, z and z² for an observed continuous value.
func (f Feature) countStatistics() int {
	if f.IsContinuous() {
		return 3
	}
	return len(f.Levels)
}

// CountStatistics returns the number of values that a fit holds in memory for each distinct row.
func CountStatistics(features []Feature) int {
	count := 1
	for _, f := range features {
		count += f.countStatistics()
	}
	return count
}

// blockSize is the number of rows per block, a multiple of num.TileWidth.
const blockSize = 128

// encodeBlock returns the sufficient statistics of at most blockSize rows, with one column per row.
func encodeBlock(features []Feature, x *num.Matrix) *num.Matrix {
	block := num.NewMatrix(CountStatistics(features), blockSize)
	for i := range x.Rows {
		block.Set(0, i, 1)
		offset := 1
		for j, f := range features {
			switch v := x.At(i, j); {
			case math.IsNaN(v):
			case f.IsContinuous():
				z := (v - f.Center) / f.Scale
				block.Set(offset, i, 1)
				block.Set(offset+1, i, z)
				block.Set(offset+2, i, z*z)
			default:
				block.Set(offset+int(v), i, 1)
			}
			offset += f.countStatistics()
		}
	}
	return block
}

// computeCoefficients returns, for each class, the coefficients of the sufficient statistics in its log likelihood.
func (m *Model) computeCoefficients() *num.Matrix {
	const minProbability = 1e-100 // keeps the logarithms finite
	coefficients := num.NewMatrix(len(m.Classes), CountStatistics(m.Features))
	for c, class := range m.Classes {
		row := coefficients.Row(c)[:1]
		row[0] = num.Log(max(class.Weight, minProbability))
		for j, d := range class.Distributions {
			if m.Features[j].IsContinuous() {
				constant := num.Log(2*math.Pi*d.Variance) + d.Mean*d.Mean/d.Variance
				row = append(row, -float64(constant/2)-num.Log(m.Features[j].Scale), d.Mean/d.Variance, -0.5/d.Variance)
			}
			for _, p := range d.Probabilities {
				row = append(row, num.Log(max(p, minProbability)))
			}
		}
	}
	return coefficients
}

// A posteriorBlock holds the class probabilities of the rows of one block, with one column per row.
type posteriorBlock struct {
	*num.Matrix
	maxScore, maxProbability [blockSize]float64
}

func (p *posteriorBlock) compute(coefficients, block *num.Matrix) {
	for c := range p.Rows {
		num.VecMul(p.Row(c), coefficients.Row(c), block)
	}
	num.SoftmaxColumns(p.Matrix, p.maxScore[:], p.maxProbability[:])
}

// ComputePosteriors returns the probability of each class (row) for each row of x (column).
func (m *Model) ComputePosteriors(w parallel.Workers, x *num.Matrix) (*num.Matrix, error) {
	coefficients, result := m.computeCoefficients(), num.NewMatrix(len(m.Classes), x.Rows)
	return result, w.For(x.Rows, blockSize, func(lo, hi int) {
		posterior := posteriorBlock{Matrix: num.NewMatrix(len(m.Classes), blockSize)}
		posterior.compute(coefficients, encodeBlock(m.Features, x.Slice(lo, hi)))
		for c := range m.Classes {
			copy(result.Row(c)[lo:hi], posterior.Row(c))
		}
	})
}
