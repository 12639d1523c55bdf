package partition

import (
	"math"
	"slices"
)

// A Match pairs a group of the second partition with a group of the first.
type Match struct {
	Group   int32 // of the first partition, or -1 if there is no match
	Overlap int   // the rows in both groups
}

// MatchGroups returns a Match for each group of the second partition. The matching is one-to-one and
// maximizes the total overlap. Groups that share no row are never matched.
func (c *ContingencyTable) MatchGroups() []Match {
	size := max(len(c.first), len(c.second))
	costs := make([][]int, size)
	for i := range costs {
		costs[i] = make([]int, size)
	}
	for _, cell := range c.cells {
		costs[cell.first][cell.second] = -cell.rowCount
	}
	matches := slices.Repeat([]Match{{Group: -1}}, len(c.second))
	for second, first := range solveAssignment(costs) {
		if overlap := -costs[first][second]; overlap > 0 {
			matches[second] = Match{int32(first), overlap}
		}
	}
	return matches
}

// solveAssignment returns the row assigned to each column of a square matrix, at the minimum total cost.
// It is the Hungarian method (Kuhn 1955), with one shortest augmenting path per row.
func solveAssignment(costs [][]int) []int {
	n := len(costs)
	// Column n is a virtual column that holds the row being added.
	rowOf, rowPotentials, columnPotentials := slices.Repeat([]int{-1}, n+1), make([]int, n), make([]int, n+1)
	for added := range n {
		slack, predecessors, visited := slices.Repeat([]int{math.MaxInt}, n+1), make([]int, n), make([]bool, n+1)
		column := n
		for rowOf[n] = added; rowOf[column] >= 0; {
			visited[column] = true
			row, next := rowOf[column], n
			for j, cost := range costs[row] {
				if reduced := cost - rowPotentials[row] - columnPotentials[j]; !visited[j] && reduced < slack[j] {
					slack[j], predecessors[j] = reduced, column
				}
				if !visited[j] && slack[j] < slack[next] {
					next = j
				}
			}
			step := slack[next]
			for j, isVisited := range visited {
				if isVisited {
					rowPotentials[rowOf[j]] += step
					columnPotentials[j] -= step
				} else {
					slack[j] -= step
				}
			}
			column = next
		}
		for ; column != n; column = predecessors[column] {
			rowOf[column] = rowOf[predecessors[column]]
		}
	}
	return rowOf[:n]
}
