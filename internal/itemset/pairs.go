package itemset

import (
	"cmp"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/jaccard"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A Pair is two sets of rows that are nearly the same: a redescription (Ramakrishnan et al. 2004).
type Pair struct {
	First, Second       int32 // First < Second
	Intersection, Union int32 // the sizes of the intersection and the union
}

// Distance returns the Jaccard distance.
func (p Pair) Distance() float64 { return float64(p.Union-p.Intersection) / float64(p.Union) }

// FindNearPairs counts the pairs of sets within maxDistance in Jaccard distance. Unless the count exceeds limit, it
// returns them by ascending distance, then descending intersection. Sets must be nonempty subsets of [0, rowCount).
func FindNearPairs(w parallel.Workers, sets [][]int32, rowCount int, maxDistance float64, limit int) (pairs []Pair, count int, err error) {
	type partialResult struct {
		pairs []Pair
		count int
	}
	const setsPerChunk = 16
	index := jaccard.NewIndex(sets, rowCount)
	all, err := parallel.Reduce(w, len(sets), setsPerChunk, func(lo, hi int) partialResult {
		var near []Pair
		similarities := make([]float64, len(sets))
		for i := lo; i < hi; i++ {
			index.Similarities(similarities, sets[i])
			for j := i + 1; j < len(sets); j++ {
				// The final test uses integer counts, since 1 - similarity is not bit-identical to the distance.
				const tolerance = 1e-9
				if s := similarities[j]; 1-s <= maxDistance+tolerance {
					sizes := len(sets[i]) + len(sets[j])
					intersection := int(math.Round(s * float64(sizes) / (1 + s)))
					if p := (Pair{int32(i), int32(j), int32(intersection), int32(sizes - intersection)}); p.Distance() <= maxDistance {
						near = append(near, p)
					}
				}
			}
		}
		return partialResult{near, len(near)}
	}, func(a, b partialResult) partialResult {
		if a.count += b.count; a.count <= limit {
			a.pairs = append(a.pairs, b.pairs...)
		}
		return a
	})
	if err != nil || all.count > limit {
		return nil, all.count, err
	}
	slices.SortStableFunc(all.pairs, func(a, b Pair) int {
		return cmp.Or(cmp.Compare(a.Distance(), b.Distance()), cmp.Compare(b.Intersection, a.Intersection))
	})
	return all.pairs, all.count, nil
}
