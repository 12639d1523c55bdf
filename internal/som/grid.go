package som

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A Grid is the layout of a map's units, which are numbered from 0 in row-major order.
type Grid struct {
	Width, Height int
	// Hexagonal shifts every other row by half a unit, which gives a unit 6 neighbors instead of 8.
	Hexagonal bool
}

// UnitCount returns the number of units.
func (g Grid) UnitCount() int { return g.Width * g.Height }

// computeDistance returns the grid distance, which is exactly 1 between neighbors.
func (g Grid) computeDistance(a, b int) float64 {
	rowA, rowB := a/g.Width, b/g.Width
	dx, dy := float64(a%g.Width-b%g.Width), float64(rowA-rowB)
	if !g.Hexagonal {
		return max(math.Abs(dx), math.Abs(dy))
	}
	dx += float64(0.5 * float64(rowA%2-rowB%2))
	return math.Sqrt(float64(dx*dx) + float64(0.75*dy*dy))
}

// AreAdjacent reports whether two units are neighbors.
func (g Grid) AreAdjacent(a, b int) bool { return g.computeDistance(a, b) <= 1 }

// computeDistanceMatrix returns the grid distances between all units, and their 2/3 quantile.
func (g Grid) computeDistanceMatrix() (all *num.Matrix, twoThirds float64) {
	all = num.NewMatrix(g.UnitCount(), g.UnitCount())
	for i := range all.Data {
		all.Data[i] = g.computeDistance(i/all.Cols, i%all.Cols)
	}
	return all, num.Quantile(slices.Sorted(slices.Values(all.Data)), 2.0/3)
}
