package trajectory

import (
	"math"
	"testing"

	"github.com/phenoloom/phenoloom/internal/graph"
	"github.com/phenoloom/phenoloom/internal/graph/graphtest"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// attachRows adds a row for each edge of g, shared by its endpoints, and then one for each node.
func attachRows(g *graph.Graph) *data.Graph {
	edges := g.Edges()
	members := make([][]int32, g.NodeCount())
	for row, e := range edges {
		members[e.From] = append(members[e.From], int32(row))
		members[e.To] = append(members[e.To], int32(row))
	}
	for node := range members {
		members[node] = append(members[node], int32(len(edges)+node))
	}
	return &data.Graph{Len: len(edges) + g.NodeCount(), Members: members, Edges: edges}
}

func newCommunities(g *data.Graph) *Communities {
	s := stagetest.New[Communities](CommunitiesStage)
	s.Graph = g
	return s
}

func TestCommunitiesProveTheOptimaOfIgraphByDefault(t *testing.T) {
	for _, expected := range graphtest.LoadReferences(t) {
		r, warnings := runStage(t, newCommunities(attachRows(expected.Graph)).Run)
		if math.Abs(r.Modularity-expected.Modularity) > 1e-9 || !r.Proved || len(warnings) > 0 {
			t.Errorf("%s: modularity %v, proved %v, warnings %q; expected %v", expected.Name, r.Modularity, r.Proved, warnings, expected.Modularity)
		}
	}
}

func TestCommunitiesOfRows(t *testing.T) {
	// Two cliques, of which the second contains more rows. Rows 3 and 4 connect them.
	r, warnings := runStage(t, newCommunities(buildNerve(data.Rows{Len: 7},
		[]int32{0}, []int32{0}, []int32{0, 2}, []int32{0, 2, 3},
		[]int32{1, 2, 3}, []int32{1}, []int32{1, 4}, []int32{1, 5},
	)).Run)
	assertTableEqual(t, r.Nodes.Table(), "node,community", "1,2", "2,2", "3,2", "4,2", "5,1", "6,1", "7,1", "8,1")
	assertTableEqual(t, r.Rows, "community,community_share", "2,1", "1,1", "2,0.6666666666666666", "1,0.5", "1,1", "1,1", ",")
	assertTableEqual(t, r.Sizes, "community,nodes,rows", "1,4,4", "2,4,2")
	assertMessages(t, warnings, "no community: 1 of 7")
	if r.TiedRows != 1 || r.UnassignedRows != 1 {
		t.Errorf("%d rows tied and %d unassigned, expected one of each", r.TiedRows, r.UnassignedRows)
	}
}

func TestCommunitiesWarn(t *testing.T) {
	tests := []struct {
		name     string
		g        *graph.Graph
		budget   int
		proved   bool
		warnings []string
	}{
		{"no edges", graph.New(3, nil), 1, true, []string{"no edges"}},
		{"out of budget", graphtest.NewLattice(15, 1), 1, false, []string{"a larger budget"}},
		{"too large", graphtest.NewLattice(32, 1), 1, false, []string{"more than 1000 connected nodes"}},
		{"proof disabled", graphtest.NewLattice(15, 1), 0, false, nil},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s := &Communities{Graph: attachRows(test.g), Restarts: 1, Budget: test.budget}
			r, warnings := runStage(t, s.Run)
			assertMessages(t, warnings, test.warnings...)
			if r.Proved != test.proved || r.Proved == (r.UpperBound > r.Modularity) {
				t.Errorf("proved %v, with modularity %v and bound %v", r.Proved, r.Modularity, r.UpperBound)
			}
		})
	}
}
