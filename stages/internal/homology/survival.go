package homology

import (
	"cmp"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/internal/rips"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// estimateSurvival returns the fraction of resamples in which each cycle is nontrivial, or NaN if there are no resamples.
func (s *Rips) estimateSurvival(env *stages.Env, p *pointSet, cycles []rips.Cycle) ([]float64, error) {
	resamples := s.resampleCount(p.patterns != nil)
	if resamples == 0 || len(cycles) == 0 {
		return slices.Repeat([]float64{math.NaN()}, len(cycles)), nil
	}
	// Large filtrations are built serially, so that memory does not grow with the core count.
	const maxParallelPoints, resamplesPerChunk = 1024, 10
	chunk := resamplesPerChunk
	if len(p.ids) > maxParallelPoints {
		chunk = resamples
	}
	subjects := groupRowsBySubject(p.rows)
	isNontrivial, errs := make([][]bool, resamples), make([]error, resamples)
	err := env.Workers.For(resamples, chunk, func(lo, hi int) {
		checkCycles := p.newCycleChecker(env.Workers, s.maxEdgeLength(), cycles)
		for i := lo; i < hi; i++ {
			if isNontrivial[i], errs[i] = checkCycles(drawBootstrapWeights(env.Rand().Split(uint64(i)), subjects, p.rows.Len)); errs[i] != nil {
				return
			}
		}
	})
	if err = cmp.Or(err, cmp.Or(errs...)); err != nil {
		return nil, err
	}
	fractions := make([]float64, len(cycles))
	for c := range fractions {
		for _, found := range isNontrivial {
			if found[c] {
				fractions[c]++
			}
		}
		fractions[c] /= float64(resamples)
	}
	return fractions, nil
}

// groupRowsBySubject returns the rows of each subject. Without a subject column, each row is a subject.
func groupRowsBySubject(rows *data.Rows) [][]int32 {
	if rows.Subject != nil {
		return rows.GroupBySubject()
	}
	subjects := make([][]int32, rows.Len)
	for i := range subjects {
		subjects[i] = []int32{int32(i)}
	}
	return subjects
}

// drawBootstrapWeights draws subjects with replacement, and returns the multiplicity of each row.
func drawBootstrapWeights(random *num.Rand, subjects [][]int32, rows int) []int {
	weights := make([]int, rows)
	for range subjects {
		for _, row := range subjects[random.IntN(len(subjects))] {
			weights[row]++
		}
	}
	return weights
}

// newCycleChecker returns a function that tests the cycles in a resample. It is not safe for concurrent use.
// Resampling changes the distances between patterns, whereas it selects a subset of rows.
func (p *pointSet) newCycleChecker(w parallel.Workers, threshold float64, cycles []rips.Cycle) func(weights []int) ([]bool, error) {
	if p.patterns == nil {
		return func(weights []int) ([]bool, error) {
			var sample []int32
			for row, weight := range weights {
				if weight > 0 {
					sample = append(sample, int32(row))
				}
			}
			return rips.CheckNontrivialInSample(w, p.distances, sample, threshold, cycles)
		}
	}
	m := num.NewMatrix(len(p.patterns), len(p.patterns))
	threshold = min(threshold, math.Nextafter(1, 0)) // at distance 1 the complex is a full simplex, with no homology
	return func(weights []int) ([]bool, error) {
		if err := p.family.ComputeDistances(w, m, weights); err != nil {
			return nil, err
		}
		return rips.CheckNontrivial(w, rips.NewMatrixDistances(m), threshold, cycles)
	}
}
