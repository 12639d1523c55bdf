package script

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func newScript(t *testing.T, name, text string, table *data.Table) *Script {
	s := &Script{Path: stagetest.NewFile(name, text), Data: table, Rows: "same"}
	program := s.resolveCommand()[0]
	if testing.Short() && program != "sh" {
		t.Skip("starts an interpreter")
	}
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	return s
}

func mustRun(t *testing.T, s *Script) *Result {
	t.Helper()
	env := stagetest.NewEnv(t)
	result, err := s.Run(env)
	if err != nil || env.Warnings != nil {
		t.Fatal(err, env.Warnings)
	}
	return result
}

// newEdgeCaseTable has every column kind, numbers with arbitrary bit patterns, and row numbers that differ from the row indices.
func newEdgeCaseTable() *data.Table {
	const rows = 2000
	texts := []string{"", "NA", "0042", " padded ", "=1+1", `"quoted", with a comma`, "two\nlines", "Zoë 中", `back\slash`, "#", "'"}
	edges := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, 0.1, 100000, math.MaxFloat64, math.SmallestNonzeroFloat64}
	random := num.NewRand(1)
	values := func(name string, kind data.Kind, value func(i int) float64) *data.Column {
		c := &data.Column{Name: name, Kind: kind}
		for i := range rows {
			c.Values = append(c.Values, value(i))
		}
		c.Values[rows-1] = math.NaN()
		return c
	}
	ids, notes, codes, odd := make([]string, rows), make([]string, rows), make([]int32, rows), []int32{}
	for i := range rows {
		ids[i], notes[i], codes[i] = texts[1+i%10], texts[i%len(texts)], int32(i%3-1)
		if i%2 == 1 {
			odd = append(odd, int32(i))
		}
	}
	return data.NewSubjectTable(data.Texts("id", ids),
		values("any bits", data.Number, func(int) float64 { return math.Float64frombits(random.Uint64()) }),
		values("usual", data.Number, func(int) float64 { return random.Normal() }),
		values("Âge (years), \"x\"", data.Number, func(i int) float64 { return edges[i/2%len(edges)] }),
		values("n", data.Integer, func(i int) float64 { return float64((i - 10) * 100000) }),
		values("flag", data.Boolean, func(i int) float64 { return float64(i / 2 % 2) }),
		values("when", data.Date, func(i int) float64 { return float64(30*i - 30000) }),
		values("at", data.DateTime, func(i int) float64 { return float64((i-50)*987_654_321) / 86_400_000 }),
		values("empty", data.Date, func(int) float64 { return math.NaN() }),
		data.Categories("grade", codes, []string{"low", "NA", "unused"}),
		data.Texts("note", notes),
	).Take(odd)
}

type formattedColumn struct {
	Name, Kind    string
	Levels, Cells []string
}

func formatColumns(t *data.Table) (columns []formattedColumn) {
	for _, c := range t.All() {
		s := formattedColumn{Name: c.Name, Kind: c.Kind.String(), Cells: stagetest.FormatCells(c)}
		if c.Kind == data.Category {
			s.Levels = c.Levels
		}
		columns = append(columns, s)
	}
	return columns
}

func TestTableRoundTrip(t *testing.T) {
	for name, text := range map[string]string{
		"a.sh": "cp in/data.csv out/table.csv",
		"a.py": "from phenoloom import *\nwrite_table(reversed(read_table()))",
		"a.R":  "source('phenoloom.R')\nd <- read_table()\nwrite_table(d[nrow(d):1, ])",
	} {
		for _, locale := range []string{"C", "C.UTF-8"} {
			t.Run(name+"/"+locale, func(t *testing.T) {
				t.Setenv("LC_ALL", locale)
				expected := newEdgeCaseTable()
				actual := mustRun(t, newScript(t, name, text, expected)).Table
				if diff := cmp.Diff(formatColumns(expected), formatColumns(actual)) + cmp.Diff(expected.Index, actual.Index); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestLibraries(t *testing.T) {
	for name, text := range map[string]string{
		"a.py": `from phenoloom import *
import random
write_table([], columns=[".row", "x"])
write_table([{"band": v, "n": len(read_table("other"))} for v in params("bands")], "extra", levels={"band": ["b", "a"]})
metric("k", float(param("k")), people=9)
metric("none", None)
metric("draw", random.random())
count_people("all", 100000)`,
		"a.R": `source("phenoloom.R")
write_table(read_table()[0, ])
write_table(data.frame(band = factor(params("bands"), c("b", "a")), n = nrow(read_table("other"))), "extra")
metric("k", as.numeric(param("k")), people = 9)
metric("none", NA)
metric("draw", runif(1))
count_people("all", 100000)`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newScript(t, name, text, data.NewTable(data.Numbers("x", nil)))
			s.Other, s.With = stagetest.ParseTable(t, "y\n1\n2\n3", ""), map[string][]string{"bands": {"a", "b"}, "k": {"0.25"}}
			actual := mustRun(t, s)
			expected := []formattedColumn{{"x", "number", nil, nil}, {"band", "category", []string{"b", "a"}, []string{"a", "b"}}, {"n", "integer", nil, []string{"3", "3"}}}
			if diff := cmp.Diff(expected, append(formatColumns(actual.Table), formatColumns(actual.Extra)...), cmpopts.EquateEmpty()); diff != "" {
				t.Error(diff)
			}
			if none, reported := actual.Metric["none"]; *actual.Metric["k"] != 0.25 || none != nil || !reported || actual.Count["all"] != 100000 {
				t.Errorf("got %v and %v", actual.Metric, actual.Count)
			}
			if *mustRun(t, s).Metric["draw"] != *actual.Metric["draw"] {
				t.Error("the same seed gave different random numbers")
			}
		})
	}
}

func TestFitFailure(t *testing.T) {
	for name, text := range map[string]string{"a.py": "from phenoloom import *", "a.R": "source('phenoloom.R')"} {
		t.Run(name, func(t *testing.T) {
			env := stagetest.NewEnv(t)
			_, err := newScript(t, name, text+"\nunfit('too few')\nnever()", nil).Run(env)
			if !errors.As(err, new(*stages.FitError)) || len(env.Warnings) != 1 || !strings.HasSuffix(env.Warnings[0], "\ntoo few") {
				t.Errorf("got %v and %q", err, env.Warnings)
			}
		})
	}
}

func TestUndeclaredColumnsOfNewRows(t *testing.T) {
	s := newScript(t, "a.sh", `printf 'who,code,y,word\n7,0042,1.5,a\n8,1,NA,NA\n' >out/table.csv`, nil)
	s.Rows, s.Subject = "new", "who"
	actual := mustRun(t, s).Table
	expected := []formattedColumn{
		{"who", "text", nil, []string{"7", "8"}}, {"code", "text", nil, []string{"0042", "1"}},
		{"y", "number", nil, []string{"1.5", ""}}, {"word", "text", nil, []string{"a", "NA"}},
	}
	if diff := cmp.Diff(expected, formatColumns(actual)); diff != "" || actual.Subject == nil {
		t.Error(diff)
	}
}

func TestScriptErrors(t *testing.T) {
	table := func(text string) string { return `printf '` + text + `' >out/table.csv` }
	metrics := func(text string) string { return `printf 'name,value,people\n` + text + `' >out/metrics.csv` }
	for text, expected := range map[string]string{
		"true":                     "wrote no table and no metric",
		"echo sorry; exit 3":       "a.sh failed with exit status 3; it printed:\nsorry",
		"seq 100000; false":        "earlier bytes omitted",
		table(``):                  "out/table.csv is empty",
		table(`y\n1`):              "no column .row",
		table(`.row,y\n1`):         "wrong number of fields",
		table(`.row,y,y\n1,1,1`):   `duplicate column name "y"`,
		table(`.row,\n1,1`):        "column 2 has no name",
		table(`.row\n3`):           `.row is "3" in row 1`,
		table(`.row,y\n,1`):        `.row is "" in row 1`,
		table(`.row\n2\n2`):        "both row 1 and row 2",
		table(`.row,id\n1,b`):      "has a different id",
		table(`.row,x\n1,high`):    `column "x" contains "high" in row 1`,
		table(`.row,g\n1,u\n2,w`):  `contains "w" in row 2, which is not one of its levels`,
		table(`.row,y\n1,\377`):    "invalid UTF-8",
		metrics(`m,text,`):         "must be a number",
		metrics(`m,1,\nm,2,`):      "reports m twice",
		metrics(`a b,1,`):          "invalid metric name",
		metrics(`m,1,-2`):          "must be a non-negative integer",
		"echo m,1 >out/counts.csv": "first line of out/counts.csv must be name,value",
		table(`y`) + "; printf 'column,type,level\\ny,real,' >out/table.types.csv": `the type "real"`,
	} {
		_, err := newScript(t, "a.sh", text, stagetest.ParseTable(t, "id,x,g\na,1,u\nb,2,v", "id")).Run(stagetest.NewEnv(t))
		if err == nil || !strings.Contains(err.Error(), expected) || len(err.Error()) > 9000 {
			t.Errorf("%s: got %.300v, expected %s", text, err, expected)
		}
	}
	missingProgram := &Script{Path: stagetest.NewFile("a.sh", ""), Command: []string{"no-such-program"}}
	if _, err := missingProgram.Run(stagetest.NewEnv(t)); err == nil || !strings.Contains(err.Error(), "cannot find the program no-such-program") {
		t.Errorf("got %v", err)
	}
}
