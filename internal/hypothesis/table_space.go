package hypothesis

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// tableSpace is the set of tables with given margins. A table is drawn column by column, each a
// hypergeometric sample of the remaining row totals.
type tableSpace struct {
	rows, columns  []int // ascending; there are no more rows than columns
	logFactorial   []float64
	logMarginTerm  float64 // the term of a table's log probability that depends only on the margins
	maxExtremeLogP float64 // the log probability up to which a table is as extreme as the observed one
}

func newTableSpace(c Counts) *tableSpace {
	rows, columns, total := c.margins()
	s := &tableSpace{rows: rows, columns: columns, logFactorial: make([]float64, total+1)}
	for n := range s.logFactorial {
		s.logFactorial[n] = num.Lgamma(float64(n + 1))
	}
	s.logMarginTerm = -s.logFactorial[total]
	for _, n := range slices.Concat(rows, columns) {
		s.logMarginTerm += s.logFactorial[n]
	}
	s.maxExtremeLogP = s.logMarginTerm + tieTolerance
	for _, n := range slices.Concat(c...) {
		s.maxExtremeLogP -= s.logFactorial[n]
	}
	if len(rows) > len(columns) {
		s.rows, s.columns = columns, rows
	}
	slices.Sort(s.rows)
	slices.Sort(s.columns)
	return s
}

func (s *tableSpace) logChoose(n, k int) float64 {
	return s.logFactorial[n] - s.logFactorial[k] - s.logFactorial[n-k]
}

func sum(counts []int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

// SimulationCount is the number of random tables used for a simulated p-value.
const SimulationCount = 20_000

// simulate estimates the p-value. The observed table counts as one more draw, so the estimate is never 0.
func (s *tableSpace) simulate(w parallel.Workers, random *num.Rand) (float64, error) {
	extreme, err := parallel.Reduce(w, SimulationCount, 500, func(lo, hi int) (extreme int) {
		stream, draw := random.Split(uint64(lo)), s.drawTable
		if sum(s.rows) < itemsPerCell*len(s.rows)*len(s.columns) {
			draw = s.newShuffleSampler()
		}
		for range hi - lo {
			if draw(stream) <= s.maxExtremeLogP {
				extreme++
			}
		}
		return extreme
	}, func(a, b int) int { return a + b })
	return float64(extreme+1) / (SimulationCount + 1), err
}

// itemsPerCell is the approximate number of items that can be shuffled in the time of one drawCell.
const itemsPerCell = 8

// newShuffleSampler returns a function equivalent to drawTable that assigns shuffled items to the columns.
func (s *tableSpace) newShuffleSampler() func(*num.Rand) float64 {
	var itemRows []int32 // each item's row
	counts := make([]int, len(s.rows))
	for row, n := range s.rows {
		itemRows = append(itemRows, slices.Repeat([]int32{int32(row)}, n)...)
	}
	return func(random *num.Rand) float64 {
		logP, remaining := s.logMarginTerm, itemRows
		for _, sampleSize := range s.columns {
			clear(counts)
			for range sampleSize {
				i := random.IntN(len(remaining))
				remaining[0], remaining[i] = remaining[i], remaining[0]
				counts[remaining[0]]++
				remaining = remaining[1:]
			}
			for _, n := range counts {
				logP -= s.logFactorial[n]
			}
		}
		return logP
	}
}

// drawTable returns the log probability of a random table.
func (s *tableSpace) drawTable(random *num.Rand) (logP float64) {
	remaining := slices.Clone(s.rows)
	for _, sampleSize := range s.columns[:len(s.columns)-1] {
		pool := sum(remaining)
		logP -= s.logChoose(pool, sampleSize)
		for i, n := range remaining {
			pool -= n
			taken := s.drawCell(random, n, pool, sampleSize)
			logP += s.logChoose(n, taken)
			remaining[i], sampleSize = n-taken, sampleSize-taken
		}
	}
	return logP
}

// drawCell draws a hypergeometric variate: the number of n items in a sample of sampleSize from n+others.
// It inverts the distribution from the mode outwards, in about as many steps as its standard deviation.
func (s *tableSpace) drawCell(random *num.Rand, n, others, sampleSize int) int {
	if others == 0 {
		return sampleSize
	}
	mode := (sampleSize + 1) * (n + 1) / (n + others + 2)
	t := Fourfold{mode, n - mode, sampleSize - mode, others - sampleSize + mode}
	up := num.Exp(s.logChoose(n, mode) + s.logChoose(others, t.C) - s.logChoose(n+others, sampleSize))
	down, u := up, random.Float64()-up
	for k := 0; u >= 0 && up+down > 0; k++ {
		up, down = float64(up*t.probabilityRatio(k)), float64(down*t.swapColumns().probabilityRatio(k)) // 0 from the end of the range
		if u -= up; u < 0 {
			return mode + k + 1
		}
		if u -= down; u < 0 {
			return mode - k - 1
		}
	}
	return mode
}
