package num

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestSpecialValuesMatchMath(t *testing.T) {
	for name, pair := range map[string][2]func(float64) float64{
		"Exp":   {Exp, math.Exp},
		"Expm1": {Expm1, math.Expm1},
		"Log1p": {Log1p, math.Log1p},
		"Log2":  {Log2, math.Log2},
		"Erfc":  {Erfc, math.Erfc},
	} {
		for _, x := range specialValues {
			if actual, expected := pair[0](x), pair[1](x); !isClose(actual, expected) {
				t.Errorf("%s(%v) = %v, expected %v", name, x, actual, expected)
			}
		}
	}
	values := append([]float64{0.5, -0.5, 2, -2, 3, -3, 1<<53 - 1, 1 << 63}, specialValues...)
	for _, x := range values {
		for _, y := range values {
			if actual, expected := Pow(x, y), math.Pow(x, y); !isClose(actual, expected) {
				t.Errorf("Pow(%v, %v) = %v, expected %v", x, y, actual, expected)
			}
		}
	}
}

// isClose requires identical zeros, infinities and NaNs, and otherwise at most 4 ulps of error.
func isClose(actual, expected float64) bool {
	return hasSameBits(actual, expected) || expected != 0 && ulpDistance(actual, expected) <= 4
}

func TestKnownValues(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	for i, c := range []struct{ actual, expected float64 }{
		{Exp(0), 1}, {Exp(-745.1), 5e-324}, {Exp(-745.2), 0}, {Exp(709.79), inf},
		{Log(1), 0}, {Log(0), -inf}, {Log(-1), nan}, {Log(inf), inf}, {Log(nan), nan}, {Log(5e-324), -1074 * math.Ln2},
		{Pow(5e-324, 0.5), 0x1p-537}, {Pow(5e-324, -0.5), 0x1p537}, {Pow(-8, 1.0/3), nan},
		{Lgamma(1), 0}, {Lgamma(2), 0}, {Lgamma(0), inf}, {Lgamma(inf), inf}, {Lgamma(-1.5), nan},
		{NormalCDF(0), 0.5}, {NormalCDF(-inf), 0}, {NormalCDF(inf), 1}, {NormalCDF(nan), nan},
		{NormalQuantile(0), -inf}, {NormalQuantile(0.5), 0}, {NormalQuantile(1), inf},
		{NormalQuantile(-0.1), nan}, {NormalQuantile(1.1), nan}, {NormalQuantile(nan), nan},
		{ChiSquareSF(0, 3), 1}, {ChiSquareSF(-1, 3), 1}, {ChiSquareSF(inf, 3), 0},
		{ChiSquareSF(1, 0), nan}, {ChiSquareSF(1, inf), nan}, {ChiSquareSF(nan, 1), nan},
		{StudentSF(0, 3), 0.5}, {StudentSF(inf, 3), 0}, {StudentSF(-inf, 3), 1}, {StudentSF(inf, inf), 0},
		{StudentSF(1, 0), nan}, {StudentSF(nan, 3), nan}, {StudentSF(1, nan), nan},
		{FSF(0, 2, 3), 1}, {FSF(inf, 2, 3), 0}, {FSF(1, 0, 3), nan}, {FSF(1, 2, -3), nan},
	} {
		if !hasSameBits(c.actual, c.expected) {
			t.Errorf("case %d: got %v, expected %v", i, c.actual, c.expected)
		}
	}
}

func TestExactPowersAndLogarithms(t *testing.T) {
	for base := 2.0; base <= 200; base++ {
		for n, power := 1.0, base; power < 1<<53; n, power = n+1, power*base {
			if actual := Pow(base, n); actual != power {
				t.Errorf("Pow(%v, %v) = %v, expected %v", base, n, actual, power)
			}
		}
	}
	for n := -1074; n <= 1023; n++ {
		if x := math.Ldexp(1, n); Pow(2, float64(n)) != x || Log2(x) != float64(n) {
			t.Errorf("2^%d: Pow gives %v, Log2 %v", n, Pow(2, float64(n)), Log2(x))
		}
	}
	for n := -300; n <= 300; n++ {
		if actual := Log10(math.Pow10(n)); actual != float64(n) {
			t.Errorf("Log10(1e%d) = %v", n, actual)
		}
	}
}

func TestInfiniteDegreesOfFreedomGiveTheLimit(t *testing.T) {
	for _, x := range []float64{0.01, 0.9, 1, 1.96, 5, 37} {
		for _, c := range []struct {
			name             string
			actual, expected float64
		}{
			{"t", StudentSF(x, math.Inf(1)), NormalCDF(-x)},
			{"F, denominator", FSF(x, 6, math.Inf(1)), ChiSquareSF(6*x, 6)},
			{"F, numerator", FSF(x, math.Inf(1), 6), 1 - ChiSquareSF(6/x, 6)},
		} {
			if !(math.Abs(c.actual/c.expected-1) < 1e-12) {
				t.Errorf("%s at %v: got %v, expected %v", c.name, x, c.actual, c.expected)
			}
		}
	}
}

func TestSurvivalFunctionsAreDecreasingProbabilities(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		drawLogUniform := func(lo, hi float64, label string) float64 {
			return Pow(10, rapid.Float64Range(lo, hi).Draw(t, label))
		}
		x, d1, d2 := drawLogUniform(-323, 307, "x"), drawLogUniform(-3, 8, "d1"), drawLogUniform(-3, 30, "d2")
		for name, tail := range map[string]func(float64) float64{
			"chi-squared": func(x float64) float64 { return ChiSquareSF(x, d1) },
			"t":           func(x float64) float64 { return StudentSF(x, d2) },
			"F":           func(x float64) float64 { return FSF(x, d1, d2) },
			"F, swapped":  func(x float64) float64 { return FSF(x, d2, d1) },
		} {
			if near, far := tail(x), tail(2*x); !(0 <= far && far <= near*(1+1e-12) && near <= 1) {
				t.Fatalf("%s: the tail goes from %v to %v", name, near, far)
			}
		}
	})
}
