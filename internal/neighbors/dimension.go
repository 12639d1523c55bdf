package neighbors

import (
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// InverseDimensions returns, for each k and each of some rows, the reciprocal of the
// maximum-likelihood estimate of the dimension around that row (Levina and Bickel
// 2004). With r₁ … rₖ the distances to the k nearest other rows, the estimate is
//
//	(k - 2) / Σ log(rₖ/rⱼ),
//
// in which k - 2 instead of k - 1 removes the bias. ks must be ascending and at least 3.
// Under an angular metric r is the chord, and the distance is proportional to its square.
// A neighbour at distance 0 gives a reciprocal that is not finite.
func (x *Index) InverseDimensions(w parallel.Workers, rows []int32, ks []int) (*num.Matrix, error) {
	power := 1.0
	if x.space.Metric().IsAngular() {
		power = 2
	}
	inverses := num.NewMatrix(len(ks), len(rows))
	return inverses, x.SearchRows(w, rows, ks[len(ks)-1], func(i int, _ []int32, distances []float64) {
		sum, known := 0.0, 1
		for at, k := range ks {
			// Each additional neighbour increases rₖ in all preceding terms.
			for ; known < k; known++ {
				sum += float64(float64(known) * num.Log(distances[known]/distances[known-1]))
			}
			inverses.Set(at, i, sum/(power*float64(k-2)))
		}
	})
}
