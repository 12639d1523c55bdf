// Package trajectory turns a Mapper graph into temporal phenotypes, after
// Dagliati et al. 2020, "Using topological data analysis and pseudo time series
// to infer temporal phenotypes from electronic health records". It provides the
// stages communities, mst and jaccard-assign.
//
// Nodes, communities and trajectories are numbered from 0 internally, and from 1
// in all output.
package trajectory

import (
	"slices"

	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// A Partition assigns each node of a graph to a community.
type Partition struct {
	Community []int32     `cbor:"Community"` // of each node
	Count     int         `cbor:"Count"`
	Edges     []data.Edge `cbor:"Edges"`    // of the graph, to detect use with a different graph
	Subjects  []int       `cbor:"Subjects"` // in each node
}

// TypeName implements [data.Value].
func (*Partition) TypeName() string { return "partition" }

// Table implements [data.Tabular], with a row per node.
func (p *Partition) Table() *data.Table {
	return data.NewTable(geometry.NewOrdinalColumn("node", len(p.Community)), geometry.NewNumberedCategory("community", p.Community, p.Count))
}

// dropDissolved returns the trajectories of the phenotypes that are not dissolved, keeping their numbers.
func dropDissolved(t *geometry.Trajectories, dissolved []bool) *geometry.Trajectories {
	kept := *t
	kept.Paths = slices.Clone(t.Paths)
	for i, p := range t.Phenotype {
		if dissolved[p] {
			kept.Paths[i] = nil
		}
	}
	return &kept
}

// countRowsPerGroup returns the number of distinct rows in each of n groups of
// nodes.
func countRowsPerGroup(nodesOfRow [][]int32, group []int32, n int) []int {
	rows, latest := make([]int, n), make([]int, n)
	for row, nodes := range nodesOfRow {
		for _, node := range nodes {
			if g := group[node]; latest[g] != row+1 {
				latest[g] = row + 1
				rows[g]++
			}
		}
	}
	return rows
}

func sumCounts(counts []int) (sum int) {
	for _, n := range counts {
		sum += n
	}
	return sum
}
