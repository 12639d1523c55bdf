package design

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The terms are the term.labels of R 4.5.3.
func TestParseFormula(t *testing.T) {
	for source, expected := range map[string]string{
		"a * b + c":                 "a b c a:b",
		"~ 1 + a / b":               "a a:b",
		"(a + b + c)^2 - a:c":       "a b c a:b b:c",
		"a:b + b:a + a:a":           "a a:b",
		"(a + b) / c":               "a b a:b:c",
		"`a b`:log(x.y) + I(x ^ 2)": "I(x^2) a b:log(x.y)",
	} {
		f, err := ParseFormula(source)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		m := NewModel(f.Variables, f.Terms)
		if actual := strings.Join(m.FormatColumnNames(), " "); actual != expected {
			t.Errorf("%s has the terms %q, expected %q", source, actual, expected)
		}
	}
}

func TestParseFormulaErrors(t *testing.T) {
	for source, expected := range map[string]string{
		"y ~ a": "right-hand side", "a - 1": "intercept", "0 + a": "intercept", "a +": "ends", "(a": "unbalanced", "log(a": "unbalanced",
		"a^2": "I(x^2)", "a > 1": "I()", "ns(a)": "df or knots", "ns(a, 0.5)": "invalid df", "poly(a, 2)": "unknown function",
		"offset(a)": "parameter offset", "a$b": "backticks", "a - a": "no terms", "a*b*c*d*e*f*g*h*i*j*k": "more than 1000",
	} {
		if _, err := ParseFormula(source); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: error = %v, expected %q", source, err, expected)
		}
	}
}

func TestSplineIsLinearBeyondBoundary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, err := Spline{DF: rapid.IntRange(1, 8).Draw(t, "df")}.Fit([]float64{0, 1, 3, 7, 10})
		if err != nil {
			t.Fatal(err)
		}
		step := rapid.Float64Range(0.1, 50).Draw(t, "step")
		for _, y := range s.Expand([]float64{10, 10 + step, 10 + 2*step, 0, -step, -2 * step}) {
			if curvature := math.Abs(y[0]-2*y[1]+y[2]) + math.Abs(y[3]-2*y[4]+y[5]); !(curvature < 1e-9) {
				t.Fatalf("second difference = %v", curvature)
			}
		}
	})
}
