package expression

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/column"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A formula is a random expression over x and y, with a row-wise reference implementation.
// NaN is missing, and true is 1.
type formula struct {
	source   string
	evaluate func(x, y float64) float64
}

func propagateMissing(f func(a, b float64) float64) func(a, b float64) float64 {
	return func(a, b float64) float64 {
		if r := f(a, b); !math.IsNaN(a) && !math.IsNaN(b) && !math.IsInf(r, 0) {
			return r
		}
		return nan
	}
}

// newKleeneOperator orders false, unknown and true, so that "and" is min and "or" is max.
func newKleeneOperator(reduce func(a, b float64) float64) func(a, b float64) float64 {
	rank := func(x float64) float64 { return 0.5 + 0.5*boolToFloat(x == 1) - 0.5*boolToFloat(x == 0) }
	return func(a, b float64) float64 {
		if r := reduce(rank(a), rank(b)); r != 0.5 {
			return r
		}
		return nan
	}
}

type rule struct {
	format string
	f      func(a, b float64) float64
}

var (
	numberRules = []rule{
		{"(%s + %s)", propagateMissing(addFloats)}, {"(%s - %s)", propagateMissing(subtractFloats)},
		{"(%s * %s)", propagateMissing(func(a, b float64) float64 { return a * b })},
		{"(%s / %s)", propagateMissing(func(a, b float64) float64 { return a / b })},
		{"max(%s, %s)", propagateMissing(math.Max)},
		{"(%s ?? %s)", func(a, b float64) float64 { return [2]float64{a, b}[boolToBit(math.IsNaN(a))] }},
	}
	comparisonRules = []rule{
		{"(%s < %s)", propagateMissing(func(a, b float64) float64 { return boolToFloat(a < b) })},
		{"(%s >= %s)", propagateMissing(func(a, b float64) float64 { return boolToFloat(a >= b) })},
		{"(%s != %s)", propagateMissing(func(a, b float64) float64 { return boolToFloat(a != b) })},
		{"(%s not in [%s])", propagateMissing(func(a, b float64) float64 { return boolToFloat(a != b) })},
	}
	logicRules = []rule{{"(%s and %s)", newKleeneOperator(math.Min)}, {"(%s or %s)", newKleeneOperator(math.Max)}}
)

func applyRule(t *rapid.T, rules []rule, a, b formula) formula {
	r := rapid.SampledFrom(rules).Draw(t, "rule")
	return formula{fmt.Sprintf(r.format, a.source, b.source), func(x, y float64) float64 { return r.f(a.evaluate(x, y), b.evaluate(x, y)) }}
}

func drawCondition(t *rapid.T, depth int) formula {
	if depth > 0 && rapid.Bool().Draw(t, "compound") {
		return applyRule(t, logicRules, drawCondition(t, depth-1), drawCondition(t, depth-1))
	}
	return applyRule(t, comparisonRules, drawNumber(t, depth-1), drawNumber(t, depth-1))
}

func drawNumber(t *rapid.T, depth int) formula {
	if depth <= 0 {
		return rapid.SampledFrom([]formula{
			{"x", func(x, _ float64) float64 { return x }}, {"y", func(_, y float64) float64 { return y }},
			{"0", func(_, _ float64) float64 { return 0 }}, {"-1.5", func(_, _ float64) float64 { return -1.5 }},
			{"+nil", func(_, _ float64) float64 { return nan }},
		}).Draw(t, "leaf")
	}
	a, b := drawNumber(t, depth-1), drawNumber(t, depth-1)
	if rapid.Bool().Draw(t, "arithmetic") {
		return applyRule(t, numberRules, a, b)
	}
	test := drawCondition(t, depth-1)
	return formula{fmt.Sprintf("(%s ? %s : %s)", test.source, a.source, b.source), func(x, y float64) float64 {
		switch test.evaluate(x, y) {
		case 1:
			return a.evaluate(x, y)
		case 0:
			return b.evaluate(x, y)
		}
		return nan
	}}
}

func TestEvaluationMatchesReference(t *testing.T) {
	var xs, ys []float64
	for _, x := range []float64{nan, 0, 1, -1.5} {
		xs, ys = append(xs, x, x, x, x), append(ys, nan, 0, 2, -1.5)
	}
	frame := newFrame(len(xs), map[string]column.Column{"x": {Values: xs}, "y": {Values: ys}})
	rapid.Check(t, func(rt *rapid.T) {
		f := drawNumber(rt, 3)
		e := mustParse(t, mustParse(t, f.source).String()) // the canonical text must have the same semantics
		result, err := e.EvaluateRows(frame)
		if err != nil {
			rt.Fatalf("%s: %v", e, err)
		}
		for i := range xs {
			single, err := e.EvaluateScalar(func(name string) (any, bool) {
				return getValue(*frame.Column(name), i), true
			})
			expected := Format(getValue(column.Column{Values: []float64{f.evaluate(xs[i], ys[i]) + 0}}, 0))
			if actual := Format(getValue(result.Column, i)); err != nil || actual != expected || Format(single) != expected {
				rt.Fatalf("%s at %v, %v: column %s, single %v (%v), expected %s", e, xs[i], ys[i], actual, single, err, expected)
			}
		}
	})
}

// FuzzExpression checks that no text causes a panic, a malformed column or a
// modified input, and that the canonical text round-trips.
func FuzzExpression(f *testing.F) {
	for _, test := range rowTests {
		f.Add(test.source)
	}
	for source := range errorTests {
		f.Add(source)
	}
	f.Add("a $(steps.my-step.n-1) $$(b) $(params.x[1:] + [')'])")
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := SplitTemplate(source); err != nil {
			checkError(t, source, err)
		}
		e, err := Parse(source)
		if err != nil {
			checkError(t, source, err)
			return
		}
		if text := e.String(); len(text) < 1000 && mustParse(t, text).String() != text {
			t.Fatalf("%s parses back as %s", text, mustParse(t, text))
		}
		if _, err := e.EvaluateScalar(nil); err != nil {
			checkError(t, source, err)
		}
		for _, rows := range [][]int32{{}, {3}, {0, 1, 2, 3, 4}} {
			checkRows(t, source, e, rows)
		}
	})
}

func checkError(t *testing.T, source string, err error) {
	t.Helper()
	if e, ok := errors.AsType[*Error](err); !ok || e.Offset < 0 || e.Offset > utf8.RuneCountInString(source) {
		t.Fatalf("%q: bad error %#v", source, err)
	}
}

func checkRows(t *testing.T, source string, e *Expr, rows []int32) {
	t.Helper()
	full := newTestFrame()
	columns, before := map[string]column.Column{}, map[string]string{}
	for _, ref := range e.Names() {
		if v := full.Column(ref.Path[0]); v != nil {
			columns[ref.Path[0]], before[ref.Path[0]] = *v.Take(rows), formatColumn(*v.Take(rows))
		}
	}
	frame := newFrame(len(rows), columns)
	frame.Subject, frame.Order = column.Gather(full.Subject, rows, -1), full.Order.Take(rows)
	r, err := e.EvaluateRows(frame)
	if err != nil {
		checkError(t, source, err)
		return
	}
	var distinct column.Dictionary
	distinct.AddAll(r.Levels)
	if r.Kind > column.DateTime || len(r.Values)+len(r.Codes) != len(rows) || len(distinct.Levels) != len(r.Levels) {
		t.Fatalf("%s on %d rows returned %+v", e, len(rows), r)
	}
	formatColumn(r.Column) // panics on a code without a level
	for name, v := range columns {
		if diff := cmp.Diff(before[name], formatColumn(v)); diff != "" {
			t.Fatalf("%s changed %s: %s", e, name, diff)
		}
	}
}
