package graph_test

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/graph"
	"github.com/phenoloom/phenoloom/internal/graph/graphtest"
)

func sumWeights(edges []int, weights []float64) (total float64) {
	for _, i := range edges {
		total += weights[i]
	}
	return total
}

func TestAgreesWithIgraph(t *testing.T) {
	for _, expected := range graphtest.LoadReferences(t) {
		t.Run(expected.Name, func(t *testing.T) {
			g := expected.Graph
			if _, actual := g.Components(); actual != expected.Components {
				t.Errorf("%d components, expected %d", actual, expected.Components)
			}
			if actual := g.MeanDistance(); math.Abs(actual/expected.MeanDistance-1) > 1e-10 {
				t.Errorf("mean distance %v, expected %v", actual, expected.MeanDistance)
			}
			forest := g.SpanningForest(expected.Weights)
			if actual := sumWeights(forest, expected.Weights); len(forest) != expected.ForestEdges || math.Abs(actual/expected.ForestWeight-1) > 1e-10 {
				t.Errorf("forest of %d edges weighs %v, expected %d and %v", len(forest), actual, expected.ForestEdges, expected.ForestWeight)
			}
		})
	}
}

func TestDistancesAndComponentsAgreeWithOneSearchPerNode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := graphtest.DrawGraph(t, 150, 2)
		component, count := g.Components()
		var total, pairs float64
		next := int32(0)
		for v := range int32(g.NodeCount()) {
			if component[v] > next {
				t.Fatalf("component %d comes before component %d", component[v], next)
			}
			next = max(next, component[v]+1)
			for w, depth := range g.BuildBFSTree(v).Depth {
				if (depth >= 0) != (component[w] == component[v]) {
					t.Fatalf("nodes %d and %d are at depth %d, in components %d and %d", v, w, depth, component[v], component[w])
				}
				if depth > 0 {
					total, pairs = total+float64(depth), pairs+1
				}
			}
		}
		if int(next) != count {
			t.Errorf("%d components, but %d labels", count, next)
		}
		if actual, expected := g.MeanDistance(), total/max(pairs, 1); actual != expected {
			t.Errorf("mean distance %v, expected %v", actual, expected)
		}
	})
}

func TestMeanDistanceOfALongPath(t *testing.T) {
	const n = 200
	var edges []graph.Edge
	for v := range int32(n - 1) {
		edges = append(edges, graph.Edge{From: v, To: v + 1})
	}
	if actual, expected := graph.New(n, edges).MeanDistance(), (n+1)/3.0; actual != expected {
		t.Errorf("mean distance %v, expected %v", actual, expected)
	}
}

func TestSpanningForestHasMinimumWeight(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := graphtest.DrawGraph(t, 6, 2)
		weights := make([]float64, len(g.Edges()))
		for i := range weights {
			weights[i] = float64(rapid.IntRange(-1, 3).Draw(t, "weight"))
		}
		_, components := g.Components()
		size, minWeight := g.NodeCount()-components, math.Inf(1)
		for set := range uint(1) << len(weights) {
			sets := graph.NewUnionFind(g.NodeCount())
			var chosen []int
			for i, e := range g.Edges() {
				if set>>i&1 == 1 && sets.Union(e.From, e.To) {
					chosen = append(chosen, i)
				}
			}
			if len(chosen) == size && bits.OnesCount(set) == size {
				minWeight = min(minWeight, sumWeights(chosen, weights))
			}
		}
		if forest := g.SpanningForest(weights); len(forest) != size || sumWeights(forest, weights) != minWeight {
			t.Errorf("forest %v, expected %d edges that weigh %v", forest, size, minWeight)
		}
	})
}

func TestSpanningForestBreaksTiesByEdgeIndex(t *testing.T) {
	square := graph.New(4, []graph.Edge{{2, 3}, {0, 1}, {1, 2}, {0, 3}})
	if actual, expected := square.SpanningForest([]float64{5, 5, 5, 0}), []int{3, 0, 1}; !slices.Equal(actual, expected) {
		t.Errorf("forest %v, expected %v", actual, expected)
	}
}

func TestTree(t *testing.T) {
	tree := graph.New(7, []graph.Edge{{0, 1}, {1, 2}, {1, 3}, {3, 4}, {5, 6}}).BuildBFSTree(2)
	var paths [][]int32
	for _, v := range []int32{0, 4, 2, 6} {
		paths = append(paths, tree.PathTo(v))
	}
	if diff := cmp.Diff([][]int32{{2, 1, 0}, {2, 1, 3, 4}, {2}, {}}, paths); diff != "" {
		t.Errorf("paths to the leaves, the root and an unreachable node (-expected +actual):\n%s", diff)
	}
}

func BenchmarkMeanDistance(b *testing.B) {
	g := graphtest.NewLattice(70, 1)
	for b.Loop() {
		g.MeanDistance()
	}
}
