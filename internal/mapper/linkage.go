package mapper

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A Tree is the single-linkage hierarchy of a cell. Rows is in the visiting order of
// Prim's algorithm, which completes a cluster before following a longer edge out of
// it. At any height the clusters are therefore contiguous ranges of Rows, and the
// other endpoint of each edge need not be stored.
type Tree struct {
	Cell
	Heights  []float64 `cbor:"Heights"` // Heights[i] is the distance from Rows[i+1] to the nearest preceding row, or the minimum height if both are in the first bin
	Diameter float64   `cbor:"Diameter"`
}

// maxBruteForceRows is the largest cell for which computing every pairwise distance is fastest.
const maxBruteForceRows = 700

// buildTree computes the minimum spanning tree of cell (Prim 1957) in O(n) memory.
// It returns an empty tree on cancellation.
//
// No cutoff falls within the first bin. In a large cell, all rows within that distance of the tree are
// therefore added at once at the minimum height, and most pairwise distances are never computed.
func buildTree(w parallel.Workers, space *metric.Space, cell Cell, maxBins int) Tree {
	g := newTreeBuilder(space, cell)
	if len(cell.Rows) > maxBruteForceRows {
		minKey, maxKey, err := space.FindExtremeKeys(w, cell.Rows)
		if err != nil {
			return Tree{}
		}
		g.maxKey, g.mergeKey, g.mergeHeight = maxKey, space.DivideKey(maxKey, float64(maxBins+1)), space.Distance(minKey)
	}
	for step := 0; g.outside.Len() > 0; step++ {
		if step%64 == 63 && w.Err() != nil {
			return Tree{}
		}
		g.scanNextRow()
	}
	g.Diameter = space.Distance(g.maxKey)
	return g.Tree
}

// A treeBuilder is the state of Prim's algorithm.
type treeBuilder struct {
	Tree
	space      *metric.Space
	outside    *metric.Block
	keysToTree []float64 // the minimum key from each outside row to the scanned tree rows
	unscanned  []int32   // tree rows whose distances have not been computed
	maxKey     float64
	// A row whose key to the tree is at most mergeKey is added at mergeHeight.
	mergeKey, mergeHeight float64
	buf                   metric.Buffer
}

func newTreeBuilder(space *metric.Space, cell Cell) *treeBuilder {
	n, root := len(cell.Rows), cell.Rows[0]
	return &treeBuilder{
		Intervals: cell.Intervals, Rows: append(make([]int32, 0, n), root), Heights: make([]float64, 0, n-1),
		space: space, outside: space.Block(cell.Rows[1:]), keysToTree: slices.Repeat([]float64{math.Inf(1)}, n-1),
		unscanned: []int32{root}, mergeKey: -1,
	}
}

// scanNextRow computes the keys from the newest unscanned row to the outside rows, and adds those within
// mergeKey. If no unscanned row remains, it adds the nearest outside row.
func (g *treeBuilder) scanNextRow() {
	newest := g.unscanned[len(g.unscanned)-1]
	g.unscanned = g.unscanned[:len(g.unscanned)-1]
	nearest, strip := math.Inf(1), 0
	// Iterate in reverse, because Remove moves the last row into the removed position.
	for lo := (g.outside.Len() - 1) / metric.BatchSize * metric.BatchSize; lo >= 0; lo -= metric.BatchSize {
		keys := g.outside.Keys(&g.buf, newest, lo, g.outside.Len())
		minKey, maxKey := num.UpdateMinima(g.keysToTree[lo:lo+len(keys)], keys)
		g.maxKey = max(g.maxKey, maxKey)
		if minKey < nearest {
			nearest, strip = minKey, lo
		}
		for i := len(keys) - 1; minKey <= g.mergeKey && i >= 0; i-- {
			if keys[i] <= g.mergeKey {
				g.addRow(lo+i, g.mergeHeight)
			}
		}
	}
	if len(g.unscanned) == 0 {
		g.addRow(strip+num.Index(g.keysToTree[strip:g.outside.Len()], nearest), g.space.Distance(nearest))
	}
}

func (g *treeBuilder) addRow(position int, height float64) {
	row := g.outside.Row(position)
	g.Rows, g.Heights, g.unscanned = append(g.Rows, row), append(g.Heights, height), append(g.unscanned, row)
	g.outside.Remove(position)
	g.keysToTree[position] = g.keysToTree[g.outside.Len()]
}

// findCutoff returns the height at which the tree is cut, or +Inf for no cut.
// The heights and the diameter are counted in equal right-closed bins from the
// minimum height to the diameter; the cut is the middle of the first empty bin.
func (t *Tree) findCutoff(bins int) float64 {
	const (
		// Relative tolerance below which distances are equal up to rounding error.
		equalityTolerance = 1e-12
		// A height within this fraction of a bin above its boundary is on the boundary, as in R's hist.
		boundaryTolerance = 1e-7
	)
	if len(t.Heights) == 0 {
		return math.Inf(1)
	}
	minHeight, _ := num.MinMax(t.Heights)
	width := (t.Diameter - minHeight) / float64(bins)
	if t.Diameter-minHeight <= equalityTolerance*t.Diameter || width == 0 {
		return math.Inf(1)
	}
	occupied := make([]bool, bins)
	occupied[0], occupied[bins-1] = true, true
	for _, h := range t.Heights {
		if above := h - minHeight; above > width {
			occupied[min(int(above/width-boundaryTolerance), bins-1)] = true
		}
	}
	empty := slices.Index(occupied, false)
	if empty < 0 {
		return math.Inf(1)
	}
	return minHeight + float64((float64(empty)+0.5)*width)
}

// cutClusters returns the contiguous ranges of Rows that remain connected after the cut.
func (t *Tree) cutClusters(bins int) [][]int32 {
	cutoff := t.findCutoff(bins)
	var clusters [][]int32
	start := 0
	for i, h := range t.Heights {
		if h > cutoff {
			clusters, start = append(clusters, t.Rows[start:i+1]), i+1
		}
	}
	return append(clusters, t.Rows[start:])
}
