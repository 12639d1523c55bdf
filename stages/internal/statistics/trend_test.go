package statistics

import (
	"fmt"
	"testing"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func TestTrendEndsBelowMinSubjects(t *testing.T) {
	// Of six subjects in group a, two are followed past day 2. Group b has too few for any curve.
	text := "id,group,day,x\nlone,b,0,1\nlone,b,1,1\n"
	for subject, visits := range []int{3, 3, 3, 3, 6, 6} {
		for day := range visits {
			text += fmt.Sprintf("%d,a,%d,%d\n", subject, day, 10+2*day)
		}
	}
	s := stagetest.New[Trend](TrendStage)
	s.Data, s.Time, s.Columns, s.By = stagetest.ParseTable(t, text, "id"), "day", stages.Columns{"x"}, stages.Columns{"group"}
	r := mustRun(t, s.Run)
	assertCells(t, r.Curves, "time", "0 1 2")
	assertCells(t, r.Counts, "subjects", "6 1")
	for day, estimate := range r.Curves.Column("estimate").Values {
		assertClose(t, "the estimate", estimate, float64(10+2*day), 1e-12)
	}
	if r.Omitted != 1 {
		t.Errorf("omitted = %d, expected 1", r.Omitted)
	}
}
