package stages_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

type stub struct {
	Data        *data.Table     `doc:"Rows."`
	Features    stages.Features `doc:"Columns." default:"*"`
	MaxFraction float64         `doc:"A fraction." default:"0.1" above:"0" max:"1"`
	Label       stages.Column   `doc:"Affects only the score." optional:"true" affects:"score"`
	stages.OutcomeAllowlist
}

type stubResult struct {
	Marks   *data.Table    `doc:"Marks." extends:"data" columns:"mark"`
	Score   float64        `doc:"The fraction."`
	Missing *float64       `doc:"Always missing."`
	Count   map[string]int `doc:"By group."`
}

var stubStage = stages.Define(stages.Info{Name: "toy", Version: 1}, func(s *stub, _ *stages.Env) (*stubResult, error) {
	return &stubResult{Score: s.MaxFraction, Count: map[string]int{"b": 2, "a": 1}}, nil
})

func TestDefineDerivesFieldsFromStructs(t *testing.T) {
	d := stubStage
	keys := contract.Keys(slices.Concat(d.Inputs, d.Params, d.Outputs, d.Metrics))
	if actual, expected := strings.Join(keys, " "), "data features max_fraction label allow marks score missing count"; actual != expected {
		t.Errorf("keys %q, expected %q", actual, expected)
	}
	limits := contract.Lookup(d.Params, "max_fraction").Constraints
	if limits.Accepts(reflect.ValueOf(0.0)) || !limits.Accepts(reflect.ValueOf(1.0)) || limits.String() != "above 0 and at most 1" {
		t.Errorf("bounds %q: expected 0 to be rejected and 1 to be accepted", limits)
	}
}

func TestMetricsAreFlatOrderedAndNeverNaN(t *testing.T) {
	result, err := stubStage.Run(stubStage.New(), new(stages.Env))
	if err != nil {
		t.Fatal(err)
	}
	var metrics []string
	for _, m := range result.Metrics {
		metrics = append(metrics, m.Name+"="+m.Value.String())
	}
	if actual, expected := strings.Join(metrics, " "), "score=0.1 missing= count.a=1 count.b=2"; actual != expected {
		t.Errorf("metrics %q, expected %q", actual, expected)
	}
	if _, err := stubStage.Run(&stub{MaxFraction: math.NaN()}, new(stages.Env)); err == nil {
		t.Error("Run returned no error for a NaN metric")
	}
}

func checkStub(s *stub) *stages.Check {
	death := data.Lineage{Outcomes: []data.Outcome{{Step: "visits", Column: "death"}}}
	return stubStage.Check(s, "step", "step", map[string]*data.Schema{"data": {
		Subject: "id", Origin: "visits",
		Columns: []data.ColumnSchema{{Name: "age"}, {Name: "death", Lineage: death}, {Name: "early", Lineage: death}},
	}})
}

func TestFeaturesRejectOutcomeLeakage(t *testing.T) {
	for _, c := range []struct{ features, allow, expected string }{
		{"age", "", ""},
		{"agee", "", `has no column "agee"`},
		{"age age", "", "twice"},
		{"id", "", "is the subject column"},
		{"death", "", "is an outcome"},
		{"early", "", `is derived from the outcome "death"`},
		{"early", "death", ""},
	} {
		diagnostics := checkStub(&stub{Features: strings.Fields(c.features), Allow: strings.Fields(c.allow)}).Diagnostics
		if (len(diagnostics) == 0) != (c.expected == "") || c.expected != "" && !strings.Contains(diagnostics[0].Message, c.expected) {
			t.Errorf("features %s, allow %q: %v, expected %q", c.features, c.allow, diagnostics, c.expected)
		}
	}
}

func TestAffectsTagLimitsLineage(t *testing.T) {
	c := checkStub(&stub{Features: stages.Features{"age"}, Label: "death"})
	marks := c.Output("marks")
	if actual := strings.Join(marks.ColumnNames(), " "); actual != "age death early mark" || marks.Origin != "visits" {
		t.Errorf("marks has columns %q and origin %s", actual, marks.Origin)
	}
	if mark, _ := marks.FindColumn("mark"); len(mark.Outcomes) != 0 || len(c.OutputLineage("score").Outcomes) != 1 {
		t.Errorf("outcome lineage: mark has %v, score has %v; expected only score to have one", mark.Outcomes, c.OutputLineage("score").Outcomes)
	}
}

func TestDefineRejectsFieldWithoutDocTag(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("Define did not panic")
		}
	}()
	stages.Define(stages.Info{}, func(*struct{ N int }, *stages.Env) (*stubResult, error) { return new(stubResult), nil })
}
