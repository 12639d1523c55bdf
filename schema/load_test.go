package schema

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

var builtIn = fstest.MapFS{
	"trim.yaml": {Data: []byte(`pipeline: trim
inputs: {data: {type: table}, other: {type: table, axis: cohort, optional: true}}
params: {cuts: {type: sweep, default: 1..3}, lab: {type: column, default: bili}}
outputs: {kept: kept}
steps:
  kept: {stage: filter, data: data, sweep: {k: $(params.cuts), limit: $(10 / len(params.lab) + params.lab)}}
`)},
	"deep.yaml": {Data: []byte("pipeline: deep\nsteps: {again: {use: deep}}\n")},
}

func loadStudy(t testing.TB, text string, set ...string) (*Study, Diagnostics) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "study.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path, Options{Pipelines: builtIn, Set: set})
}

// loadSingleDiagnostic loads a study that must have exactly one diagnostic, and returns it.
func loadSingleDiagnostic(t *testing.T, text string) *Diagnostic {
	t.Helper()
	_, diagnostics := loadStudy(t, text)
	if len(diagnostics) != 1 {
		t.Fatalf("got %d diagnostics, expected 1:\n%.2000s", len(diagnostics), diagnostics.Error())
	}
	return diagnostics[0]
}

const studyHeader = "version: 1\nsteps:\n"

func TestEncodings(t *testing.T) {
	const text = studyHeader + "  é: {stage: x, title: [b]}\n"
	utf16 := "\xff\xfe"
	for _, r := range text {
		utf16 += string([]byte{byte(r), 0})
	}
	for name, text := range map[string]string{
		"plain": text, "BOM": "\ufeff" + text, "UTF-16": utf16,
		"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "CR": strings.ReplaceAll(text, "\n", "\r"),
	} {
		_, diagnostics := loadStudy(t, text)
		if len(diagnostics) != 2 {
			t.Fatalf("%s: %v", name, diagnostics)
		}
		if at := diagnostics[1].Pos; at.Line != 3 || at.Column != 24 || at.Text() != "  é: {stage: x, title: [b]}" {
			t.Errorf("%s: position %v, line %q", name, at, at.Text())
		}
	}
	if d := loadSingleDiagnostic(t, studyHeader+"  a: {stage: x}\n  b: {stage: caf\xe9}\n  c: {stage: x}\n"); d.Pos.Line != 4 || !strings.Contains(d.Hint, "UTF-8") {
		t.Errorf("Latin-1: %v", d)
	}
}

func TestCurlyQuotes(t *testing.T) {
	for _, value := range []string{"[“999”]", "‘a’", "{„age“: 1}"} {
		if d := loadSingleDiagnostic(t, studyHeader+"  a: {stage: x, missing: "+value+"}\n"); !strings.Contains(d.Message, "curly quotes") {
			t.Errorf("%s: %v", value, d)
		}
	}
	if _, diagnostics := loadStudy(t, studyHeader+"  a: {stage: x, missing: ['“999”'], title: “Early” or “late”}\n"); diagnostics != nil {
		t.Error(diagnostics)
	}
}

func TestCodesPreserveSourceText(t *testing.T) {
	study, diagnostics := loadStudy(t, "params: {codes: [0420, 0389, 250.10, 12E3, no, 2024-01-02]}\n"+
		studyHeader+"  a: {stage: x, codes: $(params.codes)}\n")
	if diagnostics != nil {
		t.Fatal(diagnostics)
	}
	codes, err := new(Interpolator).InterpolateAll(study.Steps[0].Settings.Get("codes"))
	if err != nil || codes.String() != "[0420, 0389, 250.10, 12E3, no, 2024-01-02]" {
		t.Errorf("got %v, %v", codes, err)
	}
}

func TestSweeps(t *testing.T) {
	for sweep, expected := range map[string]string{
		"{a: 1..2, b: [x, y]}":                         "a=1, b=x; a=1, b=y; a=2, b=x; a=2, b=y",
		"{a: [-1..0, 7]}":                              "a=-1; a=0; a=7",
		"{a: {from: 0.1, to: 0.3, by: 0.1}}":           "a=0.1; a=0.2; a=0.3",
		"{a: {from: 3, to: 0, by: -2}}":                "a=3; a=1",
		"{a: 1..$(params.n)}":                          "a=1; a=2",
		"{a: [[x, y], [z]]}":                           "a=[x, y]; a=[z]",
		"{points: [{a: 1, b: 2}, {b: 1, a: 2}], c: 0}": "a=1, b=2, c=0; a=2, b=1, c=0",
		"{a: 1..3, b: 1..2, exclude: a >= b}":          "a=1, b=2",
		"{a: [0.5, 1, 2], exclude: {a: [0.50, 2]}}":    "a=1",
		"{a: 1..3, exclude: $(params.rules)}":          "a=2",
		"{a: [[x, y], [z]], exclude: [{a: [x, y]}]}":   "a=[z]",
	} {
		study, diagnostics := loadStudy(t, "params: {n: 2, rules: [{a: 1}, a > 2]}\n"+studyHeader+"  a: {stage: x, sweep: "+sweep+"}\n")
		if diagnostics != nil {
			t.Fatalf("%s: %v", sweep, diagnostics)
		}
		var points []string
		for grid, i := study.Steps[0].Sweep, 0; i < grid.Len(); i++ {
			points = append(points, grid.Point(i).String())
		}
		if actual := strings.Join(points, "; "); actual != expected {
			t.Errorf("%s gives %s, expected %s", sweep, actual, expected)
		}
	}
}

// repeatFormat concatenates format applied to (i, i-1) for each i from 1 to n.
func repeatFormat(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, []any{i + 1, i}...)
	}
	return b.String()
}

func TestLimits(t *testing.T) {
	const step = studyHeader + "  a: {stage: x}\n"
	for _, c := range []struct{ name, text, expected string }{
		{"file", step + strings.Repeat("#", maxFileBytes), "larger than the limit"},
		{"nesting", step + "params: {a: " + strings.Repeat("[", 99) + strings.Repeat("]", 99) + "}", "nested more than 64"},
		{"alias cycle", step + "params: &a {a: *a}", "refers to itself"},
		{"aliases", step + "params:\n  a0: &a0 x\n" + repeatFormat("  a%[1]d: &a%[1]d [*a%[2]d, *a%[2]d, *a%[2]d]\n", 20), "more than 200000 values"},
		{"params", step + "params:\n  a0: x\n" + repeatFormat("  a%[1]d: [$(params.a%[2]d), $(params.a%[2]d)]\n", 40), "more than 200000 values"},
		{"range", studyHeader + "  a: {stage: x, sweep: {k: 1..999999999999}}", "more than 100000 points"},
		{"product", studyHeader + "  a: {stage: x, sweep: {k: 1..400, j: 1..400}}", "more than 100000 points"},
		{"steps", studyHeader + repeatFormat("  a%[1]d: {stage: x%[2]d}\n", maxSteps+5), "more than 10000 steps"},
		{"use", studyHeader + "  a: {use: deep}", "uses itself"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if d := loadSingleDiagnostic(t, c.text); !strings.Contains(d.Message, c.expected) {
				t.Errorf("got %q, expected %q", d.Message, c.expected)
			}
		})
	}
	if _, diagnostics := loadStudy(t, studyHeader+repeatFormat("  a%[1]d: %[2]d\n", 500)); len(diagnostics) != MaxDiagnostics {
		t.Errorf("got %d diagnostics, expected %d", len(diagnostics), MaxDiagnostics)
	}
}

func TestBuiltInPipelineErrorIsReportedAtCaller(t *testing.T) {
	d := loadSingleDiagnostic(t, studyHeader+"  a: {stage: x}\n  b: {use: trim, data: a}\n")
	if d.Pos.Line != 4 || d.Pos.Source.BuiltIn || !strings.HasPrefix(d.Note, "the error is in the trim pipeline:6:") {
		t.Errorf("got %v", d)
	}
	if d := loadSingleDiagnostic(t, studyHeader+"  b: {use: trimm}\n"); d.Hint != `did you mean "trim"?` {
		t.Errorf("got %v", d)
	}
}

func TestDescribePipeline(t *testing.T) {
	p, err := DescribePipeline(builtIn, "trim")
	if err != nil {
		t.Fatal(err)
	}
	expected := Reference{
		Name: "trim", Pipeline: true,
		Inputs:  []Item{{Name: "data", Type: "table", Required: true}, {Name: "other", Type: "table"}},
		Params:  []Item{{Name: "cuts", Type: "sweep", Default: "1..3"}, {Name: "lab", Type: "column", Default: "bili"}},
		Outputs: []Item{{Name: "kept", Doc: "Alias of kept."}},
	}
	if diff := cmp.Diff(expected, p.Reference()); diff != "" {
		t.Error(diff)
	}
}

// FuzzLoad checks that any text yields a study or a diagnostic, and that every diagnostic can be formatted.
func FuzzLoad(f *testing.F) {
	for _, seed := range []string{
		"", "---", "[", "! a", "version: 2", "a: *b", "? [a]\n: b", "steps: [a]\nparams: [b]", "<<: 1",
		studyHeader + "  a: &a {stage: x, where: max(a, b) > 1, when: $(params.x)}\n  b: {<<: *a, seed: 2}\n",
		studyHeader + "  a: {use: trim, data: b, other: {x: b}, sweep: {lab: [p, q]}, expect: kept.rows > 1}\n",
		studyHeader + "  a: {stage: x, sweep: {points: [{k: 1}], j: {from: 1, to: 2, by: 0.5}, exclude: [{k: 1}, j > 1]}}\n",
		"params: {p: [$(params.q)], q: {$(params.r): 1}, r: $$(x)}\n" + studyHeader + "  a: {stage: $(params.r)}\n",
	} {
		f.Add(seed, "p=1")
	}
	f.Fuzz(func(t *testing.T, text, set string) {
		if strings.Contains(text+set, "/") {
			t.Skip("the input could name a file outside the test directory")
		}
		study, diagnostics := loadStudy(t, text, set)
		if study == nil && len(diagnostics) == 0 {
			t.Fatal("Load returned neither a study nor a diagnostic")
		}
		for _, d := range diagnostics {
			if d.Message == "" || !strings.Contains(d.Error(), d.Message) {
				t.Errorf("cannot format %#v", d)
			}
		}
	})
}
