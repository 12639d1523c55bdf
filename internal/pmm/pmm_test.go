package pmm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// mustImpute runs a chain, and checks that observed values are unchanged and that imputed values are observed ones.
func mustImpute(t rapid.TB, columns []Input, iterations int, rng *num.Rand) *Result {
	t.Helper()
	result, err := Impute(columns, Options{Donors: 5, Iterations: iterations}, rng, parallel.Workers{})
	if err != nil {
		t.Fatal(err)
	}
	for j, c := range columns {
		observed := map[float64]bool{}
		for _, v := range c.Values {
			observed[v] = true
		}
		for i, v := range result.Completed[j] {
			if !observed[v] || !math.IsNaN(c.Values[i]) && v != c.Values[i] {
				t.Fatalf("column %d, row %d: %v became %v", j, i, c.Values[i], v)
			}
		}
	}
	return result
}

// selectMissingRows returns the values in the rows where c is missing.
func selectMissingRows(c Input, values []float64) []float64 {
	var selected []float64
	for i, v := range c.Values {
		if math.IsNaN(v) {
			selected = append(selected, values[i])
		}
	}
	return selected
}

func generateValues(n int, value func(i int) float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func drawNormals(n int, rng *num.Rand) []float64 {
	return generateValues(n, func(int) float64 { return rng.Normal() })
}

// maskValues returns a numeric input that is missing in each row for which isMissing is true.
func maskValues(values []float64, isMissing func(i int) bool) Input {
	c := Input{Values: slices.Clone(values)}
	for i := range values {
		if isMissing(i) {
			c.Values[i] = math.NaN()
		}
	}
	return c
}

func newMultiplePredicate(n int) func(int) bool { return func(i int) bool { return i%n == 0 } }

// simulateCohort returns columns on six latent factors, of which some are binary and some skewed.
// The missing fraction increases from 0 to 36%.
func simulateCohort(rows, width int) []Input {
	rng := num.NewRand(1)
	latent := &num.Matrix{Rows: rows, Cols: 6, Data: drawNormals(rows*6, rng)}
	columns := make([]Input, width)
	for j := range columns {
		loadings := drawNormals(6, rng)
		columns[j] = maskValues(generateValues(rows, func(i int) float64 {
			v := num.Dot(latent.Row(i), loadings)/2 + 0.6*rng.Normal()
			switch j * 4 / width {
			case 0:
				return float64(boolToInt(v > 0.5))
			case 1:
				return math.Exp(v / 2)
			}
			return v
		}), func(int) bool { return rng.Float64() < 0.36*float64(j)/float64(width-1) })
	}
	return columns
}

func TestImputesArbitraryTables(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.IntRange(1, 30).Draw(t, "rows")
		cell := rapid.OneOf(rapid.Just(math.NaN()), rapid.SampledFrom([]float64{0, 1, 2}), rapid.Float64Range(-1e100, 1e100))
		columns := make([]Input, rapid.IntRange(1, 12).Draw(t, "columns"))
		for j := range columns {
			columns[j].Values = append(rapid.SliceOfN(cell, rows-1, rows-1).Draw(t, "cells"), 1)
			if j > 0 && rapid.Bool().Draw(t, "copy") {
				columns[j] = columns[j-1]
			}
		}
		result := mustImpute(t, columns, 4, num.NewRand(1))
		row := slices.Repeat([]float64{math.NaN()}, len(columns))
		result.Model.ImputeRow(row, num.NewRand(2))
		for j, v := range row {
			if !slices.Contains(columns[j].Values, v) {
				t.Fatalf("the model imputed column %d with %v", j, v)
			}
		}
	})
}

func TestIncrementalGramMatchesRecomputed(t *testing.T) {
	columns := simulateCohort(700, 6)
	columns[1] = maskValues(generateValues(700, func(i int) float64 { return float64(i % 4) }), func(i int) bool { return i%5 > 1 })
	columns[1].LevelCount = 4
	c, err := newChain(columns, 5, num.NewRand(1), parallel.Workers{})
	if err != nil {
		t.Fatal(err)
	}
	for _, v := range slices.Repeat(c.variables, 20) {
		if err := c.imputeVariable(v, false); err != nil {
			t.Fatal(err)
		}
	}
	recomputed, err := newDesignMatrix(c.variables, parallel.Workers{})
	if err != nil {
		t.Fatal(err)
	}
	for i, expected := range recomputed.gram.Data {
		if actual := c.gram.Data[i]; !(math.Abs(actual-expected) < 1e-10) {
			t.Fatalf("element %d is %v, but %v when recomputed", i, actual, expected)
		}
	}
}

// The coefficient of one predictor has a t posterior around its estimate, scaled by its standard error.
func TestDrawsFollowThePosterior(t *testing.T) {
	const n = 12
	rng := num.NewRand(1)
	x := drawNormals(n, rng)
	y := generateValues(n, func(i int) float64 { return x[i] + rng.Normal() })
	c, err := newChain([]Input{{Values: x}, {Values: y}}, 5, rng, parallel.Workers{})
	if err != nil {
		t.Fatal(err)
	}
	r, _, err := c.fitVariable(c.variables[1])
	if err != nil {
		t.Fatal(err)
	}
	r2 := math.Pow(stat.Correlation(x, y, nil), 2)
	if math.Abs(r.rSquared-r2) > 1e-12 {
		t.Errorf("R² is %v, expected %v", r.rSquared, r2)
	}
	slope := r.estimateCoefficients()[1]
	mean, variance := stat.MeanVariance(generateValues(40000, func(int) float64 { return r.drawCoefficients(rng)[1] / slope }), nil)
	if expected := (1 - r2) / r2 / (n - 4); math.Abs(mean-1) > 0.01 || math.Abs(variance/expected-1) > 0.04 {
		t.Errorf("relative slopes have mean %v and variance %v, expected 1 and %v", mean, variance, expected)
	}
}

func TestCategoriesArePredictedInAnyOrderOfLevels(t *testing.T) {
	const n = 900
	rng := num.NewRand(1)
	group := generateValues(n, func(int) float64 { return float64(rng.IntN(3)) })
	// The middle level has the largest mean, so a line through the codes would explain nothing.
	lab := generateValues(n, func(i int) float64 { return []float64{0, 20, 10}[int(group[i])] + rng.Normal() })
	columns := []Input{maskValues(group, newMultiplePredicate(4)), maskValues(lab, func(i int) bool { return i%4 == 1 })}
	columns[0].LevelCount = 3
	filled := mustImpute(t, columns, 10, rng).Completed
	for i := range n {
		if filled[0][i] != group[i] || math.Abs(filled[1][i]-lab[i]) > 7 {
			t.Fatalf("row %d is level %v with %v, and was level %v with %v", i, filled[0][i], filled[1][i], group[i], lab[i])
		}
	}
}

// With one binary predictor nearly all donors tie. Intervals by Rubin's rules must still have nominal coverage.
func TestIntervalsCoverWhenDonorsTie(t *testing.T) {
	const n, chains, studies = 120, 10, 400
	rng := num.NewRand(1)
	sex := generateValues(n, func(i int) float64 { return float64(i % 2) })
	covered := 0
	for range studies {
		y := generateValues(n, func(i int) float64 { return sex[i] + rng.Normal() })
		columns := []Input{{Values: sex}, maskValues(y, func(i int) bool { return i%10 < 6 })}
		means := generateValues(chains, func(int) float64 { return stat.Mean(mustImpute(t, columns, 1, rng).Completed[1], nil) })
		mean, between := stat.MeanVariance(means, nil)
		within, extra := 1.0/n, (1+1.0/chains)*between
		df := (chains - 1) * (1 + within/extra) * (1 + within/extra)
		covered += boolToInt(num.StudentSF(math.Abs(mean-0.5)/math.Sqrt(within+extra), df) > 0.025)
	}
	if coverage := float64(covered) / studies; coverage < 0.92 || coverage > 0.98 {
		t.Errorf("%.1f%% of the 95%% intervals cover the mean", 100*coverage)
	}
}

func TestCollinearColumnsUseOtherPredictors(t *testing.T) {
	const n = 1500
	rng := num.NewRand(1)
	height := drawNormals(n, rng)
	kilograms := generateValues(n, func(i int) float64 { return height[i] + 0.5*rng.Normal() })
	pounds := generateValues(n, func(i int) float64 { return 2.2 * kilograms[i] })
	columns := []Input{{Values: height}, maskValues(kilograms, newMultiplePredicate(3)), maskValues(pounds, newMultiplePredicate(3))}
	result := mustImpute(t, columns, 20, rng)
	applied := generateValues(n, func(i int) float64 {
		row := []float64{height[i], math.NaN(), math.NaN()}
		result.Model.ImputeRow(row, rng)
		return row[1]
	})
	expected := stat.Correlation(height, kilograms, nil)
	for name, values := range map[string][]float64{"chain": result.Completed[1], "model": applied} {
		actual := stat.Correlation(selectMissingRows(columns[1], height), selectMissingRows(columns[1], values), nil)
		if math.Abs(actual-expected) > 0.05 {
			t.Errorf("%s: imputed weights correlate %.2f with height, and observed ones %.2f", name, actual, expected)
		}
	}
	if actual := stat.Correlation(result.Completed[1], result.Completed[2], nil); actual < 0.99 {
		t.Errorf("the collinear columns have correlation %.3f", actual)
	}
	if actual := result.Fits[0].Redundant; !slices.Equal(actual, []int{2}) {
		t.Errorf("redundant predictors of height: %v", actual)
	}
}

func TestMorePredictorsThanRowsKeepsTheStrongest(t *testing.T) {
	const n = 40
	rng := num.NewRand(1)
	var columns []Input
	for range 60 {
		columns = append(columns, Input{Values: drawNormals(n, rng)})
	}
	y := generateValues(n, func(i int) float64 { return columns[59].Values[i] + 0.1*rng.Normal() })
	target := maskValues(y, newMultiplePredicate(2))
	result := mustImpute(t, append(columns, target), 5, rng)
	if fit := result.Fits[60]; !fit.HasTooFewRows || fit.DroppedTermCount != 60-9 {
		t.Errorf("actual %+v, expected all but 9 predictors to be dropped", fit)
	}
	if r := stat.Correlation(selectMissingRows(target, y), selectMissingRows(target, result.Completed[60]), nil); r < 0.7 {
		t.Errorf("imputed values correlate %.2f with the truth", r)
	}
}

func TestModelImputesColumnsCompleteInTraining(t *testing.T) {
	const n = 3 * maxStoredDonors
	rng := num.NewRand(1)
	x := drawNormals(n, rng)
	y := generateValues(n, func(i int) float64 { return 100 + 3*x[i] + rng.Normal() })
	model := mustImpute(t, []Input{{Values: x}, {Values: y}}, 2, rng).Model
	if actual := len(model.Variables[1].Equation.Values); actual != maxStoredDonors {
		t.Errorf("the model stores %d donors", actual)
	}
	mean, sd := stat.MeanStdDev(generateValues(n, func(int) float64 {
		row := []float64{rng.Normal(), math.NaN()}
		model.ImputeRow(row, rng)
		return row[1] - 3*row[0]
	}), nil)
	if math.Abs(mean-100) > 0.1 || math.Abs(sd-1) > 0.1 {
		t.Errorf("residuals have mean %v and SD %v, expected 100 and 1", mean, sd)
	}
}

func TestResultIsIndependentOfCoreCount(t *testing.T) {
	columns := simulateCohort(2*predictChunkSize+1, 5)
	actual, err := Impute(columns, Options{Donors: 5, Iterations: 2}, num.NewRand(1), parallel.NewCores(4).Workers(t.Context()))
	if err != nil || !reflect.DeepEqual(actual, mustImpute(t, columns, 2, num.NewRand(1))) {
		t.Errorf("four cores differ from one (error: %v)", err)
	}
}

func TestStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	traceCalls := 0
	options := Options{Donors: 5, Iterations: 100, Trace: func(int, int, []float64) { traceCalls++; cancel() }}
	_, err := Impute(simulateCohort(100, 5), options, num.NewRand(1), parallel.NewCores(1).Workers(ctx))
	if !errors.Is(err, context.Canceled) || traceCalls != 1 {
		t.Errorf("error %v after %d trace calls", err, traceCalls)
	}
}

func BenchmarkImpute(b *testing.B) {
	for _, size := range []struct{ rows, columns, iterations int }{{6099, 28, 50}, {100_000, 28, 5}, {6099, 200, 2}} {
		b.Run(fmt.Sprintf("%dx%dx%d", size.rows, size.columns, size.iterations), func(b *testing.B) {
			columns := simulateCohort(size.rows, size.columns)
			for b.Loop() {
				if _, err := Impute(columns, Options{Donors: 5, Iterations: size.iterations}, num.NewRand(1), parallel.Workers{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
