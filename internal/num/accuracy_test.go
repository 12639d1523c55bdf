package num

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// scalarFunction is a scalar function with its arguments in a slice.
type scalarFunction func(x []float64) float64

func wrapUnary(f func(x float64) float64) scalarFunction {
	return func(x []float64) float64 { return f(x[0]) }
}

func wrapBinary(f func(x, y float64) float64) scalarFunction {
	return func(x []float64) float64 { return f(x[0], x[1]) }
}

// scalarFunctions lists the scalar functions, each with its maximum error in ulps
// relative to the correctly rounded result.
var scalarFunctions = []struct {
	name        string
	f           scalarFunction
	ulpDistance float64
}{
	{"Exp", wrapUnary(Exp), 1},
	{"Expm1", wrapUnary(Expm1), 1},
	{"Log", wrapUnary(Log), 1},
	{"Log1p", wrapUnary(Log1p), 1},
	{"Log2", wrapUnary(Log2), 1},
	{"Log10", wrapUnary(Log10), 1},
	{"Pow", wrapBinary(Pow), 1},
	{"Lgamma", wrapUnary(Lgamma), 8},
	{"Erfc", wrapUnary(Erfc), 8},
	{"NormalCDF", wrapUnary(NormalCDF), 8},
	{"NormalQuantile", wrapUnary(NormalQuantile), 8},
	{"ChiSquareSF", wrapBinary(ChiSquareSF), 1000},
	{"StudentSF", wrapBinary(StudentSF), 1000},
	{"FSF", func(x []float64) float64 { return FSF(x[0], x[1], x[2]) }, 1000},
}

// loadExactValues returns rows of arguments and the exact result, by function.
func loadExactValues(t testing.TB) map[string][][]float64 {
	t.Helper()
	text, err := os.ReadFile("testdata/reference.json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Functions map[string][][]float64 }
	if err := json.Unmarshal(text, &file); err != nil {
		t.Fatal(err)
	}
	return file.Functions
}

// ulpDistance returns the distance from actual to expected in ulps of expected.
func ulpDistance(actual, expected float64) float64 {
	if hasSameBits(actual, expected) {
		return 0
	}
	return math.Abs(actual-expected) / (math.Nextafter(math.Abs(expected), math.Inf(1)) - math.Abs(expected))
}

func TestScalarsAgainstExactValues(t *testing.T) {
	exact := loadExactValues(t)
	for _, s := range scalarFunctions {
		if len(exact[s.name]) == 0 {
			t.Errorf("%s has no reference values", s.name)
		}
		maxError := 0.0
		for _, row := range exact[s.name] {
			args, expected := row[:len(row)-1], row[len(row)-1]
			actual := s.f(args)
			if !(ulpDistance(actual, expected) <= s.ulpDistance) {
				t.Errorf("%s%v = %v, expected %v: %.0f ulp apart", s.name, args, actual, expected, ulpDistance(actual, expected))
			}
			maxError = max(maxError, ulpDistance(actual, expected))
		}
		t.Logf("%s: at most %.0f ulp on %d points", s.name, maxError, len(exact[s.name]))
	}
}

// The oracles here round too, so the bounds are looser than against exact values.
func TestScalarsAgainstMathAndGonum(t *testing.T) {
	r := NewRand(1)
	uniform := func(lo, hi float64) func() float64 {
		return func() float64 { return lo + (hi-lo)*r.Float64() }
	}
	logUniform := func(lo, hi float64) func() float64 {
		return func() float64 { return math.Pow(10, lo+(hi-lo)*r.Float64()) }
	}
	lgamma := func(x float64) float64 { v, _ := math.Lgamma(x); return v }
	type draws []func() float64
	for _, c := range []struct {
		name      string
		f, oracle scalarFunction
		args      draws
		tolerance float64
	}{
		{"Exp", wrapUnary(Exp), wrapUnary(math.Exp), draws{uniform(-708, 709)}, 7e-16},
		{"Expm1", wrapUnary(Expm1), wrapUnary(math.Expm1), draws{uniform(-2, 2)}, 5e-16},
		{"Expm1 far", wrapUnary(Expm1), wrapUnary(math.Expm1), draws{uniform(-50, 50)}, 5e-16},
		{"Log", wrapUnary(Log), wrapUnary(math.Log), draws{uniform(0, 3)}, 5e-16},
		{"Log far", wrapUnary(Log), wrapUnary(math.Log), draws{logUniform(-307, 308)}, 5e-16},
		{"Log1p", wrapUnary(Log1p), wrapUnary(math.Log1p), draws{uniform(-1, 2)}, 5e-16},
		{"Log1p small", wrapUnary(Log1p), wrapUnary(math.Log1p), draws{logUniform(-30, 0)}, 5e-16},
		{"Pow", wrapBinary(Pow), wrapBinary(math.Pow), draws{logUniform(-5, 5), uniform(-8, 8)}, 3e-15},
		{"Lgamma", wrapUnary(Lgamma), wrapUnary(lgamma), draws{uniform(3, 30)}, 2e-15}, // math loses digits near 1.2
		{"Erfc", wrapUnary(Erfc), wrapUnary(math.Erfc), draws{uniform(-6, 26)}, 2e-15},
		{"NormalQuantile", wrapUnary(NormalQuantile), wrapUnary(mathext.NormalQuantile), draws{uniform(0, 1)}, 3e-15},
		{"NormalQuantile tail", wrapUnary(NormalQuantile), wrapUnary(mathext.NormalQuantile), draws{logUniform(-300, 0)}, 3e-15},
		{"ChiSquareSF", wrapBinary(ChiSquareSF), wrapBinary(func(x, df float64) float64 {
			return distuv.ChiSquared{K: df}.Survival(x)
		}), draws{logUniform(-2, 3), logUniform(0, 2.5)}, 1e-12},
		{"StudentSF", wrapBinary(StudentSF), wrapBinary(func(t, df float64) float64 {
			return distuv.StudentsT{Sigma: 1, Nu: df}.Survival(t)
		}), draws{uniform(-5, 30), logUniform(0, 2.5)}, 1e-9},
	} {
		args := make([]float64, len(c.args))
		for range 20_000 {
			for i, draw := range c.args {
				args[i] = draw()
			}
			if actual, expected := c.f(args), c.oracle(args); !(math.Abs(actual-expected) <= c.tolerance*math.Abs(expected)) {
				t.Errorf("%s%v = %v, expected %v", c.name, args, actual, expected)
				break
			}
		}
	}
}

func BenchmarkScalar(b *testing.B) {
	exact := loadExactValues(b)
	for _, s := range scalarFunctions {
		b.Run(s.name, func(b *testing.B) {
			rows, i := exact[s.name], 0
			for b.Loop() {
				s.f(rows[i])
				if i++; i == len(rows) {
					i = 0
				}
			}
		})
	}
}
