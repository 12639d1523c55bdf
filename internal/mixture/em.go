package mixture

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// varianceFloor is the minimum variance of a component in any direction, as a fraction of the data's.
// Without it, a component on duplicate points has unbounded likelihood.
const varianceFloor = 1e-6

// A problem is the standardized input of EM.
type problem struct {
	Mixture    // without components
	workers    parallel.Workers
	rows, dims int
	blocks     []block
	logScale   float64 // the log Jacobian of the standardization
}

// newProblem standardizes x, which must have no constant column.
func newProblem(w parallel.Workers, x *num.Matrix, model Covariance) (*problem, error) {
	p := &problem{Covariance: model, workers: w}
	column, variances := make([]float64, x.Rows), make([]float64, x.Cols)
	for a := range x.Cols {
		for i := range column {
			column[i] = x.At(i, a)
		}
		p.Center, variances[a] = append(p.Center, num.Mean(column)), num.Variance(column)
	}
	for _, variance := range variances {
		if model == Spherical { // one scale for all columns preserves sphericity
			variance = num.Mean(variances)
		}
		p.Scale = append(p.Scale, math.Sqrt(variance))
		p.logScale += float64(float64(x.Rows) * num.Log(math.Sqrt(variance)))
	}
	return p, p.loadFeatures(x)
}

func (p *problem) loadFeatures(x *num.Matrix) error {
	p.rows, p.dims, p.blocks = x.Rows, x.Cols, make([]block, (x.Rows+blockRows-1)/blockRows)
	return p.workers.For(x.Rows, blockRows, func(lo, hi int) { p.blocks[lo/blockRows] = p.computeFeatures(x.Slice(lo, hi)) })
}

// An emState is one iterate of EM.
type emState struct {
	components []Component
	degenerate bool
	loglik     float64
	// sums are the sufficient statistics for the next M step: per component, the posterior-weighted features.
	sums *num.Matrix
}

// sumByLabel returns the sufficient statistics of a hard assignment.
func (p *problem) sumByLabel(labels []int32, components int) *num.Matrix {
	sums := num.NewMatrix(components, p.blocks[0].Rows)
	for b, f := range p.blocks {
		for feature := range f.Rows {
			for i, v := range f.Row(feature)[:f.rows] {
				sums.Data[int(labels[b*blockRows+i])*sums.Cols+feature] += v
			}
		}
	}
	return sums
}

// runEMStep runs an M step from sums, followed by an E step.
func (p *problem) runEMStep(sums *num.Matrix) (emState, error) {
	var s emState
	var err error
	if s.components, s.degenerate, err = p.runMStep(sums); err != nil {
		return s, err
	}
	coefficients, err := computeLogDensityCoefficients(p.Covariance, s.components)
	if err != nil {
		return s, err
	}
	const blocksPerChunk = 4
	total, err := parallel.Reduce(p.workers, len(p.blocks), blocksPerChunk, func(lo, hi int) emState {
		posterior := posteriorPool.Get().(*posterior)
		defer posteriorPool.Put(posterior)
		part, row := emState{sums: num.NewMatrix(sums.Rows, sums.Cols)}, make([]float64, sums.Cols)
		for _, f := range p.blocks[lo:hi] {
			part.loglik += posterior.computeProbabilities(coefficients, f)
			for k := range sums.Rows {
				num.MulVec(row, f.Matrix, posterior.weights.Row(k))
				num.Axpy(1, row, part.sums.Row(k))
			}
		}
		return part
	}, func(a, b emState) emState {
		num.Axpy(1, b.sums.Data, a.sums.Data)
		return emState{loglik: a.loglik + b.loglik, sums: a.sums}
	})
	s.loglik, s.sums = total.loglik-p.logScale, total.sums
	return s, err
}

// runMStep returns the maximum likelihood components for sums. They are degenerate if one reaches
// varianceFloor or has too few rows to estimate a covariance.
func (p *problem) runMStep(sums *num.Matrix) (components []Component, degenerate bool, err error) {
	const minWeight = 1e-100
	// The required row count minus 0.5, because posterior probabilities are slightly below 1.
	minSize := map[Covariance]float64{Full: float64(p.dims) + 0.5, Diagonal: 1.5, Tied: 0.5, Spherical: 1.5}[p.Covariance]
	pooled := make([]float64, p.dims*p.dims)
	for k := range sums.Rows {
		size := max(sums.At(k, 0), minWeight)
		c := p.estimateComponent(sums.Row(k), size)
		num.Axpy(c.Weight, c.Covariance, pooled)
		components, degenerate = append(components, c), degenerate || size < minSize
	}
	for k := range components {
		c := &components[k]
		if p.Covariance == Tied {
			c.Covariance = slices.Clone(pooled)
		}
		floored, err := clampEigenvalues(&num.Matrix{Rows: p.dims, Cols: p.dims, Data: c.Covariance})
		if err != nil {
			return nil, false, err
		}
		degenerate = degenerate || floored
	}
	return components, degenerate, nil
}

func (p *problem) estimateComponent(sums []float64, size float64) Component {
	d := p.dims
	c := Component{Weight: size / float64(p.rows), Mean: make([]float64, d), Covariance: make([]float64, d*d)}
	for a := range c.Mean {
		c.Mean[a] = sums[1+a] / size
	}
	trace := 0.0
	p.Covariance.forEachProduct(d, func(feature, a, b int) {
		v := sums[feature]/size - float64(c.Mean[a]*c.Mean[b])
		if c.Covariance[a*d+b], c.Covariance[b*d+a] = v, v; a == b {
			trace += v
		}
	})
	for a := 0; a < d && p.Covariance == Spherical; a++ {
		c.Covariance[a*d+a] = trace / float64(d)
	}
	return c
}

// clampEigenvalues raises eigenvalues below varianceFloor to it, and reports whether there were any.
func clampEigenvalues(covariance *num.Matrix) (bool, error) {
	shifted := &num.Matrix{Rows: covariance.Rows, Cols: covariance.Cols, Data: slices.Clone(covariance.Data)}
	for a := range shifted.Rows {
		shifted.Set(a, a, shifted.At(a, a)-varianceFloor)
	}
	if _, err := num.NewCholesky(shifted); err == nil {
		return false, nil
	}
	values, vectors, err := num.EigenSym(covariance)
	if err != nil {
		return false, err
	}
	for k := range values {
		values[k] = max(values[k], varianceFloor)
	}
	clear(covariance.Data)
	num.Gram(covariance, vectors, values)
	return true, nil
}
