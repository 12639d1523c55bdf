package cox

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

type testingT interface {
	Helper()
	Fatalf(format string, args ...any)
}

func mustFit(t testingT, p *Problem) *Result {
	t.Helper()
	r, err := Fit(parallel.Workers{}, p)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return r
}

func assertClose(t testingT, label string, actual, expected float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= 2e-6*max(1, math.Abs(expected))) {
		t.Fatalf("%s = %v, expected %v", label, actual, expected)
	}
}

func generateSlice[T any](n int, cell func(i int) T) []T {
	cells := make([]T, n)
	for i := range cells {
		cells[i] = cell(i)
	}
	return cells
}

// newRandomProblem has weights, strata, clusters, tied predictors and, at random, tied times and delayed entry.
func newRandomProblem(rng *num.Rand, n int) *Problem {
	factor := func(levels int) followup.Factor {
		return followup.Factor{Codes: generateSlice(n, func(int) int32 { return int32(rng.IntN(levels)) }), Levels: levels}
	}
	p := &Problem{
		Strata: factor(1 + rng.IntN(3)), Clusters: factor(n / 2), Robust: true, Breslow: rng.IntN(2) == 0, Transform: Identity,
		Weights: generateSlice(n, func(int) float64 { return 0.5 + rng.Float64() }),
		Terms: [][]float64{
			generateSlice(n, func(int) float64 { return float64(rng.IntN(5)) }),
			generateSlice(n, func(int) float64 { return math.Round(2*rng.Normal()) / 2 }),
		},
	}
	resolution := []float64{2, 1000}[rng.IntN(2)]
	stop := generateSlice(n, func(i int) float64 {
		return math.Ceil(resolution*rng.Gamma(1)*math.Exp(-0.4*p.Terms[1][i])) / resolution
	})
	event := generateSlice(n, func(int) bool { return rng.IntN(4) > 0 })
	var start []float64
	if rng.IntN(2) == 0 {
		start = generateSlice(n, func(i int) float64 { return math.Floor(resolution*stop[i]*rng.Float64()) / resolution })
		if rng.IntN(2) == 0 { // an outlier that is briefly at risk makes the running sums ill-conditioned
			start[0], stop[0], event[0], p.Terms[1][0] = 0.7771, 0.7772, true, 100
		}
	}
	p.Timeline = followup.NewTimeline(start, stop, event)
	return p
}

func TestFitMatchesNaiveImplementation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := newRandomProblem(num.NewRand(rapid.Uint64().Draw(t, "seed")), 35)
		r := mustFit(t, p)
		if r.Wald.DF < 2 {
			t.Skip("no finite estimate")
		}
		s, null := computeNaiveLikelihood(p, r.Coef), computeNaiveLikelihood(p, []float64{0, 0})
		assertClose(t, "loglik", r.Loglik, s.loglik)
		assertClose(t, "null loglik", r.NullLoglik, null.loglik)

		inverse := func(m mat.Matrix) *mat.Dense {
			var inverse mat.Dense
			if err := inverse.Inverse(m); err != nil {
				t.Fatal(err)
			}
			return &inverse
		}
		bread, residuals := inverse(s.information.Slice(0, 2, 0, 2)), s.residuals.Slice(0, p.Clusters.Levels, 0, 2)
		var robust, meat mat.Dense
		robust.Product(bread, residuals.T(), residuals, bread)
		for i := range 2 {
			assertClose(t, "score", s.sumScore().AtVec(i), 0)
			for j := range 2 {
				assertClose(t, "model variance", r.ModelVariance.At(i, j), bread.At(i, j))
				assertClose(t, "robust variance", r.Variance.At(i, j), robust.At(i, j))
			}
		}
		u, residuals := null.sumScore().SliceVec(0, 2), null.residuals.Slice(0, p.Clusters.Levels, 0, 2)
		meat.Mul(residuals.T(), residuals)
		assertClose(t, "score test", r.Score.Statistic, mat.Inner(u, inverse(null.information.Slice(0, 2, 0, 2)), u))
		assertClose(t, "robust score test", r.RobustScore.Statistic, mat.Inner(u, inverse(&meat), u))
		if r.Proportional[0].DF == 2 {
			assertClose(t, "proportional hazards", r.Proportional[0].Statistic, mat.Inner(s.sumScore(), inverse(s.information), s.sumScore()))
		}

		actual, expected := reflect.ValueOf(r.Concordance), reflect.ValueOf(computeNaiveConcordance(p, r.Coef))
		for i := range actual.NumField() {
			assertClose(t, actual.Type().Field(i).Name, actual.Field(i).Float(), expected.Field(i).Float())
		}
	})
}

// With Breslow ties, duplicating a row is equivalent to weighting it. The copies span many chunks.
func TestDuplicateRowsEqualWeights(t *testing.T) {
	const n, copies = 60, 150
	for seed := range uint64(8) {
		p := newRandomProblem(num.NewRand(seed), n)
		p.Breslow, p.Weights = true, slices.Repeat([]float64{copies}, n)
		timeline, duplicated := p.Timeline, *p
		times := func(ranks []int32) []float64 {
			return slices.Repeat(generateSlice(len(ranks), func(i int) float64 { return timeline.Times[ranks[i]] }), copies)
		}
		var start []float64
		if timeline.Start != nil {
			start = times(timeline.Start)
		}
		duplicated.Timeline = followup.NewTimeline(start, times(timeline.Stop), slices.Repeat(timeline.Event, copies))
		duplicated.Weights, duplicated.Terms = nil, [][]float64{slices.Repeat(p.Terms[0], copies), slices.Repeat(p.Terms[1], copies)}
		duplicated.Strata.Codes, duplicated.Clusters.Codes = slices.Repeat(p.Strata.Codes, copies), slices.Repeat(p.Clusters.Codes, copies)
		actual, expected := mustFit(t, &duplicated), mustFit(t, p)
		assertClose(t, "coef", actual.Coef[1], expected.Coef[1])
		assertClose(t, "robust se", actual.SE(1), expected.SE(1))
		assertClose(t, "loglik", actual.Loglik, expected.Loglik)
		assertClose(t, "concordance", actual.Concordance.C, expected.Concordance.C)
		assertClose(t, "concordance se", actual.Concordance.SE, expected.Concordance.SE)
	}
}

func TestFitIsIndependentOfCoreCount(t *testing.T) {
	cores := parallel.NewCores(4)
	if err := cores.Acquire(t.Context()); err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(6) {
		p := newRandomProblem(num.NewRand(seed), 3000)
		actual, err := Fit(cores.Workers(t.Context()), p)
		if expected := mustFit(t, p); err != nil || !reflect.DeepEqual(actual, expected) {
			t.Errorf("seed %d: got %+v and %v, expected %+v", seed, actual, err, expected)
		}
	}
}

// countdownContext is cancelled after a fixed number of calls to Err or Done.
type countdownContext struct {
	context.Context
	cancel    context.CancelFunc
	remaining int
}

func (f *countdownContext) decrement() {
	if f.remaining--; f.remaining < 0 {
		f.cancel()
	}
}

func (f *countdownContext) Err() error            { f.decrement(); return f.Context.Err() }
func (f *countdownContext) Done() <-chan struct{} { f.decrement(); return f.Context.Done() }

func TestCancellationAtEveryCheck(t *testing.T) {
	p := newRandomProblem(num.NewRand(1), 1100)
	expected, cores := mustFit(t, p), parallel.NewCores(1)
	if err := cores.Acquire(t.Context()); err != nil {
		t.Fatal(err)
	}
	for callCount := 0; ; callCount++ {
		ctx, cancel := context.WithCancel(t.Context())
		actual, err := Fit(cores.Workers(&countdownContext{ctx, cancel, callCount}), p)
		cancel()
		if errors.Is(err, context.Canceled) {
			continue
		}
		if callCount < 20 || !reflect.DeepEqual(actual, expected) {
			t.Fatalf("cancelled at call %d: got %+v and %v", callCount, actual, err)
		}
		return
	}
}
