package tables

import (
	"testing"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

const placeholderHint = "`missing: {\"age\": [999]}`"

func newPlaceholderTable(t *testing.T) *data.Table {
	t.Helper()
	table := stagetest.ParseTable(t, "id,day,age\na,1,999\na,2,50\nb,1,70", "id")
	table.Column("age").Placeholders = []column.Placeholder{{Column: "age", Text: "999", Values: []float64{999}}}
	return table
}

func TestExpressionsPropagatePlaceholders(t *testing.T) {
	table := newPlaceholderTable(t)
	for source, isAffected := range map[string]bool{
		"age": true, "age / 10": true, "age > 65": true, "bands(age, [65])": true, "lag(age)": true, "age / 999": true,
		"day": false, "age > 120 ? nil : age": false, "age == 999 ? 60 : age": false, "age in [998, 999]": false,
	} {
		c, err := stagetest.ParseExpr(t, source).Eval(stagetest.NewEnv(t), "x", table, table.Column("day"))
		if err != nil {
			t.Fatal(err)
		}
		if err := stages.RejectPlaceholders(c); (err != nil) != isAffected {
			t.Errorf("%s: actual %v", source, err)
		}
	}
}

func TestTableStagesPropagatePlaceholders(t *testing.T) {
	table, env := newPlaceholderTable(t), stagetest.NewEnv(t)
	means, err := (&Aggregate{Data: table, Mean: []string{"age"}}).Run(env)
	if err != nil {
		t.Fatal(err)
	}
	stacked, err := stackTables(env, []*data.Table{means.Table.Take([]int32{1}), means.Table})
	if err != nil {
		t.Fatal(err)
	}
	assertErrorContains(t, stages.RejectPlaceholders(stacked.Columns...), placeholderHint)
	if err := stages.RejectPlaceholders(stacked.Take([]int32{0, 2}).Columns...); err != nil {
		t.Errorf("rows without the placeholder: %v", err)
	}

	_, err = (&Filter{Data: table, Where: []stages.Expr{stagetest.ParseExpr(t, "age >= 65")}}).Run(env)
	assertErrorContains(t, err, placeholderHint)
	for _, condition := range []string{"age < 120", "day == 1"} {
		if _, err := (&Filter{Data: table, Where: []stages.Expr{stagetest.ParseExpr(t, condition)}}).Run(env); err != nil {
			t.Errorf("%s: %v", condition, err)
		}
	}
}

func TestPlaceholdersSurviveEncodingAndStopAnalyses(t *testing.T) {
	age, err := data.DecodeColumn("age", data.EncodeColumn(newPlaceholderTable(t).Column("age")))
	if err != nil {
		t.Fatal(err)
	}
	analysis := stages.Define(stages.Info{Name: "analysis"}, (*Aggregate).Run)
	_, err = analysis.Run(&Aggregate{Data: data.NewTable(age), By: []string{"age"}, Size: "n"}, stagetest.NewEnv(t))
	assertErrorContains(t, err, placeholderHint)
}
