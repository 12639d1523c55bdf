package survival

import (
	"math"
	"testing"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// incidenceCase holds results of cmprsk and survival; testdata/incidence.json names the versions.
type incidenceCase struct {
	Data, Event, Competing, By string
	Time                       stages.Column
	Times                      []float64
	At                         expectedColumns
	Chisq                      float64
	DF                         int
}

func newCumulativeIncidence(t *testing.T, table *data.Table, time stages.Column, event, competing string) *CumulativeIncidence {
	s := stagetest.New[CumulativeIncidence](CumulativeIncidenceStage)
	s.Data, s.Time, s.Event, s.Competing = table, time, stagetest.ParseExpr(t, event), parseOptionalExpr(t, competing)
	return s
}

func TestCumulativeIncidenceMatchesR(t *testing.T) {
	tolerances := map[string]tolerance{"estimate": referenceTolerance, "se": referenceTolerance, "lower": referenceTolerance, "upper": referenceTolerance}
	for _, c := range readReferenceCases[incidenceCase](t, "incidence") {
		table := regressionCase{Data: c.Data}.readCompleteCases(t)
		s := newCumulativeIncidence(t, table, c.Time, c.Event, c.Competing)
		s.By, s.At, s.Missing = stages.Columns{c.By}, c.Times, "drop"
		r, _ := mustRun(t, s.Run)
		c.At.assertMatches(t, c.Data, r.At, tolerances)
		referenceTolerance.assertClose(t, c.Data+".gray_chisq", *r.GrayChisq, c.Chisq)
		if r.GrayDF != c.DF {
			t.Errorf("%s: gray_df = %d, expected %d", c.Data, r.GrayDF, c.DF)
		}
	}
}

func TestRiskRequiresCompeting(t *testing.T) {
	const threeCodes, twoCodes = "t,s 1,1 2,2 3,0 4,2 5,0", "t,s 1,0 2,2 3,0 4,2 5,0"
	for _, c := range []struct {
		rows, event, competing, message string
		expected                        float64
	}{
		{rows: threeCodes, event: "s == 2", message: `one code of "s", and censoring the others (0, 1)`},
		{rows: "t,s 1,other 2,cvd 3, 4,cvd 5,", event: `(s == "cvd") ?? false`, message: "(missing, other)"},
		{rows: threeCodes, event: "s == 2", competing: "s >= 1", message: "mutually exclusive"},
		{rows: threeCodes, event: "s == 2", competing: "s == 1", expected: 0.5},
		{rows: threeCodes, event: "s == 2", competing: "false", expected: 0.625},
		{rows: threeCodes, event: "s >= 1", expected: 0.7},
		{rows: twoCodes, event: "s == 2", expected: 0.625},
	} {
		s := newCumulativeIncidence(t, parseTable(t, c.rows), "t", c.event, c.competing)
		s.At = []float64{5, 6}
		r, err := s.Run(stagetest.NewEnv(t))
		if (err != nil) != (c.message != "") {
			t.Fatalf("%+v: error = %v", c, err)
		}
		if err != nil {
			assertContains(t, err.Error(), c.message)
			continue
		}
		referenceTolerance.assertClose(t, c.event, *r.Estimate["all.5"], c.expected)
		if r.Estimate["all.6"] != nil {
			t.Errorf("%+v: an estimate exists after the last follow-up", c)
		}
	}
}

func TestPredictedRiskRequiresCompeting(t *testing.T) {
	s := newCoxph(t, readDataset(t, "pbc"), "time", "status == 2", "age")
	mustRun(t, s.Run) // a hazard ratio is not a risk
	s.Horizon = new(1826.0)
	_, err := s.Run(stagetest.NewEnv(t))
	if err == nil {
		t.Fatal("no error")
	}
	assertContains(t, err.Error(), "set competing: false")
	s.Competing = stagetest.ParseExpr(t, "false")
	mustRun(t, s.Run)
}

func TestKaplanMeierNamesCensoredCodes(t *testing.T) {
	s := newKaplanMeier(t, parseTable(t, "t,s 1,1 2,2 3,0 4,2 5,0"), "t", "s == 2")
	s.At = []float64{5, 6}
	r, warnings := mustRun(t, s.Run)
	assertContains(t, warnings, "censored these codes of s: 0, 1;", "have no estimate")
	if *r.Survival["all.5"] != 0.375 || r.Survival["all.6"] != nil || !math.IsNaN(r.At.Column("upper").Values[1]) {
		t.Errorf("survival = %v, expected 0.375 and then no estimate", r.At.Column("survival").Values)
	}
}
