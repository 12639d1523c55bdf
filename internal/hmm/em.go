package hmm

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// sufficientStatistics are the expected sufficient statistics of a set of sequences.
type sufficientStatistics struct {
	loglik            float64
	starts            []float64
	transitionWeights []float64       // expected transition counts divided by the transition probabilities
	moments           [][]*num.Matrix // Gram matrices of the terms, indexed as Model.Emissions
}

func newSufficientStatistics(s *Series, k int) *sufficientStatistics {
	n := &sufficientStatistics{starts: make([]float64, k), transitionWeights: make([]float64, k*k), moments: make([][]*num.Matrix, s.lags+1)}
	for lagCount := range n.moments {
		for range k {
			n.moments[lagCount] = append(n.moments[lagCount], num.NewMatrix(s.countTerms(lagCount), s.countTerms(lagCount)))
		}
	}
	return n
}

func (n *sufficientStatistics) add(other *sufficientStatistics) *sufficientStatistics {
	n.loglik += other.loglik
	num.Axpy(1, other.starts, n.starts)
	num.Axpy(1, other.transitionWeights, n.transitionWeights)
	for lagCount := range n.moments {
		for state, moments := range n.moments[lagCount] {
			num.Axpy(1, other.moments[lagCount][state].Data, moments.Data)
		}
	}
	return n
}

func (n *sufficientStatistics) computeTransitionCounts(m *Model) *num.Matrix {
	transitionCounts := num.NewMatrix(m.StateCount(), m.StateCount())
	for i, probability := range slices.Concat(m.Transition...) {
		transitionCounts.Data[i] = probability * n.transitionWeights[i]
	}
	return transitionCounts
}

// accumulateStatistics sums the statistics of all chunks. setPosteriors must fill the lattice of a chunk.
func (s *Series) accumulateStatistics(w parallel.Workers, m *Model, setPosteriors func(l *lattice, c *chunk, n *sufficientStatistics)) (*sufficientStatistics, error) {
	const chunksPerBatch = 4
	p := prepareModel(m)
	return parallel.Reduce(w, len(s.chunks), chunksPerBatch, func(lo, hi int) *sufficientStatistics {
		n := newSufficientStatistics(s, p.k)
		for i := lo; i < hi; i++ {
			c := &s.chunks[i]
			l := newLattice(p, c.steps)
			setPosteriors(l, c, n)
			n.addPosteriors(l, c)
			latticePool.Put(l)
		}
		return n
	}, (*sufficientStatistics).add)
}

func (n *sufficientStatistics) addPosteriors(l *lattice, c *chunk) {
	first := 0
	for _, length := range c.lengths {
		num.Axpy(1, l.cells[first*l.k:][:l.k], n.starts)
		first += length
	}
	for lagCount, b := range c.blocks {
		weights := l.squares[:len(b.steps)]
		for state, moments := range n.moments[lagCount] {
			for i, step := range b.steps {
				weights[i] = l.cells[step*l.k+state]
			}
			num.Gram(moments, b.byStep, weights)
		}
	}
}

// runEStep is the E step of the Baum-Welch algorithm.
func (s *Series) runEStep(w parallel.Workers, m *Model) (*sufficientStatistics, error) {
	return s.accumulateStatistics(w, m, func(l *lattice, c *chunk, n *sufficientStatistics) {
		l.computeEmissions(c)
		n.loglik += l.runForwardBackward(c, n.transitionWeights)
	})
}

// minExpectedCount is the smallest expected count from which a parameter is estimated.
const minExpectedCount = 1e-8

// runMStep is the M step. It overwrites n, the statistics computed under m.
func (s *Series) runMStep(m *Model, n *sufficientStatistics, floor float64) *Model {
	next, transitionCounts := &Model{Start: normalizeCounts(n.starts)}, n.computeTransitionCounts(m)
	for state := range m.StateCount() {
		row := transitionCounts.Row(state)
		if num.Sum(row) < minExpectedCount {
			clear(row)
			row[state] = 1 // no observed transition: make the state absorbing
		}
		next.Transition = append(next.Transition, normalizeCounts(row))
	}
	for lagCount, byState := range n.moments {
		emissions := make([]Emission, len(byState))
		for state, moments := range byState {
			// Initial steps may be scarce, and a state may be empty. In both cases add one
			// standard normal pseudo-observation as a prior.
			if lagCount < s.lags || moments.At(0, 0) < minExpectedCount {
				for j := range moments.Cols {
					moments.Row(j)[j]++
				}
			}
			emissions[state] = newEmission(moments, s.x.Cols, floor)
		}
		next.Emissions = append(next.Emissions, emissions)
	}
	return next
}

// normalizeCounts scales counts in place to sum to 1. Zeros are preserved.
func normalizeCounts(counts []float64) []float64 {
	total := num.Sum(counts)
	for i, count := range counts {
		if count > 0 {
			counts[i] = max(count/total, minProbability)
		}
	}
	return counts
}
