package tables

import (
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func newFilter(t *testing.T, table *data.Table, unknown string, conditions ...string) *Filter {
	t.Helper()
	s := &Filter{Data: table, Unknown: unknown}
	for _, condition := range conditions {
		s.Where = append(s.Where, stagetest.ParseExpr(t, condition))
	}
	return s
}

func TestFilter(t *testing.T) {
	env := stagetest.NewEnv(t)
	s := newFilter(t, newVisitTable(t), "drop", "age>=18", "bili < 9", "visit() == 1")
	s.Order = "day"
	r, err := s.Run(env)
	if err != nil {
		t.Fatal(err)
	}
	assertTableEqual(t, r.Table, "id,day,age,sex,bili\nb,30,40,m,4") // the first of the remaining visits
	assertTableEqual(t, r.Flow, `
		condition,rows,rows_dropped,rows_unknown,subjects,subjects_dropped,subjects_unknown
		all,6,0,0,3,0,0
		age >= 18,3,3,1,1,2,1
		bili < 9,2,1,1,1,0,0
		visit() == 1,1,1,0,1,0,0`)
	assertMessages(t, env.Warnings, "`age >= 18` unknown in 1 of 6 rows", "`bili < 9` unknown in 1 of 3 rows")
	if actual := []int{r.RowCount, r.RowsDropped, r.RowsUnknown, *r.SubjectCount, *r.SubjectsDropped}; !slices.Equal(actual, []int{1, 5, 2, 1, 2}) {
		t.Errorf("metrics %v", actual)
	}
}

func TestFilterKeepsUnknownRowsAndTheirIdentity(t *testing.T) {
	table := newVisitTable(t)
	table.Subject = nil
	r, err := newFilter(t, table, "keep", "age >= 18", "bili < 3").Run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	assertTableEqual(t, r.Flow, "condition,rows,rows_dropped,rows_unknown\nall,6,0,0\nage >= 18,4,2,1\nbili < 3,3,1,1")
	if !slices.Equal(r.Table.Index, []int32{2, 3, 4}) || r.SubjectCount != nil {
		t.Errorf("rows %v, subjects %v", r.Table.Index, r.SubjectCount)
	}
}

func TestFilterErrors(t *testing.T) {
	_, err := newFilter(t, newVisitTable(t), "error", "day == 0", "age > 1").Run(stagetest.NewEnv(t))
	assertErrorContains(t, err, "`age > 1` unknown in row 4")
	_, err = newFilter(t, newVisitTable(t), "drop", "bili").Run(stagetest.NewEnv(t))
	assertErrorContains(t, err, "must be true or false")
}

func TestFilterKeepsNoRow(t *testing.T) {
	env := stagetest.NewEnv(t)
	r, err := newFilter(t, newVisitTable(t), "drop", "day > 99", "age > 1").Run(env)
	if err != nil {
		t.Fatal(err)
	}
	assertTableEqual(t, r.Table, "id,day,age,sex,bili")
	assertTableEqual(t, r.Flow, `condition,rows,rows_dropped,rows_unknown,subjects,subjects_dropped,subjects_unknown
		all,6,0,0,3,0,0
		day > 99,0,6,0,0,3,0
		age > 1,0,0,0,0,0,0`)
	assertMessages(t, env.Warnings, "no rows remain after `day > 99`")
}

func TestFilterCheck(t *testing.T) {
	assertOutputColumns(t, runCheck(FilterStage, newFilter(t, nil, "drop", "status > 0"), newSchema("id")), "day sex bili status*")
	assertMessages(t, listDiagnostics(runCheck(FilterStage, newFilter(t, nil, "drop", "visit() == 1"), newSchema("id"))), "add order")
	assertMessages(t, listDiagnostics(runCheck(FilterStage, &Filter{}, newSchema("id"))), "where is empty")
}
