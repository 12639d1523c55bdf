package progression

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// simulateTwoTrajectories has 30 subjects constant at 100, and 30 who decline by 8 a year from 60, 58, 56 or 54. All are observed in 8 quarters.
func simulateTwoTrajectories() string {
	var rows strings.Builder
	r := num.NewRand(1)
	for i := range 60 {
		for quarter := range 8 {
			value := 100.0
			if i >= 30 {
				value = 60 - 2*float64(i%4+quarter)
			}
			fmt.Fprintf(&rows, "s%02d,%d,%.2f\n", i, 92*quarter, value+0.3*r.Normal())
		}
	}
	return rows.String()
}

func buildSeries(t *testing.T, rows string) *data.Table {
	t.Helper()
	return mustRun(t, newSeriesStage(t, rows).Run).Series
}

func newAlignStage(t *testing.T, rows string, clusters int) *Align {
	t.Helper()
	s := stagetest.New[Align](AlignStage)
	s.Data, s.Columns, s.Clusters, s.Starts, s.Iterations = buildSeries(t, rows), stages.Features{"egfr"}, clusters, 4, 80
	return s
}

func assertNear(t *testing.T, c *data.Column, tolerance float64, expected ...float64) {
	t.Helper()
	if !slices.EqualFunc(c.Values, expected, func(a, b float64) bool { return math.Abs(a-b) <= tolerance }) {
		t.Errorf("%s is %v, expected %v within %v", c.Name, c.Values, expected, tolerance)
	}
}

func TestAlignSummarizesKnownTrajectories(t *testing.T) {
	s := newAlignStage(t, simulateTwoTrajectories(), 2)
	r := mustRun(t, s.Run)
	assertCells(t, r.Clusters.Column("cluster"), strings.Repeat("1 ", 30)+strings.Repeat("2 ", 29)+"2")
	for i, start := range r.Clusters.Column("start").Values[30:] {
		if expected := (i+30)%4 + 1; start != float64(expected) {
			t.Errorf("subject %d starts at %v, expected %d", i+30, start, expected)
		}
	}
	for column, expected := range map[string][]float64{
		"subjects": {30, 30}, "years_mean": {1.75, 1.75}, "slope": {0, -8}, "local_slope": {0, -8}, "curve_slope": {0, -8},
	} {
		assertNear(t, r.Summary.Column(column), 0.15, expected...)
	}
	assertNear(t, r.Summary.Column("first_median"), 1, 100, 57)
	assertNear(t, r.Summary.Column("last_median"), 1, 100, 43)
	// A subject's slope has a standard error of 0.185, and half of normal errors are within 0.674 of theirs.
	assertNear(t, r.Accuracy.Column("slope_error"), 0.05, 0.125)
}

func TestOneMeasurementIsAssignedByLevel(t *testing.T) {
	r := mustRun(t, newAlignStage(t, "high,0,100\nlow,0,58\n"+simulateTwoTrajectories(), 2).Run)
	assertCells(t, r.Clusters.Column("cluster").Take([]int32{0, 1}), "1 2")
	if assertCells(t, r.Accuracy.Column("sloped"), "60"); r.SinglePeriodCount != 2 || r.Subjects != 62 {
		t.Errorf("%d of %d subjects are single, expected 2 of 62", r.SinglePeriodCount, r.Subjects)
	}
}

func TestEmptyClustersAreCountedAndComeLast(t *testing.T) {
	s := newAlignStage(t, simulateTwoTrajectories(), 12)
	r := mustRun(t, s.Run)
	sizes := toIntegers(r.Summary.Column("subjects"))
	if first := slices.Index(sizes, 0); r.EmptyClusterCount == 0 || first != 12-r.EmptyClusterCount || slices.Max(sizes[first:]) > 0 {
		t.Errorf("the sizes are %v, and %d clusters count as empty", sizes, r.EmptyClusterCount)
	}
}

func TestPointsWithoutDataComeFromThePrior(t *testing.T) {
	var rows strings.Builder
	for i := range 40 {
		fmt.Fprintf(&rows, "s%d,0,%d\ns%[1]d,280,%[3]d\n", i, 80+i%5, 60+i%5)
	}
	s := newAlignStage(t, rows.String(), 1)
	s.Starts, s.Smoothing = 1, 0
	r := mustRun(t, s.Run)
	if assertCells(t, r.Curves.Column("subjects"), "40 0 0 40"); r.UnobservedPointCount != 2 {
		t.Errorf("%d points are unobserved, expected 2", r.UnobservedPointCount)
	}
	lower, upper := r.Curves.Column("lower").Values, r.Curves.Column("upper").Values
	if upper[0]-lower[0] > 2 || upper[1]-lower[1] < 20 {
		t.Errorf("the band from %v to %v should be narrow only where there are data", lower, upper)
	}
}

func TestConvergenceRequiresAgreeingChains(t *testing.T) {
	s := newAlignStage(t, simulateTwoTrajectories(), 2)
	s.Iterations = 400
	if r := mustRun(t, s.Run); !r.Converged || *r.Agreement != 1 {
		t.Errorf("two well-separated clusters have an R-hat of %v and an agreement of %v", r.RHat, *r.Agreement)
	}
	s.Chains = 1
	if r := mustRun(t, s.Run); r.Converged || r.Agreement != nil {
		t.Error("a single chain is reported as converged")
	}

	// Three evenly spaced levels can be partitioned into two clusters in two ways.
	var rows strings.Builder
	for i := range 90 * 8 {
		fmt.Fprintf(&rows, "s%d,%d,%d\n", i/8, i%8*92, i/8%3*50+i%2)
	}
	s = newAlignStage(t, rows.String(), 2)
	s.Chains, s.Starts, s.Moves = 12, 1, false
	if r := mustRun(t, s.Run); r.Converged || *r.Agreement > 0.5 {
		t.Errorf("chains in two modes have an R-hat of %v and an agreement of %v", r.RHat, *r.Agreement)
	}
}

func TestHoldoutScoresClustersAndChangesNoFit(t *testing.T) {
	var scores []float64
	for clusters := 1; clusters <= 2; clusters++ {
		s := newAlignStage(t, simulateTwoTrajectories(), clusters)
		baseline := mustRun(t, s.Run)
		s.Holdout = 0.25
		r := mustRun(t, s.Run)
		if baseline.Heldout != nil || r.HeldOutCount != 15 || r.Loglik != baseline.Loglik {
			t.Errorf("%d are held out, and the log likelihood goes from %v to %v", r.HeldOutCount, baseline.Loglik, r.Loglik)
		}
		scores = append(scores, *r.Heldout)
	}
	if scores[1] <= scores[0] {
		t.Errorf("one and two clusters score %v", scores)
	}
}

func TestApplyAssignsNewSubjects(t *testing.T) {
	s := newAlignStage(t, simulateTwoTrajectories(), 2)
	r := mustRun(t, s.Run)
	bindApply := func(series *data.Table) func(*stages.Env) (*data.Table, error) {
		return func(env *stages.Env) (*data.Table, error) { return r.Model.Apply(env, series) }
	}
	again := mustRun(t, bindApply(s.Data))
	for _, c := range r.Clusters.Columns {
		assertCells(t, again.Column(c.Name), strings.Join(stagetest.FormatCells(c), " "))
	}

	const decliningRows = "falling,1000,56\nfalling,1370,48\nfalling,4000,999\n" // the last row is beyond the model's periods
	together, alone := mustRun(t, bindApply(buildSeries(t, decliningRows+"steady,0,100\n"))), mustRun(t, bindApply(buildSeries(t, decliningRows)))
	assertCells(t, together.Column("cluster"), "2 1")
	assertCells(t, alone.Column("start"), "3")
	assertNear(t, alone.Column("probability"), 0, together.Column("probability").Values[0])

	yearly := newSeriesStage(t, decliningRows)
	yearly.Period = "year"
	assertError(t, bindApply(mustRun(t, yearly.Run).Series), "set the same period in both series steps")
}

func TestAlignErrors(t *testing.T) {
	assertError(t, newAlignStage(t, "a,0,1\nb,0,2\n", 1).Run, "no trajectory to fit")
	assertError(t, newAlignStage(t, "a,0,1\na,100,2\n", 2).Run, "1 subjects cannot form 2 clusters")
	assertError(t, newAlignStage(t, "a,0,1\na,100,1\n", 1).Run, `column "egfr" has fewer than two distinct values`)
}
