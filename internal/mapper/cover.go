package mapper

import (
	"fmt"
	"math"
	"slices"
)

// Limits on a cover, which bound its memory and the time to find the edges.
const (
	MaxCellsPerRow = 1000
	MaxMemberships = 50_000_000 // of a row in a cell
)

// A Cover cuts the range of each lens into intervals of equal length. A cell is
// one interval of every lens.
type Cover struct {
	Lenses    [][]float64 // a finite value for each row of the space
	Intervals []int       // for each lens, at least 1
	Overlap   float64     // the fraction of an interval that overlaps the next, in [0, 1)
}

// A Cell is a cell of a cover with the rows in it.
type Cell struct {
	Intervals []int32 `cbor:"Intervals"` // for each lens, from 0
	Rows      []int32 `cbor:"Rows"`
}

// intervals are closed at both ends, and both ends ascend.
type intervals struct{ lower, upper []float64 }

// newIntervals covers the values that a lens takes on the given rows.
func newIntervals(lens []float64, rows []int32, n int, overlap float64) intervals {
	low, high := math.Inf(1), math.Inf(-1)
	for _, row := range rows {
		low, high = min(low, lens[row]), max(high, lens[row])
	}
	length := (high - low) / (float64(n) - float64(float64(n-1)*overlap))
	step := length * (1 - overlap)
	in := intervals{make([]float64, n), make([]float64, n)}
	for i := range n {
		in.lower[i] = low + float64(float64(i)*step)
	}
	// Rounding must leave no value uncovered, between intervals or below the maximum.
	for i := range n - 1 {
		in.upper[i] = max(in.lower[i]+length, in.lower[i+1])
	}
	in.upper[n-1] = max(in.lower[n-1]+length, high)
	return in
}

// An indexRange is the half-open range of interval indices [first, end).
type indexRange struct{ first, end int32 }

func (in intervals) findContaining(v float64) indexRange {
	first, _ := slices.BinarySearch(in.upper, v)
	end := first + 1
	for end < len(in.lower) && in.lower[end] <= v {
		end++
	}
	return indexRange{int32(first), int32(end)}
}

// buildCells returns the nonempty cells, with the first lens varying fastest.
// Lens ranges are computed over rows. Empty cells are never enumerated, so the
// cost does not grow exponentially with the number of lenses.
func (c Cover) buildCells(rows []int32) ([]Cell, error) {
	ranges := make([][]indexRange, len(c.Lenses))
	for l, lens := range c.Lenses {
		in := newIntervals(lens, rows, c.Intervals[l], c.Overlap)
		ranges[l] = make([]indexRange, len(lens))
		for _, row := range rows {
			ranges[l][row] = in.findContaining(lens[row])
		}
	}
	if err := checkSize(ranges, rows); err != nil {
		return nil, err
	}
	cells := []Cell{{Rows: rows}}
	for l, lens := range slices.Backward(ranges) {
		var refined []Cell
		for _, cell := range cells {
			refined = cell.splitByLens(refined, lens, c.Intervals[l])
		}
		cells = refined
	}
	return cells, nil
}

// splitByLens appends to cells the parts of c in each of the n intervals of one more lens.
func (c Cell) splitByLens(cells []Cell, ranges []indexRange, n int) []Cell {
	parts := make([][]int32, n)
	for _, row := range c.Rows {
		for i := ranges[row].first; i < ranges[row].end; i++ {
			parts[i] = append(parts[i], row)
		}
	}
	for i, rows := range parts {
		if len(rows) > 0 {
			cells = append(cells, Cell{append([]int32{int32(i)}, c.Intervals...), rows})
		}
	}
	return cells
}

func checkSize(ranges [][]indexRange, rows []int32) error {
	total := 0
	for _, row := range rows {
		cells := 1
		for _, lens := range ranges {
			if cells *= int(lens[row].end - lens[row].first); cells > MaxCellsPerRow {
				return &SizeError{"cells per row", MaxCellsPerRow}
			}
		}
		if total += cells; total > MaxMemberships {
			return &SizeError{"row-cell memberships", MaxMemberships}
		}
	}
	return nil
}

// A SizeError reports parameters that exceed one of the package's limits.
type SizeError struct {
	Quantity string
	Limit    int
}

func (e *SizeError) Error() string {
	return fmt.Sprintf("the graph would have more than %d %s", e.Limit, e.Quantity)
}
