package survival

import (
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func TestKaplanMeierCheck(t *testing.T) {
	for expected, edit := range map[string]func(*KaplanMeier){
		"set by":                        func(s *KaplanMeier) { s.Strata = stages.Columns{"age"} },
		"365 is before the landmark":    func(s *KaplanMeier) { s.Landmark, s.At = new(730.0), []float64{365, 730} },
		"before the start of follow-up": func(s *KaplanMeier) { s.At = []float64{-1} },
		`"id" identifies subjects`:      func(s *KaplanMeier) { s.By = stages.Columns{"id"} },
		"start and time are both":       func(s *KaplanMeier) { s.Start = "t" },
	} {
		s := newKaplanMeier(t, nil, "t", "e")
		edit(s)
		assertDiagnostic(t, KaplanMeierStage.Check(s, "s", "s", newInputSchemas(false)), expected)
	}
}

func TestGroupsAreCrossedAndNamed(t *testing.T) {
	s := newKaplanMeier(t, parseTable(t, "t,e,sex,stage 1,1,m,10 2,1,f,10 3,0,f,2 4,1,m,10"), "t", "e", "sex", "stage")
	s.At = []float64{2.5, 9}
	r, warnings := mustRun(t, s.Run)
	expected := []string{"sex=f, stage=2", "sex=f, stage=10", "sex=m, stage=10"}
	if actual := stagetest.FormatCells(r.Summary.Column("group")); !slices.Equal(actual, expected) {
		t.Errorf("groups = %q, expected %q", actual, expected)
	}
	if *r.Survival["sex=m, stage=10.2.5"] != 0.5 || *r.Median[expected[2]] != 2.5 || r.Median[expected[0]] != nil || r.LogrankP == nil {
		t.Errorf("got %+v", r)
	}
	assertContains(t, warnings, "1 of 3 groups have no events", "1 of the 6 values under at are after")
}

func TestCurvesAreReturnedWhenTestIsDegenerate(t *testing.T) {
	for _, c := range []struct {
		rows, warning string
		df            int
	}{
		{"from,t,e,g 0,1,1,a 0,2,0,a", "all rows have the same g", 0},
		{"from,t,e,g 0,1,0,a 0,2,0,b", "no event occurs while two groups", 0},
		{"from,t,e,g 0,1,0,a 0,2,1,b 0,3,1,c", "3 groups has only 1 degrees", 1},
		{"from,t,e,g 0,1,1,a 2,3,0,a 0,4,0,b", "1 of 2 curves fall to 0 before", 1},
	} {
		s := newKaplanMeier(t, parseTable(t, c.rows), "t", "e", "g")
		s.Start = "from"
		r, warnings := mustRun(t, s.Run)
		assertContains(t, warnings, c.warning)
		if r.LogrankDF != c.df || (r.LogrankP == nil) != (c.df == 0) || r.Curves.Len != r.N {
			t.Errorf("%s: got %+v", c.rows, r)
		}
	}
}

func TestTooManyGroups(t *testing.T) {
	_, err := newKaplanMeier(t, readDataset(t, "pbc"), "time", "status == 2", "age").Run(stagetest.NewEnv(t))
	if err == nil {
		t.Fatal("no error")
	}
	assertContains(t, err.Error(), "at most 200 can be compared; bin it")
}
