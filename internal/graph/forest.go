package graph

import (
	"cmp"
	"slices"
)

// SpanningForest returns the indices of the edges of a minimum spanning
// forest, by ascending weight (Kruskal 1956). weights has one value per edge;
// zero is a valid weight. Ties are broken by the lower edge index.
func (g *Graph) SpanningForest(weights []float64) []int {
	order := make([]int, len(g.edges))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(weights[a], weights[b]), cmp.Compare(a, b))
	})
	trees := NewUnionFind(g.NodeCount())
	var forest []int
	for _, i := range order {
		if trees.Union(g.edges[i].From, g.edges[i].To) {
			forest = append(forest, i)
		}
	}
	return forest
}
