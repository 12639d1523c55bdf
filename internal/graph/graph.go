// Package graph provides undirected graphs and their elementary algorithms:
// components, distances and spanning forests.
//
// Nodes are numbered from 0. Results depend only on the node indices and the
// edge order, and ties are broken by the lower index.
package graph

import "slices"

// An Edge is an undirected edge between two distinct nodes.
type Edge struct {
	From int32 `cbor:"From"`
	To   int32 `cbor:"To"`
}

// A Graph is an immutable undirected graph.
type Graph struct {
	edges []Edge
	// The neighbours of node v are neighbors[start[v]:start[v+1]].
	start     []int
	neighbors []int32
}

// New returns the graph with the given number of nodes and the given edges,
// which must contain no self-loop or duplicate. The graph retains the slice.
func New(nodes int, edges []Edge) *Graph {
	start := make([]int, nodes+1)
	for _, e := range edges {
		start[e.From+1]++
		start[e.To+1]++
	}
	for v := range nodes {
		start[v+1] += start[v]
	}
	neighbors := make([]int32, 2*len(edges))
	next := slices.Clone(start)
	for _, e := range edges {
		neighbors[next[e.From]] = e.To
		neighbors[next[e.To]] = e.From
		next[e.From]++
		next[e.To]++
	}
	return &Graph{edges: edges, start: start, neighbors: neighbors}
}

// NodeCount returns the number of nodes.
func (g *Graph) NodeCount() int { return len(g.start) - 1 }

// Edges returns the edges passed to [New]. The caller must not modify them.
func (g *Graph) Edges() []Edge { return g.edges }

// Neighbors returns the nodes adjacent to v, in edge order. The caller must
// not modify them.
func (g *Graph) Neighbors(v int32) []int32 { return g.neighbors[g.start[v]:g.start[v+1]] }

// Degree returns the number of edges at v.
func (g *Graph) Degree(v int32) int { return g.start[v+1] - g.start[v] }

// Components returns each node's connected component and the number of
// components. They are numbered from 0 in the order of their lowest nodes, and
// a node without edges is a component of its own.
func (g *Graph) Components() (component []int32, count int) {
	sets := NewUnionFind(g.NodeCount())
	for _, e := range g.edges {
		sets.Union(e.From, e.To)
	}
	return sets.Labels()
}
