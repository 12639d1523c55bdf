package trajectory

import (
	"math"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/internal/graph/graphtest"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

type phenotypeList = stages.Ordered[[]int]

func newMST(days []float64, members ...[]int32) *MST {
	s := stagetest.New[MST](MSTStage)
	s.Data, s.Time = data.NewTable(data.Numbers("day", days)), "day"
	s.Graph = buildNerve(s.Data.Rows, members...)
	return s
}

// newCycleMST returns a cycle 1-2-3-4 with a pendant edge 3-5. Node 2 is the earliest, and its
// edges have weights 0 and 10; 3-4 has weight 20, 3-5 has 40 and 1-4 has 50.
func newCycleMST() *MST {
	return newMST([]float64{0, 10, 20, 50, 40, 60}, []int32{0, 3}, []int32{0, 1}, []int32{1, 2, 4}, []int32{2, 3}, []int32{4, 5})
}

func TestMSTWeightMatchesIgraph(t *testing.T) {
	for _, expected := range graphtest.LoadReferences(t) {
		g := attachRows(expected.Graph)
		days := slices.Concat(expected.Weights, make([]float64, expected.Graph.NodeCount()))
		r, _ := runStage(t, newMST(days, g.Members...).Run)
		if r.Edges.Len != expected.ForestEdges || math.Abs(r.Weight/expected.ForestWeight-1) > 1e-10 {
			t.Errorf("%s: %d edges have total weight %v, expected %d and %v", expected.Name, r.Edges.Len, r.Weight, expected.ForestEdges, expected.ForestWeight)
		}
	}
}

func TestMSTTables(t *testing.T) {
	s := newCycleMST()
	s.Communities = &Partition{Community: []int32{2, 0, 0, 1, 1}, Count: 3, Edges: s.Graph.Edges}
	r, warnings := runStage(t, s.Run)
	assertMessages(t, warnings)
	assertTableEqual(t, r.Trajectories.Table(), "trajectory,phenotype,nodes,path", "1,B,2,2 1", "2,A,3,2 3 4", "3,A,3,2 3 5")
	assertTableEqual(t, r.Edges, "from,to,weight,rows,reached", "2,1,0,1,true", "2,3,10,1,true", "3,4,20,1,true", "3,5,40,1,true")
	assertTableEqual(t, r.Nodes, "node,rows,parent,depth,time,community",
		"1,2,2,1,25,3", "2,2,,0,5,1", "3,3,2,1,23.333333333333332,1", "4,2,3,2,35,2", "5,2,3,2,50,2")
	assertTableEqual(t, r.Paths.Take([]int32{0, 1, 2}), "trajectory,phenotype,node,rows,depth,time,community",
		"1,B,2,2,0,5,1", "1,B,1,2,1,25,3", "2,A,2,2,0,5,1")
}

func TestMSTTrajectories(t *testing.T) {
	centers := [][]float64{{0, 0}, {0, 9}, {1, 1}, {1, 0}, {2, 1}}
	proportions := [][]float64{{0.5, 0}, {0.5, 0.5}, {1, 0.5}, {1, 1}, {0, 0.5}}
	tests := []struct {
		name     string
		change   func(*MST)
		expected []string
		weight   float64
	}{
		{"one phenotype each", func(*MST) {}, []string{"1,A,2,2 1", "2,B,3,2 3 4", "3,C,3,2 3 5"}, 70},
		{"as listed", func(s *MST) {
			s.Phenotypes = phenotypeList{{Name: "slow", Value: []int{3, 1}}, {Name: "fast", Value: []int{2}}}
		},
			[]string{"1,slow,2,2 1", "2,fast,3,2 3 4", "3,slow,3,2 3 5"}, 70},
		{"a leaf as root", func(s *MST) { s.Root = new(5) }, []string{"1,A,4,5 3 2 1", "2,B,3,5 3 4"}, 70},
		{"by index, without time", func(s *MST) { s.Weights, s.Root, s.Time, s.Data = "index", new(1), "", nil },
			[]string{"1,A,2,1 4", "2,B,4,1 2 3 5"}, 1.5 + 2.5 + 2.5 + 4},
		{"by distance", func(s *MST) { s.Weights, s.Graph.Metric, s.Graph.Centers = "distance", "euclidean", centers },
			[]string{"1,A,4,2 3 4 1", "2,B,3,2 3 5"}, 3 + math.Sqrt(65)},
		{"by distance between proportions", func(s *MST) { s.Weights, s.Graph.Metric, s.Graph.Centers = "distance", "jaccard", proportions },
			[]string{"1,A,2,2 1", "2,B,3,2 3 4", "3,C,3,2 3 5"}, 1.0/2 + 1.0/3 + 1.0/4 + 2.0/3},
		{"data in another order", func(s *MST) { s.Data = s.Data.Take([]int32{5, 3, 1, 0, 2, 4}) },
			[]string{"1,A,2,2 1", "2,B,3,2 3 4", "3,C,3,2 3 5"}, 70},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s := newCycleMST()
			test.change(s)
			r, _ := runStage(t, s.Run)
			assertTableEqual(t, r.Trajectories.Table(), slices.Insert(test.expected, 0, "trajectory,phenotype,nodes,path")...)
			if math.Abs(r.Weight-test.weight) > 1e-12 {
				t.Errorf("weight %v, expected %v", r.Weight, test.weight)
			}
		})
	}
}

func TestMSTStartsInLargestComponent(t *testing.T) {
	// Nodes 1 to 3 are the earliest, but disconnected. Nodes 4 and 5 have equal times.
	s := newMST([]float64{0, 0, 5, 5, 5, 9}, []int32{0}, []int32{1}, []int32{1}, []int32{2}, []int32{2, 3, 4}, []int32{4, 5})
	r, warnings := runStage(t, s.Run)
	if r.Root != 5 || r.UnreachedNodes != 3 || r.UnreachedRows != 2 {
		t.Errorf("root %d misses %d nodes and %d rows, expected 5, 3 and 2", r.Root, r.UnreachedNodes, r.UnreachedRows)
	}
	assertMessages(t, warnings, "3 of its 6 nodes, or 2 of its 6 rows")
	assertTableEqual(t, r.Edges, "from,to,weight,rows,reached", "2,3,0,1,false", "5,4,5,1,true", "5,6,5,1,true")
	assertTableEqual(t, r.Nodes.Take([]int32{0}), "node,rows,parent,depth,time", "1,1,,,0")
}

func TestMSTRejectsInvalidInput(t *testing.T) {
	getDayColumn := func(s *MST) *data.Column { return s.Data.Columns[0] }
	tests := []struct {
		expected   string
		isFitError bool
		change     func(*MST)
	}{
		{`"day" is missing in row 3`, false, func(s *MST) { getDayColumn(s).Values[2] = math.NaN() }},
		{`"day" is too large for a time in row 2`, false, func(s *MST) { getDayColumn(s).Values[1] = 1e308 }},
		{`"day" contains calendar dates`, false, func(s *MST) { getDayColumn(s).Kind = data.Date }},
		{`"day" has type text`, false, func(s *MST) { *getDayColumn(s) = *data.Texts("day", make([]string, 6)) }},
		{"data is missing rows 2, 6 of the graph", false, func(s *MST) { s.Data = s.Data.Take([]int32{0, 2, 3, 4}) }},
		{"another graph", false, func(s *MST) { s.Communities = &Partition{Community: make([]int32, 5), Count: 1} }},
		{"no edges, and so no trajectories", true, func(s *MST) { s.Graph.Edges = nil }},
		{"nodes are 1 to 5", true, func(s *MST) { s.Root = new(6) }},
		{"node 5, which has no edges", true, func(s *MST) { s.Root, s.Graph.Edges = new(5), s.Graph.Edges[:4] }},
		{"lists trajectory 4, but the tree has only 3", true, func(s *MST) { s.Phenotypes = phenotypeList{{Name: "A", Value: []int{4}}} }},
		{"omits 1, 3;", true, func(s *MST) { s.Phenotypes = phenotypeList{{Name: "A", Value: []int{2}}} }},
		{"undefined at the centre of node 2", true, func(s *MST) {
			s.Weights, s.Graph.Metric, s.Graph.Centers = "distance", "cosine", [][]float64{{1}, {0}, {1}, {1}, {1}}
		}},
	}
	for _, test := range tests {
		s := newCycleMST()
		test.change(s)
		_, err := s.Run(&stages.Env{})
		assertError(t, err, test.expected, test.isFitError)
	}
}

func TestMSTCheck(t *testing.T) {
	tests := []struct {
		s        MST
		hasData  bool
		expected []string
	}{
		{MST{Weights: "time", Time: "day"}, true, nil},
		{MST{Weights: "index", Root: new(1)}, false, nil},
		{MST{Weights: "time", Time: "day"}, false, []string{"data is not set"}},
		{MST{Weights: "time"}, true, []string{"time is not set"}},
		{MST{Weights: "distance"}, false, []string{"no earliest node"}},
		{MST{Weights: "time", Time: "day", Phenotypes: phenotypeList{{Name: "A", Value: []int{0, 1}}, {Name: "B", Value: []int{1}}, {Name: "C"}}},
			true, []string{"numbered from 1", `under "A" and again under "B"`, "at least one trajectory"}},
	}
	for _, test := range tests {
		inputs := map[string]*data.Schema{"graph": {}}
		if test.hasData {
			inputs["data"] = &data.Schema{Columns: []data.ColumnSchema{{Name: "day"}}}
		}
		assertMessages(t, listDiagnostics(MSTStage.Check(&test.s, "tree", "tree", inputs)), test.expected...)
	}
}

func TestFormatLetters(t *testing.T) {
	for i, expected := range map[int]string{0: "A", 25: "Z", 26: "AA", 52: "BA", 701: "ZZ", 702: "AAA"} {
		if actual := formatLetters(i); actual != expected {
			t.Errorf("formatLetters(%d) = %q, expected %q", i, actual, expected)
		}
	}
}

func TestMSTPrunesOutlyingVisits(t *testing.T) {
	// A path of four nodes. The first and the last contain one visit, and the first is the earliest.
	s := newMST([]float64{0, 0, 0, 5, 6, 9}, []int32{0}, []int32{0, 1, 2, 3}, []int32{3, 4, 5}, []int32{5})
	s.Graph.Subject = data.Texts("id", []string{"a", "b", "c", "a", "b", "c"})
	r, _ := runStage(t, s.Run)
	assertTableEqual(t, r.Trajectories.Table(), "trajectory,phenotype,nodes,path", "1,A,4,1 2 3 4")

	s.Start, s.MinLeaf = "first-visits", 2
	r, _ = runStage(t, s.Run)
	assertTableEqual(t, r.Trajectories.Table(), "trajectory,phenotype,nodes,path", "1,A,2,2 3")
	if r.PrunedNodes != 2 {
		t.Errorf("%d nodes were pruned, expected 2", r.PrunedNodes)
	}

	s.MinLeaf = 4
	_, err := s.Run(stagetest.NewEnv(t))
	assertError(t, err, "lower min_leaf", true)
}
