package performance

import (
	"flag"
	"math"
	"testing"

	"github.com/phenoloom/phenoloom/internal/cox"
	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

var simulateFolds = flag.Bool("folds", false, "also report the coverage of cross-validated intervals")

// simulate returns n subjects with the log hazard 0.7·x + effect·z, and the columns x and z.
func simulate(r *num.Rand, n int, effect float64, isBinary bool) (s *Sample, x, z []float64) {
	s = &Sample{Competing: make([]bool, n), Subjects: followup.Factor{Codes: followup.Indices(n), Levels: n}}
	for i := range n {
		x, z = append(x, r.Normal()), append(z, r.Normal())
		event, censoring := -num.Log(1-r.Float64())/num.Exp(0.7*x[i]+effect*z[i]), 3*r.Float64()
		if s.Event = append(s.Event, event < censoring); !isBinary {
			s.Time = append(s.Time, min(event, censoring))
		}
	}
	return s, x, z
}

func combine(x, z []float64, a, b float64) []float64 {
	predictor := make([]float64, len(x))
	num.Axpy(a, x, predictor)
	num.Axpy(b, z, predictor)
	return predictor
}

// computeChanges returns the changes in concordance and in the Brier score from adding 0.5·z to the predictor.
func computeChanges(t *testing.T, s *Sample, x, z []float64) [2]Estimate {
	var concordance, brier [2]Estimate
	for i, b := range []float64{0, 0.5} {
		values := combine(x, z, 0.7, b)
		var err error
		if concordance[i], err = s.ComputeConcordance(parallel.Workers{}, values); err != nil {
			t.Fatal(err)
		}
		for j, eta := range values {
			values[j] = -num.Expm1(-num.Exp(eta))
		}
		brier[i] = s.Observe(1).ComputeBrier(values)
	}
	return [2]Estimate{concordance[1].Subtract(concordance[0]), brier[1].Subtract(brier[0])}
}

const replicateCount = 500

func TestIntervalsOfChangesCover(t *testing.T) {
	for _, isBinary := range []bool{false, true} {
		for _, effect := range []float64{0, 0.5} {
			r := num.NewRand(1)
			population, x, z := simulate(r, 200_000, effect, isBinary)
			truth := computeChanges(t, population, x, z)
			var coverage [2]float64
			for range replicateCount {
				s, x, z := simulate(r, 300, effect, isBinary)
				for k, e := range computeChanges(t, s, x, z) {
					if math.Abs(e.Value-truth[k].Value) <= 1.96*e.SE() {
						coverage[k] += 1.0 / replicateCount
					}
				}
			}
			t.Logf("binary %v, effect %v: coverage of concordance and Brier score = %.3f", isBinary, effect, coverage)
			if min(coverage[0], coverage[1]) < 0.92 || max(coverage[0], coverage[1]) > 0.98 {
				t.Error("the coverage is outside [0.92, 0.98]")
			}
		}
	}
}

// selectTraining returns the rows outside a fold, and their values of x and z.
func selectTraining(x, z []float64, fold, foldCount int) (rows []int32, terms [2][]float64) {
	for i := range x {
		if i%foldCount != fold {
			rows, terms[0], terms[1] = append(rows, int32(i)), append(terms[0], x[i]), append(terms[1], z[i])
		}
	}
	return rows, terms
}

// The target is the mean change in concordance, in the population, of the models that were fitted in the folds.
func TestCrossValidatedCoverage(t *testing.T) {
	if !*simulateFolds {
		t.Skip("requires -folds")
	}
	const n, foldCount = 500, 5
	w := parallel.Workers{}
	for _, effect := range []float64{0, 0.5} {
		r := num.NewRand(2)
		population, populationX, populationZ := simulate(r, 50_000, effect, false)
		// The concordance depends only on the ratio of the coefficients, so it is interpolated on a grid.
		const gridStep, gridOffset = 0.05, 20
		var grid []float64
		for k := range 60 {
			c, _ := population.ComputeConcordance(w, combine(populationX, populationZ, 1, float64(k-gridOffset)*gridStep))
			grid = append(grid, c.Value)
		}
		var coverage, gainRate float64
		for range replicateCount {
			s, x, z := simulate(r, n, effect, false)
			s.Folds = followup.Factor{Codes: make([]int32, n), Levels: foldCount}
			full, truth := make([]float64, n), 0.0
			for fold := range foldCount {
				training, terms := selectTraining(x, z, fold, foldCount)
				fit, err := cox.Fit(w, &cox.Problem{Timeline: s.Select(training).buildProblem().Timeline, Terms: terms[:]})
				if err != nil {
					t.Fatal(err)
				}
				ratio := fit.Coef[1] / fit.Coef[0]
				for i := fold; i < n; i += foldCount {
					full[i], s.Folds.Codes[i] = x[i]+ratio*z[i], int32(fold)
				}
				k, fraction := math.Modf(ratio/gridStep + gridOffset)
				truth += ((1-fraction)*grid[int(k)] + fraction*grid[int(k)+1] - grid[gridOffset]) / foldCount
			}
			before, _ := s.ComputeConcordance(w, x)
			after, _ := s.ComputeConcordance(w, full)
			change := after.Subtract(before)
			if math.Abs(change.Value-truth) <= 1.96*change.SE() {
				coverage += 1.0 / replicateCount
			}
			if change.Value > 1.96*change.SE() {
				gainRate += 1.0 / replicateCount
			}
		}
		t.Logf("effect %v: coverage = %.3f, rate of significant gains = %.3f", effect, coverage, gainRate)
		if effect == 0 && gainRate > 0.025 || effect != 0 && (coverage < 0.92 || coverage > 0.98) {
			t.Error("the interval is miscalibrated")
		}
	}
}
