package alignment

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// matchLabels returns for each label of reference the corresponding label of other, maximizing the number of
// subjects on which the two agree.
func matchLabels(reference, other []int32, clusters int) []int {
	contingency := num.NewMatrix(clusters, clusters)
	for i, k := range reference {
		contingency.Data[int(k)*clusters+int(other[i])]++
	}
	return solveAssignment(contingency)
}

// solveAssignment assigns each row of a square matrix a distinct column, maximizing the total gain, by the
// Hungarian method: each row in turn is added along a shortest augmenting path.
func solveAssignment(gain *num.Matrix) []int {
	n := gain.Rows
	columnOf, rowOf := slices.Repeat([]int{-1}, n), slices.Repeat([]int{-1}, n)
	potential := make([]float64, n) // dual variables: every assigned row has a column that maximizes gain - potential
	for row := range n {
		loss, from, visited := slices.Repeat([]float64{math.Inf(1)}, n), make([]int, n), make([]bool, n)
		end, offset := -1, 0.0
		for r := row; r >= 0; {
			end = -1
			for c := range n {
				if visited[c] {
					continue
				}
				if pathCost := offset + potential[c] - gain.At(r, c); pathCost < loss[c] {
					loss[c], from[c] = pathCost, r
				}
				if end < 0 || loss[c] < loss[end] {
					end = c
				}
			}
			if visited[end], r = true, rowOf[end]; r >= 0 {
				offset = loss[end] + gain.At(r, end) - potential[end]
			}
		}
		for c := range n {
			if visited[c] {
				potential[c] += loss[end] - loss[c]
			}
		}
		for end >= 0 {
			r := from[end]
			rowOf[end], columnOf[r], end = r, end, columnOf[r]
		}
	}
	return columnOf
}

// extractClusters returns the cluster of each placement.
func (s Shape) extractClusters(placements []int32) []int32 {
	clusters := make([]int32, len(placements))
	for i, placement := range placements {
		clusters[i] = placement % int32(s.Clusters)
	}
	return clusters
}

// permuteClusters returns a copy of x, whose clusters are interleaved, with cluster order[k] at index k.
func permuteClusters(x []float64, order []int) []float64 {
	permuted := make([]float64, 0, len(x))
	for row := range slices.Chunk(x, len(order)) {
		for _, k := range order {
			permuted = append(permuted, row[k])
		}
	}
	return permuted
}
