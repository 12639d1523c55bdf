package hypothesis

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// computeExactLog10 computes Fisher's test in integer arithmetic.
func computeExactLog10(t Fourfold, alternative Alternative) float64 {
	countTables := func(k int) *big.Int {
		first := new(big.Int).Binomial(int64(t.A+t.B), int64(t.A+k))
		return first.Mul(first, new(big.Int).Binomial(int64(t.C+t.D), int64(t.C-k)))
	}
	extreme, total, observed := new(big.Int), new(big.Int), countTables(0)
	for k := -min(t.A, t.D); k <= min(t.B, t.C); k++ {
		w := countTables(k)
		total.Add(total, w)
		if [...]bool{TwoSided: w.Cmp(observed) <= 0, Less: k <= 0, Greater: k >= 0}[alternative] {
			extreme.Add(extreme, w)
		}
	}
	mantissa := new(big.Float)
	exponent := new(big.Float).Quo(new(big.Float).SetInt(extreme), new(big.Float).SetInt(total)).MantExp(mantissa)
	m, _ := mantissa.Float64()
	return math.Log10(m) + float64(exponent)*math.Log10(2)
}

func TestTinyPValuesAreExact(t *testing.T) {
	for _, table := range []Fourfold{{590, 10, 10, 590}, {3, 400, 350, 900}, {250, 0, 0, 9000}, {200, 30, 20, 9000}} {
		for _, alternative := range []Alternative{TwoSided, Less, Greater} {
			_, actual := table.Fisher(alternative)
			if expected := computeExactLog10(table, alternative); math.Abs(actual-expected) > 1e-10 {
				t.Errorf("%v, alternative %d: log10 p = %.12f, expected %.12f", table, alternative, actual, expected)
			}
		}
	}
}

func TestConfidenceIntervalAgreesWithTest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.IntRange(0, 100_000)
		table := Fourfold{cell.Draw(t, "a") + 1, cell.Draw(t, "b"), cell.Draw(t, "c"), cell.Draw(t, "d") + 1}
		p, _ := table.Fisher(Greater)
		lower, upper := table.ConfidenceInterval(0.95, TwoSided)
		if odds := table.OddsRatio(); !(lower < odds && odds <= upper) || (lower > 1+1e-9) != (p < 0.025-1e-12) {
			t.Errorf("odds ratio %g (%g to %g), p = %g", odds, lower, upper, p)
		}
	})
}

// listLogProbabilities returns the log probability of each table with the given margins.
func listLogProbabilities(s *tableSpace, remaining []int, column int, logP float64) (all []float64) {
	if column == len(s.columns) {
		return []float64{logP}
	}
	s.forEachColumn(remaining, s.columns[column], func(rest []int, step float64) {
		all = append(all, listLogProbabilities(s, slices.Clone(rest), column+1, logP+step)...)
	})
	return all
}

func TestNetworkMatchesNaiveEnumeration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		columns := rapid.IntRange(2, 4).Draw(t, "columns")
		table := Counts(rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, 3), columns, columns), 2, 3).Draw(t, "table")).dropEmpty()
		if table == nil {
			return
		}
		s := newTableSpace(table)
		var expected, total float64
		for _, logP := range listLogProbabilities(s, s.rows, 0, 0) {
			if total += math.Exp(logP); logP <= s.maxExtremeLogP {
				expected += math.Exp(logP)
			}
		}
		actual, _ := s.enumerate()
		assertClose(t, "total", total, 1, 1e-10)
		assertClose(t, "p", actual, expected, 1e-10)
	})
}

func TestSimulationMatchesEnumeration(t *testing.T) {
	for _, table := range []Counts{{{9, 18}, {15, 12}, {30, 18}, {15, 20}}, {{3400, 540, 580}, {2699, 456, 431}}, {{1, 0, 2}, {0, 3, 0}, {1, 1, 0}}} {
		s := newTableSpace(table)
		expected, exact := s.enumerate()
		actual, _ := s.simulate(parallel.Workers{}, num.NewRand(1))
		if !exact || math.Abs(actual-expected) > 4*math.Sqrt(expected*(1-expected)/SimulationCount) {
			t.Errorf("%v: simulated %g, enumerated %g (%t)", table, actual, expected, exact)
		}
	}
}

func TestLargeTablesAreSimulated(t *testing.T) {
	table := Counts{{510, 480, 530, 470}, {490, 520, 500, 505}, {515, 470, 490, 525}, {500, 500, 480, 520}}
	actual, exact, err := table.Fisher(parallel.Workers{}, num.NewRand(1))
	if expected := table.ChiSquare(false).P; err != nil || exact || math.Abs(actual.P-expected) > 0.015 {
		t.Errorf("p = %g (exact: %t, %v), and the chi-squared test gives %g", actual.P, exact, err, expected)
	}
}

func TestDegenerateSamplesGiveNaN(t *testing.T) {
	fisher, _, _ := Counts{{1, 2}, {0, 0}}.Fisher(parallel.Workers{}, nil)
	for i, test := range []Test{
		ANOVA(nil), ANOVA([][]float64{{1}, {2}}), ANOVA([][]float64{{1, 2}, {}}), Kruskal([][]float64{{1, 1}, {1}}),
		Welch([]float64{1}, []float64{1, 2}, TwoSided), Welch([]float64{1, 1}, []float64{2, 2}, TwoSided),
		Wilcoxon(nil, []float64{1}, TwoSided, true), Counts{}.ChiSquare(true), fisher,
	} {
		if !math.IsNaN(test.P) {
			t.Errorf("case %d has p = %g", i, test.P)
		}
	}
}
