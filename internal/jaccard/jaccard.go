// Package jaccard compares sets of nodes by the Jaccard index, |A ∩ B| / |A ∪ B|.
package jaccard

// An Index is an inverted index of reference sets. It is safe for concurrent use.
type Index struct {
	sizes          []float64
	containingSets [][]int32 // the sets that contain each element
}

// NewIndex returns an index of sets, none empty, whose elements are below limit.
func NewIndex(sets [][]int32, limit int) *Index {
	x := &Index{sizes: make([]float64, len(sets)), containingSets: InvertSets(sets, limit)}
	for i, set := range sets {
		x.sizes[i] = float64(len(set))
	}
	return x
}

// InvertSets returns, for each element below limit, the ascending indices of the sets that contain it.
func InvertSets(sets [][]int32, limit int) [][]int32 {
	containingSets := make([][]int32, limit)
	for i, set := range sets {
		for _, element := range set {
			containingSets[element] = append(containingSets[element], int32(i))
		}
	}
	return containingSets
}

// Similarities fills dst with the Jaccard index of set, which must have no
// duplicates, and each set of x. Each is one division of integers, so equal
// fractions give equal floats and ties can be found with ==.
func (x *Index) Similarities(dst []float64, set []int32) {
	clear(dst)
	for _, element := range set {
		for _, i := range x.containingSets[element] {
			dst[i]++
		}
	}
	for i, shared := range dst {
		dst[i] = shared / (x.sizes[i] + float64(len(set)) - shared)
	}
}
