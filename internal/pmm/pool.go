package pmm

import (
	"sort"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A Pool is the donors of one regression.
type Pool struct {
	Predictions []float64 `json:"predictions"` // ascending
	Seed        uint64    `json:"seed,string"` // seeds the resampling of tied donors
}

// sampleDonor returns the index of a random one of the k donors nearest to prediction, whose
// insertion point in p.Predictions is insertionIndex.
func (p *Pool) sampleDonor(prediction float64, insertionIndex, k int, rng *num.Rand) int {
	s := p.Predictions
	k = min(k, len(s))
	index := findNearestWindow(s, prediction, insertionIndex, k) + rng.IntN(k)
	if index > 0 && s[index-1] == s[index] || index+1 < len(s) && s[index+1] == s[index] {
		return p.breakTie(index, rng)
	}
	return index
}

// findNearestWindow returns the start of the k values nearest to x, given the insertion point of x in sorted.
func findNearestWindow(sorted []float64, x float64, insertionIndex, k int) int {
	// The window moves right once for each start at which that would bring it closer.
	from, to := max(insertionIndex-k, 0), min(insertionIndex, len(sorted)-k)
	first := from
	for i := from; i < to; i++ {
		first += boolToInt(x-sorted[i] > sorted[i+k]-x)
	}
	return first
}

// boolToInt compiles to branch-free code; its arguments are unpredictable comparisons.
func boolToInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

// breakTie samples uniformly among the donors with the same prediction as donor index. It draws
// from one resample of them that all missing rows share, so that the between-chain variance includes
// the uncertainty about the tied group: the approximate Bayesian bootstrap of Rubin and Schenker
// (1986). The posterior draw does not capture this, as it rarely moves a row to another group.
func (p *Pool) breakTie(index int, rng *num.Rand) int {
	s := p.Predictions
	first := sort.SearchFloat64s(s[:index], s[index])
	tieCount := sort.Search(len(s)-first, func(i int) bool { return s[first+i] > s[index] })
	slot := first + rng.IntN(tieCount)
	return first + num.NewRand(p.Seed+uint64(slot)).IntN(tieCount)
}
