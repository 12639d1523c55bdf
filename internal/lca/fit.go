package lca

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// Options holds the parameters of [Fit].
type Options struct {
	ClassCount, RestartCount, MaxIterations int
	// Tolerance is the log likelihood gain per row below which EM has converged.
	Tolerance float64
	// SharesVariance gives each continuous feature one variance for all classes.
	SharesVariance bool
}

// CountParameters returns the number of free parameters of a model of features.
func (o Options) CountParameters(features []Feature) int {
	count := o.ClassCount - 1
	for _, f := range features {
		switch {
		case !f.IsContinuous():
			count += o.ClassCount * (len(f.Levels) - 1)
		case o.SharesVariance:
			count += o.ClassCount + 1
		default:
			count += 2 * o.ClassCount
		}
	}
	return count
}

// Result is a model whose classes are in descending order of weight, and the outcome of its fit.
type Result struct {
	Model
	Loglik         float64
	IterationCount int
	Converged      bool
	isDegenerate   bool
}

// The errors of [Fit].
var (
	ErrTooFewRows = errors.New("there are fewer distinct rows than classes")
	ErrDegenerate = errors.New("in every restart a class became empty or collapsed onto one value of a continuous feature")
)

const (
	// Every restart runs until its gain per row is below screeningTolerance. Only the best finalistCount continue.
	screeningTolerance = 1e-6
	finalistCount      = 3
	// A fit is degenerate if a standardized variance is below minVariance, since the likelihood is unbounded there.
	minVariance = 1e-6
)

// Fit maximizes the likelihood by EM from several random starts. It sets Center and Scale in a copy of features.
// A continuous feature must have two distinct values. The result does not depend on the order of the rows.
func Fit(w parallel.Workers, random *num.Rand, features []Feature, x *num.Matrix, options Options) (*Result, error) {
	s := newSample(features, x)
	if s.rows.Rows < options.ClassCount {
		return nil, ErrTooFewRows
	}
	fits := make([]*Result, options.RestartCount)
	for i := range fits {
		fits[i] = s.drawStart(random.Split(uint64(i)), options.ClassCount)
	}
	runAll := func(fits []*Result, tolerance float64) error {
		return w.For(len(fits), 1, func(i, _ int) { s.runEM(w, fits[i], options, tolerance) })
	}
	byLoglik := func(a, b *Result) int { return cmp.Compare(b.Loglik, a.Loglik) }
	if err := runAll(fits, max(screeningTolerance, options.Tolerance)); err != nil {
		return nil, err
	}
	slices.SortStableFunc(fits, byLoglik)
	for finalists := range slices.Chunk(fits, finalistCount) {
		if err := runAll(finalists, options.Tolerance); err != nil {
			return nil, err
		}
		if best := slices.MinFunc(finalists, byLoglik); !best.isDegenerate {
			slices.SortStableFunc(best.Classes, func(a, b Class) int { return cmp.Compare(b.Weight, a.Weight) })
			return best, w.Err()
		}
	}
	return nil, ErrDegenerate
}

// A sample holds the distinct rows of the data in sorted order.
type sample struct {
	features []Feature
	rows     *num.Matrix
	counts   []float64 // the multiplicity of each row, padded with zeros to a multiple of blockSize
	rowCount float64
	blocks   []*num.Matrix
}

func newSample(features []Feature, x *num.Matrix) *sample {
	order := make([]int, x.Rows)
	for i := range order {
		order[i] = i
	}
	compareRows := func(a, b int) int { return slices.Compare(x.Row(a), x.Row(b)) }
	slices.SortFunc(order, compareRows)
	s := &sample{features: slices.Clone(features), rows: &num.Matrix{Cols: x.Cols}, rowCount: float64(x.Rows)}
	for rank, i := range order {
		if rank == 0 || compareRows(order[rank-1], i) != 0 {
			s.rows.Rows, s.rows.Data, s.counts = s.rows.Rows+1, append(s.rows.Data, x.Row(i)...), append(s.counts, 0)
		}
		s.counts[len(s.counts)-1]++
	}
	for j, f := range features {
		if !f.IsContinuous() {
			continue
		}
		values := make([]float64, 0, x.Rows)
		for _, i := range order {
			values = append(values, x.At(i, j))
		}
		values = slices.DeleteFunc(values, math.IsNaN)
		s.features[j].Center, s.features[j].Scale = num.Mean(values), math.Sqrt(num.Variance(values))
	}
	for lo := 0; lo < s.rows.Rows; lo += blockSize {
		s.blocks = append(s.blocks, encodeBlock(s.features, s.rows.Slice(lo, min(lo+blockSize, s.rows.Rows))))
	}
	s.counts = append(s.counts, make([]float64, len(s.blocks)*blockSize-len(s.counts))...)
	return s
}

// drawStart returns classes of equal weight, with uniform random probabilities and with means near a random row.
func (s *sample) drawStart(random *num.Rand, classCount int) *Result {
	start := &Result{Features: s.features, Classes: make([]Class, classCount)}
	for c := range start.Classes {
		row, distributions := s.rows.Row(random.SampleWeighted(s.counts)), make([]Distribution, len(s.features))
		for j, f := range s.features {
			d := &distributions[j]
			if f.IsContinuous() {
				if d.Mean, d.Variance = float64(0.1*random.Normal()), 1; !math.IsNaN(row[j]) {
					d.Mean += (row[j] - f.Center) / f.Scale
				}
				continue
			}
			for range f.Levels {
				d.Probabilities = append(d.Probabilities, 1-float64(random.Float64()))
			}
			normalize(d.Probabilities, d.Probabilities)
		}
		start.Classes[c] = Class{1 / float64(classCount), distributions}
	}
	return start
}

// normalize sets probabilities to counts divided by their sum, which must be positive.
func normalize(probabilities, counts []float64) {
	total := num.Sum(counts)
	for i, count := range counts {
		probabilities[i] = count / total
	}
}

// runEM continues fit until its gain per row is at most tolerance. A degenerate fit gets the log likelihood -Inf.
func (s *sample) runEM(w parallel.Workers, fit *Result, options Options, tolerance float64) {
	for previous := math.Inf(-1); !fit.isDegenerate && w.Err() == nil; fit.IterationCount++ {
		var sums *num.Matrix
		sums, fit.Loglik = s.computeExpectations(&fit.Model)
		if fit.Converged = fit.Loglik-previous <= tolerance*s.rowCount; fit.Converged || fit.IterationCount >= options.MaxIterations {
			return
		}
		previous, fit.isDegenerate = fit.Loglik, !fit.updateParameters(sums, s.rowCount, options.SharesVariance)
	}
	fit.Loglik = math.Inf(-1)
}

// computeExpectations is the E step. It returns the expected sufficient statistics of each class.
func (s *sample) computeExpectations(m *Model) (sums *num.Matrix, loglik float64) {
	coefficients := m.computeCoefficients()
	sums = num.NewMatrix(coefficients.Rows, coefficients.Cols)
	posterior, blockSums := posteriorBlock{Matrix: num.NewMatrix(sums.Rows, blockSize)}, make([]float64, sums.Cols)
	for b, block := range s.blocks {
		counts := s.counts[b*blockSize:][:blockSize]
		posterior.compute(coefficients, block)
		// One logarithm serves all the rows that occur once. The bound on product prevents underflow.
		product := 1.0
		for i, count := range counts {
			if count == 1 && product > 1e-280 {
				product *= posterior.maxProbability[i]
			} else if count > 0 {
				loglik -= float64(count * num.Log(posterior.maxProbability[i]))
			}
		}
		loglik += num.Dot(counts, posterior.maxScore[:]) - num.Log(product)
		for c := range sums.Rows {
			weights := posterior.Row(c)
			for i, count := range counts {
				weights[i] *= count
			}
			num.MulVec(blockSums, block, weights)
			num.Axpy(1, blockSums, sums.Row(c))
		}
	}
	return sums, loglik
}

// updateParameters is the M step. It returns false if the model has become degenerate.
func (m *Model) updateParameters(sums *num.Matrix, rowCount float64, sharesVariance bool) bool {
	for c := range m.Classes {
		if m.Classes[c].Weight = sums.At(c, 0) / rowCount; sums.At(c, 0) < 1e-6 {
			return false
		}
	}
	offset := 1
	for j, f := range m.Features {
		if !f.IsContinuous() {
			for c, class := range m.Classes {
				normalize(class.Distributions[j].Probabilities, sums.Row(c)[offset:][:len(f.Levels)])
			}
		} else if !m.updateNormals(j, sums, offset, sharesVariance) {
			return false
		}
		offset += f.countStatistics()
	}
	return true
}

// updateNormals updates continuous feature j, whose statistics start at column offset of sums.
// It returns false if a variance is below minVariance.
func (m *Model) updateNormals(j int, sums *num.Matrix, offset int, sharesVariance bool) bool {
	var totalSquares, totalCount float64
	for c, class := range m.Classes {
		d, count := &class.Distributions[j], sums.At(c, offset)
		d.Mean = sums.At(c, offset+1) / count
		squares := sums.At(c, offset+2) - float64(d.Mean*sums.At(c, offset+1))
		d.Variance, totalSquares, totalCount = squares/count, totalSquares+squares, totalCount+count
	}
	for _, class := range m.Classes {
		d := &class.Distributions[j]
		if sharesVariance {
			d.Variance = totalSquares / totalCount
		}
		if math.IsNaN(d.Variance) || d.Variance < minVariance {
			return false
		}
	}
	return true
}
