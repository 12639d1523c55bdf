package hmm

import (
	"math"
	"slices"
	"sync"

	"github.com/phenoloom/phenoloom/internal/num"
)

const (
	// minProbability prevents a positive start or transition probability from underflowing to zero.
	minProbability = 1e-50
	// A state's density is clamped to e^-230, or 1e-100, times the maximum. Given minProbability this
	// changes no sum, and it avoids subnormal numbers, which are slow.
	minLogRatio = -230
)

// A lattice stores one value per step of a chunk and state for the forward-backward recursions
// (Rabiner 1989). It is reused across chunks.
type lattice struct {
	*preparedModel
	// cells stores log densities, then filtered probabilities after runForward, then posteriors after runBackward.
	cells     []float64
	predicted []float64 // the probability of each state, given the preceding steps
	squares   []float64
}

// A preparedModel is a Model in the layout that the recursions read.
type preparedModel struct {
	*Model
	k              int
	transitions    []float64   // Transition, row by row
	transposed     []float64   // its transpose
	logNormalizers [][]float64 // of Emissions
}

func prepareModel(m *Model) *preparedModel {
	k := m.StateCount()
	p := &preparedModel{Model: m, k: k, transitions: slices.Concat(m.Transition...), transposed: make([]float64, k*k)}
	for i, probability := range p.transitions {
		p.transposed[i%k*k+i/k] = probability
	}
	for _, emissions := range m.Emissions {
		normalizers := make([]float64, k)
		for state := range emissions {
			normalizers[state] = emissions[state].computeLogNormalizer()
		}
		p.logNormalizers = append(p.logNormalizers, normalizers)
	}
	return p
}

var latticePool = sync.Pool{New: func() any { return new(lattice) }}

// newLattice returns an uninitialized lattice of the given length. The caller returns it to latticePool.
func newLattice(p *preparedModel, steps int) *lattice {
	l := latticePool.Get().(*lattice)
	resize := func(buffer []float64, n int) []float64 { return slices.Grow(buffer[:0], n)[:n] }
	l.preparedModel = p
	l.cells, l.predicted = resize(l.cells, steps*p.k), resize(l.predicted, steps*p.k)
	l.squares = resize(l.squares, steps)
	return l
}

// computeEmissions sets the cells to the log density of each step in each state.
func (l *lattice) computeEmissions(c *chunk) {
	for lagCount, b := range c.blocks {
		squares := l.squares[:len(b.steps)]
		for state, e := range l.Emissions[lagCount] {
			clear(squares)
			for _, weights := range e.Whitening {
				num.AddSquaredCombination(squares, weights, b.byTerm)
			}
			normalizer := l.logNormalizers[lagCount][state]
			for i, step := range b.steps {
				l.cells[step*l.k+state] = normalizer - float64(0.5*squares[i])
			}
		}
	}
}

// runForwardBackward turns log densities into posteriors, and returns the log likelihood of the chunk.
// It adds to transitionWeights the expected transition counts divided by the transition probabilities.
func (l *lattice) runForwardBackward(c *chunk, transitionWeights []float64) float64 {
	loglik, first := l.exponentiateCells(), 0
	for _, length := range c.lengths {
		loglik += l.runForward(first, first+length)
		l.runBackward(first, first+length, transitionWeights)
		first += length
	}
	return loglik
}

// exponentiateCells converts each step's log densities to ratios to their maximum, and returns the sum of the maxima.
func (l *lattice) exponentiateCells() (sum float64) {
	for offset := 0; offset < len(l.cells); offset += l.k {
		step := l.cells[offset : offset+l.k]
		maxLogDensity := slices.Max(step)
		for state, v := range step {
			step[state] = max(v-maxLogDensity, minLogRatio)
		}
		sum += maxLogDensity
	}
	num.ExpSlice(l.cells, l.cells)
	return sum
}

// runForward filters one sequence, and returns its log likelihood.
func (l *lattice) runForward(first, end int) float64 {
	k, likelihood, exponent := l.k, 1.0, 0
	copy(l.predicted[first*k:], l.Start)
	for t := first; t < end; t++ {
		current, predicted := l.cells[t*k:][:k], l.predicted[t*k:][:k]
		total := 0.0
		for state, probability := range predicted {
			current[state] = float64(current[state] * probability)
			total += current[state]
		}
		scale := 1 / total
		for state := range current {
			current[state] *= scale
		}
		if t+1 < end {
			multiplyVector(l.predicted[(t+1)*k:][:k], l.transposed, current)
		}
		// Rescale the product, so that each sequence needs one logarithm instead of one per step.
		if likelihood *= total; likelihood < 1e-100 {
			fraction, shift := math.Frexp(likelihood)
			likelihood, exponent = fraction, exponent+shift
		}
	}
	return num.Log(likelihood) + float64(float64(exponent)*math.Ln2)
}

// runBackward converts the filtered probabilities of one sequence to smoothed ones. Unlike the usual
// backward variables, the ratios of posterior to prediction cannot overflow in an unreachable state.
func (l *lattice) runBackward(first, end int, transitionWeights []float64) {
	const minPrediction = 1e-290
	k := l.k
	for t := end - 2; t >= first; t-- {
		next, ratios := l.cells[(t+1)*k:][:k], l.predicted[(t+1)*k:][:k]
		for state, posterior := range next {
			ratios[state] = posterior / max(ratios[state], minPrediction)
		}
		current := l.cells[t*k:][:k]
		for from, filtered := range current {
			probabilities, weights, sum := l.transitions[from*k:][:k], transitionWeights[from*k:][:k], 0.0
			for to, ratio := range ratios {
				sum += float64(probabilities[to] * ratio)
				weights[to] += float64(filtered * ratio)
			}
			current[from] = filtered * sum
		}
	}
}

// multiplyVector sets dst to a square matrix times v. The vectors are too short to benefit from num.MulVec.
func multiplyVector(dst, matrix, v []float64) {
	for i := range dst {
		row, sum := matrix[i*len(v):][:len(v)], 0.0
		for j, x := range v {
			sum += float64(row[j] * x)
		}
		dst[i] = sum
	}
}
