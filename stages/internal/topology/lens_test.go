package topology

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func loadVisits(t *testing.T) geometry.Geometry {
	return geometry.Geometry{
		Data:    stagetest.ReadTable(t, "../../../testdata/mapper_pbcseq.csv", "id"),
		Columns: stages.Features{"age", "bili", "chol", "albumin", "alk.phos", "ast", "platelet", "protime"},
		Metric:  metric.Cosine,
	}
}

// parseGeometry parses a table whose lines are separated by spaces, and uses every column as a feature.
func parseGeometry(t *testing.T, m metric.Metric, lines string) geometry.Geometry {
	g := geometry.Geometry{Data: stagetest.ParseTable(t, strings.ReplaceAll(lines, " ", "\n"), "id"), Metric: m}
	for _, c := range g.Data.Columns {
		g.Columns = append(g.Columns, c.Name)
	}
	return g
}

func assertEqual[T any](t *testing.T, label string, expected, actual T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual, cmpopts.EquateApprox(0, 1e-11)); diff != "" {
		t.Errorf("%s (-expected +actual):\n%s", label, diff)
	}
}

func assertContainsText(t *testing.T, expected string, actual ...string) {
	t.Helper()
	if !slices.ContainsFunc(actual, func(text string) bool { return strings.Contains(text, expected) }) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func assertErrorContains(t *testing.T, expected string, err error) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, expected %q", expected)
	}
	assertContainsText(t, expected, err.Error())
}

func newSchema(columns ...string) *data.Schema {
	o := &data.Schema{}
	for _, name := range columns {
		h := data.ColumnSchema{Name: name}
		if name == "died" {
			h.Outcomes = []data.Outcome{{Step: "visits", Column: name}}
		}
		o.PutColumns(h)
	}
	return o
}

func formatDiagnostics(c *stages.Check) (texts []string) {
	for _, p := range c.Diagnostics {
		texts = append(texts, p.Message+"; "+p.Hint)
	}
	return texts
}

func TestLensPreservesFunctionOrder(t *testing.T) {
	s := &Lens{Geometry: loadVisits(t), Functions: []string{"linf-centrality", "svd2", "day", "svd1", "density", "mds1", "pca1", "mean-distance"}}
	actual, err := s.Run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	for i, source := range map[int]string{0: "lens2", 2: "day", 3: "lens1"} {
		assertEqual(t, s.Functions[i], s.Data.Column(source).Values, actual.Lenses.Columns[i].Values)
	}
	s.Bandwidth, s.Functions = actual.Bandwidth, []string{"density"}
	again, err := s.Run(&stages.Env{})
	if err != nil {
		t.Fatal(err)
	}
	assertEqual(t, "density at the reported bandwidth", actual.Lenses.Column("density").Values, again.Lenses.Columns[0].Values)
}

func TestLensAcceptsGowerCategoriesAndExcludesConstants(t *testing.T) {
	env := stagetest.NewEnv(t)
	s := &Lens{Geometry: parseGeometry(t, metric.Gower, "x,site,same 0,a,7 1,b,7 4,c,7"), Functions: []string{"linf-centrality"}}
	actual, err := s.Run(env)
	if err != nil {
		t.Fatal(err)
	}
	assertEqual(t, "lens", []float64{1, (0.75 + 1) / 2, 1}, actual.Lenses.Columns[0].Values)
	assertContainsText(t, `excluded 1 of 3 features because they are constant: "same"`, env.Warnings...)
}

func TestLensRejectsInvalidInput(t *testing.T) {
	tests := []struct {
		metric                    metric.Metric
		lines, function, expected string
	}{
		{metric.Cosine, "x,y 1,2 0,0 3,1", "linf-centrality", "every feature is 0 in row 2"},
		{metric.Correlation, "x,y 1,2 3,1 2,2", "mds1", "every feature has the same value in row 3"},
		{metric.Cosine, "x,y 1,2 3,2", "density", `at least 2 nonconstant features, and "x" is the only one`},
		{metric.Jaccard, "x,y 1,2 0,1", "density", `column "y" is outside 0 to 1 in row 1`},
		{metric.Euclidean, "x,y 1,2 ,3 2,1", "pca1", `column "x" is missing in row 2`},
		{metric.Gower, "x,y a,2 ,3 b,1", "mds1", `column "x" is missing in row 2`},
		{metric.Euclidean, "x,y 1,2 1e200,3", "pca1", `column "x" exceeds ±1e+50 in row 2`},
		{metric.Euclidean, "x,sex 1,f 2,m", "svd1", `column "sex" is a category, and the euclidean metric requires numbers`},
		{metric.Gower, "x,sex 1,f 2,m", "pca1", `column "sex" is a category, and pca requires numbers`},
		{metric.Euclidean, "x,y 1,2 2,4 4,8", "pca2", "cannot compute pca2: the data has rank 1"},
		{metric.Euclidean, "x,y 1,2 2,3 4,8", "svd3", "cannot compute svd3: the data has rank 2"},
		{metric.Euclidean, "x,y 0,0 0,1 1,0 1,1", "mean-distance", `the lens "mean-distance" is constant`},
		{metric.Cosine, "x,y 0.1,0.7 0.3,2.1 1,7", "mean-distance", `"mean-distance" is constant`},
		{metric.Cosine, "x,y 0.1,0.7 0.3,2.1 1,7", "mds1", "cannot compute mds1"},
		{metric.Euclidean, "x,y 1,2 1,3", "x", `the lens "x" is constant`},
		{metric.Euclidean, "x,y 1,2 1,2", "svd1", "every feature is constant"},
		{metric.Euclidean, "x,y 1,2", "svd1", "fewer than 2 rows"},
		{metric.Euclidean, "x,y", "x", "fewer than 2 rows"},
	}
	for _, test := range tests {
		t.Run(test.expected, func(t *testing.T) {
			_, err := (&Lens{Geometry: parseGeometry(t, test.metric, test.lines), Functions: []string{test.function}}).Run(stagetest.NewEnv(t))
			assertErrorContains(t, test.expected, err)
		})
	}
}

func TestLensCheck(t *testing.T) {
	for expected, s := range map[string]*Lens{
		`neither a lens function nor a column of data; did you mean "linf-centrality"`: {Functions: []string{"linf_centrality"}},
		`functions lists "svd1" twice`:                   {Functions: []string{"svd1", "svd1"}},
		"exceeds the highest supported axis, pca20":      {Functions: []string{"pca21"}},
		`"died" is an outcome`:                           {Functions: []string{"died"}},
		"bandwidth applies only to the function density": {Functions: []string{"x"}, Bandwidth: new(1.0)},
		"functions is empty":                             {},
	} {
		s.Columns = stages.Features{"x"}
		assertContainsText(t, expected, formatDiagnostics(LensStage.Check(s, "step", "task", map[string]*data.Schema{"data": newSchema("x", "died")}))...)
	}
}
