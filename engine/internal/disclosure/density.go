package disclosure

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// A binning divides one axis into cells of equal width.
type binning struct {
	low, high float64 // on the log scale if log is set
	cellCount int
	log       bool
}

// newBinning spans values, excluding the MinCount-1 most extreme at each end, which the edges would disclose.
func (p *figureMasker) newBinning(values []float64, axis figure.Axis, cellCount int) (binning, bool) {
	b := binning{cellCount: cellCount, log: axis.Log}
	scaled := slices.DeleteFunc(mapSlice(values, b.transform), func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
	if len(scaled) < max(p.MinCount, 1) {
		return b, false
	}
	if axis.Levels != nil {
		return binning{low: -0.5, high: float64(len(axis.Levels)) - 0.5, cellCount: len(axis.Levels)}, true
	}
	slices.Sort(scaled)
	trimCount := min(max(p.MinCount-1, 0), (len(scaled)-1)/2)
	b.low, b.high = scaled[trimCount], scaled[len(scaled)-1-trimCount]
	// Round the edges, so that they equal no subject's value.
	_, exponent := math.Frexp((b.high - b.low) / float64(cellCount))
	step := math.Ldexp(1, exponent)
	b.low, b.high = math.Floor(b.low/step)*step, (math.Floor(b.high/step)+1)*step
	return b, true
}

func (b binning) transform(x float64) float64 {
	if b.log {
		return num.Log(x)
	}
	return x
}

// findCell returns the index of the cell that contains x, or -1 if x is outside the grid.
func (b binning) findCell(x float64) int {
	if x = b.transform(x); x >= b.low && x < b.high {
		return min(int((x-b.low)/(b.high-b.low)*float64(b.cellCount)), b.cellCount-1)
	}
	return -1
}

func (b binning) edges() [2]float64 {
	if b.log {
		return [2]float64{num.Exp(b.low), num.Exp(b.high)}
	}
	return [2]float64{b.low, b.high}
}

// binScatter replaces points with a grid whose non-empty cells have at least MinCount rows. It returns nil if there are too few points.
func (p *figureMasker) binScatter(s figure.Scatter, panel figure.Panel) figure.Layer {
	p.addNote("Points are drawn as a density, in cells of at least %d rows.")
	cellCount := min(max(int(math.Sqrt(float64(len(s.X))/float64(max(p.MinCount, 1)))), 4), 64)
	x, okX := p.newBinning(s.X, panel.X, cellCount)
	y, okY := p.newBinning(s.Y, panel.Y, cellCount)
	if !okX || !okY {
		return nil
	}
	members := newGrid[[]int](x, y)
	for i := range s.X {
		if column, row := x.findCell(s.X[i]), y.findCell(s.Y[i]); column >= 0 && row >= 0 {
			members[row][column] = append(members[row][column], i)
		}
	}
	d := figure.Density{X: x.edges(), Y: y.edges(), Levels: s.Levels, Label: s.Label}
	d.Counts = mapCells(members, func(rows []int) int {
		switch n := len(rows); {
		case n < p.MinCount:
			return 0
		case p.IsSmall(1): // the exact cells would determine the sum of the suppressed ones
			return p.roundToNearest(n)
		}
		return len(rows)
	})
	if s.Group != nil {
		d.Group = mapCells(members, func(rows []int) int32 { return p.computeMode(gather(s.Group, rows), len(s.Levels)) })
	} else if s.Value != nil {
		d.Value = mapCells(members, func(rows []int) float64 { return p.computeMean(gather(s.Value, rows)) })
	}
	return d
}

func newGrid[T any](x, y binning) [][]T {
	cells := make([][]T, y.cellCount)
	for row := range cells {
		cells[row] = make([]T, x.cellCount)
	}
	return cells
}

func mapCells[T any](members [][][]int, summarize func(rows []int) T) [][]T {
	return mapSlice(members, func(row [][]int) []T { return mapSlice(row, summarize) })
}

// computeMode returns the most frequent level, or -1 if fewer than MinCount rows have a level.
func (p *figureMasker) computeMode(groups []int32, levelCount int) int32 {
	counts, nonMissingCount := make([]int, levelCount), 0
	for _, g := range groups {
		if g >= 0 {
			counts[g], nonMissingCount = counts[g]+1, nonMissingCount+1
		}
	}
	if nonMissingCount == 0 || p.IsSmall(nonMissingCount) {
		return -1
	}
	return int32(slices.Index(counts, slices.Max(counts)))
}

// computeMean returns NaN if fewer than MinCount rows have a value.
func (p *figureMasker) computeMean(values []float64) float64 {
	if values = slices.DeleteFunc(values, math.IsNaN); len(values) == 0 || p.IsSmall(len(values)) {
		return math.NaN()
	}
	return num.Mean(values)
}
