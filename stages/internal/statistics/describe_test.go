package statistics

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

func readPBC(t *testing.T) *data.Table {
	return stagetest.ReadTable(t, "../../../testdata/pbc.csv", "id")
}

func mustRun[R any](t *testing.T, run func(*stages.Env) (R, error)) R {
	t.Helper()
	r, err := run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func assertClose(t *testing.T, name string, actual, expected, relative float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= relative*math.Abs(expected)) {
		t.Errorf("%s is %v, expected %v", name, actual, expected)
	}
}

func assertCells(t *testing.T, table *data.Table, column, expected string) {
	t.Helper()
	if actual := strings.Join(stagetest.FormatCells(table.Column(column)), " "); actual != expected {
		t.Errorf("%s is %s, expected %s", column, actual, expected)
	}
}

func newDescribe(t *data.Table, by stages.Columns, columns ...string) *Describe {
	s := stagetest.New[Describe](DescribeStage)
	s.Data, s.By, s.Columns, s.Missing = t, by, columns, "drop"
	return s
}

// Dagliati et al. print 0.727 for this row of their Table 1; R's chisq.test gives 0.728.
func TestDescribeReproducesPublishedSexRow(t *testing.T) {
	text := "phenotype,sex\n"
	for phenotype, n := range map[string][2]int{"A": {107, 191}, "B": {340, 574}, "C": {94, 159}} {
		text += strings.Repeat(phenotype+",m\n", n[0]) + strings.Repeat(phenotype+",f\n", n[1]-n[0])
	}
	s := newDescribe(stagetest.ParseTable(t, text, ""), stages.Columns{"phenotype"}, "sex")
	r := mustRun(t, s.Run)
	assertCells(t, r.Tests, "test", "chisq")
	assertCells(t, r.Summary, "count", "383 84 234 65 541 107 340 94")
	if p := *r.P["sex"]; math.Abs(p-0.728) > 0.0005 {
		t.Errorf("p is %v, expected 0.728", p)
	}
}

// The p-values are from R 4.5.3. Package hypothesis checks each test against many more references.
func TestDescribeSelectsDefaultTest(t *testing.T) {
	patients := readPBC(t)
	for _, c := range []struct {
		column, by, summary, test string
		p                         float64
	}{
		{"age", "sex", "mean", "welch", 0.00236499816169379},
		{"bili", "sex", "", "wilcoxon", 0.0289733943750484},
		{"age", "stage", "mean", "anova", 9.79879289681508e-05},
		{"bili", "stage", "", "kruskal", 4.14976262609015e-10},
		{"hepato", "stage", "", "chisq", 2.34947281867558e-15},
		{"hepato", "sex", "", "chisq", 0.469875687638535},
		{"sex", "stage", "", "fisher", 0.776580693729366},
	} {
		s := newDescribe(patients, stages.Columns{c.by}, c.column)
		s.Summary.All = c.summary
		r := mustRun(t, s.Run)
		assertCells(t, r.Tests, "test", c.test)
		assertClose(t, c.column+" by "+c.by, *r.P[c.column], c.p, 1e-7)
	}
}

func TestDescribeAdjustsColumnsAsOneFamily(t *testing.T) {
	s := newDescribe(readPBC(t), stages.Columns{"sex"}, "age", "bili", "hepato")
	s.Summary.By, s.Correction = map[string]string{"age": "mean"}, "holm"
	r := mustRun(t, s.Run)
	for column, expected := range map[string]float64{"age": 0.00709499448508138, "bili": 0.05794678875009681, "hepato": 0.46987568763853488} {
		assertClose(t, column, *r.P[column], expected, 1e-7)
	}
}

func TestDescribeQuartilesMatchR(t *testing.T) {
	var reference struct {
		Cases []struct {
			Name, File, Column string
			Samples            [][]float64
			Q1, Median, Q3     float64
		}
	}
	content, err := os.ReadFile("testdata/quantile.json")
	if err == nil {
		err = json.Unmarshal(content, &reference)
	}
	if err != nil || len(reference.Cases) == 0 {
		t.Fatal("no reference:", err)
	}
	for _, c := range reference.Cases {
		values := slices.Concat(c.Samples...)
		if c.File != "" {
			values = stagetest.ReadTable(t, "../../../testdata/"+c.File, "").Column(c.Column).Values
		}
		summary := mustRun(t, newDescribe(data.NewTable(data.Numbers("x", values)), nil, "x").Run).Summary
		for name, expected := range map[string]float64{"q1": c.Q1, "median": c.Median, "q3": c.Q3} {
			assertClose(t, c.Name+" "+name, summary.Column(name).Values[0], expected, 1e-12)
		}
	}
}
