// Package hclust is agglomerative hierarchical clustering, with the conventions of R's hclust.
package hclust

import (
	"cmp"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/graph"
	"github.com/phenoloom/phenoloom/internal/num"
)

// A Linkage is the distance between two clusters.
type Linkage string

// The linkages.
const (
	Single   Linkage = "single"   // minimum pairwise distance
	Complete Linkage = "complete" // maximum pairwise distance
	Average  Linkage = "average"  // mean pairwise distance
	Ward     Linkage = "ward"     // square root of twice the increase in the sum of squares: R's ward.D2
)

// A Merge joins the clusters that contain points A and B.
type Merge struct {
	A, B   int32
	Height float64
}

// A Dendrogram is the n-1 merges of n points, by ascending height.
type Dendrogram []Merge

// New clusters points, given the symmetric matrix of their distances, which it overwrites.
//
// It uses the nearest-neighbor chain algorithm. These linkages are reducible, so reciprocal nearest
// neighbors merge regardless of the merge order, and the running time is O(n²).
func New(distances *num.Matrix, linkage Linkage) Dendrogram {
	n := distances.Rows
	sizes := slices.Repeat([]float64{1}, n) // 0 once merged into a lower point
	for i := range n {
		distances.Set(i, i, math.Inf(1))
	}
	var merges Dendrogram
	var chain []int
	for len(merges) < n-1 {
		if len(chain) == 0 {
			chain = append(chain, 0)
		}
		last := len(chain) - 1
		a := chain[last]
		minDistance := slices.Min(distances.Row(a))
		if last == 0 || distances.At(a, chain[last-1]) > minDistance {
			chain = append(chain, slices.Index(distances.Row(a), minDistance))
			continue
		}
		a, b := min(a, chain[last-1]), max(a, chain[last-1])
		merges, chain = append(merges, Merge{int32(a), int32(b), minDistance}), chain[:last-1]
		linkage.mergeClusters(distances, sizes, a, b)
	}
	slices.SortStableFunc(merges, func(x, y Merge) int { return cmp.Compare(x.Height, y.Height) })
	return merges
}

// mergeClusters stores the union of clusters a and b at index a, and sets all distances of b to +Inf.
func (l Linkage) mergeClusters(distances *num.Matrix, sizes []float64, a, b int) {
	setDistance := func(i, j int, d float64) {
		distances.Set(i, j, d)
		distances.Set(j, i, d)
	}
	ab := distances.At(a, b)
	for c, size := range sizes {
		if size > 0 && c != a && c != b {
			setDistance(a, c, l.updateDistance(distances.At(a, c), distances.At(b, c), ab, sizes[a], sizes[b], size))
		}
		setDistance(b, c, math.Inf(1))
	}
	sizes[a], sizes[b] = sizes[a]+sizes[b], 0
}

// updateDistance returns the distance from the union of a and b to c (Lance and Williams 1967).
func (l Linkage) updateDistance(ac, bc, ab, na, nb, nc float64) float64 {
	switch l {
	case Single:
		return min(ac, bc)
	case Complete:
		return max(ac, bc)
	case Average:
		// The chain requires reducibility, which rounding error could violate.
		return max(min(ac, bc), (float64(na*ac)+float64(nb*bc))/(na+nb))
	}
	return max(min(ac, bc), math.Sqrt((float64((na+nc)*ac*ac)+float64((nb+nc)*bc*bc)-float64(nc*ab*ab))/(na+nb+nc)))
}

// Cut returns each point's label in the partition into k clusters, numbered from 0 by lowest point index.
func (d Dendrogram) Cut(k int) []int32 {
	sets := graph.NewUnionFind(len(d) + 1)
	for _, m := range d[:len(d)+1-k] {
		sets.Union(m.A, m.B)
	}
	labels, _ := sets.Labels()
	return labels
}
