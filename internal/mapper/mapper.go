// Package mapper builds the Mapper graph of Singh, Mémoli and Carlsson (2007),
// with the cover and the clustering of the R package TDAmapper.
//
// There are two phases. BuildForest covers the lenses and computes each cell's single
// linkage, which dominates the running time. Forest.Cut converts the forest to a graph,
// and can be called again with other bin counts.
package mapper

import (
	"cmp"
	"maps"
	"slices"

	"github.com/phenoloom/phenoloom/internal/graph"
	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// Limits on a graph.
const (
	MaxNodes = 50_000
	MaxEdges = 2_000_000
)

// A Forest has one tree for each nonempty cell of a cover.
type Forest struct {
	Rows  int    `cbor:"Rows"` // of the space, whether covered or not
	Trees []Tree `cbor:"Trees"`
}

// BuildForest covers rows, which must not be empty, and computes the single linkage of each cell.
// Every row is in at least one cell. A cover that exceeds the limits returns a *SizeError.
// maxBins is the largest bin count that may be passed to Forest.Cut.
func BuildForest(w parallel.Workers, space *metric.Space, cover Cover, rows []int32, maxBins int) (*Forest, error) {
	cells, err := cover.buildCells(rows)
	if err != nil {
		return nil, err
	}
	// Schedule the largest cells first to balance the load.
	queue := make([]int, len(cells))
	for i := range queue {
		queue[i] = i
	}
	slices.SortStableFunc(queue, func(a, b int) int { return cmp.Compare(len(cells[b].Rows), len(cells[a].Rows)) })

	forest := &Forest{Rows: space.Len(), Trees: make([]Tree, len(cells))}
	return forest, w.For(len(queue), 1, func(i, _ int) {
		forest.Trees[queue[i]] = buildTree(w, space, cells[queue[i]], maxBins)
	})
}

// An EdgeRule selects which nodes that share a row are adjacent.
type EdgeRule string

// The edge rules.
const (
	Nerve EdgeRule = "nerve" // all of them
	Grid  EdgeRule = "grid"  // those whose cells are one interval apart along one lens
)

// A Graph is a Mapper graph. Its nodes are in the order of their cells, and
// within a cell in the order of their lowest rows. Its edges are sorted, and run
// from the lower node to the higher.
type Graph struct {
	*graph.Graph
	Clusters []Cell  // for each node, its cell and its rows, in unspecified order
	Shared   []int32 // for each edge, the number of rows in both nodes
	rowNodes incidence
}

func (g *Graph) rowCount() int { return len(g.rowNodes.start) - 1 }

// Members returns the rows of each node in ascending order.
func (g *Graph) Members() [][]int32 {
	members := make([][]int32, g.NodeCount())
	for v, node := range g.Clusters {
		members[v] = make([]int32, 0, len(node.Rows))
	}
	for row := range g.rowCount() {
		for _, v := range g.rowNodes.nodes[g.rowNodes.start[row]:g.rowNodes.start[row+1]] {
			members[v] = append(members[v], int32(row))
		}
	}
	return members
}

// Cut splits each tree at the first empty one of its bins and joins the clusters.
// The graph shares memory with the forest. A graph that exceeds the limits returns a *SizeError.
func (f *Forest) Cut(bins int, rule EdgeRule) (*Graph, error) {
	var nodes []Cell
	for i := range f.Trees {
		tree := &f.Trees[i]
		for _, rows := range sortByLowestRow(tree.cutClusters(bins)) {
			nodes = append(nodes, Cell{tree.Intervals, rows})
		}
		if len(nodes) > MaxNodes {
			return nil, &SizeError{"nodes", MaxNodes}
		}
	}
	rowNodes := newIncidence(nodes, f.Rows)
	edges, shared, err := buildEdges(nodes, rowNodes, rule)
	if err != nil {
		return nil, err
	}
	return &Graph{graph.New(len(nodes), edges), nodes, shared, rowNodes}, nil
}

func sortByLowestRow(clusters [][]int32) [][]int32 {
	if len(clusters) == 1 {
		return clusters
	}
	byLowest := make(map[int32][]int32, len(clusters))
	for _, rows := range clusters {
		byLowest[slices.Min(rows)] = rows
	}
	for i, lowest := range slices.Sorted(maps.Keys(byLowest)) {
		clusters[i] = byLowest[lowest]
	}
	return clusters
}
