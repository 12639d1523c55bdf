package cox

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/mle"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// newCohort returns a problem with times 1 to n, one regular term, and terms.
func newCohort(n int, event func(i int) bool, terms ...func(i int) float64) *Problem {
	rng := num.NewRand(7)
	p := &Problem{
		Timeline: followup.NewTimeline(nil, generateSlice(n, func(i int) float64 { return float64(i + 1) }), generateSlice(n, event)),
		Terms:    [][]float64{generateSlice(n, func(i int) float64 { return rng.Normal() - float64(i)/float64(n) })},
	}
	for _, term := range terms {
		p.Terms = append(p.Terms, generateSlice(n, term))
	}
	return p
}

func newIndicator(in func(i int) bool) func(int) float64 {
	return func(i int) float64 {
		if in(i) {
			return 1
		}
		return 0
	}
}

func TestMonotoneLikelihood(t *testing.T) {
	level := func(l int) func(int) bool { return func(i int) bool { return i%3 == l } }
	always, outsideLevelZero := func(int) bool { return true }, func(i int) bool { return i%3 != 0 }
	first, fifth := func(i int) bool { return i < 3 }, func(i int) bool { return i == 5 }
	for _, n := range []int{60, 4000} {
		for _, c := range []struct {
			name        string
			problem     *Problem
			isSeparated func(i int) bool // the rows that form a separate stratum in the limit
			limit       *Problem
			expected    []mle.Status
		}{
			{"no events", newCohort(n, outsideLevelZero, newIndicator(level(0))), level(0), newCohort(n, outsideLevelZero), []mle.Status{mle.DivergesNegative}},
			{"earliest events", newCohort(n, always, newIndicator(first)), first, newCohort(n, always), []mle.Status{mle.DivergesPositive}},
			{
				"one early censoring", newCohort(n, func(i int) bool { return !fifth(i) }, newIndicator(fifth)),
				fifth, newCohort(n, func(i int) bool { return !fifth(i) }), []mle.Status{mle.DivergesNegative},
			},
			{
				"no events in the reference", newCohort(n, outsideLevelZero, newIndicator(level(1)), newIndicator(level(2))),
				level(0), newCohort(n, outsideLevelZero, newIndicator(level(1))), []mle.Status{mle.DivergesPositive, mle.DivergesPositive},
			},
		} {
			t.Run(c.name, func(t *testing.T) {
				c.limit.Strata = followup.Factor{Levels: 2, Codes: generateSlice(n, func(i int) int32 { return int32(newIndicator(c.isSeparated)(i)) })}
				c.limit.Covariates, c.problem.Covariates = [][]int32{{0}}, [][]int32{{0}}
				actual, expected := mustFit(t, c.problem), mustFit(t, c.limit)
				if actual.Status[0] != mle.Estimated || !slices.Equal(actual.Status[1:], c.expected) || !math.IsNaN(actual.Coef[1]) {
					t.Fatalf("n = %d: status %v, coef %v", n, actual.Status, actual.Coef)
				}
				assertClose(t, "coef", actual.Coef[0], expected.Coef[0])
				assertClose(t, "se", actual.SE(0), expected.SE(0))
				assertClose(t, "loglik", actual.Loglik, expected.Loglik)
				assertClose(t, "proportional hazards", actual.Proportional[0].P, expected.Proportional[0].P)
			})
		}
	}
}

func TestCompleteSeparationEstimatesNothing(t *testing.T) {
	for _, n := range []int{10, 100, 1500} {
		r := mustFit(t, newCohort(n, func(int) bool { return true }, func(i int) float64 { return -float64(i) }))
		if r.Status[0] == mle.Estimated || r.Status[1] != mle.DivergesPositive {
			t.Errorf("n = %d: status %v", n, r.Status)
		}
	}
}

// An extreme value in the row with the first event is uninformative, and must not be classified as separation.
func TestOutlier(t *testing.T) {
	always := func(int) bool { return true }
	expected := mustFit(t, newCohort(200, func(i int) bool { return i > 0 }))
	for _, outlier := range []float64{999, 99999} {
		p := newCohort(200, always)
		p.Terms[0][0] = outlier
		actual := mustFit(t, p)
		if actual.ClampedRowCount != int(outlier/99999) {
			t.Errorf("%d rows clamped with outlier %v", actual.ClampedRowCount, outlier)
		}
		assertClose(t, "coef", actual.Coef[0], expected.Coef[0])
		assertClose(t, "se", actual.SE(0), expected.SE(0))
	}
}

func TestFitIsScaleInvariant(t *testing.T) {
	always := func(int) bool { return true }
	expected := mustFit(t, newCohort(200, always))
	for _, unit := range []float64{1e-60, 1e60} {
		p := newCohort(200, always)
		for i, x := range p.Terms[0] {
			p.Terms[0][i] = (x + 1e6) * unit
		}
		actual := mustFit(t, p)
		assertClose(t, "coef", actual.Coef[0]*unit, expected.Coef[0])
		assertClose(t, "se", actual.SE(0)*unit, expected.SE(0))
	}
}

func TestFitIsInvariantToStratumOffsets(t *testing.T) {
	p := newCohort(300, func(int) bool { return true })
	p.Strata = followup.Factor{Codes: generateSlice(300, func(i int) int32 { return int32(i % 3) }), Levels: 3}
	expected := mustFit(t, p)
	for i, stratum := range p.Strata.Codes {
		p.Terms[0][i] += 5000 * float64(stratum)
	}
	actual := mustFit(t, p)
	assertClose(t, "coef", actual.Coef[0], expected.Coef[0])
	assertClose(t, "se", actual.SE(0), expected.SE(0))
}

func TestTermsConstantWithinStrataAreRedundant(t *testing.T) {
	p := newCohort(5000, func(int) bool { return true }, func(i int) float64 { return 0.1 * float64(i%7) })
	p.Strata = followup.Factor{Codes: generateSlice(5000, func(i int) int32 { return int32(i % 7) }), Levels: 7}
	if r := mustFit(t, p); !slices.Equal(r.Status, []mle.Status{mle.Estimated, mle.Redundant}) {
		t.Errorf("status %v", r.Status)
	}
	p.Terms = p.Terms[1:]
	if _, err := Fit(parallel.Workers{}, p); !errors.Is(err, ErrNoInformation) {
		t.Errorf("got %v", err)
	}
}

// isRecessionDirection reports whether the likelihood is nondecreasing along direction,
// that is, whether every event has the highest predictor of its risk set.
func isRecessionDirection(p *Problem, direction []float64) bool {
	for event, isEvent := range p.Timeline.Event {
		for row := range p.Timeline.Event {
			if isEvent && isAtRisk(p, row, event) && computePredictor(p, direction, row) > computePredictor(p, direction, event) {
				return false
			}
		}
	}
	return true
}

// findUnboundedTerms finds the terms that are nonzero in some recession direction, with
// redundant terms fixed at zero. For three indicators, steps from -2 to 2 cover all directions.
func findUnboundedTerms(p *Problem, status []mle.Status) (isUnbounded [3]bool) {
	for code := range 125 {
		direction := []float64{float64(code%5 - 2), float64(code/5%5 - 2), float64(code/25 - 2)}
		for j := range direction {
			if status[j] == mle.Redundant {
				direction[j] = 0
			}
		}
		if isRecessionDirection(p, direction) {
			for j, step := range direction {
				isUnbounded[j] = isUnbounded[j] || step != 0
			}
		}
	}
	return isUnbounded
}

// Small tables of indicators cover every pattern of separation and collinearity.
func TestOnlyBoundedTermsAreEstimated(t *testing.T) {
	for seed := range uint64(800) {
		rng := num.NewRand(seed)
		p := newRandomProblem(rng, 4+rng.IntN(12))
		n := len(p.Weights)
		p.Terms = generateSlice(3, func(int) []float64 { return generateSlice(n, func(int) float64 { return float64(rng.IntN(2)) }) })
		r, err := Fit(parallel.Workers{}, p)
		if errors.Is(err, ErrNoInformation) {
			continue
		}
		for j, expected := range findUnboundedTerms(p, r.Status) {
			if actual := r.Status[j] > mle.Redundant; actual != expected {
				t.Errorf("seed %d, term %d: status %v, coef %v", seed, j, r.Status, r.Coef)
			}
		}
	}
}

// With two terms, the candidate directions are orthogonal to the difference of two rows.
func TestSeparationByContinuousTerms(t *testing.T) {
	for seed := range uint64(800) {
		rng := num.NewRand(seed)
		p := newRandomProblem(rng, 4+rng.IntN(8))
		n := len(p.Weights)
		p.Terms = generateSlice(2, func(int) []float64 {
			return generateSlice(n, func(int) float64 { return math.Round(30 * rng.Normal()) })
		})
		r, err := Fit(parallel.Workers{}, p)
		if err != nil || slices.Contains(r.Status, mle.Redundant) {
			continue
		}
		var isUnbounded [2]bool
		for pair := range n * n {
			a, b := getRow(p, pair/n), getRow(p, pair%n)
			if direction := []float64{a[1] - b[1], b[0] - a[0]}; isRecessionDirection(p, direction) {
				isUnbounded = [2]bool{isUnbounded[0] || direction[0] != 0, isUnbounded[1] || direction[1] != 0}
			}
		}
		if actual := [2]bool{r.Status[0] != mle.Estimated, r.Status[1] != mle.Estimated}; actual != isUnbounded {
			t.Errorf("seed %d: status %v, coef %v, but unbounded: %v", seed, r.Status, r.Coef, isUnbounded)
		}
	}
}
