// Package partition compares partitions of the same rows.
//
// A partition assigns each row a zero-based group, or a negative label if the row is excluded. Two
// partitions are compared on the rows that both include.
package partition

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/followup"
)

// A ContingencyTable counts the rows in each pair of groups of two partitions.
type ContingencyTable struct {
	cells         []cell // the nonzero cells, sorted by first group
	first, second []int  // the size of each group
	rowCount      int
}

type cell struct{ first, second, rowCount int }

// CrossTabulate compares two partitions of equal length, in time linear in their rows and groups.
func CrossTabulate(first, second []int32) *ContingencyTable {
	c := &ContingencyTable{first: make([]int, CountGroups(first)), second: make([]int, CountGroups(second))}
	byFirst := column.GroupRows(followup.Indices(len(first)), first, len(c.first))
	latest := slices.Repeat([]int{-1}, len(c.second)) // each second group's latest cell
	for a := range c.first {
		start := len(c.cells)
		for _, row := range byFirst.Rows(a) {
			b := second[row]
			if b < 0 {
				continue
			}
			if latest[b] < start {
				latest[b], c.cells = len(c.cells), append(c.cells, cell{a, int(b), 0})
			}
			c.cells[latest[b]].rowCount++
			c.first[a]++
			c.second[b]++
			c.rowCount++
		}
	}
	return c
}

// CountGroups returns the largest label plus one.
func CountGroups(labels []int32) int {
	largest := int32(-1)
	for _, label := range labels {
		largest = max(largest, label)
	}
	return int(largest) + 1
}

// AdjustedRand returns the adjusted Rand index of two partitions (Hubert and Arabie 1985, "Comparing
// partitions"): 1 if they agree, and 0 on average if they are unrelated. It is NaN if they share fewer than two rows.
func AdjustedRand(first, second []int32) float64 {
	c := CrossTabulate(first, second)
	if c.rowCount < 2 {
		return math.NaN()
	}
	both := 0.0
	for _, cell := range c.cells {
		both += countPairs(cell.rowCount)
	}
	a, b := countPairs(c.first...), countPairs(c.second...)
	if 2*both == a+b { // also one group or all singletons, where the formula gives 0/0
		return 1
	}
	expected := a * b / countPairs(c.rowCount)
	return (both - expected) / (float64((a+b)/2) - expected)
}

// countPairs counts the pairs of rows within groups of the given sizes.
func countPairs(sizes ...int) float64 {
	total := 0
	for _, n := range sizes {
		total += n * (n - 1) / 2
	}
	return float64(total)
}

// Jaccard returns, for each group of the first partition, its Jaccard index with the most similar group of
// the second (Hennig 2007, "Cluster-wise assessment of cluster stability"), or NaN if it has no shared rows.
func (c *ContingencyTable) Jaccard() []float64 {
	best := slices.Repeat([]float64{math.NaN()}, len(c.first))
	for _, cell := range c.cells {
		index := float64(cell.rowCount) / float64(c.first[cell.first]+c.second[cell.second]-cell.rowCount)
		if math.IsNaN(best[cell.first]) || index > best[cell.first] {
			best[cell.first] = index
		}
	}
	return best
}

// FindMajorityGroups returns, for each group of the second partition, the group of the first with the
// largest overlap, or -1 if none overlaps. Ties resolve to the lower group.
func (c *ContingencyTable) FindMajorityGroups() []int32 {
	majority, overlap := slices.Repeat([]int32{-1}, len(c.second)), make([]int, len(c.second))
	for _, cell := range c.cells {
		if cell.rowCount > overlap[cell.second] {
			majority[cell.second], overlap[cell.second] = int32(cell.first), cell.rowCount
		}
	}
	return majority
}
