package tables

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func newDerive(t *testing.T, table *data.Table, order stages.Column, definitions ...string) *Derive {
	t.Helper()
	s := &Derive{Data: table, Order: order}
	for _, definition := range definitions {
		name, source, _ := strings.Cut(definition, ": ")
		s.Columns = append(s.Columns, stages.Entry[stages.Expr]{Name: name, Value: stagetest.ParseExpr(t, source)})
	}
	return s
}

func TestDerive(t *testing.T) {
	env, table := stagetest.NewEnv(t), newVisitTable(t)
	r, err := newDerive(t, table, "day", "bili: log2(bili)", "change: bili - first_observed(bili)", "n: visit()").Run(env)
	if err != nil {
		t.Fatal(err)
	}
	assertTableEqual(t, r.Table, `
		id,bili,change,n
		b,2,0,2
		a,0,0,1
		b,,,1
		c,1,0,1
		b,,,3
		a,1.584962500721156,1.584962500721156,2`)
	assertMessages(t, env.Warnings, "bili is undefined, and so missing, in 1 of 6 rows")
	if diff := cmp.Diff([]map[string]int{{"bili": 2, "change": 2, "n": 0}, {"bili": 5}}, []map[string]int{r.MissingCounts, r.ChangedCounts}); diff != "" {
		t.Error(diff)
	}
	if actual := table.Column("bili").Values[0]; actual != 4 {
		t.Errorf("the input was modified to %v", actual)
	}
}

// REDCap exports an unticked box as 0 even if its form was never filled in.
func TestDeriveSetsUnansweredCheckboxesMissing(t *testing.T) {
	table := stagetest.ParseTable(t, "complete,asthma\n2,1\n2,0\n0,0", "")
	r, err := newDerive(t, table, "", "asthma: complete == 0 ? nil : asthma").Run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	if actual := stagetest.FormatCells(r.Table.Column("asthma")); !cmp.Equal(actual, []string{"1", "0", ""}) || r.ChangedCounts["asthma"] != 1 {
		t.Errorf("actual %q, with %d changed", actual, r.ChangedCounts["asthma"])
	}
}

func TestDeriveWarnsOfTiedVisits(t *testing.T) {
	env := stagetest.NewEnv(t)
	if _, err := newDerive(t, newVisitTable(t), "age", "n: visit()").Run(env); err != nil {
		t.Fatal(err)
	}
	assertMessages(t, env.Warnings, "3 of 6 rows have the same age", "n is undefined, and so missing, in 1 of 6 rows")
}

func TestDeriveErrorNamesColumn(t *testing.T) {
	_, err := newDerive(t, newVisitTable(t), "", "male: sex == 1").Run(stagetest.NewEnv(t))
	assertErrorContains(t, err, "male: `sex == 1` compares a category with an integer")
}

func TestDeriveLineage(t *testing.T) {
	s := newDerive(t, nil, "", "died: status == 2", "high: bili > 2", "both: died and high", "status: 0", "later: status")
	assertOutputColumns(t, runCheck(DeriveStage, s, newSchema("id")), "day sex bili status died* high both* later")
	s = newDerive(t, nil, "status", "n: visit()", "rows: subject_count()")
	assertOutputColumns(t, runCheck(DeriveStage, s, newSchema("id")), "day sex bili status* n* rows")
}

func TestDeriveDiagnostics(t *testing.T) {
	s := newDerive(t, nil, "", "a: b + 1", "b: billi", "id: 1", "c: lag(bili)")
	assertMessages(t, listDiagnostics(runCheck(DeriveStage, s, newSchema("id"))),
		`a uses "b" before it is derived`, `did you mean "bili"`, "identifies subjects", "add order")
	s = newDerive(t, nil, "", "n: subject_count()")
	assertMessages(t, listDiagnostics(runCheck(DeriveStage, s, newSchema(""))), "no subject column")
	assertMessages(t, listDiagnostics(runCheck(DeriveStage, &Derive{}, newSchema(""))), "columns is empty")
}
