package topology

import (
	"errors"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/internal/mapper"
	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// newDiamondMapper returns a loop whose three intervals contain its left end, its two sides and its right end.
func newDiamondMapper(t *testing.T) *Mapper {
	s := stagetest.New[Mapper](MapperStage)
	s.Geometry = parseGeometry(t, metric.Euclidean, "id,x,y,state a,0,0,1 a,2,2,1 b,2,-2,1 b,4,2,2 c,4,-2,3 c,6,0,3 d,3,2,2 d,3,-2,")
	s.Columns, s.Lenses = stages.Features{"x", "y"}, stages.Columns{"x"}
	s.Intervals, s.Overlap, s.Bins = []int{3}, 0, 4
	return s
}

func newVisitsMapper(t *testing.T) *Mapper {
	s := stagetest.New[Mapper](MapperStage)
	s.Geometry, s.Lenses = loadVisits(t), stages.Columns{"lens1", "lens2"}
	s.Intervals, s.Overlap, s.Bins = []int{10, 6}, 0.4, 6
	return s
}

func runMapper(t *testing.T, s *Mapper, env *stages.Env) *MapperResult {
	t.Helper()
	result, err := s.Run(env)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func formatCells(t *data.Table) map[string][]string {
	columns := map[string][]string{}
	for _, c := range t.All() {
		columns[c.Name] = stagetest.FormatCells(c)
	}
	return columns
}

func TestMapperDescribesALoop(t *testing.T) {
	s, env := newDiamondMapper(t), stagetest.NewEnv(t)
	s.Label = "state"
	actual := runMapper(t, s, env)

	assertEqual(t, "members", [][]int32{{0, 1, 2}, {1, 3, 6}, {2, 4, 7}, {3, 4, 5}}, actual.Graph.Members)
	assertEqual(t, "center", []float64{3, 2}, actual.Graph.Centers[1])
	assertEqual(t, "counts", []int{4, 4, 1, 1}, []int{actual.NodeCount, actual.EdgeCount, actual.Components, actual.Cycles})
	assertEqual(t, "path length", 8.0/6, actual.PathLength)
	assertEqual(t, "edges", map[string][]string{
		"from": {"1", "1", "2", "3"}, "to": {"2", "3", "4", "4"}, "shared": {"1", "1", "1", "1"},
	}, formatCells(actual.Edges))
	assertEqual(t, "subjects", []float64{2, 3, 3, 2}, actual.Nodes.Column("subjects").Values)
	assertEqual(t, "intervals", []float64{1, 2, 2, 3}, actual.Nodes.Column("x_interval").Values)
	assertEqual(t, "means", []float64{4.0 / 3, 3, 3, 14.0 / 3}, actual.Nodes.Column("x_mean").Values)
	assertEqual(t, "member rows", []string{"1", "2", "3", "2", "4", "7"}, formatCells(actual.Members)["row"][:6])
	assertEqual(t, "member subjects", []string{"a", "a", "b", "a", "b", "d"}, formatCells(actual.Members)["id"][:6])
	assertEqual(t, "labels", []string{"1", "2", "1", "3"}, formatCells(actual.Labels)["label"])
	// The states have 3, 2 and 2 rows, and 2, 1 and 1 nodes.
	assertEqual(t, "label correlation", new(1.0), actual.LabelCorrelation)
	assertContainsText(t, `label "state" is missing in 1 of 8 rows`, env.Warnings...)
}

func TestMapperLargestComponentFraction(t *testing.T) {
	s := newDiamondMapper(t)
	s.Geometry = parseGeometry(t, metric.Euclidean, "x 0 1 2 3 20")
	actual := runMapper(t, s, stagetest.NewEnv(t))
	assertEqual(t, "components", 2, actual.Components)
	assertEqual(t, "largest component fraction", 0.8, actual.LargestComponentFraction)
}

func TestMapperCentersUseLevelProportions(t *testing.T) {
	s := newDiamondMapper(t)
	s.Geometry, s.Intervals, s.Bins = parseGeometry(t, metric.Gower, "sex,x f,1 f,2 f,3 m,6"), []int{1}, 1
	assertEqual(t, "centers", [][]float64{{0.75, 0.25, 3}}, runMapper(t, s, stagetest.NewEnv(t)).Graph.Centers)
}

func TestMapperPairsLensesByRowIdentity(t *testing.T) {
	s := newVisitsMapper(t)
	fullTable := s.Data
	s.Data = fullTable.Take([]int32{900, 5, 17, 400, 3, 700, 701})
	expected := runMapper(t, s, stagetest.NewEnv(t))

	s.Lens, s.Lenses = fullTable.With(fullTable.Column("lens1"), fullTable.Column("lens2")), nil
	assertEqual(t, "nodes", formatCells(expected.Nodes), formatCells(runMapper(t, s, stagetest.NewEnv(t)).Nodes))

	s.Lens = s.Lens.Take([]int32{3, 5, 17, 400, 700, 701})
	_, err := s.Run(stagetest.NewEnv(t))
	assertErrorContains(t, "lens has no values for row 901 of data", err)
}

func TestMapperMemoizesForests(t *testing.T) {
	stored, env := map[string][]byte{}, stagetest.NewEnv(t)
	env.Memo = func(memoKey stages.MemoKey, compute func() ([]byte, error)) (b []byte, err error) {
		for _, key := range []string{"bins", "edges", "label", "resamples"} {
			if !slices.Contains(memoKey.Ignores, key) {
				t.Errorf("%s depends on %s", memoKey.Name, key)
			}
		}
		if stored[memoKey.Name] == nil {
			stored[memoKey.Name], err = compute()
		}
		return stored[memoKey.Name], err
	}
	s := newVisitsMapper(t)
	s.Resamples = 2
	runMapper(t, s, env)

	s.Bins, s.Edges, s.Resamples = 12, mapper.Grid, 3
	memoized, unmemoized := runMapper(t, s, env), runMapper(t, s, stagetest.NewEnv(t))
	assertEqual(t, "nodes", formatCells(unmemoized.Nodes), formatCells(memoized.Nodes))
	assertEqual(t, "edges", formatCells(unmemoized.Edges), formatCells(memoized.Edges))
	assertEqual(t, "stability", *unmemoized.Stability, *memoized.Stability)
}

func TestMapperRejectsInvalidInput(t *testing.T) {
	tests := []struct {
		expected   string
		isFitError bool
		change     func(s *Mapper)
	}{
		{`the lens "day" is constant`, true, func(s *Mapper) {
			clear(s.Data.Column("day").Values)
			s.Lenses[0] = "day"
		}},
		{"more than 1000 cells per row; use fewer", true, func(s *Mapper) { s.Intervals, s.Overlap = []int{100}, 0.99 }},
		{"stability requires at least 4 subjects", true, func(s *Mapper) { s.Data, s.Resamples = s.Data.Take([]int32{0, 1, 2, 3, 4}), 5 }},
		{`label "bili" has`, false, func(s *Mapper) { s.Label = "bili" }},
		{`column "note" has type text`, false, func(s *Mapper) {
			s.Data.Columns = append(s.Data.Columns, s.Data.Subject.WithName("note"))
			s.Columns, s.Metric = append(s.Columns, "note"), metric.Gower
		}},
	}
	for _, test := range tests {
		t.Run(test.expected, func(t *testing.T) {
			s := newVisitsMapper(t)
			test.change(s)
			_, err := s.Run(stagetest.NewEnv(t))
			assertErrorContains(t, test.expected, err)
			_, isFitError := errors.AsType[*stages.FitError](err)
			assertEqual(t, "is a fit error", test.isFitError, isFitError)
		})
	}
}

func TestMapperCheck(t *testing.T) {
	check := func(s *Mapper, lens *data.Schema) *stages.Check {
		inputs := map[string]*data.Schema{"data": newSchema("x", "died")}
		if lens != nil {
			inputs["lens"] = lens
		}
		s.Columns = stages.Features{"x"}
		return MapperStage.Check(s, "step", "task", inputs)
	}
	assertContainsText(t, "requires at least one lens", formatDiagnostics(check(&Mapper{}, nil))...)
	assertContainsText(t, `"died" is an outcome`, formatDiagnostics(check(&Mapper{Lenses: stages.Columns{"died"}}, nil))...)
	assertContainsText(t, `lens has no column "x"`, formatDiagnostics(check(&Mapper{Lenses: stages.Columns{"x"}}, newSchema("svd1")))...)
	assertContainsText(t, "intervals has 3 numbers", formatDiagnostics(check(&Mapper{Intervals: []int{1, 2, 3}}, newSchema("svd1", "svd2")))...)

	c := check(&Mapper{Intervals: []int{5}, Label: "died"}, newSchema("svd1"))
	assertEqual(t, "diagnostics", nil, formatDiagnostics(c))
	assertEqual(t, "nodes", []string{"node", "size", "subjects", "component", "svd1_interval", "svd1_mean"}, c.Output("nodes").ColumnNames())
	for name, outcomes := range map[string]int{"graph": 0, "stability": 0, "labels": 1, "label_correlation": 1} {
		assertEqual(t, "outcomes that reach "+name, outcomes, len(c.OutputLineage(name).Outcomes))
	}
}
