// Package graphtest supplies graphs to tests.
package graphtest

import (
	_ "embed"
	"encoding/json"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/graph"
)

//go:embed testdata/igraph.json
var igraphJSON []byte

// A Reference is a weighted graph with the values that igraph computes for it.
type Reference struct {
	Name    string
	Graph   *graph.Graph
	Weights []float64

	Components   int
	Modularity   float64 // the optimum, without weights
	ForestEdges  int
	ForestWeight float64
	MeanDistance float64
}

// LoadReferences returns Zachary's karate club and four Mapper graphs.
func LoadReferences(t testing.TB) []Reference {
	t.Helper()
	var file struct {
		Cases []struct {
			Reference
			Nodes    int
			EdgeList [][3]float64
		}
	}
	if err := json.Unmarshal(igraphJSON, &file); err != nil {
		t.Fatal(err)
	}
	var references []Reference
	for _, c := range file.Cases {
		var edges []graph.Edge
		for _, e := range c.EdgeList {
			edges = append(edges, graph.Edge{From: int32(e[0]) - 1, To: int32(e[1]) - 1})
			c.Weights = append(c.Weights, e[2])
		}
		c.Graph = graph.New(c.Nodes, edges)
		references = append(references, c.Reference)
	}
	return references
}

// DrawGraph draws a graph of at most maxNodes nodes and at most perNode edges per node.
func DrawGraph(t *rapid.T, maxNodes, perNode int) *graph.Graph {
	n := rapid.IntRange(1, maxNodes).Draw(t, "nodes")
	node := rapid.Int32Range(0, int32(n)-1)
	var edges []graph.Edge
	seen := map[graph.Edge]bool{}
	for range rapid.IntRange(0, perNode*n).Draw(t, "tries") {
		a, b := node.Draw(t, "a"), node.Draw(t, "b")
		if e := (graph.Edge{From: min(a, b), To: max(a, b)}); a != b && !seen[e] {
			seen[e] = true
			edges = append(edges, e)
		}
	}
	return graph.New(n, edges)
}

// NewLattice returns a side × side lattice in which nodes are adjacent if their
// Chebyshev distance is at most radius, like the graph of a Mapper cover.
func NewLattice(side, radius int32) *graph.Graph {
	var edges []graph.Edge
	for a := range side * side {
		for b := a + 1; b < side*side && b/side-a/side <= radius; b++ {
			if columnOffset := b%side - a%side; max(columnOffset, -columnOffset) <= radius {
				edges = append(edges, graph.Edge{From: a, To: b})
			}
		}
	}
	return graph.New(int(side*side), edges)
}
