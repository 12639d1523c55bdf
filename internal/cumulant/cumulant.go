// Package cumulant computes joint cumulants of binary variables, which measure co-occurrence beyond that
// explained by lower-order combinations, and tests them by permuting each variable independently.
//
// The joint cumulant of some variables is the sum, over their partitions into b blocks, of
// (-1)ᵇ⁻¹(b-1)! times the product of the blocks' moments. Here a moment is a mean over all n rows, and each
// variable is first centered and divided by its standard deviation, with the divisor n - 1.
package cumulant

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/itemset"
)

// A Family is a collection of variable sets that is closed under taking subsets.
type Family struct {
	sets     []itemset.Set
	rowCount int
	// subsets[i][mask] is the index of the subset of set i that mask selects.
	subsets [][]int32
	scales  []float64 // the product of each set's standard deviations
}

// NewFamily returns the family of the sets that [itemset.Mine] found. No item may be constant across rows.
func NewFamily(sets []itemset.Set, rows int) *Family {
	const empty = -1
	type extension struct{ from, item int32 }
	f := &Family{sets: sets, rowCount: rows, subsets: make([][]int32, len(sets)), scales: make([]float64, len(sets))}
	index := make(map[extension]int32, len(sets))
	for i, s := range sets {
		index[extension{s.Parent, s.LastItem()}] = int32(i)
		count, n := float64(len(sets[s.LastItem()].Members)), float64(rows)
		f.scales[i] = math.Sqrt(count * (n - count) / (n * (n - 1)))
		parentSubsets := []int32{empty}
		if s.Parent != empty {
			parentSubsets, f.scales[i] = f.subsets[s.Parent], f.scales[i]*f.scales[s.Parent]
		}
		f.subsets[i] = append(make([]int32, 0, 2*len(parentSubsets)), parentSubsets...)
		for _, subset := range parentSubsets {
			f.subsets[i] = append(f.subsets[i], index[extension{subset, s.LastItem()}])
		}
	}
	return f
}

// CountSubsets returns the total number of subsets of sets, which is the size of their Family.
func CountSubsets(sets []itemset.Set) (count int) {
	for _, s := range sets {
		count += 1 << len(s.Items)
	}
	return count
}

// Subsets returns the indices of the nonempty proper subsets of set i.
func (f *Family) Subsets(i int) []int32 { return f.subsets[i][1 : len(f.subsets[i])-1] }

// ComputeCumulants returns the joint cumulant of each set, which is 0 for a single variable.
func (f *Family) ComputeCumulants() []float64 {
	cumulants := f.computeRawCumulants()
	for i, s := range f.sets {
		if cumulants[i] /= f.scales[i]; len(s.Items) == 1 {
			cumulants[i] = 0
		}
	}
	return cumulants
}

// computeRawCumulants returns the cumulants of the raw 0/1 variables. Centering changes only first-order cumulants.
func (f *Family) computeRawCumulants() []float64 {
	moments, cumulants := make([]float64, len(f.sets)), make([]float64, len(f.sets))
	for i, s := range f.sets {
		moments[i] = float64(len(s.Members)) / float64(f.rowCount)
	}
	f.convertMoments(cumulants, moments)
	return cumulants
}

// convertMoments inverts m(S) = Σ κ(B)·m(S∖B), summed over the subsets B that contain the first item of S.
func (f *Family) convertMoments(cumulants, moments []float64) {
	for i, subsets := range f.subsets {
		fullMask, k := len(subsets)-1, moments[i]
		for block := 1; block < fullMask; block += 2 {
			k -= float64(cumulants[subsets[block]] * moments[subsets[fullMask-block]])
		}
		cumulants[i] = k
	}
}
