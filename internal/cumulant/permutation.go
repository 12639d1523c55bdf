package cumulant

import (
	"math"
	"math/bits"

	"github.com/phenoloom/phenoloom/internal/itemset"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// EstimatePermutationCost estimates the number of operations per permutation.
func EstimatePermutationCost(sets []itemset.Set, rows int) float64 {
	return float64(len(sets)*countWords(rows) + CountSubsets(sets))
}

// ComputePValues returns the two-sided permutation p-value of each set's cumulant, counting the observed data as
// one permutation. For a single variable it is 1. All sets use the same permutations.
func (f *Family) ComputePValues(w parallel.Workers, r *num.Rand, permutationCount int) ([]float64, error) {
	const (
		permutationsPerChunk = 8
		tieTolerance         = 1e-9 // standardized cumulants within this tolerance are tied
	)
	thresholds := f.computeRawCumulants()
	for i, k := range thresholds {
		thresholds[i] = math.Abs(k) - float64(tieTolerance*f.scales[i])
	}
	p, err := parallel.Reduce(w, permutationCount, permutationsPerChunk, func(lo, hi int) []float64 {
		d, cumulants, exceedances := f.newPermutedBitset(), make([]float64, len(f.sets)), make([]float64, len(f.sets))
		for permutation := lo; permutation < hi; permutation++ {
			f.convertMoments(cumulants, d.permuteVariables(r.Split(uint64(permutation))))
			for i, k := range cumulants {
				if math.Abs(k) >= thresholds[i] {
					exceedances[i]++
				}
			}
		}
		return exceedances
	}, func(a, b []float64) []float64 {
		num.Axpy(1, b, a)
		return a
	})
	for i := range p {
		p[i] = (p[i] + 1) / float64(permutationCount+1)
	}
	return p, err
}

// A permutedBitset holds one permutation of each of a family's variables, with one bit per row.
type permutedBitset struct {
	*Family
	columns    [][]uint64 // nil for a variable that is in no set with another
	parentRows []uint64   // the rows of the current parent set
	moments    []float64
}

func countWords(rows int) int { return (rows + 63) / 64 }

func (f *Family) newPermutedBitset() *permutedBitset {
	d := &permutedBitset{Family: f, parentRows: make([]uint64, countWords(f.rowCount)), moments: make([]float64, len(f.sets))}
	for i, s := range f.sets {
		switch len(s.Items) {
		case 1:
			d.columns, d.moments[i] = append(d.columns, nil), float64(len(s.Members))/float64(f.rowCount)
		case 2:
			for _, item := range s.Items {
				if d.columns[item] == nil {
					d.columns[item] = make([]uint64, countWords(f.rowCount))
				}
			}
		}
	}
	return d
}

// permuteVariables permutes every variable, and returns the moment of each set.
func (d *permutedBitset) permuteVariables(r *num.Rand) []float64 {
	for item, column := range d.columns {
		if column != nil {
			sampleBits(r, column, d.rowCount, len(d.sets[item].Members))
		}
	}
	parent := int32(-1)
	for i := len(d.columns); i < len(d.sets); i++ {
		s := &d.sets[i]
		if s.Parent != parent {
			parent = s.Parent
			d.intersectColumns(d.sets[parent].Items)
		}
		count := 0
		for k, word := range d.columns[s.LastItem()] {
			count += bits.OnesCount64(word & d.parentRows[k])
		}
		d.moments[i] = float64(count) / float64(d.rowCount)
	}
	return d.moments
}

func (d *permutedBitset) intersectColumns(items []int32) {
	copy(d.parentRows, d.columns[items[0]])
	for _, item := range items[1:] {
		for k, word := range d.columns[item] {
			d.parentRows[k] &= word
		}
	}
}

// sampleBits sets a uniformly random subset of count of the first n bits, by Floyd's algorithm.
func sampleBits(r *num.Rand, column []uint64, n, count int) {
	clear(column)
	for last := n - count; last < n; last++ {
		bit := uint(r.IntN(last + 1))
		if column[bit/64]>>(bit%64)&1 == 1 {
			bit = uint(last)
		}
		column[bit/64] |= 1 << (bit % 64)
	}
}
