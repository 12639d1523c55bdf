package growth

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A Component is a weighted normal distribution of the coefficients, which are ordered by variable and then by power.
type Component struct {
	Weight     float64     `json:"weight"`
	Mean       []float64   `json:"mean"`
	Covariance *num.Matrix `json:"covariance"`
}

// A sample is a set of weighted subjects.
type sample struct {
	*Basis
	workers   parallel.Workers
	summaries []summary
	weights   []float64
	// isCensored is set only in a sample whose components are merged.
	isCensored []bool
}

// A mixture is a set of components, with the result of the EM run that gave them.
type mixture struct {
	components  []Component
	isPooled    bool // all components have one covariance
	loglik      float64
	isConverged bool
}

// An evaluator computes one subject's likelihood under each component. It is not safe for concurrent use.
type evaluator struct {
	components       []Component
	terms, dimension int
	// For each component, the Cholesky factor L of V = R·D·Rᵀ + I with reciprocals on its diagonal, and L⁻¹(w - R·μ).
	factors, residuals []float64
	posterior          []float64 // of each component
	heights            []float64 // of each component: its weight divided by det L
	product, score     []float64
	best               int // the component with the largest exponent for the last subject
}

func newEvaluator(b *Basis, components []Component) *evaluator {
	d, k := b.dimension(), len(components)
	return &evaluator{
		components: components, terms: b.termCount(), dimension: d, factors: make([]float64, k*d*d), residuals: make([]float64, k*d),
		posterior: make([]float64, k), heights: make([]float64, k), product: make([]float64, d*d), score: make([]float64, d),
	}
}

// minExponent is the exponent, relative to the largest, below which a component's density is taken as zero.
const minExponent = -20

// evaluateSubject sets e.posterior, and returns the log likelihood up to a constant.
func (e *evaluator) evaluateSubject(s summary) float64 {
	// The previous subject's best component is tried first, because the others can then be abandoned early.
	maxExponent, first := math.Inf(-1), e.best
	for i := range e.components {
		k := (first + i) % len(e.components)
		if e.posterior[k], e.heights[k] = e.factorComponent(s, k, maxExponent+minExponent); e.posterior[k] > maxExponent {
			maxExponent, e.best = e.posterior[k], k
		}
	}
	total := 0.0
	for k, exponent := range e.posterior {
		if e.posterior[k] = 0; exponent >= maxExponent+minExponent {
			e.posterior[k] = float64(num.Exp(exponent-maxExponent) * e.heights[k])
			total += e.posterior[k]
		}
	}
	for k := range e.posterior {
		e.posterior[k] /= total
	}
	return maxExponent + num.Log(total)
}

// factorComponent returns the weighted density of s under component k as height·exp(exponent).
// It returns early once the exponent is below limit.
func (e *evaluator) factorComponent(s summary, k int, limit float64) (exponent, height float64) {
	d, terms, c := e.dimension, e.terms, &e.components[k]
	factor, residual, product := e.factors[k*d*d:][:d*d], e.residuals[k*d:][:d], e.product[:d]
	height = c.Weight
	for first := 0; first < d; first += terms {
		for i := first; i < first+terms; i++ {
			design, row := s[i*(terms+1):][:terms+1], factor[i*d:][:i+1]
			x := design[terms]
			clear(product) // row i of R·D
			for j := i; j < first+terms; j++ {
				r := design[j-first]
				x -= float64(r * c.Mean[j])
				for m, covariance := range c.Covariance.Data[j*d:][:first+terms] {
					product[m] += float64(r * covariance)
				}
			}
			for j, block := 0, 0; j <= i; j++ {
				if j == block+terms {
					block = j
				}
				v, other := sumProducts(s[j*(terms+1):][j-block:terms], product[j:]), factor[j*d:][:j+1]
				for m, l := range other[:j] {
					v -= float64(l * row[m])
				}
				if j < i {
					row[j] = float64(v * other[j])
					x -= float64(row[j] * residual[j])
				} else {
					row[i] = 1 / math.Sqrt(max(v, 0)+1)
				}
			}
			residual[i] = float64(x * row[i])
			if exponent, height = exponent-float64(0.5*residual[i]*residual[i]), height*row[i]; exponent < limit {
				return exponent, height
			}
		}
	}
	return exponent, height
}

// sumProducts is a dot product that inlines, for vectors too short for a kernel.
func sumProducts(x, y []float64) (sum float64) {
	for i, value := range x {
		sum += float64(value * y[i])
	}
	return sum
}

// computeScore sets e.product to L⁻¹R by column, and e.score to RᵀV⁻¹(w - R·μ), for the last subject evaluated.
func (e *evaluator) computeScore(s summary, k int) {
	d, terms := e.dimension, e.terms
	factor, residual := e.factors[k*d*d:][:d*d], e.residuals[k*d:][:d]
	for first := 0; first < d; first += terms {
		for j := first; j < first+terms; j++ {
			column, score := e.product[j*d:][:d], 0.0
			clear(column[:first])
			for i := first; i < d; i++ {
				x := 0.0
				if i <= j {
					x = s[i*(terms+1)+j-first]
				}
				for m, l := range factor[i*d:][:i] {
					x -= float64(l * column[m])
				}
				column[i] = float64(x * factor[i*d+i])
				score += float64(column[i] * residual[i])
			}
			e.score[j] = score
		}
	}
}

// statistics holds the log likelihood, and then for each component the weighted sums of 1, of the score g, of
// RᵀV⁻¹R and of g·gᵀ. The matrices have only their lower triangles.
type statistics []float64

func (t statistics) selectComponent(k, d int) (count, score, information, scatter []float64) {
	part := t[1+k*(1+d+2*d*d):]
	return part[:1], part[1:][:d], part[1+d:][:d*d], part[1+d+d*d:][:d*d]
}

func (e *evaluator) accumulateComponent(t statistics, s summary, k int, weight float64) {
	e.computeScore(s, k)
	d := e.dimension
	count, score, information, scatter := t.selectComponent(k, d)
	count[0] += weight
	for i, g := range e.score {
		weighted, column := float64(weight*g), e.product[i*d:][:d]
		score[i] += weighted
		for j := range i + 1 {
			dot := 0.0
			for m, x := range e.product[j*d:][:d] {
				dot += float64(x * column[m])
			}
			information[i*d+j] += float64(weight * dot)
			scatter[i*d+j] += float64(weighted * e.score[j])
		}
	}
}

// minPosterior is the probability below which a subject is omitted from a component's statistics.
const minPosterior = 1e-3

const subjectsPerChunk = 512

func (s *sample) runEStep(components []Component) (statistics, error) {
	d := s.dimension()
	return parallel.Reduce(s.workers, len(s.summaries), subjectsPerChunk, func(lo, hi int) statistics {
		e, t := newEvaluator(s.Basis, components), make(statistics, 1+len(components)*(1+d+2*d*d))
		for i := lo; i < hi; i++ {
			t[0] += float64(s.weights[i] * e.evaluateSubject(s.summaries[i]))
			for k, posterior := range e.posterior {
				if posterior > minPosterior {
					e.accumulateComponent(t, s.summaries[i], k, float64(s.weights[i]*posterior))
				}
			}
		}
		return t
	}, func(a, b statistics) statistics {
		num.Axpy(1, b, a)
		return a
	})
}

// runMStep updates each mean by generalized least squares, and each covariance by the minorization of Zhou et al.
// (2019, "MM algorithms for variance components models"), which approaches a singular optimum faster than EM does.
func (s *sample) runMStep(m mixture, t statistics) ([]Component, error) {
	d, total := s.dimension(), num.Sum(s.weights)
	next := make([]Component, len(m.components))
	informations, scatters := make([]*num.Matrix, len(next)), make([]*num.Matrix, len(next))
	for k, c := range m.components {
		count, score, information, scatter := t.selectComponent(k, d)
		informations[k], scatters[k] = completeSymmetric(information, d), completeSymmetric(scatter, d)
		next[k] = Component{Weight: (count[0] + ridge) / total, Mean: make([]float64, d)}
		num.MulVec(next[k].Mean, invertMatrix(informations[k]), score)
		num.Axpy(1, c.Mean, next[k].Mean)
		if m.isPooled && k > 0 {
			informations[0], scatters[0] = addScaled(informations[0], 1, informations[k]), addScaled(scatters[0], 1, scatters[k])
		}
	}
	for k, c := range m.components {
		if m.isPooled && k > 0 {
			next[k].Covariance = next[0].Covariance
			continue
		}
		covariance, err := solveRiccati(informations[k], applyCongruence(c.Covariance, scatters[k]))
		if err != nil {
			return nil, err
		}
		next[k].Covariance = addRidge(covariance, ridge)
	}
	return next, nil
}

// completeSymmetric returns the symmetric matrix with the given lower triangle, plus the ridge.
func completeSymmetric(lower []float64, d int) *num.Matrix {
	a := &num.Matrix{Rows: d, Cols: d, Data: slices.Clone(lower)}
	for i := range d {
		for j := range i {
			a.Set(j, i, a.At(i, j))
		}
	}
	return addRidge(a, ridge)
}

// runEM iterates until the log likelihood changes by less than tolerance, or maxIterations times.
func (s *sample) runEM(m mixture, tolerance float64, maxIterations int) (mixture, error) {
	m.loglik = math.Inf(-1)
	for iteration := 0; ; iteration++ {
		t, err := s.runEStep(m.components)
		if err != nil {
			return m, err
		}
		if m.isConverged, m.loglik = math.Abs(t[0]-m.loglik) < tolerance, t[0]; m.isConverged || iteration == maxIterations {
			return m, nil
		}
		if m.components, err = s.runMStep(m, t); err != nil {
			return m, err
		}
	}
}

// computePosteriors returns each subject's probability of each component.
func (s *sample) computePosteriors(components []Component) (*num.Matrix, error) {
	posteriors := num.NewMatrix(len(s.summaries), len(components))
	return posteriors, s.workers.For(len(s.summaries), subjectsPerChunk, func(lo, hi int) {
		e := newEvaluator(s.Basis, components)
		for i := lo; i < hi; i++ {
			e.evaluateSubject(s.summaries[i])
			copy(posteriors.Row(i), e.posterior)
		}
	})
}
