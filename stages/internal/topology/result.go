package topology

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/mapper"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// The nodes table has two columns for each lens.
const (
	intervalSuffix = "_interval"
	meanSuffix     = "_mean"
)

// buildResult returns the outputs and metrics that depend only on the graph.
func (r *mapperRun) buildResult(g *mapper.Graph, f *geometry.Features) *MapperResult {
	members, edges := g.Members(), g.Edges()
	component, components := g.Components()
	return &MapperResult{
		Graph: &data.Graph{
			Rows: r.Data.Rows, Members: members, Edges: edges,
			Centers: computeCenters(f, members), Metric: string(r.Metric),
		},
		Nodes:                    r.buildNodeTable(g, members, component),
		Edges:                    buildEdgeTable(g),
		Members:                  buildMemberTable(&r.Data.Rows, members),
		NodeCount:                g.NodeCount(),
		EdgeCount:                len(edges),
		Components:               components,
		LargestComponentFraction: computeLargestComponentFraction(members, component, r.Data.Len),
		Cycles:                   len(edges) - g.NodeCount() + components,
		PathLength:               g.MeanDistance(),
	}
}

func computeLargestComponentFraction(members [][]int32, component []int32, rows int) float64 {
	// With grid edges a row can lie in several components, and counts once in each.
	nodes := make([][]int, slices.Max(component)+1)
	for v, c := range component {
		nodes[c] = append(nodes[c], v)
	}
	largest, countedIn := 0, slices.Repeat([]int{-1}, rows)
	for c := range nodes {
		size := 0
		for _, v := range nodes[c] {
			for _, row := range members[v] {
				if countedIn[row] != c {
					countedIn[row] = c
					size++
				}
			}
		}
		largest = max(largest, size)
	}
	return float64(largest) / float64(rows)
}

func (r *mapperRun) buildNodeTable(g *mapper.Graph, members [][]int32, component []int32) *data.Table {
	n := g.NodeCount()
	t := data.NewTable(
		geometry.NewOrdinalColumn("node", n),
		newIntegerColumn("size", n, func(v int) int { return len(members[v]) }),
		data.Integers("subjects", r.Data.CountSubjects(members)),
		newIntegerColumn("component", n, func(v int) int { return int(component[v]) + 1 }),
	)
	for l, name := range r.getLensNames() {
		means := make([]float64, n)
		for v, rows := range members {
			for _, row := range rows {
				means[v] += r.cover.Lenses[l][row]
			}
			means[v] /= float64(len(rows))
		}
		t.Columns = append(t.Columns,
			newIntegerColumn(name+intervalSuffix, n, func(v int) int { return int(g.Clusters[v].Intervals[l]) + 1 }),
			data.Numbers(name+meanSuffix, means))
	}
	return t
}

func buildEdgeTable(g *mapper.Graph) *data.Table {
	edges := g.Edges()
	return data.NewTable(
		newIntegerColumn("from", len(edges), func(e int) int { return int(edges[e].From) + 1 }),
		newIntegerColumn("to", len(edges), func(e int) int { return int(edges[e].To) + 1 }),
		data.Integers("shared", g.Shared),
	)
}

func buildMemberTable(rows *data.Rows, members [][]int32) *data.Table {
	positions := slices.Concat(members...)
	nodes := make([]int32, 0, len(positions))
	for v := range members {
		for range members[v] {
			nodes = append(nodes, int32(v)+1)
		}
	}
	t := data.NewTable(
		data.Integers("node", nodes),
		newIntegerColumn("row", len(positions), func(i int) int { return rows.RowNumber(int(positions[i])) }),
	)
	if rows.Subject != nil {
		t.Subject = rows.Subject.Take(positions)
	}
	return t
}

func newIntegerColumn(name string, n int, cell func(i int) int) *data.Column {
	c := &data.Column{Name: name, Kind: data.Integer, Values: make([]float64, n)}
	for i := range c.Values {
		c.Values[i] = float64(cell(i))
	}
	return c
}

// computeCenters returns the mean of each node's features. A category contributes
// the proportion of each of its levels.
func computeCenters(f *geometry.Features, members [][]int32) [][]float64 {
	centers := make([][]float64, len(members))
	for v, rows := range members {
		sums := make([]float64, f.Matrix.Cols)
		for _, row := range rows {
			num.Axpy(1, f.Matrix.Row(int(row)), sums)
		}
		for j, c := range f.Columns {
			if c.Kind.IsDictionaryEncoded() {
				centers[v] = append(centers[v], countLevels(c, rows)...)
			} else {
				centers[v] = append(centers[v], sums[j])
			}
		}
		for j := range centers[v] {
			centers[v][j] /= float64(len(rows))
		}
	}
	return centers
}

func countLevels(c *data.Column, rows []int32) []float64 {
	counts := make([]float64, len(c.Levels))
	for _, row := range rows {
		counts[c.Codes[row]]++
	}
	return counts
}
