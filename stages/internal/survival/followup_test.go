package survival

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// parseTable parses a table whose lines are separated by spaces.
func parseTable(t *testing.T, text string) *data.Table {
	return stagetest.ParseTable(t, strings.ReplaceAll(text, " ", "\n"), "id")
}

func TestInvalidRowsAreRejected(t *testing.T) {
	intervals := func(s *KaplanMeier) { s.Start = "from" }
	for _, c := range []struct {
		name, rows string
		edit       func(*KaplanMeier)
		expected   string
	}{
		{"negative time", "t,e 5,1 -1,0 0,1 -3,1", nil, `column "t" is negative in rows 2, 4; check for swapped`},
		{"infinite time", "t,e 5,1 Inf,0", nil, `column "t" is infinite or beyond ±1e+100 in row 2`},
		{"text time", "t,e 5,1 soon,0", nil, `column "t" is of type category`},
		{"date time", "t,e 5,1", func(s *KaplanMeier) { s.Data.Column("t").Kind = data.Date }, "difference of two dates"},
		{"coded 1 and 2", "t,e 5,1 6,2", nil, "e is 2 in row 2; specify which value is the event, as in event: e == 2"},
		{"text event", "t,e 5,dead 6,dead", nil, `as in event: e == "dead"`},
		{"censored without a time", "t,e 5,1 ,0 ,0", nil, `all censored rows lack a time in "t"`},
		{"censored without an event", "t,e 5,1 6,", nil, "no row is censored"},
		{"missing values", "t,e 5, ,1 ,0 7,0", nil, `"e" is missing in row 1; "t" is missing in rows 2, 3; impute the missing values, or set missing: drop`},
		{"missing group", "t,e,g 5,1,a 6,1,", func(s *KaplanMeier) { s.By = stages.Columns{"g"} }, `"g" is missing in row 2`},
		{"visits", "id,t,e a,5,1 b,6,0 a,5,1", nil, "row 3 duplicates an earlier id"},
		{"backwards", "from,t,e 0,5,1 7,6,0", intervals, `column "t" is before "from" in row 2`},
		{"overlap", "id,from,t,e a,0,5,0 b,0,6,0 a,4,9,1", intervals, "rows 1, 3 belong to one id"},
		{"late landmark", "t,e 5,1 6,0", func(s *KaplanMeier) { s.Landmark = new(6.0) }, "no rows remain to analyse: 0 have a missing value, 2 end by"},
		{"empty", "t,e", nil, "no rows remain"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newKaplanMeier(t, parseTable(t, c.rows), "t", "e")
			if c.edit != nil {
				c.edit(s)
			}
			_, err := s.Run(stagetest.NewEnv(t))
			if err == nil {
				t.Fatal("no error")
			}
			assertContains(t, err.Error(), c.expected)
		})
	}
}

func TestEveryRowIsCounted(t *testing.T) {
	s := newKaplanMeier(t, parseTable(t, "id,from,t,e a,0,2, b,0,3,1 c,0,,1 d,4,4,1 e,0,5,0 e,5,7,1 f,0,7.00000000001,0"), "t", "e")
	s.Start, s.Missing, s.Landmark = "from", "drop", new(3.0)
	r, warnings := mustRun(t, s.Run)
	if expected := (analysis.Counts{N: 3, Events: 1, Incomplete: 1, BeforeLandmark: 2, NeverAtRisk: 1, MergedTimes: 1}); r.Counts != expected {
		t.Errorf("counts = %+v, expected %+v", r.Counts, expected)
	}
	assertContains(t, warnings, "excluded 1 of 5 rows with a missing value (t in 1)", "1 rows, with 1 events", "treated 1 times as tied")
	if actual := stagetest.FormatCells(r.Curves.Column("time")); !slices.Equal(actual, []string{"5", "7"}) {
		t.Errorf("times = %v, expected times from the start of follow-up", actual)
	}
}

func TestUnitRowAllowsDuplicateSubjects(t *testing.T) {
	s := newKaplanMeier(t, parseTable(t, "id,t,e a,5,1 a,6,0"), "t", "e")
	s.Unit, s.WholeFollowUp = "row", true
	r, warnings := mustRun(t, s.Run)
	if r.N != 2 {
		t.Errorf("n = %d", r.N)
	}
	assertContains(t, warnings, "whole_follow_up is set")
}

func TestLogRankIsInvariantToTimeUnit(t *testing.T) {
	table := readDataset(t, "lung", "years", "(age + time / 365.25) - age")
	days, _ := mustRun(t, newKaplanMeier(t, table, "time", "status == 2", "sex").Run)
	years, _ := mustRun(t, newKaplanMeier(t, table, "years", "status == 2", "sex").Run)
	if *years.LogrankP != *days.LogrankP || years.MergedTimes == 0 {
		t.Errorf("p = %v in years with %d merged, and %v in days", *years.LogrankP, years.MergedTimes, *days.LogrankP)
	}
}

func newInputSchemas(hasDuplicates bool) map[string]*data.Schema {
	newLookAheadLineage := func(until float64) data.Lineage { return data.Lineage{LooksAhead: true, Until: until} }
	return map[string]*data.Schema{"data": {Subject: "id", HasDuplicateSubjects: hasDuplicates, Columns: []data.ColumnSchema{
		{Name: "t"}, {Name: "e"}, {Name: "age"},
		{Name: "early", Lineage: newLookAheadLineage(730)}, {Name: "whole", Lineage: newLookAheadLineage(math.Inf(1))},
	}}}
}

func assertDiagnostic(t *testing.T, c *stages.Check, expected string) {
	t.Helper()
	if expected == "" && len(c.Diagnostics) == 0 {
		return
	}
	if expected == "" || len(c.Diagnostics) != 1 {
		t.Fatalf("problems = %+v, expected %q", c.Diagnostics, expected)
	}
	assertContains(t, c.Diagnostics[0].Message+"; "+c.Diagnostics[0].Hint, expected)
}

func TestLookAheadGroupsRequireLandmark(t *testing.T) {
	for _, c := range []struct {
		column        string
		landmark      *float64
		wholeFollowUp bool
		expected      string
	}{
		{"age", nil, false, ""},
		{"early", nil, false, "set landmark: 730 or later"},
		{"early", new(729.0), false, "visits up to time 730"},
		{"early", new(730.0), false, ""},
		{"whole", new(5000.0), false, "set until on the step that derives it"},
		{"whole", nil, true, ""},
	} {
		curves, model, stratified := newKaplanMeier(t, nil, "t", "e", c.column), newCoxph(t, nil, "t", "e", c.column), newCoxph(t, nil, "t", "e", "e")
		stratified.Strata = stages.Columns{c.column}
		for _, f := range []*analysis.FollowUp{&curves.FollowUp, &model.FollowUp, &stratified.FollowUp} {
			f.Landmark, f.WholeFollowUp = c.landmark, c.wholeFollowUp
		}
		assertDiagnostic(t, KaplanMeierStage.Check(curves, "s", "s", newInputSchemas(false)), c.expected)
		assertDiagnostic(t, CoxphStage.Check(model, "s", "s", newInputSchemas(false)), c.expected)
		assertDiagnostic(t, CoxphStage.Check(stratified, "s", "s", newInputSchemas(false)), c.expected)
	}
}
