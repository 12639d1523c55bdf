package survival

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// readDataset reads a shared data set, and derives columns given as pairs of name and expression.
func readDataset(t testing.TB, name string, derived ...string) *data.Table {
	t.Helper()
	table := stagetest.ReadTable(t, "../../../testdata/"+name+".csv", "id")
	for pair := range slices.Chunk(derived, 2) {
		column, err := stagetest.ParseExpr(t, pair[1]).Eval(stagetest.NewEnv(t), pair[0], table, nil)
		if err != nil {
			t.Fatal(err)
		}
		table.Columns = append(table.Columns, column)
	}
	return table
}

// relevel puts the levels of a category in the given order.
func relevel(table *data.Table, name string, levels ...string) *data.Table {
	column := table.Column(name)
	for i, code := range column.Codes {
		column.Codes[i] = int32(slices.Index(levels, column.Levels[code]))
	}
	column.Levels = levels
	return table
}

func readVeteran(t testing.TB, derived ...string) *data.Table {
	return relevel(readDataset(t, "veteran", derived...), "celltype", "squamous", "smallcell", "adeno", "large")
}

func newCoxph(t testing.TB, table *data.Table, time stages.Column, event string, covariates ...string) *Coxph {
	s := stagetest.New[Coxph](CoxphStage)
	s.Data, s.Time, s.Event, s.Covariates = table, time, stagetest.ParseExpr(t, event), covariates
	return s
}

func newKaplanMeier(t testing.TB, table *data.Table, time stages.Column, event string, by ...string) *KaplanMeier {
	s := stagetest.New[KaplanMeier](KaplanMeierStage)
	s.Data, s.Time, s.Event, s.By = table, time, stagetest.ParseExpr(t, event), by
	return s
}

// mustRun returns a stage's result and its warnings, one per line.
func mustRun[R any](t testing.TB, stage func(*stages.Env) (*R, error)) (*R, string) {
	t.Helper()
	env := stagetest.NewEnv(t)
	r, err := stage(env)
	if err != nil {
		t.Fatal(err)
	}
	return r, strings.Join(env.Warnings, "\n")
}

func assertContains(t *testing.T, actual string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(actual, part) {
			t.Errorf("%q does not contain %q", actual, part)
		}
	}
}

func readReferenceCases[C any](t *testing.T, name string) []C {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Cases []C }
	if err := json.Unmarshal(content, &file); err != nil || len(file.Cases) == 0 {
		t.Fatalf("no cases in %s: %v", name, err)
	}
	return file.Cases
}

// tolerance allows the larger of a relative and an absolute error.
type tolerance struct{ relative, absolute float64 }

func (tol tolerance) assertClose(t *testing.T, label string, actual, expected float64) {
	t.Helper()
	if math.IsNaN(actual) && math.IsNaN(expected) {
		return
	}
	if !(math.Abs(actual-expected) <= max(tol.relative*math.Abs(expected), tol.absolute)) {
		t.Errorf("%s = %.12g, expected %.12g", label, actual, expected)
	}
}

// expectedColumns holds expected cells by column; nil is a missing cell.
type expectedColumns map[string][]*float64

// assertMatches compares a table with c, exactly in the columns that have no tolerance.
func (c expectedColumns) assertMatches(t *testing.T, label string, actual *data.Table, tolerances map[string]tolerance) {
	t.Helper()
	for name, cells := range c {
		if len(cells) != actual.Len {
			t.Fatalf("%s has %d rows, expected %d", label, actual.Len, len(cells))
		}
		for i, cell := range cells {
			expected := math.NaN()
			if cell != nil {
				expected = *cell
			}
			tolerances[name].assertClose(t, label+"."+name, actual.Column(name).Values[i], expected)
		}
	}
}
