package growth

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// Settings of the search.
const (
	maxComponents   = 24
	maxIterations   = 1000
	maxSplitAxes    = 4
	splitIterations = 12
	splitSampleSize = 800 // the maximum number of subjects on which a split is tried
	// maxSetbacks is the number of consecutive splits that may fail to improve BIC. Three groups can be
	// better than one although two are not.
	maxSetbacks = 1
)

// ErrNotConverged is returned if the model with one component does not converge.
var ErrNotConverged = errors.New("the mixed model did not converge")

// getTolerance returns the change in log likelihood per iteration at which EM has converged.
func (s *sample) getTolerance() float64 { return max(0.01, 3e-5*float64(len(s.summaries))) }

func (s *sample) computeBIC(m mixture) float64 {
	d, k := s.dimension(), len(m.components)
	covariances := k
	if m.isPooled {
		covariances = 1
	}
	parameters := k*(1+d) - 1 + covariances*d*(d+1)/2
	return float64(float64(parameters)*num.Log(float64(len(s.summaries)))) - float64(2*m.loglik)
}

// fitSingleComponent fits the linear mixed model of degree 1 or 2, whichever has the lower BIC.
func fitSingleComponent(w parallel.Workers, subjects []Subject) (best *sample, bestFit mixture, _ error) {
	bestBIC := math.Inf(1)
	for degree := 1; degree <= 2 && (degree == 1 || hasLongTracks(subjects)); degree++ {
		b, err := newBasis(subjects, degree)
		if err != nil {
			return nil, bestFit, err
		}
		summaries, constant, err := b.summarizeSubjects(subjects)
		if err != nil {
			return nil, bestFit, err
		}
		s, d := &sample{b, w, summaries, slices.Repeat([]float64{1}, len(summaries)), findCensoredSubjects(subjects)}, b.dimension()
		initial := Component{1, make([]float64, d), num.NewMatrix(d, d)}
		for i := range d {
			spread := b.Scales[i/b.termCount()].Spread
			initial.Covariance.Set(i, i, spread*spread)
		}
		m, err := s.runEM(mixture{components: []Component{initial}}, s.getTolerance(), maxIterations)
		if err != nil {
			return nil, bestFit, err
		}
		if bic := s.computeBIC(m) - float64(2*constant); m.isConverged && bic < bestBIC {
			best, bestFit, bestBIC = s, m, bic
		}
	}
	if best == nil {
		return nil, bestFit, ErrNotConverged
	}
	return best, bestFit, nil
}

// hasLongTracks reports whether every variable has enough residuals about parabolas to estimate its noise.
func hasLongTracks(subjects []Subject) bool {
	const minResiduals = 30
	for v := range subjects[0] {
		residuals := 0
		for _, subject := range subjects {
			residuals += max(0, len(subject[v].Times)-3)
		}
		if residuals < minResiduals {
			return false
		}
	}
	return true
}

// searchMixtures returns the converged mixture with the lowest BIC, with separate covariances or a pooled one.
func (s *sample) searchMixtures(single mixture) (mixture, error) {
	// The pooled covariance saves parameters, which matters only if there are few subjects for each.
	const maxSubjectsPerParameter = 100
	best, d := single, s.dimension()
	for _, isPooled := range []bool{false, true} {
		if isPooled && len(s.summaries) > maxSubjectsPerParameter*(d+1)*(d+2)/2 {
			break
		}
		current, lowestBIC := single, s.computeBIC(single)
		current.isPooled = isPooled
		for setbacks := 0; setbacks <= maxSetbacks && len(current.components) < maxComponents; setbacks++ {
			var err error
			if current, err = s.addComponent(current); err != nil {
				return best, err
			}
			if bic := s.computeBIC(current); current.isConverged && bic < lowestBIC {
				if lowestBIC, setbacks = bic, -1; bic < s.computeBIC(best) {
					best = current
				}
			}
		}
	}
	return best, nil
}

// addComponent splits the component for which a split gains the most likelihood, and refits the mixture.
func (s *sample) addComponent(m mixture) (mixture, error) {
	posteriors, err := s.computePosteriors(m.components)
	if err != nil {
		return m, err
	}
	splits, gains, errs := make([][]Component, len(m.components)), make([]float64, len(m.components)), make([]error, len(m.components))
	err = s.workers.For(len(m.components), 1, func(k, _ int) {
		splits[k], gains[k], errs[k] = s.selectMembers(posteriors, k).splitComponent(m.components[k], m.isPooled)
	})
	if err = cmp.Or(err, cmp.Or(errs...)); err != nil {
		return m, err
	}
	k := slices.Index(gains, slices.Max(gains))
	m.components = slices.Concat(m.components[:k], splits[k], m.components[k+1:])
	if m.isPooled {
		pooled := num.NewMatrix(s.dimension(), s.dimension())
		for _, c := range m.components {
			pooled = addScaled(pooled, c.Weight, c.Covariance)
		}
		for i := range m.components {
			m.components[i].Covariance = pooled
		}
	}
	return s.runEM(m, s.getTolerance(), maxIterations)
}

// selectMembers returns a systematic sample of the subjects of component k, weighted to represent all of them.
func (s *sample) selectMembers(posteriors *num.Matrix, k int) *sample {
	const minMembership = 0.02
	var indices []int
	for i := range s.summaries {
		if posteriors.At(i, k) > minMembership {
			indices = append(indices, i)
		}
	}
	members := &sample{Basis: s.Basis, workers: s.workers}
	for _, i := range selectEvenly(indices, splitSampleSize) {
		members.summaries = append(members.summaries, s.summaries[i])
		members.weights = append(members.weights, posteriors.At(i, k)*max(1, float64(len(indices))/splitSampleSize))
	}
	return members
}

// selectEvenly returns at most limit evenly spaced items.
func selectEvenly[T any](items []T, limit int) []T {
	selected := make([]T, min(limit, len(items)))
	for i := range selected {
		selected[i] = items[(2*i+1)*len(items)/(2*len(selected))]
	}
	return selected
}

// splitComponent returns the best two components that replace c, and their gain in log likelihood.
func (s *sample) splitComponent(c Component, isPooled bool) (best []Component, gain float64, _ error) {
	gain = math.Inf(-1)
	if len(s.summaries) == 0 {
		return nil, gain, nil
	}
	parent, err := s.runEM(mixture{components: []Component{{1, c.Mean, c.Covariance}}}, 0, 0)
	if err != nil {
		return nil, 0, err
	}
	// The measurement error inflates the covariance, so that a nearly singular one can still be split.
	const inflation, displacement = 0.1, 0.85
	information := s.computeMeanInformation(s.summaries)
	covariance := addScaled(c.Covariance, inflation, invertMatrix(addRidge(addScaled(information, 0, information), 0.01)))
	for _, axis := range selectSplitAxes(covariance, information) {
		offset, children := covariance.Row(axis), make([]Component, 2)
		step := displacement / math.Sqrt(offset[axis])
		narrowed := addScaled(covariance, 0, covariance)
		addOuterProduct(narrowed, -step*step, offset)
		for i, signedStep := range []float64{-step, step} {
			children[i] = Component{0.5, slices.Clone(c.Mean), narrowed}
			num.Axpy(signedStep, offset, children[i].Mean)
		}
		m, err := s.runEM(mixture{components: children, isPooled: isPooled}, 0, splitIterations)
		if err != nil {
			return nil, 0, err
		}
		if m.loglik-parent.loglik > gain {
			best, gain = m.components, m.loglik-parent.loglik
		}
	}
	for i := range best {
		best[i].Weight *= c.Weight
	}
	return best, gain, nil
}

// selectSplitAxes returns the coefficients whose variance is largest relative to their measurement error.
func selectSplitAxes(covariance, information *num.Matrix) []int {
	axes, errorCovariance := make([]int, covariance.Rows), invertMatrix(information)
	for i := range axes {
		axes[i] = i
	}
	slices.SortStableFunc(axes, func(a, b int) int {
		return cmp.Compare(covariance.At(b, b)/errorCovariance.At(b, b), covariance.At(a, a)/errorCovariance.At(a, a))
	})
	return axes[:min(len(axes), max(maxSplitAxes, len(axes)*2/3))]
}
