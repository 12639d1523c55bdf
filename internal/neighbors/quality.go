package neighbors

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// Recall returns the fraction of the true k nearest neighbors of rows that a search finds.
func (x *Index) Recall(w parallel.Workers, rows []int32, k int) (float64, error) {
	if x.IsExact() {
		return 1, nil
	}
	found, err := x.listNeighbors(w, rows, k)
	if err != nil {
		return 0, err
	}
	truth, err := x.asExhaustive().listNeighbors(w, rows, k)
	hits := 0
	for i, list := range truth {
		for _, row := range list {
			if slices.Contains(found[i], row) {
				hits++
			}
		}
	}
	return float64(hits) / float64(k*len(rows)), err
}

func (x *Index) listNeighbors(w parallel.Workers, rows []int32, k int) ([][]int32, error) {
	lists := make([][]int32, len(rows))
	return lists, x.SearchRows(w, rows, k, func(i int, nearest []int32, _ []float64) { lists[i] = slices.Clone(nearest) })
}

// Fidelity measures how well an embedding of n rows preserves their k nearest neighbours.
type Fidelity struct {
	// Trustworthiness is 1 - 2/(k(2n - 3k - 1)) times the mean, over rows, of
	// Σ max(0, rank - k): the sum is over a row's neighbours in the embedding, and the
	// ranks are by distance in the original space (Venna and Kaski 2001).
	Trustworthiness float64
	// Preserved is the fraction of the neighbours in the embedding that are neighbours in the original space.
	Preserved float64
}

// ComputeFidelity evaluates an embedding on the given rows, each ranked against all. k must be below n/2.
func ComputeFidelity(w parallel.Workers, original *metric.Space, mapped *num.Matrix, rows []int32, k int) (Fidelity, error) {
	lists, err := NewExact(metric.NewEuclideanSpace(mapped)).listNeighbors(w, rows, k)
	if err != nil {
		return Fidelity{}, err
	}
	all := original.Block(original.Rows())
	excess, preserved := make([]float64, len(rows)), make([]float64, len(rows))
	err = w.For(len(rows), queryBatchSize/4, func(lo, hi int) {
		for i, ranks := range computeRanks(original, all, rows[lo:hi], lists[lo:hi]) {
			for _, rank := range ranks {
				excess[lo+i] += float64(max(rank-k, 0))
				if rank <= k {
					preserved[lo+i]++
				}
			}
		}
	})
	maxExcess := float64(k * (2*original.Len() - 3*k - 1) / 2)
	return Fidelity{1 - num.Mean(excess)/maxExcess, num.Mean(preserved) / float64(k)}, err
}

// computeRanks returns, in ascending order, the ranks of the rows of each list among all the
// other rows around its query. The nearest has rank 1.
func computeRanks(s *metric.Space, all *metric.Block, queries []int32, lists [][]int32) [][]int {
	var buf metric.Buffer
	thresholds, counts := make([][]candidate, len(queries)), make([][]int, len(queries))
	for q, list := range lists {
		for j, key := range s.Block(list).Keys(&buf, queries[q], 0, len(list)) {
			thresholds[q] = append(thresholds[q], newCandidate(key, list[j]))
		}
		sortCandidates(thresholds[q])
		counts[q] = make([]int, len(list)+1) // initially the row counts between consecutive thresholds, and after the last
	}
	for lo := 0; lo < all.Len(); lo += rowBatchSize {
		for q, thresholds := range thresholds {
			keys := all.Keys(&buf, queries[q], lo, lo+rowBatchSize)
			for i := range selectAtMost(keys, thresholds[len(thresholds)-1].key()) {
				if row := int32(lo + i); row != queries[q] {
					counts[q][newCandidate(keys[i], row).computeRank(thresholds)]++
				}
			}
		}
	}
	for q, between := range counts {
		for j := range between[1:] {
			between[j+1] += between[j]
		}
		counts[q] = between[:len(between)-1]
	}
	return counts
}
