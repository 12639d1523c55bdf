package evidence

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A Mixture is a Gaussian mixture over z-scores whose components share one covariance.
type Mixture struct {
	Weights    []float64   `json:"weights"`
	Means      [][]float64 `json:"means"`
	Covariance []float64   `json:"covariance"` // by rows
}

func (m *Mixture) getCovariance() *num.Matrix {
	dims := len(m.Means[0])
	return &num.Matrix{Rows: dims, Cols: dims, Data: m.Covariance}
}

// A sample is a matrix of z-scores with its rows grouped by missingness pattern.
type sample struct {
	x        *num.Matrix // 0 where missing
	patterns []pattern
}

type pattern struct{ missing, rows []int }

func newSample(columns [][]float64, rowCount int) *sample {
	s := &sample{x: num.NewMatrix(rowCount, len(columns))}
	indices, key := map[string]int{}, make([]byte, len(columns))
	var missing []int
	for i := range rowCount {
		missing = missing[:0]
		clear(key)
		for j, column := range columns {
			if math.IsNaN(column[i]) {
				key[j], missing = 1, append(missing, j)
			} else {
				s.x.Set(i, j, column[i])
			}
		}
		index, ok := indices[string(key)]
		if !ok {
			index = len(s.patterns)
			indices[string(key)], s.patterns = index, append(s.patterns, pattern{missing: slices.Clone(missing)})
		}
		s.patterns[index].rows = append(s.patterns[index].rows, i)
	}
	return s
}

// A posterior evaluates a mixture on one row at a time, with the missing features marginalized.
//
// With precision P, missing features M and a row x that is 0 on M, the missing values in component k have
// covariance C = inverse(P[M,M]) and mean C·g, where g = (P·(mean[k] − x))[M]. The log density of the observed values
// exceeds that of x by gᵀ·C·g/2 + log det(C)/2, up to a constant. So a row costs a solve of the size of M only.
type posterior struct {
	precision      *num.Matrix
	logDeterminant float64     // of the covariance
	coefficients   *num.Matrix // P·mean[k] in row k
	intercepts     []float64

	// These describe the current pattern.
	missing               []int
	conditionalCovariance *num.Matrix
	// These describe the current row. logDensity omits −xᵀ·P·x/2, which is the same in all components.
	probabilities    []float64
	conditionalMeans *num.Matrix // row k starts with the mean of the missing features in component k
	logDensity       float64

	product, gradient []float64 // buffers
}

func newPosterior(m *Mixture) (*posterior, error) {
	factor, err := num.NewCholesky(m.getCovariance())
	if err != nil {
		return nil, err
	}
	k, dims := len(m.Means), len(m.Means[0])
	p := &posterior{
		precision: factor.Inverse(), logDeterminant: computeLogDeterminant(factor), coefficients: num.NewMatrix(k, dims),
		intercepts: make([]float64, k), probabilities: make([]float64, k), conditionalMeans: num.NewMatrix(k, dims),
		product: make([]float64, dims), gradient: make([]float64, dims),
	}
	for c, mean := range m.Means {
		num.MulVec(p.coefficients.Row(c), p.precision, mean)
		p.intercepts[c] = num.Log(m.Weights[c]) - float64(num.Dot(mean, p.coefficients.Row(c))/2)
	}
	return p, nil
}

func computeLogDeterminant(factor *num.Cholesky) (sum float64) {
	for j := range factor.L.Rows {
		sum += num.Log(factor.L.At(j, j))
	}
	return sum + sum
}

// visitRows evaluates each row of s, and calls visit with its index.
func (p *posterior) visitRows(w parallel.Workers, s *sample, visit func(row int)) error {
	for _, pattern := range s.patterns {
		if err := w.Err(); err != nil {
			return err
		}
		p.missing = pattern.missing
		logDeterminant := p.logDeterminant
		if size := len(p.missing); size > 0 {
			block := num.NewMatrix(size, size)
			for a, j := range p.missing {
				for b, l := range p.missing {
					block.Set(a, b, p.precision.At(j, l))
				}
			}
			factor, err := num.NewCholesky(block)
			if err != nil {
				return err
			}
			p.conditionalCovariance = factor.Inverse()
			logDeterminant += computeLogDeterminant(factor)
		}
		for _, row := range pattern.rows {
			p.logDensity = p.evaluate(s.x.Row(row)) - float64(logDeterminant/2)
			visit(row)
		}
	}
	return nil
}

// evaluate sets the probabilities and conditional means of x, and returns the log of the normalizing constant.
func (p *posterior) evaluate(x []float64) float64 {
	scores, gradient := p.probabilities, p.gradient[:len(p.missing)]
	for a, j := range p.missing {
		p.product[a] = num.Dot(p.precision.Row(j), x)
	}
	num.MulVec(scores, p.coefficients, x)
	for c := range scores {
		coefficients, means := p.coefficients.Row(c), p.conditionalMeans.Row(c)
		for a, j := range p.missing {
			gradient[a] = coefficients[j] - p.product[a]
		}
		quadratic := 0.0
		for a, g := range gradient {
			mean := 0.0
			for b, covariance := range p.conditionalCovariance.Row(a) {
				mean += float64(covariance * gradient[b])
			}
			means[a], quadratic = mean, quadratic+float64(mean*g)
		}
		scores[c] += p.intercepts[c] + float64(quadratic/2)
	}
	return applySoftmax(scores)
}

// applySoftmax converts log weights to probabilities in place, and returns the log of the total weight.
func applySoftmax(scores []float64) float64 {
	const negligibleScore = -30
	maximum, total := slices.Max(scores), 0.0
	for c, score := range scores {
		if scores[c] = 0; score-maximum > negligibleScore {
			scores[c] = num.Exp(score - maximum)
			total += scores[c]
		}
	}
	for c := range scores {
		scores[c] /= total
	}
	return maximum + num.Log(total)
}

// impute returns the rows of s with their missing values drawn from the mixture, or set to their expectation if random is nil.
func (m *Mixture) impute(w parallel.Workers, s *sample, random *num.Rand) (*num.Matrix, error) {
	p, err := newPosterior(m)
	if err != nil {
		return nil, err
	}
	x := &num.Matrix{Rows: s.x.Rows, Cols: s.x.Cols, Data: slices.Clone(s.x.Data)}
	return x, p.visitRows(w, s, func(row int) {
		if len(p.missing) == 0 {
			return
		}
		values := make([]float64, len(p.missing))
		if random == nil {
			for c, probability := range p.probabilities {
				num.Axpy(probability, p.conditionalMeans.Row(c)[:len(values)], values)
			}
		} else {
			copy(values, p.conditionalMeans.Row(random.SampleWeighted(p.probabilities)))
			factor, noise := num.NewSemidefiniteCholesky(p.conditionalCovariance, 0), make([]float64, len(values))
			for a := range values {
				noise[a] = random.Normal()
				values[a] += num.Dot(factor.L.Row(a), noise)
			}
		}
		for a, j := range p.missing {
			x.Set(row, j, values[a])
		}
	})
}

// findComponents returns the most probable component of each row.
func (m *Mixture) findComponents(w parallel.Workers, s *sample) ([]int32, error) {
	p, err := newPosterior(m)
	if err != nil {
		return nil, err
	}
	components := make([]int32, s.x.Rows)
	return components, p.visitRows(w, s, func(row int) {
		components[row] = int32(slices.Index(p.probabilities, slices.Max(p.probabilities)))
	})
}
