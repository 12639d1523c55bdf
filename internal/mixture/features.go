package mixture

import (
	"math"
	"slices"
	"sync"

	"github.com/phenoloom/phenoloom/internal/num"
)

// blockRows is the maximum number of rows in a block, so that its features fit in the L1 cache.
const blockRows = 8 * num.TileWidth

// A block has a column for each of some rows, and a row for each feature: 1, then the standardized
// coordinates, then their products in forEachProduct order. It is zero-padded to a multiple of num.TileWidth.
type block struct {
	*num.Matrix
	rows int
}

// forEachProduct visits the pairs of coordinates whose products are features, with each one's index.
func (c Covariance) forEachProduct(dims int, visit func(feature, a, b int)) {
	feature := 1 + dims
	for a := range dims {
		for b := range a + 1 {
			if a == b || c.hasCorrelations() {
				visit(feature, a, b)
				feature++
			}
		}
	}
}

func (m *Mixture) computeFeatures(x *num.Matrix) block {
	padded := (x.Rows + num.TileWidth - 1) / num.TileWidth * num.TileWidth
	f := block{num.NewMatrix(m.Covariance.FeatureCount(x.Cols), padded), x.Rows}
	for i := range x.Rows {
		f.Set(0, i, 1)
		for a, v := range x.Row(i) {
			f.Set(1+a, i, (v-m.Center[a])/m.Scale[a])
		}
	}
	m.Covariance.forEachProduct(x.Cols, func(feature, a, b int) {
		products, first, second := f.Row(feature), f.Row(1+a), f.Row(1+b)
		for i := range products {
			products[i] = first[i] * second[i]
		}
	})
	return f
}

// computeLogDensityCoefficients returns, for each component, the coefficients of the features in the log of its weight
// times its density.
func computeLogDensityCoefficients(model Covariance, components []Component) (*num.Matrix, error) {
	dims := len(components[0].Mean)
	coefficients := num.NewMatrix(len(components), model.FeatureCount(dims))
	for k, c := range components {
		factor, err := num.NewCholesky(&num.Matrix{Rows: dims, Cols: dims, Data: c.Covariance})
		if err != nil {
			return nil, err
		}
		row, precision := coefficients.Row(k), factor.Inverse()
		linear := row[1 : 1+dims]
		num.MulVec(linear, precision, c.Mean)
		row[0] = num.Log(c.Weight) - computeHalfLogDet(factor) - float64(0.5*(num.Dot(linear, c.Mean)+float64(float64(dims)*logTwoPi)))
		model.forEachProduct(dims, func(feature, a, b int) {
			if row[feature] = -precision.At(a, b); a == b {
				row[feature] /= 2
			}
		})
	}
	return coefficients, nil
}

var logTwoPi = num.Log(2 * math.Pi)

func computeHalfLogDet(factor *num.Cholesky) float64 {
	sum := 0.0
	for a := range factor.L.Rows {
		sum += num.Log(factor.L.At(a, a))
	}
	return sum
}

// A posterior is a buffer for one block's posterior probabilities, with a row per component.
type posterior struct {
	weights                       num.Matrix
	maxLogDensity, maxProbability [blockRows]float64
}

var posteriorPool = sync.Pool{New: func() any { return new(posterior) }}

// computeProbabilities fills p.weights and returns the block's log likelihood.
func (p *posterior) computeProbabilities(coefficients *num.Matrix, f block) float64 {
	size := coefficients.Rows * f.Cols
	p.weights = num.Matrix{Rows: coefficients.Rows, Cols: f.Cols, Data: slices.Grow(p.weights.Data[:0], size)[:size]}
	for k := range coefficients.Rows {
		num.VecMul(p.weights.Row(k), coefficients.Row(k), f.Matrix)
	}
	num.SoftmaxColumns(&p.weights, p.maxLogDensity[:f.Cols], p.maxProbability[:f.Cols])

	// Each maxProbability is at least 1/components, so a tile's product cannot underflow and needs one logarithm.
	loglik := num.Sum(p.maxLogDensity[:f.rows])
	for lo := 0; lo < f.rows; lo += num.TileWidth {
		product := 1.0
		for _, maxProbability := range p.maxProbability[lo:min(lo+num.TileWidth, f.rows)] {
			product *= maxProbability
		}
		loglik -= num.Log(product)
	}
	return loglik
}
