package hmm

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A Decoding is the result of state inference. Each sequence's result is independent of the other sequences.
type Decoding struct {
	LogLik     float64
	Posteriors *num.Matrix // by step, then state
	// Path is the most probable state sequence (Viterbi 1967), by step. Ties are broken by the lower state.
	Path []int32
	// TransitionCounts is the expected number of transitions between each pair of states.
	TransitionCounts *num.Matrix
}

// Decode infers the hidden states of s, which must have the model's lags and variables.
func (m *Model) Decode(w parallel.Workers, s *Series) (*Decoding, error) {
	p, k := prepareModel(m), m.StateCount()
	d := &Decoding{Posteriors: num.NewMatrix(len(s.rows), k), Path: make([]int32, len(s.rows))}
	logStart, logTransposed := computeLogs(m.Start), computeLogs(p.transposed)
	total, err := parallel.Reduce(w, len(s.chunks), 1, func(i, _ int) *sufficientStatistics {
		c, n := &s.chunks[i], &sufficientStatistics{transitionWeights: make([]float64, k*k)}
		l := newLattice(p, c.steps)
		defer latticePool.Put(l)
		l.computeEmissions(c)
		first := 0
		for _, length := range c.lengths {
			decodeViterbi(d.Path[c.first+first:][:length], l.cells[first*k:], logStart, logTransposed)
			first += length
		}
		n.loglik = l.runForwardBackward(c, n.transitionWeights)
		copy(d.Posteriors.Data[c.first*k:], l.cells)
		return n
	}, (*sufficientStatistics).add)
	if err != nil {
		return nil, err
	}
	d.LogLik, d.TransitionCounts = total.loglik, total.computeTransitionCounts(m)
	return d, nil
}

func computeLogs(probabilities []float64) []float64 {
	out := make([]float64, len(probabilities))
	for i, probability := range probabilities {
		out[i] = num.Log(probability)
	}
	return out
}

// decodeViterbi computes the Viterbi path of one sequence from its log densities.
func decodeViterbi(path []int32, densities, logStart, logTransposed []float64) {
	k, last := len(logStart), len(path)-1
	scores, backpointers := make([]float64, len(path)*k), make([]int32, len(path)*k)
	for state := range k {
		scores[state] = logStart[state] + densities[state]
	}
	for offset := k; offset < len(scores); offset += k {
		for to := range k {
			best := math.Inf(-1)
			for from, previousScore := range scores[offset-k : offset] {
				if score := previousScore + logTransposed[to*k+from]; score > best {
					best, backpointers[offset+to] = score, int32(from)
				}
			}
			scores[offset+to] = best + densities[offset+to]
		}
	}
	_, best := num.MinMax(scores[last*k:])
	path[last] = int32(num.Index(scores[last*k:], best))
	for t := last; t > 0; t-- {
		path[t-1] = backpointers[t*k+int(path[t])]
	}
}
