package cart

import (
	"cmp"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A grid divides a feature into bins. Those of a continuous feature have the width 10^exponent, which is between
// a hundredth and a tenth of its interquartile range. A categorical feature has one bin per level.
type grid struct {
	exponent float64
	sorted   []float64 // the distinct training values
	cells    []float64 // for each nonempty bin, in ascending order: its lower edge divided by the width, or its level
	binOfRow []int32   // len(cells) for a missing value
}

func newGrid(column Column, rows []int32) *grid {
	g := &grid{binOfRow: make([]int32, len(column.Values))}
	for _, row := range rows {
		if v := column.Values[row]; !math.IsNaN(v) {
			g.sorted = append(g.sorted, v)
		}
	}
	if slices.Sort(g.sorted); !column.IsCategorical && len(g.sorted) > 0 {
		const maxExponent = 100
		spread := cmp.Or(num.Quantile(g.sorted, 0.75)-num.Quantile(g.sorted, 0.25), g.sorted[len(g.sorted)-1]-g.sorted[0], 1)
		g.exponent = max(math.Floor(num.Log10(spread))-1, -maxExponent)
	}
	g.sorted = slices.Compact(g.sorted)
	var binStarts []float64 // the smallest value of each bin
	for _, v := range g.sorted {
		if len(g.cells) == 0 || v >= scaleDecimal(g.cells[len(g.cells)-1]+1, g.exponent) {
			g.cells, binStarts = append(g.cells, g.findCell(v)), append(binStarts, v)
		}
	}
	for _, row := range rows {
		bin, isStart := slices.BinarySearch(binStarts, column.Values[row])
		if math.IsNaN(column.Values[row]) {
			bin = len(g.cells)
		} else if !isStart {
			bin--
		}
		g.binOfRow[row] = int32(bin)
	}
	return g
}

// scaleDecimal returns the float64 nearest to integer × 10^exponent, which therefore prints as a short decimal.
func scaleDecimal(integer, exponent float64) float64 {
	if exponent < 0 {
		return integer / num.Pow(10, -exponent)
	}
	return integer * num.Pow(10, exponent)
}

func (g *grid) findCell(v float64) float64 {
	cell := math.Round(scaleDecimal(v, -g.exponent))
	if scaleDecimal(cell, g.exponent) > v {
		cell--
	}
	return cell
}

// computeThreshold returns a round number that separates bin lower from bin upper and is not a training value.
// It is the grid line halfway between them or, if that is a training value, a number just below it.
// ok is false if float64 cannot represent such a number.
func (g *grid) computeThreshold(lower, upper int) (threshold float64, ok bool) {
	const maxExtraDigits = 8
	line := math.Floor((g.cells[lower] + 1 + g.cells[upper]) / 2)
	threshold = scaleDecimal(line, g.exponent)
	index, isValue := slices.BinarySearch(g.sorted, threshold)
	if !isValue {
		return threshold, true
	}
	for digits := 1.0; digits <= maxExtraDigits && index > 0; digits++ {
		threshold = scaleDecimal(float64(scaleDecimal(line, digits))-5, g.exponent-digits)
		if g.sorted[index-1] < threshold && threshold < g.sorted[index] {
			return threshold, true
		}
	}
	return 0, false
}
