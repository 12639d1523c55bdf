package progression

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func newSeriesStage(t *testing.T, rows string) *Series {
	t.Helper()
	s := stagetest.New[Series](SeriesStage)
	s.Data, s.Time, s.Unit, s.Columns = stagetest.ParseTable(t, "id,day,egfr\n"+rows, "id"), "day", "day", stages.Columns{"egfr"}
	return s
}

func TestSeriesCountsEveryRowAndSubject(t *testing.T) {
	s := newSeriesStage(t, `a,500,60
a,100,10
a,100,90
a,150,20
a,300,
a,,7
a,900,55
a,2000,1
once,-30,80
blank,0,
`)
	s.Population = stagetest.ParseTable(t, "id,age\na,1\nnever,2\nnever,3\n", "id")
	s.Periods, s.Until, s.Missing = 8, new(1000.0), "drop"
	r := mustRun(t, s.Run)
	assertCells(t, r.Series.Subject, "a a once")
	assertCells(t, r.Series.Column("period"), "0 4 0")
	assertCells(t, r.Series.Column("years"), "0 1 0")
	assertCells(t, r.Series.Column("egfr"), "20 60 80")
	assertCells(t, r.Coverage.Column("subjects"), "2 1 1 2 1 1")
	r.Series, r.Coverage, r.Model = nil, nil, nil
	if expected := (SeriesResult{Subjects: 2, SinglePeriodCount: 1, Unmeasured: 2, Rows: 3, Merged: 2, DuplicateTimeRows: 1, MissingValueRows: 2, MissingTimeRows: 1, AfterUntil: 1, LateRows: 1}); *r != expected {
		t.Errorf("got %+v, expected %+v", *r, expected)
	}
}

func TestMinYearsCountsYearsThatHaveData(t *testing.T) {
	s := newSeriesStage(t, "long,0,1\nlong,3000,1\ndense,0,1\ndense,400,1\ndense,800,1\n")
	s.MinYears = 3
	r := mustRun(t, s.Run)
	if assertCells(t, r.Series.Subject, "dense dense dense"); r.ShortSeriesCount != 1 {
		t.Errorf("%d subjects are below min_years, expected 1", r.ShortSeriesCount)
	}
}

// Three of four years have 365 days, which is less than their mean.
func TestEachAnniversaryStartsNewYear(t *testing.T) {
	s := newSeriesStage(t, "a,11323,1\na,11687,2\na,11688,3\na,12053,4\n") // 2001-01-01, 2001-12-31, 2002-01-01, 2003-01-01
	s.Data.Column("day").Kind = data.Date
	assertCells(t, mustRun(t, s.Run).Series.Column("period"), "0 3 4 8")
}

func TestSeriesErrors(t *testing.T) {
	for expected, change := range map[string]func(s *Series){
		`"day" is missing in`:   func(s *Series) { s.Missing = "refuse" },
		"but unit is not set":   func(s *Series) { s.Unit = "" },
		"no subject remains":    func(s *Series) { s.MinYears = 2 },
		"has no subject column": func(s *Series) { s.Data.Subject = nil },
		`"egfr" is infinite`:    func(s *Series) { s.Data.Column("egfr").Values[0] = 1e300 },
		"derive the days":       func(s *Series) { s.Data.Column("day").Kind, s.Until = data.Date, new(5.0) },
	} {
		s := newSeriesStage(t, "a,0,1\na,,2\n")
		s.Missing = "drop"
		change(s)
		assertError(t, s.Run, expected)
	}
}

func TestSeriesAccountsForEveryRow(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		rows := rapid.SliceOf(rapid.Custom(func(rt *rapid.T) string {
			return fmt.Sprintf("%s,%s,%s\n", rapid.SampledFrom([]string{"a", "b", "c"}).Draw(rt, "id"),
				rapid.SampledFrom([]string{"", "-400", "0", "1", "95", "700", "5000"}).Draw(rt, "day"), rapid.SampledFrom([]string{"", "1", "2"}).Draw(rt, "egfr"))
		})).Draw(rt, "rows")
		s := newSeriesStage(t, "a,0,1\n"+strings.Join(rows, ""))
		s.Periods, s.Until, s.Missing = 6, new(1000.0), "drop"
		r := mustRun(t, s.Run)
		if r.Rows+r.Merged+r.MissingValueRows+r.MissingTimeRows+r.AfterUntil+r.LateRows != s.Data.Len || r.Subjects+r.Unmeasured != len(s.Data.GroupBySubject()) {
			rt.Fatalf("%d rows gave %+v", s.Data.Len, r)
		}
	})
}
