package tables

import (
	"strconv"
	"testing"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func mustPivot(t *testing.T, table *data.Table, configure func(*Pivot)) *PivotResult {
	t.Helper()
	s := stagetest.New[Pivot](PivotStage)
	s.Data = table
	configure(s)
	r, err := s.Run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestPivotRoundTrip(t *testing.T) {
	const wide = "id,day,albumin,bili\nb,0,3,\nb,30,,\na,0,4,1"
	long := mustPivot(t, stagetest.ParseTable(t, wide, "id"), func(s *Pivot) { s.To, s.By = "long", stages.Columns{"day"} })
	assertTableEqual(t, long.Table, "id,day,name,value\nb,0,albumin,3\nb,0,bili,\nb,30,albumin,\nb,30,bili,\na,0,albumin,4\na,0,bili,1")
	assertTableEqual(t, mustPivot(t, long.Table, func(s *Pivot) { s.By = stages.Columns{"day"} }).Table, wide)
}

func TestPivotCountsDuplicateEmptyAndDroppedCells(t *testing.T) {
	long := stagetest.ParseTable(t, "id,day,name,value\na,9,bili,1\na,2,bili,4\nb,0,urea,7\nc,0,bili,\nc,0,,5", "id")
	for repeats, combined := range map[string]string{"mean": "2.5", "first": "4", "last": "1"} {
		r := mustPivot(t, long, func(s *Pivot) {
			s.Repeats, s.Order, s.Columns, s.Fill = repeats, "day", []string{"bili", "ast"}, new(0.0)
		})
		assertTableEqual(t, r.Table, "id,bili,ast\na,"+combined+",0\nb,0,0\nc,,0")
		if r.DroppedRowCount != 2 || r.DuplicateCellCount != 1 || r.EmptyCellCount != 4 {
			t.Errorf("%s: unexpected counts %+v", repeats, r)
		}
	}
}

func BenchmarkPivotWide(b *testing.B) {
	const rows, tests, visits = 10_000_000, 20, 10
	ids, names, days := make([]int32, rows), make([]int32, rows), make([]int32, rows)
	for i := range int32(rows) {
		ids[i], days[i], names[i] = i/tests/visits, i/tests%visits, i%tests
	}
	levels := make([]string, rows/tests/visits)
	for i := range levels {
		levels[i] = strconv.Itoa(i)
	}
	s := stagetest.New[Pivot](PivotStage)
	s.By, s.Data = stages.Columns{"day"}, data.NewSubjectTable(data.Categories("id", ids, levels),
		data.Integers("day", days), data.Categories("name", names, levels[:tests]), data.Numbers("value", make([]float64, rows)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := s.Run(stagetest.NewEnv(b)); err != nil {
			b.Fatal(err)
		}
	}
}
