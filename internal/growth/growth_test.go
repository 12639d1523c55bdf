package growth

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// drawCohort draws nine visits over eight years. Subject i is in group i % len(slopes), and has a random level and slope.
func drawCohort(r *num.Rand, subjectCount, variableCount int, slopes ...float64) (subjects []Subject) {
	for i := range subjectCount {
		subject := make(Subject, variableCount)
		for v := range subject {
			level, slope := 75+15*r.Normal(), slopes[i%len(slopes)]+0.5*r.Normal()
			for visit := range 9 {
				time := float64(visit) + r.Float64()*float64(min(visit, 1))
				subject[v].Times, subject[v].Values = append(subject[v].Times, time), append(subject[v].Values, level+slope*time+5*r.Normal())
			}
		}
		subjects = append(subjects, subject)
	}
	return subjects
}

func mustFit(t *testing.T, seed uint64, subjects []Subject, resamples int) *Result {
	t.Helper()
	result, err := Fit(parallel.Workers{}, num.NewRand(seed), subjects, Options{MinSize: 20, Strata: 3, Resamples: resamples, Starts: 20, Period: 0.25})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// The two curves are nearly continuations of each other, and their coefficients have no clear valley between them.
func TestCurveTestSeparatesCurvesButNotStarts(t *testing.T) {
	curves := []func(years float64) float64{
		func(years float64) float64 { return 89 - 48*math.Pow(years/16, 0.7) },
		func(years float64) float64 { return 78 - 47*math.Sqrt(years/16) },
	}
	for curveCount := 1; curveCount <= 2; curveCount++ {
		r, subjects, labels := num.NewRand(1), make([]Subject, 600), make([]int32, 600)
		for i := range subjects {
			var track Track
			entry := 5 * r.Float64()
			for period := 0.0; period < 40; period += 3 {
				track.Times, track.Values = append(track.Times, period/4), append(track.Values, curves[i%curveCount](entry+period/4)+7*r.Normal())
			}
			if subjects[i] = (Subject{track}); curveCount == 1 && entry > 2.5 || i%curveCount == 1 {
				labels[i] = 1
			}
		}
		actual, err := haveDistinctCurves(parallel.Workers{}, subjects, labels, Options{Starts: 20, Period: 0.25})
		if err != nil || actual != (curveCount == 2) {
			t.Errorf("%d curves: distinct = %v, error = %v", curveCount, actual, err)
		}
	}
}

func TestFitIgnoresSubjectOrderAndSeed(t *testing.T) {
	for _, slopes := range [][]float64{{0}, {0, -5, -10}} {
		subjects := drawCohort(num.NewRand(1), 210, 1, slopes...)
		expected := mustFit(t, 1, subjects, 10)
		if expected.GroupCount != len(slopes) {
			t.Errorf("slopes %v: %d groups", slopes, expected.GroupCount)
		}
		slices.Reverse(subjects)
		actual := mustFit(t, 2, subjects, 10)
		if slices.Reverse(actual.Labels); !slices.Equal(actual.Labels, expected.Labels) || !reflect.DeepEqual(actual.Model, expected.Model) {
			t.Errorf("slopes %v: the labels or the model changed", slopes)
		}
		if len(actual.Stability) != 3 || slices.Min(actual.Stability) < 0.75 {
			t.Errorf("slopes %v: stability = %v, expected three values above 0.75", slopes, actual.Stability)
		}
	}
}

// The reference evaluates the multivariate normal density of all of a subject's values.
func TestLikelihoodMatchesTheDenseComputation(t *testing.T) {
	r := num.NewRand(1)
	subjects := drawCohort(r, 30, 2, 0)
	for i, subject := range subjects {
		subject[0] = Track{subject[0].Times[:i%10], subject[0].Values[:i%10]}
	}
	b, _ := newBasis(subjects, 2)
	c := Component{1, []float64{1, -1, 0.5, 0, 2, 0}, num.NewMatrix(6, 6)}
	for range 4 {
		addOuterProduct(c.Covariance, 1, []float64{r.Normal(), r.Normal(), r.Normal(), r.Normal(), r.Normal(), r.Normal()})
	}
	for i, subject := range subjects {
		var design [][]float64
		var residuals []float64
		expected := 0.0
		for v, track := range subject {
			for j, value := range b.Scales[v].appendConverted(nil, track.Values) {
				x, row := (track.Times[j]-b.TimeCenter)/b.TimeScale, make([]float64, 6)
				copy(row[3*v:], []float64{1, x, x * x})
				design, residuals = append(design, row), append(residuals, value-num.Dot(row, c.Mean))
				expected -= math.Log(b.Scales[v].Noise)
			}
		}
		covariance, product := num.NewMatrix(len(design), len(design)), make([]float64, 6)
		for j, row := range design {
			num.MulVec(product, c.Covariance, row)
			for k, other := range design {
				covariance.Set(j, k, num.Dot(product, other))
			}
		}
		factor, _ := num.NewCholesky(addRidge(covariance, 1))
		factor.SolveLower(residuals)
		for j, x := range residuals {
			expected -= x*x/2 + math.Log(factor.L.At(j, j))
		}
		summaries, constant, _ := b.summarizeSubjects(subjects[i : i+1])
		if actual := constant + newEvaluator(b, []Component{c}).evaluateSubject(summaries[0]); math.Abs(actual-expected) > 1e-9 {
			t.Errorf("subject %d: log likelihood = %v, expected %v", i, actual, expected)
		}
	}
}

func TestFitHandlesDegenerateCohorts(t *testing.T) {
	fit := func(subjects ...Subject) (*Result, error) {
		return Fit(parallel.Workers{}, num.NewRand(1), subjects, Options{MinSize: 20, Strata: 3, Resamples: 2})
	}
	if _, err := fit(Subject{{[]float64{0}, []float64{1}}}, Subject{{[]float64{0}, []float64{2}}}); !errors.Is(err, ErrSingleTime) {
		t.Errorf("one time: error = %v", err)
	}
	_, err := fit(Subject{{[]float64{0, 1}, []float64{1, 1}}})
	if _, ok := errors.AsType[*VariableError](err); !ok {
		t.Errorf("constant variable: error = %v", err)
	}
	for _, copies := range []int{1, 100} {
		result, err := fit(slices.Repeat([]Subject{{{[]float64{0, 1}, []float64{1, 2}}}}, copies)...)
		if err != nil || result.LabelCount() != 1 {
			t.Errorf("%d equal subjects: result = %v, error = %v; expected one stratum", copies, result, err)
		}
	}
}
