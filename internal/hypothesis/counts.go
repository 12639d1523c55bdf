package hypothesis

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// Counts is a contingency table, by row and then column. Its tests ignore empty rows and columns.
type Counts [][]int

// margins returns the row totals, the column totals and the grand total.
func (c Counts) margins() (rows, columns []int, total int) {
	if len(c) == 0 {
		return nil, nil, 0
	}
	rows, columns = make([]int, len(c)), make([]int, len(c[0]))
	for i, row := range c {
		for j, n := range row {
			rows[i] += n
			columns[j] += n
			total += n
		}
	}
	return rows, columns, total
}

// dropEmpty returns c without its empty rows and columns, or nil if fewer than two of either remain.
func (c Counts) dropEmpty() Counts {
	rows, columns, _ := c.margins()
	var kept Counts
	for i, row := range c {
		if rows[i] == 0 {
			continue
		}
		var cells []int
		for j, n := range row {
			if columns[j] > 0 {
				cells = append(cells, n)
			}
		}
		kept = append(kept, cells)
	}
	if len(kept) < 2 || len(kept[0]) < 2 {
		return nil
	}
	return kept
}

func (c Counts) isFourfold() bool { return len(c) == 2 && len(c[0]) == 2 }

// IsSparse reports whether some expected count is below 5, where the chi-squared approximation is unreliable.
func (c Counts) IsSparse() bool {
	rows, columns, total := c.dropEmpty().margins()
	return total > 0 && slices.Min(rows)*slices.Min(columns) < 5*total
}

// ChiSquare is Pearson's test of independence. With continuity, a 2 × 2 table gets Yates's correction,
// which never exceeds the deviation that it corrects.
func (c Counts) ChiSquare(continuity bool) Test {
	if c = c.dropEmpty(); c == nil {
		return UndefinedTest()
	}
	rows, columns, total := c.margins()
	statistic := 0.0
	for i, row := range c {
		for j, n := range row {
			expected := float64(rows[i]) * float64(columns[j]) / float64(total)
			deviation := math.Abs(float64(n) - expected)
			if continuity && c.isFourfold() {
				deviation = max(0, deviation-0.5)
			}
			statistic += deviation * deviation / expected
		}
	}
	df := float64((len(rows) - 1) * (len(columns) - 1))
	return Test{statistic, df, nan, num.ChiSquareSF(statistic, df)}
}

// Fisher is the two-sided exact test of independence: the probability, given the margins, of a table no
// more probable than c. If the enumeration would exceed maxCost, the p-value is instead estimated from
// [SimulationCount] random tables, and exact is false.
func (c Counts) Fisher(w parallel.Workers, random *num.Rand) (test Test, exact bool, err error) {
	test = UndefinedTest()
	switch c = c.dropEmpty(); {
	case c == nil:
		return test, true, nil
	case c.isFourfold():
		test.P, _ = Fourfold{c[0][0], c[0][1], c[1][0], c[1][1]}.Fisher(TwoSided)
		return test, true, nil
	}
	s := newTableSpace(c)
	if test.P, exact = s.enumerate(); !exact {
		test.P, err = s.simulate(w, random)
	}
	return test, exact, err
}
