package mixture

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A seedingSpace is a transformation of the rows in which initial partitions are drawn.
type seedingSpace struct {
	points *num.Matrix
	tiles  *num.Tiles
}

// buildSeedingSpaces returns the original and the whitened rows. Elongated parallel clusters are
// separated only after whitening.
func (p *problem) buildSeedingSpaces(x *num.Matrix) []seedingSpace {
	all := make([]int32, x.Rows)
	whitened, products := num.NewMatrix(x.Rows, x.Cols), num.NewMatrix(x.Cols, x.Cols)
	for i := range all {
		all[i] = int32(i)
		for a, v := range x.Row(i) {
			whitened.Set(i, a, (v-p.Center[a])/p.Scale[a])
		}
	}
	num.Gram(products, whitened, nil)
	factor := num.NewSemidefiniteCholesky(products, varianceFloor)
	for i := range all {
		factor.SolveLower(whitened.Row(i))
	}
	return []seedingSpace{{x, num.NewTiles(x, all)}, {whitened, num.NewTiles(whitened, all)}}
}

// seedLabels partitions the rows around centers drawn by greedy k-means++ (Arthur and Vassilvitskii 2007).
// It returns nil if there are fewer distinct rows than components.
func (v seedingSpace) seedLabels(r *num.Rand, components int) []int32 {
	n := v.points.Rows
	padded := (n + num.TileWidth - 1) / num.TileWidth * num.TileWidth
	labels, nearest := make([]int32, n), slices.Repeat([]float64{math.Inf(1)}, n)
	trial, best := make([]float64, padded), make([]float64, padded)
	cumulative := make([]float64, n)
	for i := range cumulative {
		cumulative[i] = float64(i + 1)
	}
	for k := range components {
		if cumulative[n-1] == 0 {
			return nil
		}
		// The first center is uniform. Each later one is the best of several candidates, drawn by squared distance.
		minTotal := math.Inf(1)
		for range 1 + min(k, 1+int(num.Log(float64(components)))) {
			row, _ := slices.BinarySearch(cumulative, (1-r.Float64())*cumulative[n-1])
			v.tiles.SquaredDifferences(trial, v.points.Row(row), 0)
			num.UpdateMinima(trial[:n], nearest)
			if total := num.Sum(trial[:n]); total < minTotal {
				minTotal, trial, best = total, best, trial
			}
		}
		total := 0.0
		for i, d := range best[:n] {
			if d < nearest[i] {
				nearest[i], labels[i] = d, int32(k)
			}
			total += d
			cumulative[i] = total
		}
	}
	return labels
}
