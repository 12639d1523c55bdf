package evidence

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/kmeans"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

const (
	maxComponents = 24
	// maxStalls is the number of consecutive sizes without a gain in BIC at which the search stops.
	maxStalls     = 2
	maxIterations = 2000
	// EM has converged when the log likelihood gain per row is below the tolerance.
	searchTolerance, finalTolerance = 3e-4, 1e-5
	// ridge is added to each variance, so that collinear features have a density.
	ridge = 1e-3
)

// A fit is a converged mixture.
type fit struct {
	*Mixture
	bic float64 // larger is better; comparable only on the same sample
}

// moments are the sufficient statistics of a mixture.
type moments struct {
	counts   []float64
	sums     *num.Matrix // one row per component
	products *num.Matrix // summed over all components; only its symmetric part is meaningful
}

func newMoments(componentCount int, gram *num.Matrix) *moments {
	products := &num.Matrix{Rows: gram.Rows, Cols: gram.Cols, Data: slices.Clone(gram.Data)}
	return &moments{make([]float64, componentCount), num.NewMatrix(componentCount, gram.Cols), products}
}

func computeGram(x *num.Matrix) *num.Matrix {
	gram := num.NewMatrix(x.Cols, x.Cols)
	num.Gram(gram, x, nil)
	return gram
}

// add accumulates the expected statistics of the current row x of p, except for x·xᵀ, which is in the Gram matrix.
func (m *moments) add(p *posterior, x []float64) {
	for c, probability := range p.probabilities {
		if probability == 0 {
			continue
		}
		m.counts[c] += probability
		sums, means := m.sums.Row(c), p.conditionalMeans.Row(c)
		num.Axpy(probability, x, sums)
		for a, j := range p.missing {
			weighted, products := float64(probability*means[a]), m.products.Row(j)
			sums[j] += weighted
			for b, l := range p.missing {
				products[l] += float64(weighted * means[b])
			}
		}
	}
	for a, j := range p.missing {
		expectation, products := 0.0, m.products.Row(j)
		for c, probability := range p.probabilities {
			expectation += float64(probability * p.conditionalMeans.At(c, a))
		}
		num.Axpy(2*expectation, x, products)
		for b, l := range p.missing {
			products[l] += p.conditionalCovariance.At(a, b)
		}
	}
}

// maximize returns the maximum likelihood mixture, without the components that have fewer than MinSupport rows, unless all do.
func (m *moments) maximize() *Mixture {
	dims, total, minCount := m.products.Cols, num.Sum(m.counts), min(MinSupport, slices.Max(m.counts))
	mixture := &Mixture{Covariance: make([]float64, dims*dims)}
	for c, count := range m.counts {
		if count == 0 {
			continue
		}
		mean := make([]float64, dims)
		num.Axpy(1/count, m.sums.Row(c), mean)
		for j := range dims {
			num.Axpy(-m.sums.At(c, j), mean, m.products.Row(j))
		}
		if count >= minCount {
			mixture.Weights, mixture.Means = append(mixture.Weights, count/total), append(mixture.Means, mean)
		}
	}
	for j := range dims {
		for l := range dims {
			mixture.Covariance[j*dims+l] = (m.products.At(j, l) + m.products.At(l, j)) / (2 * total)
		}
		mixture.Covariance[j*dims+j] += ridge
	}
	return mixture
}

// runEM iterates from mixture until it converges, or returns ErrNotConverged.
func runEM(w parallel.Workers, s *sample, mixture *Mixture, tolerance float64) (fit, error) {
	gram, n, previous := computeGram(s.x), float64(s.x.Rows), math.Inf(-1)
	for range maxIterations {
		p, err := newPosterior(mixture)
		if err != nil {
			return fit{}, err
		}
		k := len(mixture.Weights)
		statistics, loglik := newMoments(k, gram), float64(-num.Dot(p.precision.Data, gram.Data)/2)
		err = p.visitRows(w, s, func(row int) {
			loglik += p.logDensity
			statistics.add(p, s.x.Row(row))
		})
		if err != nil {
			return fit{}, err
		}
		if mixture = statistics.maximize(); len(mixture.Weights) < k {
			loglik = math.Inf(-1)
		} else if loglik-previous < tolerance*n {
			return fit{mixture, loglik + loglik - float64(float64(k*(s.x.Cols+1))*num.Log(n))}, nil
		}
		previous = loglik
	}
	return fit{}, ErrNotConverged
}

// estimateMixture returns the mixture whose components are the labelled rows of x.
func estimateMixture(x *num.Matrix, labels []int32, componentCount int) *Mixture {
	statistics := newMoments(componentCount, computeGram(x))
	for i, label := range labels {
		statistics.counts[label]++
		num.Axpy(1, x.Row(i), statistics.sums.Row(int(label)))
	}
	return statistics.maximize()
}

func fitGaussian(w parallel.Workers, s *sample) (fit, error) {
	return runEM(w, s, estimateMixture(s.x, make([]int32, s.x.Rows), 1), finalTolerance)
}

// searchMixtures adds components while BIC improves, and returns the best fit and its gain over one component.
func searchMixtures(w parallel.Workers, s *sample, random *num.Rand) (best fit, gain float64, err error) {
	if best, err = fitGaussian(w, s); err != nil {
		return fit{}, 0, err
	}
	baseline := best.bic
	for k, stalls := 2, 0; k <= min(maxComponents, s.x.Rows/MinSupport) && stalls < maxStalls; k++ {
		candidates, err := fitCandidates(w, s, best.Mixture, k, random.Split(uint64(k)))
		if err != nil {
			return fit{}, 0, err
		}
		stalls++
		for _, candidate := range candidates {
			if candidate.Mixture != nil && candidate.bic > best.bic && len(candidate.Weights) > 1 {
				best, stalls = candidate, 0
			}
		}
	}
	return best, best.bic - baseline, nil
}

// fitCandidates runs EM from two k-means partitions: of the z-scores, and of the rows whitened by the covariance of
// current, in which a factor common to the features does not dominate. A candidate that cannot be fitted is zero.
func fitCandidates(w parallel.Workers, s *sample, current *Mixture, k int, random *num.Rand) ([]fit, error) {
	const restartCount = 4
	x, err := current.impute(w, s, nil)
	if err != nil {
		return nil, err
	}
	factor, err := num.NewCholesky(current.getCovariance())
	if err != nil {
		return nil, err
	}
	whitened := &num.Matrix{Rows: x.Rows, Cols: x.Cols, Data: slices.Clone(x.Data)}
	for i := range x.Rows {
		factor.SolveLower(whitened.Row(i))
	}
	spaces := []*num.Matrix{x, whitened}
	candidates, errs := make([]fit, len(spaces)), make([]error, len(spaces))
	err = w.For(len(spaces), 1, func(i, _ int) {
		clusters, err := kmeans.Fit(w, spaces[i], k, restartCount, random.Split(uint64(i)))
		if err == nil {
			candidates[i], err = runEM(w, s, estimateMixture(x, clusters.Labels, k), searchTolerance)
		}
		if !errors.Is(err, kmeans.ErrTooFewPoints) && !errors.Is(err, ErrNotConverged) {
			errs[i] = err
		}
	})
	return candidates, cmp.Or(err, cmp.Or(errs...))
}
