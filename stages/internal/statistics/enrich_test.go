package statistics

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func newEnrich(t *data.Table, by string, columns ...string) *Enrich {
	s := stagetest.New[Enrich](EnrichStage)
	s.Data, s.By, s.Columns, s.Missing = t, stages.Columns{by}, columns, "drop"
	return s
}

// The p-values are those of R 4.5.3's fisher.test, for stage 4 against the rest.
func TestEnrichMatchesFishersTest(t *testing.T) {
	for alternative, expected := range map[string]float64{"two-sided": 8.28041689353682e-15, "greater": 6.43424512492987e-15} {
		s := newEnrich(readPBC(t), "stage", "hepato")
		s.Alternative = alternative
		last := mustRun(t, s.Run).Tests.Take([]int32{3})
		for column, cell := range map[string]string{"group": "4", "count": "88", "n": "109", "rest_count": "72", "rest_n": "203"} {
			assertCells(t, last, column, cell)
		}
		assertClose(t, alternative, last.Column("p").Values[0], expected, 1e-8)
	}
}

func TestAFindingReplicatesOnlyInTheSameDirection(t *testing.T) {
	rows := func(row string) string { return strings.Repeat(row+"\n", 20) }
	s := newEnrich(stagetest.ParseTable(t, "wave,group,same,reversed\n"+
		rows("first,a,1,1")+rows("first,b,0,0")+rows("second,a,1,0")+rows("second,b,0,1"), ""), "group", "same", "reversed")
	s.Cohort = "wave"
	findings := mustRun(t, s.Run).Findings
	assertCells(t, findings, "feature", "same reversed same reversed")
	assertCells(t, findings, "replicated", "true false true false")
}

// newBiobankStep has 10,539 subjects in 9 groups. Code V0.0 identifies the first group; the others are random, with decreasing prevalence.
func newBiobankStep(t testing.TB, codes int) *Enrich {
	const subjects = 10_539
	rows := []string{"id,group"}
	for i := range subjects {
		rows = append(rows, fmt.Sprintf("s%d,g%d", i, i*9/subjects))
	}
	s, r := newEnrich(stagetest.ParseTable(t, strings.Join(rows, "\n"), "id"), "group"), num.NewRand(1)
	s.Codes, s.Alternative, s.Correction = &data.Codes{Rows: s.Data.Rows}, "greater", "bonferroni"
	for code := range codes {
		var members []int32
		for i := range int32(subjects) {
			if code == 0 && i < subjects/9 || code > 0 && r.IntN(code+1) == 0 {
				members = append(members, i)
			}
		}
		s.Codes.Names, s.Codes.Members = append(s.Codes.Names, fmt.Sprintf("V%d.%d", code/10, code%10)), append(s.Codes.Members, members)
	}
	return s
}

func TestEnrichLog10PDoesNotUnderflow(t *testing.T) {
	findings := mustRun(t, newBiobankStep(t, 20).Run).Findings
	assertCells(t, findings, "feature", "V0.0")
	// Only one of the ways to choose 1,171 of 10,539 subjects is as extreme.
	expected := 0.0
	for i := range 1171 {
		expected -= math.Log10(float64(10_539-i) / float64(i+1))
	}
	assertClose(t, "log10_p", findings.Column("log10_p").Values[0], expected, 1e-10)
}

func TestFocusIgnoresCaseAndDot(t *testing.T) {
	s := newBiobankStep(t, 2)
	for focus, expected := range map[string]float64{"V0.0": 1, "v0.0": 1, "V00": 1, "V.00": 0} {
		s.Focus = []string{focus}
		r := mustRun(t, s.Run)
		if shown := len(s.Present(r).Tables) - 1; r.MaxPrevalenceByFeature[focus] != expected || *r.MaxPrevalence != expected || float64(shown) != expected {
			t.Errorf("%s has the shares %v and %d tables of them, expected %v", focus, r.MaxPrevalenceByFeature, shown, expected)
		}
	}
}

func BenchmarkEnrichCodes(b *testing.B) {
	s := newBiobankStep(b, 10_000)
	for b.Loop() {
		if _, err := s.Run(stagetest.NewEnv(b)); err != nil {
			b.Fatal(err)
		}
	}
}

func TestEnrichRequiresMemoryForItsTests(t *testing.T) {
	env := stagetest.NewEnv(t)
	env.CheckMemory = func(size int64, _ string) error { return fmt.Errorf("%d kB", size/1000) }
	if _, err := newBiobankStep(t, 100).Run(env); err == nil || err.Error() != "360 kB" {
		t.Errorf("got %v, expected a request for 900 tests", err)
	}
}
