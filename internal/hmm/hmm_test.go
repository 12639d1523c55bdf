package hmm

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/metric/metrictest"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// gaussianHMM is a model without lags, in hmmlearn's parameterization.
type gaussianHMM struct {
	Start             []float64
	Transition, Means [][]float64
	Covariances       [][][]float64
}

func (p *gaussianHMM) toModel() *Model {
	m := &Model{Start: p.Start, Transition: p.Transition, Emissions: make([][]Emission, 1)}
	for state, mean := range p.Means {
		d := len(mean)
		moments := num.NewMatrix(d+1, d+1)
		num.Gram(moments, &num.Matrix{Rows: 1, Cols: d + 1, Data: append([]float64{1}, mean...)}, nil)
		for i, row := range p.Covariances[state] {
			num.Axpy(1, row, moments.Row(i + 1)[1:])
		}
		m.Emissions[0] = append(m.Emissions[0], newEmission(moments, d, 1e-3))
	}
	return m
}

func toGaussianHMM(m *Model) *gaussianHMM {
	p := &gaussianHMM{Start: m.Start, Transition: m.Transition}
	for _, e := range m.Emissions[0] {
		mean, covariance := e.Regression()
		p.Means, p.Covariances = append(p.Means, mean.Data), append(p.Covariances, slices.Collect(slices.Chunk(covariance.Data, covariance.Cols)))
	}
	return p
}

func assertApproxEqual[T any](t rapid.TB, label string, actual, expected T, tolerance float64) {
	t.Helper()
	if diff := cmp.Diff(expected, actual, cmpopts.EquateApprox(0, tolerance)); diff != "" {
		t.Errorf("%s (-expected +actual):\n%s", label, diff)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestMatchesHmmlearn(t *testing.T) {
	var reference struct {
		Cases []struct {
			Name                string
			Initial, Fitted     *gaussianHMM
			LogLiks, Posteriors []float64
			Path                []int32
		}
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/hmmlearn.json")), &reference); err != nil || len(reference.Cases) != 4 {
		t.Fatal(len(reference.Cases), err)
	}
	const file = "../../testdata/hmm_pbcseq.csv"
	x, ids := metrictest.ReadColumns(t, file, "log_bili", "albumin", "log_ast"), metrictest.ReadColumns(t, file, "id").Data
	for _, c := range reference.Cases {
		t.Run(c.Name, func(t *testing.T) {
			var sequences [][]int32
			for i, id := range ids {
				if i == 0 || id != ids[i-1] && !strings.HasPrefix(c.Name, "one_long") {
					sequences = append(sequences, nil)
				}
				sequences[len(sequences)-1] = append(sequences[len(sequences)-1], int32(i))
			}
			s := NewSeries(x, sequences, 0)
			run := must(s.runEM(parallel.Workers{}, c.Initial.toModel(), Options{MaxIterations: len(c.LogLiks) - 1, VarianceFloor: 1e-3}))
			assertApproxEqual(t, "log likelihoods", run.LogLiks, c.LogLiks, 1e-7)
			if c.Fitted != nil {
				assertApproxEqual(t, "parameters", toGaussianHMM(run.Model), c.Fitted, 1e-7)
			}
			d := must(run.Model.Decode(parallel.Workers{}, s))
			assertApproxEqual(t, "posteriors", d.Posteriors.Data, c.Posteriors, 1e-8)
			assertApproxEqual(t, "Viterbi path", d.Path, c.Path, 0)
		})
	}
}

// simulateAR1 returns sequences from a Gaussian AR(1) process.
func simulateAR1(r *num.Rand, lengths []int, d int) (*num.Matrix, [][]int32) {
	x := &num.Matrix{Cols: d}
	sequences := make([][]int32, len(lengths))
	for i, length := range lengths {
		observation := make([]float64, d)
		for range length {
			for j := range observation {
				observation[j] = 0.6*observation[j] + 0.8*r.Normal()
			}
			sequences[i], x.Data = append(sequences[i], int32(x.Rows)), append(x.Data, observation...)
			x.Rows++
		}
	}
	return x, sequences
}

// computeLogDensity evaluates the textbook log density of the last of rows, given the preceding ones.
func computeLogDensity(m *Model, state int, x *num.Matrix, rows []int32) float64 {
	last := len(rows) - 1
	lagCount, terms := min(last, m.LagOrder()), []float64{1}
	for lag := 1; lag <= lagCount; lag++ {
		terms = append(terms, x.Row(int(rows[last-lag]))...)
	}
	coefficients, covariance := m.Emissions[lagCount][state].Regression()
	residual, factor, sum := make([]float64, x.Cols), must(num.NewCholesky(covariance)), 0.0
	num.MulVec(residual, coefficients, terms)
	num.Axpy(-1, x.Row(int(rows[last])), residual)
	factor.SolveLower(residual)
	for j, z := range residual {
		sum -= z*z/2 + math.Log(factor.L.At(j, j)*math.Sqrt(2*math.Pi))
	}
	return sum
}

func TestAgreesWithSummingOverAllPaths(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := num.NewRand(rapid.Uint64().Draw(t, "seed"))
		k, lags, length := rapid.IntRange(1, 3).Draw(t, "states"), rapid.IntRange(0, 2).Draw(t, "lags"), rapid.IntRange(1, 5).Draw(t, "length")
		x, sequences := simulateAR1(r, append([]int{length}, slices.Repeat([]int{6}, 30)...), rapid.IntRange(1, 3).Draw(t, "variables"))
		runs, _, _ := Fit(parallel.Workers{}, NewSeries(x, sequences, lags), r, Options{States: k, Restarts: 1, MaxIterations: 2, VarianceFloor: 0.05})
		m, rows := runs[0].Model, sequences[0]

		total, best, posteriors := 0.0, 0.0, num.NewMatrix(length, k)
		var bestPath []int32
		for code := range int(math.Pow(float64(k), float64(length))) {
			path, probability := make([]int32, length), 1.0
			for step, before := 0, m.Start; step < length; step++ {
				state := code % k
				probability *= before[state] * math.Exp(computeLogDensity(m, state, x, rows[:step+1]))
				path[step], before, code = int32(state), m.Transition[state], code/k
			}
			if total += probability; probability > best {
				best, bestPath = probability, path
			}
			for step, state := range path {
				posteriors.Row(step)[state] += probability
			}
		}
		for i := range posteriors.Data {
			posteriors.Data[i] /= total
		}
		d := must(m.Decode(parallel.Workers{}, NewSeries(x, sequences[:1], lags)))
		assertApproxEqual(t, "log likelihood", d.LogLik, math.Log(total), 1e-8)
		assertApproxEqual(t, "posteriors", d.Posteriors, posteriors, 1e-8)
		assertApproxEqual(t, "Viterbi path", d.Path, bestPath, 0)
	})
}

func TestRecoversAnAutoregression(t *testing.T) {
	x, sequences := simulateAR1(num.NewRand(1), slices.Repeat([]int{20}, 1000), 2)
	runs, _, _ := Fit(parallel.Workers{}, NewSeries(x, sequences, 2), num.NewRand(1), Options{States: 1, Restarts: 1, MaxIterations: 1, VarianceFloor: 1e-3})
	coefficients, covariance := runs[0].Model.Emissions[2][0].Regression()
	assertApproxEqual(t, "coefficients", coefficients.Data, []float64{0, 0.6, 0, 0, 0, 0, 0, 0.6, 0, 0}, 0.03)
	assertApproxEqual(t, "covariance", covariance.Data, []float64{0.64, 0, 0, 0.64}, 0.03)
	assertApproxEqual(t, "parameters", runs[0].Model.ParameterCount(), 2+6+10+3*3, 0)
}

// Few distinct values, duplicate variables and surplus states make some states empty or degenerate.
func TestStaysValidOnDegenerateData(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, lags := num.NewRand(rapid.Uint64().Draw(t, "seed")), rapid.IntRange(0, 2).Draw(t, "lags")
		x, sequences := simulateAR1(r, rapid.SliceOfN(rapid.IntRange(1, 6), 1, 12).Draw(t, "lengths"), 3)
		for i := range x.Rows {
			row := x.Row(i)
			row[0], row[1], row[2] = math.Copysign(1, row[0]), math.Copysign(1, row[0]), math.Round(row[2])
		}
		s := NewSeries(x, sequences, lags)
		runs, best, _ := Fit(parallel.Workers{}, s, r, Options{States: rapid.IntRange(1, 6).Draw(t, "states"), Restarts: 2, MaxIterations: 15, VarianceFloor: 1e-3})
		m := runs[best].Model
		for _, row := range append([][]float64{m.Start}, m.Transition...) {
			assertApproxEqual(t, "sum of probabilities", num.Sum(row), 1, 1e-12)
		}
		assertApproxEqual(t, "decoded log likelihood", must(m.Decode(parallel.Workers{}, s)).LogLik, runs[best].LogLik(), 1e-6)
		for step := 1; lags == 0 && runs[best].DegenerateStateCount == 0 && step < len(runs[best].LogLiks); step++ {
			if before, after := runs[best].LogLiks[step-1], runs[best].LogLiks[step]; after < before-1e-6 {
				t.Errorf("step %d lowered the log likelihood from %v to %v", step, before, after)
			}
		}
	})
}

func BenchmarkFit(b *testing.B) {
	x, sequences := simulateAR1(num.NewRand(1), slices.Repeat([]int{13}, 1000), 7)
	for b.Loop() {
		if _, _, err := Fit(parallel.Workers{}, NewSeries(x, sequences, 1), num.NewRand(1), Options{States: 5, Restarts: 1, MaxIterations: 50, VarianceFloor: 1e-3}); err != nil {
			b.Fatal(err)
		}
	}
}
