package tables

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/expression"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/spill"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// newLargeTable returns a table of a little more than two batches, with missing values in every column but the subject.
func newLargeTable() *data.Table {
	const rowCount = 2*data.BatchRows + 77
	random := num.NewRand(1)
	ids, codes, days, values := make([]string, rowCount), make([]string, rowCount), make([]int, rowCount), make([]float64, rowCount)
	for row := range rowCount {
		ids[row], days[row], values[row] = "p"+strconv.Itoa(random.IntN(900)), random.IntN(50), random.Float64()
		if random.IntN(10) > 0 {
			codes[row] = "C" + strconv.Itoa(random.IntN(30))
		}
		if random.IntN(10) == 0 {
			values[row] = math.NaN()
		}
	}
	values[5], values[rowCount-5] = 999, 999
	value := data.Numbers("value", values)
	value.Placeholders = []column.Placeholder{{Column: "value", Text: "999", Values: []float64{999}}}
	return data.NewSubjectTable(data.Texts("id", ids), data.Texts("code", codes), data.Integers("day", days), value)
}

func makeLazy(t *data.Table) *data.Table {
	var columns []*data.Column
	for _, c := range t.All() {
		builder := spill.NewColumnBuilder(nil)
		_ = builder.Add(0, c) // only a file can fail
		columns = append(columns, builder.Build())
	}
	return data.NewSubjectTable(columns[0], columns[1:]...)
}

func parseExpr(t *testing.T, text string) (e stages.Expr) {
	t.Helper()
	if err := e.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return e
}

// describeRun returns all that a run of the stage gives: its error, warnings, metrics, and the bytes of its tables.
func describeRun(t *testing.T, d *stages.Definition, s stages.Stage, env *stages.Env) []string {
	t.Helper()
	result, err := d.Run(s, env)
	if err != nil {
		return []string{err.Error()}
	}
	description := append([]string{fmt.Sprint(result.Metrics)}, env.Warnings...)
	for _, output := range result.Outputs {
		table := output.(*data.Table)
		for _, c := range append([]*data.Column{table.RowNumbers("row", 0)}, table.All()...) {
			var encoded bytes.Buffer
			if _, err := data.WriteColumn(t.Context(), &encoded, c); err != nil {
				t.Fatal(err)
			}
			description = append(description, fmt.Sprintf("%s %x", c.Name, sha256.Sum256(encoded.Bytes())))
		}
	}
	return description
}

func TestStreamedRunEqualsMaterializedRun(t *testing.T) {
	table := newLargeTable()
	empty := table.Take([]int32{})
	derived := stages.Ordered[stages.Expr]{
		{Name: "value", Value: parseExpr(t, "1 / (day - 3)")}, {Name: "label", Value: parseExpr(t, `string(day) + lower(code)`)},
		{Name: "previous", Value: parseExpr(t, "lag(value)")}, {Name: "band", Value: parseExpr(t, "bands(day, [10, 20])")},
	}
	summarize := func(order stages.Column, by ...string) func(*data.Table) stages.Stage {
		return func(in *data.Table) stages.Stage {
			value := stages.Columns{"value"}
			s := &Aggregate{Data: in, By: by, Order: order, Mean: value, Median: value, Last: value, Mode: stages.Columns{"code"}, Size: "n"}
			if order != "" {
				s.Until = new(40.0)
			}
			return s
		}
	}
	for name, c := range map[string]struct {
		definition *stages.Definition
		newStage   func(*data.Table) stages.Stage
	}{
		"filter": {FilterStage, func(in *data.Table) stages.Stage {
			s := newFilter(t, in, "drop", "0.01 < value < 2", `code != "C1"`, "visit() > 2")
			s.Order = "day"
			return s

		}},
		"filter keep unknown": {FilterStage, func(in *data.Table) stages.Stage { return newFilter(t, in, "keep", "day < 45", "value < 0.001") }},
		"filter error":        {FilterStage, func(in *data.Table) stages.Stage { return newFilter(t, in, "error", "day > 3", "value < 1") }},
		"derive":              {DeriveStage, func(in *data.Table) stages.Stage { return &Derive{Data: in, Columns: derived, Order: "day"} }},
		"by subject":          {AggregateStage, summarize("day")},
		"by text and subject": {AggregateStage, summarize("day", "code", "id")},
		"by number":           {AggregateStage, summarize("day", "value")},
		"last error":          {AggregateStage, summarize("")},
		"join": {JoinStage, func(in *data.Table) stages.Stage {
			with := stagetest.ParseTable(t, "code,weight\nC1,1\nC2,2\nC2,3\nC99,4", "")
			return &Join{Data: in, With: with, By: stages.Columns{"code"}, Columns: stages.Columns{"weight"}, How: "inner", Partners: "several"}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			env := stagetest.NewEnv(t)
			env.MemoryLimit, env.Spill = 2<<20, spill.NewStore(100<<10, func() (string, error) { return t.TempDir(), nil }, env.RequireMemory)
			defer env.Spill.Close()
			expected := describeRun(t, c.definition, c.newStage(table), stagetest.NewEnv(t))
			if fails := len(expected) == 1; fails != strings.HasSuffix(name, "error") {
				t.Fatalf("unexpected result %q", expected)
			}
			if diff := cmp.Diff(expected, describeRun(t, c.definition, c.newStage(makeLazy(table)), env)); diff != "" {
				t.Error(diff)
			}
			if _, err := c.definition.Run(c.newStage(empty), stagetest.NewEnv(t)); err != nil {
				t.Errorf("empty table: %v", err)
			}
		})
	}
}

func TestBatchedEvaluationEqualsOneEvaluation(t *testing.T) {
	table := newLargeTable()
	table.Column("value").Placeholders = nil
	for _, text := range []string{
		"value * day", `code in ["C1", "C2"]`, `value > 0.5 ? "high" : code`, `code[0:2] ?? "none"`, "category(value > 0.99999)",
		`string(day * 7) < "3"`, "code + id", "subject_mean(value)", "3", "day * 2 ** 0 + int(value * 1e6) * (value > 0.99998 ? 9000000000000 : 1)",
	} {
		e := parseExpr(t, text)
		expected, expectedErr := e.Parsed.EvaluateRows(expression.Frame{Len: table.Len, Column: table.Column, Subject: table.Subject.Codes})
		actual, err := e.Eval(stagetest.NewEnv(t), "x", table, nil)
		if expectedErr != nil {
			assertErrorContains(t, err, expectedErr.Error())
		} else if err != nil || !bytes.Equal(data.EncodeColumn(&expected.Column), data.EncodeColumn(actual)) {
			t.Errorf("%s differs when it is evaluated in batches (error %v)", text, err)
		}
	}
}
