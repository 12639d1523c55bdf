package trajectory

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// buildResult returns the tables and metrics of a tree and its trajectories.
func (s *MST) buildResult(tree *rootedForest, trajectories *geometry.Trajectories) *MSTResult {
	r := &MSTResult{
		Trajectories:    trajectories,
		Edges:           s.buildEdgeTable(tree),
		Nodes:           s.buildNodeTable(tree),
		TrajectoryCount: len(trajectories.Paths),
		Phenotypes:      len(trajectories.Phenotypes),
		Root:            int(tree.root) + 1,
		Weight:          num.Sum(tree.weights),
		UnreachedRows:   s.Graph.Len,
	}
	r.Paths = buildPathTable(trajectories, r.Nodes)
	reached := make([]bool, s.Graph.Len)
	for node, rows := range s.Graph.Members {
		if tree.Depth[node] < 0 {
			r.UnreachedNodes++
			continue
		}
		for _, row := range rows {
			if !reached[row] {
				reached[row] = true
				r.UnreachedRows--
			}
		}
	}
	return r
}

func (s *MST) buildEdgeTable(tree *rootedForest) *data.Table {
	n, members := len(tree.edges), s.Graph.Members
	from, to, rows, reached := make([]int32, n), make([]int32, n), make([]int, n), make([]bool, n)
	for i, e := range tree.edges {
		if tree.Parent[e.From] == e.To {
			e.From, e.To = e.To, e.From
		}
		from[i], to[i], reached[i] = e.From+1, e.To+1, tree.Depth[e.From] >= 0
		rows[i] = len(intersectRows(members[e.From], members[e.To]))
	}
	return data.NewTable(
		data.Integers("from", from), data.Integers("to", to), data.Numbers("weight", tree.weights),
		data.Integers("rows", rows), data.Booleans("reached", reached),
	)
}

func (s *MST) buildNodeTable(tree *rootedForest) *data.Table {
	n := len(s.Graph.Members)
	rows, depth := make([]int, n), data.Integers("depth", tree.Depth)
	for node, members := range s.Graph.Members {
		rows[node] = len(members)
		if tree.Depth[node] < 0 {
			depth.Values[node] = math.NaN()
		}
	}
	t := data.NewTable(geometry.NewOrdinalColumn("node", n), data.Integers("rows", rows), geometry.NewOrdinalColumn("parent", n).Take(tree.Parent), depth)
	if tree.nodeTimes != nil {
		t.Columns = append(t.Columns, data.Numbers("time", tree.nodeTimes))
	}
	if p := s.Communities; p != nil {
		t.Columns = append(t.Columns, geometry.NewNumberedCategory("community", p.Community, p.Count))
	}
	return t
}

// buildPathTable repeats the rows of the node table along each trajectory.
func buildPathTable(trajectories *geometry.Trajectories, nodes *data.Table) *data.Table {
	var trajectory []int32
	for i, path := range trajectories.Paths {
		trajectory = append(trajectory, slices.Repeat([]int32{int32(i)}, len(path))...)
	}
	t := data.NewTable(trajectories.Columns(trajectory)...)
	visited := slices.Concat(trajectories.Paths...)
	for _, c := range nodes.Columns {
		if c.Name != "parent" {
			t.Columns = append(t.Columns, c.Take(visited))
		}
	}
	return t
}
