package tables

import (
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func newCollect(tables ...*data.Table) *Collect {
	return &Collect{From: &stages.Points{
		Axes:   []*data.Column{data.Integers("k", []int{2, 3, 4}[:len(tables)])},
		Tables: tables,
	}}
}

func TestCollect(t *testing.T) {
	env := stagetest.NewEnv(t)
	r, err := newCollect(
		stagetest.ParseTable(t, "id,k,group,note\na,1,y,\nb,2,z,", "id"),
		nil,
		stagetest.ParseTable(t, "id,note,group,k,extra\nb,late,x,3,0.5", "id"),
	).Run(env)
	if err != nil {
		t.Fatal(err)
	}
	assertTableEqual(t, r.Table, `
		id,sweep_k,k,group,note,extra
		a,2,1,y,,
		b,2,2,z,,
		b,4,3,x,late,0.5`)
	assertMessages(t, env.Warnings, "1 of 3 points could not be fitted", "1 of 2 tables have no column extra")
	if actual := r.Table.Column("group").Levels; !slices.Equal(actual, []string{"y", "z", "x"}) || r.PointCount != 2 || r.FailedFitCount != 1 {
		t.Errorf("levels %q, %d points, %d failed fits", actual, r.PointCount, r.FailedFitCount)
	}
}

func TestCollectWidensKinds(t *testing.T) {
	r, err := newCollect(
		data.NewTable(data.Integers("x", []int{1}), data.Categories("y", []int32{0}, []string{"a"})),
		data.NewTable(data.Numbers("x", []float64{0.5}), data.Texts("y", []string{"b"})),
	).Run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	if x, y := r.Table.Column("x").Kind, r.Table.Column("y").Kind; x != data.Number || y != data.Text {
		t.Errorf("kinds %s and %s", x, y)
	}
}

func TestCollectErrors(t *testing.T) {
	for expected, s := range map[string]*Collect{
		"none of the 2 points": newCollect(nil, nil),
		`column "x" is of type number in one table and category in another`: newCollect(
			stagetest.ParseTable(t, "x\n1", ""), stagetest.ParseTable(t, "x\na", "")),
		`the subject column is "id" in one table and "patient" in another`: newCollect(
			stagetest.ParseTable(t, "id\n1", "id"), stagetest.ParseTable(t, "patient\n1", "patient")),
	} {
		_, err := s.Run(stagetest.NewEnv(t))
		assertErrorContains(t, err, expected)
	}
}

func TestCollectCheck(t *testing.T) {
	in := newSchema("id")
	in.Axes = []string{"k", "day"}
	assertOutputColumns(t, runCheck(CollectStage, &Collect{}, in), "k sweep_day day sex bili status*")
}
