package expression

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseErrors(t *testing.T) {
	for _, test := range []struct {
		source, expectedMessage string
		offset                  int
	}{
		{" ", "empty", 0},
		{"a = 1", "write ==", 2},
		{`"é" = 1`, "write ==", 4},
		{"a > 1 & b", "write and", 6},
		{"a > 1 | b > 2", "write or", 10},
		{"a AND b", "lower case", 2},
		{"a <> 1", "write !=", 3},
		{"a is nil", "missing(x)", 2},
		{"a in (1, 2)", "square brackets", 7},
		{"blood pressure > 1", "col(", 6},
		{"age // 10", "floor(a / b)", 4},
		{"(a + 1", "unexpected end", 6},
		{"1 + sqr(a)", "did you mean sqrt(x)?", 4},
		{"is.na(a)", "write missing(x)", 3},
		{"now()", "a fixed date", 0},
		{"::now()", "not available", 2},
		{"log(a, 2)", "log cannot take 2 arguments; write log(x)", 0},
		{"let a = 1; a", "not supported", 4},
		{"params[sweep.x]", "must be a literal", 6},
		{"col(a)", "cannot depend on a column", 4},
		{"col(1)", "as text", 0},
	} {
		_, err := Parse(test.source)
		if actual := assertErrorContains(t, test.source, err, test.expectedMessage); actual != test.offset {
			t.Errorf("%s: offset %d, expected %d", test.source, actual, test.offset)
		}
	}
}

func TestLimits(t *testing.T) {
	for source, expectedMessage := range map[string]string{
		strings.Repeat("a+", maxSourceBytes):                                            "longer than",
		strings.Repeat("-(", 600) + "1" + strings.Repeat(")", 600):                      "nests deeper",
		strings.Repeat("(", 20_000) + "1":                                               "nests deeper",
		"[" + strings.Repeat("1,", maxNodes) + "]":                                      "more than 10000 nodes",
		strings.Repeat("0<(", 60) + "1" + strings.Repeat(")<2", 60):                     "more than 10000 nodes",
		`"` + strings.Repeat(`\" a`, 10_000):                                            "closing quote",
		"1..1000000000000":                                                              "list items",
		"[1..60000, 1..60000]":                                                          "list items",
		"[" + strings.Repeat("col(string(len(1..60000))),", 2) + "]":                    "list items",
		strings.Repeat("replace(", 9) + `"a"` + strings.Repeat(`, "a", "aaaaaaaa")`, 9): "longer than",
		`join(1..20000, ", ")`:                                                          "longer than",
	} {
		e, err := Parse(source)
		if err == nil {
			_, err = e.EvaluateScalar(nil)
		}
		assertErrorContains(t, source, err, expectedMessage)
	}
}

func TestString(t *testing.T) {
	for source, expected := range map[string]string{
		"a>1&&!b||c":                      "a > 1 and not b or c",
		"(a+b)*c - (d-e) - (f*g)":         "(a + b) * c - (d - e) - f * g",
		"a and (b or c)":                  "a and (b or c)",
		"(-2)^2 + -2**2":                  "(-2) ** 2 + -(2 ** 2)",
		"(not a) == b":                    "(not a) == b",
		"2.0 + 2 + 1e30":                  "2.0 + 2 + 1e+30",
		"18 <= age < 65":                  "18 <= age and age < 65",
		"x not in ['a']":                  `not (x in ["a"])`,
		"if a {1} else if b {2} else {3}": "a ? 1 : b ? 2 : 3",
		"a + b ?? 0":                      "a + (b ?? 0)",
		"x != nil":                        "not missing(x)",
		`col("alk.phos") + col("a b")`:    `alk.phos + col("a b")`,
		`col("params.x") + params.x`:      `col("params.x") + params.x`,
		`col("true") or true`:             `col("true") or true`,
		"steps.my-step.nodes":             `steps["my-step"].nodes`,
		"x | log()":                       "log(x)",
		"{b: 1, 'a': code[:3]}":           `{"b": 1, "a": code[nil:3]}`,
	} {
		if actual := mustParse(t, source).String(); actual != expected {
			t.Errorf("%s: actual %s, expected %s", source, actual, expected)
		}
	}
}

func formatPaths(refs []Ref) string {
	return joinFormatted(refs, func(r Ref) string { return strings.Join(r.Path, "/") })
}

func TestRefsAndNames(t *testing.T) {
	for _, test := range []struct{ source, refs, names string }{
		{"params.labs[0] + params.labs[1]", "params/labs", ""},
		{`steps.my-step.nodes + steps["my-step"].nodes`, "steps/my-step/nodes", ""},
		{"steps.fit-2.nodes-1", "steps/fit-2/nodes", ""},
		{"steps.a.n-steps.b-c.n-x", "steps/a/n, steps/b-c/n", "x"},
		{"steps.outer.inner-step.n", "steps/outer/inner-step/n", ""},
		{"1..steps.a-b.n", "steps/a-b/n", ""},
		{"footsteps.a-b.n", "", "footsteps.a, b.n"},
		{`"steps.a-b.n" == steps`, "", "steps"},
		{"sweep + sweep.k", "sweep/k", "sweep"},
		{`b + alk.phos + col("Age (years)") + b`, "", "b, alk.phos, Age (years)"},
		{"params.limits[sweep.lab]", "params/limits, sweep/lab", ""},
		{"col(params.x)", "params/x", ""},
	} {
		e := mustParse(t, test.source)
		if refs, names := formatPaths(e.Refs()), formatPaths(e.Names()); refs != test.refs || names != test.names {
			t.Errorf("%s: refs %q and names %q, expected %q and %q", test.source, refs, names, test.refs, test.names)
		}
	}
	if ref, ok := mustParse(t, " params.a.b").Ref(); !ok || !cmp.Equal(ref, Ref{[]string{"params", "a", "b"}, 1}) {
		t.Errorf("Ref() = %v, %v", ref, ok)
	}
	if _, ok := mustParse(t, "params.a + 0").Ref(); ok {
		t.Error("a sum is not a single path")
	}
}

func TestBind(t *testing.T) {
	errUnknown := errors.New("unknown")
	params := map[string]any{"lab": "bili", "items": []any{"a", "b"}, "k": -2, "x": 2.0, "none": nil}
	lookup := func(r Ref) (any, error) {
		if v, ok := params[r.Path[1]]; ok {
			return v, nil
		}
		return nil, errUnknown
	}
	e := mustParse(t, `col(params.lab + "_0") + sum(col(params.items)) + params.k ** params.x ?? params.none`)
	before := e.String()
	bound, err := e.Bind(lookup)
	if err != nil {
		t.Fatal(err)
	}
	if actual, expected := bound.String(), "bili_0 + sum([a, b]) + (-2) ** (2.0 ?? nil)"; actual != expected {
		t.Errorf("actual %s, expected %s", actual, expected)
	}
	if actual := formatPaths(bound.Names()); actual != "bili_0, a, b" || len(bound.Refs()) > 0 || e.String() != before {
		t.Errorf("names %q, refs %v, original %s", actual, bound.Refs(), e)
	}
	if _, err := mustParse(t, "1 + params.typo").Bind(lookup); !errors.Is(err, errUnknown) {
		t.Errorf("actual %v, expected the lookup's error", err)
	}
}

func TestSplit(t *testing.T) {
	segments, err := SplitTemplate(`é/$(a + (1))$$(x) $5 $(")\"" + ')')`)
	if err != nil {
		t.Fatal(err)
	}
	type segmentSummary struct {
		Text   string
		Parsed bool
		Offset int
	}
	var actual []segmentSummary
	for _, p := range segments {
		actual = append(actual, segmentSummary{p.Text, p.Expr != nil, p.Offset})
	}
	expected := []segmentSummary{{"é/", false, 0}, {"a + (1)", true, 4}, {"$(x) $5 ", false, 12}, {`")\"" + ')'`, true, 23}}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Error(diff)
	}
	for template, offset := range map[string]int{"é $(a": 2, "é $(a) $(b = 1)": 11, "$()": 2} {
		_, err := SplitTemplate(template)
		if actual := assertErrorContains(t, template, err, ""); actual != offset {
			t.Errorf("%s: offset %d, expected %d", template, actual, offset)
		}
	}
}

func TestFormat(t *testing.T) {
	for expected, v := range map[string]any{
		"a b": "a b", "2": 2.0, "0.1": 0.1, "1000000": 1e6, "1e-07": 1e-7, "-3": -3, "true": true, "nil": nil,
		`["a", 1, 2.0, nil]`: []any{"a", 1, 2.0, nil},
		`{"a": [], "b": 1}`:  map[string]any{"b": 1, "a": []any{}},
	} {
		if actual := Format(v); actual != expected {
			t.Errorf("actual %s, expected %s", actual, expected)
		}
	}
}

func TestManualListsEveryFunction(t *testing.T) {
	manual, err := os.ReadFile("../../docs/expressions.md")
	if err != nil {
		t.Fatal(err)
	}
	for name, f := range functions {
		if f.usage != "" && !strings.Contains(string(manual), "`"+name+"(") {
			t.Errorf("the manual lacks %s", f.usage)
		}
	}
}
