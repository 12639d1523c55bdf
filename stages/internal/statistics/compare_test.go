package statistics

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// formatDeathRows returns n CSV rows of one group in one cohort, with the given number of deaths.
func formatDeathRows(cohort, cluster string, died, n int) string {
	line := cohort + "," + cluster + ",%d\n"
	return strings.Repeat(fmt.Sprintf(line, 1), died) + strings.Repeat(fmt.Sprintf(line, 0), n-died)
}

func compareDeaths(t *testing.T, groups ...string) *CompareResult {
	t.Helper()
	s := stagetest.New[Compare](CompareStage)
	s.Data = stagetest.ParseTable(t, "cohort,cluster,died\n"+strings.Join(groups, ""), "")
	s.By, s.Cohort, s.Event = stages.Columns{"cluster"}, "cohort", stagetest.ParseExpr(t, "died")
	r, err := s.Run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// Clusters 12, 26 and 3 in Table 2 of Greenwood et al. (2022). The last is too small in wave 1 to be compared.
func TestCompareReproducesGreenwood(t *testing.T) {
	r := compareDeaths(t,
		formatDeathRows("training", "12", 53, 264), formatDeathRows("training", "26", 40, 212), formatDeathRows("training", "3", 37, 84),
		formatDeathRows("wave1", "12", 15, 42), formatDeathRows("wave1", "26", 11, 28), formatDeathRows("wave1", "3", 1, 3))
	var actual []string
	for _, c := range analysis.ReadRows[contrastRow](r.Contrasts) {
		actual = append(actual, fmt.Sprintf("%s: %.1f, p = %.2f", c.Group, c.OddsRatio, c.P))
		if !(c.Lower < c.OddsRatio && c.OddsRatio < c.Upper) || c.Limits != "bootstrap" {
			t.Errorf("cluster %s has the %s interval %v to %v", c.Group, c.Limits, c.Lower, c.Upper)
		}
	}
	if expected := []string{"26: 2.8, p = 0.02", "12: 2.2, p = 0.03"}; !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
	if r.TooSmall != 1 {
		t.Errorf("%d cases are counted as too small, expected 1", r.TooSmall)
	}
	if expected := 37.0/84 - 40.0/212; math.Abs(*r.Spread-expected) > 1e-15 {
		t.Errorf("the spread is %v, expected %v", *r.Spread, expected)
	}
}

func TestRandomSplitIncreasesSpreadButNotAssuredSpread(t *testing.T) {
	low := formatDeathRows("training", "low", 10, 200)
	unsplit := compareDeaths(t, low, formatDeathRows("training", "high", 100, 200))
	split := compareDeaths(t, low, formatDeathRows("training", "high", 88, 180), formatDeathRows("training", "subgroup", 12, 20))
	if *split.Spread <= *unsplit.Spread || *split.AssuredSpread >= *unsplit.AssuredSpread {
		t.Errorf("the spread goes from %v to %v, and the assured one from %v to %v", *unsplit.Spread, *split.Spread, *unsplit.AssuredSpread, *split.AssuredSpread)
	}
}

// Resamples of a group without events are all equal, and would give an interval of zero width.
func TestCompareUsesExactIntervalWithoutEvents(t *testing.T) {
	c := analysis.ReadRows[contrastRow](compareDeaths(t, formatDeathRows("training", "a", 10, 100), formatDeathRows("wave1", "a", 0, 12)).Contrasts)[0]
	if c.Limits != "exact" || c.Lower != 0 || !(c.Upper > 1) {
		t.Errorf("got the %s interval %v to %v", c.Limits, c.Lower, c.Upper)
	}
}
