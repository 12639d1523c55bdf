package trajectory

import (
	"cmp"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/graph"
	"github.com/phenoloom/phenoloom/internal/jaccard"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// computeRootScores scores each node; the lowest score is the preferred root.
func (s *MST) computeRootScores(times, nodeTimes []float64) []float64 {
	if s.Start == "earliest" {
		return nodeTimes
	}
	isFirst := make([]bool, s.Graph.Len)
	for _, row := range column.GroupBy(s.Graph.Subject.Codes, times).FindFirst(nil) {
		if row >= 0 {
			isFirst[row] = true
		}
	}
	scores := make([]float64, len(nodeTimes))
	for node, rows := range s.Graph.Members {
		for _, row := range rows {
			if isFirst[row] {
				scores[node]--
			}
		}
	}
	return scores
}

// selectRoot returns the node with the lowest score in the tree that contains the most
// rows, so that a small component of outlying first visits cannot become the root.
// Ties are broken by the larger row count, and then by the lower node index.
func (s *MST) selectRoot(forest *graph.Graph, scores []float64) int32 {
	members := s.Graph.Members
	component, componentCount := forest.Components()
	rows := countRowsPerGroup(jaccard.InvertSets(members, s.Graph.Len), component, componentCount)
	connected := slices.DeleteFunc(geometry.MakeIndexRange[int32](len(members)), func(v int32) bool { return forest.Degree(v) == 0 })
	return slices.MinFunc(connected, func(a, b int32) int {
		return cmp.Or(
			cmp.Compare(rows[component[b]], rows[component[a]]),
			cmp.Compare(scores[a], scores[b]),
			cmp.Compare(len(members[b]), len(members[a])),
		)
	})
}

// pruneBranches trims each branch to its last node of at least minSize. It returns the
// remaining leaves in ascending order, and the number of pruned nodes.
func pruneBranches(tree *graph.Tree, sizes []int, minSize int) (leaves []int32, prunedCount int) {
	hasLargeDescendant := make([]bool, len(sizes)) // whether a descendant has at least minSize
	for node, size := range sizes {
		for v := tree.Parent[node]; size >= minSize && v >= 0 && !hasLargeDescendant[v]; v = tree.Parent[v] {
			hasLargeDescendant[v] = true
		}
	}
	for node, size := range sizes {
		switch {
		case tree.Parent[node] < 0 || hasLargeDescendant[node]:
		case size >= minSize:
			leaves = append(leaves, int32(node))
		default:
			prunedCount++
		}
	}
	return leaves, prunedCount
}
