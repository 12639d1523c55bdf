package mapper

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/graph"
)

// An incidence lists the nodes that contain each row, in ascending order (CSR layout).
type incidence struct {
	start []int32 // offset of each row in nodes, followed by len(nodes)
	nodes []int32
}

func newIncidence(nodes []Cell, rows int) incidence {
	start := make([]int32, rows+1)
	for _, node := range nodes {
		for _, row := range node.Rows {
			start[row]++
		}
	}
	for row := range rows {
		start[row+1] += start[row]
	}
	// start now stores end offsets; filling in reverse decrements them to start offsets.
	in := incidence{start, make([]int32, start[rows])}
	for v, node := range slices.Backward(nodes) {
		for _, row := range node.Rows {
			start[row]--
			in.nodes[start[row]] = int32(v)
		}
	}
	return in
}

// buildEdges returns the edges between nodes, and the number of rows shared along each edge.
func buildEdges(nodes []Cell, in incidence, rule EdgeRule) (edges []graph.Edge, shared []int32, err error) {
	next := slices.Clone(in.start)
	sharedCounts := make([]int32, len(nodes))
	var neighbors []int32
	for v := range int32(len(nodes)) {
		neighbors = neighbors[:0]
		for _, row := range nodes[v].Rows {
			next[row]++ // skip v; only higher nodes remain
			for _, u := range in.nodes[next[row]:in.start[row+1]] {
				if sharedCounts[u]++; sharedCounts[u] == 1 {
					neighbors = append(neighbors, u)
				}
			}
		}
		slices.Sort(neighbors)
		for _, u := range neighbors {
			if rule == Nerve || areCellsAdjacent(nodes[v].Intervals, nodes[u].Intervals) {
				edges, shared = append(edges, graph.Edge{From: v, To: u}), append(shared, sharedCounts[u])
			}
			sharedCounts[u] = 0
		}
		if len(edges) > MaxEdges {
			return nil, nil, &SizeError{"edges", MaxEdges}
		}
	}
	return edges, shared, nil
}

func areCellsAdjacent(a, b []int32) bool {
	steps := int32(0)
	for l := range a {
		steps += max(a[l]-b[l], b[l]-a[l])
	}
	return steps == 1
}
