package prepare

import (
	"testing"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// newCohortSchema returns the schema of a table with two lab values, a category and an outcome.
func newCohortSchema(origin string) *data.Schema {
	outcome := data.Lineage{Outcomes: []data.Outcome{{Step: origin, Column: "died"}}}
	return &data.Schema{Origin: origin, Subject: "id", Columns: []data.ColumnSchema{
		{Name: "crp"}, {Name: "urea"}, {Name: "sex"}, {Name: "died", Lineage: outcome},
	}}
}

var features = stages.Features{"crp", "urea", "sex"}

func checkImpute(task string, in *data.Schema, set func(*Impute)) *stages.Check {
	s := stagetest.New[Impute](ImputeStage)
	s.Columns = features
	set(s)
	return ImputeStage.Check(s, task, task, map[string]*data.Schema{"data": in})
}

func checkNormalize(task string, in *data.Schema, log ...string) *stages.Check {
	s := stagetest.New[Normalize](NormalizeStage)
	s.Columns, s.Log = features, log
	return NormalizeStage.Check(s, task, task, map[string]*data.Schema{"data": in})
}

func checkApply(fitted *stages.Check, in *data.Schema) *stages.Check {
	return ApplyStage.Check(&Apply{}, "apply", "apply", map[string]*data.Schema{"model": fitted.Output("model"), "data": in})
}

func TestChecks(t *testing.T) {
	defaults := func(*Impute) {}
	training, validation := newCohortSchema("training"), newCohortSchema("validation")
	imputed := checkImpute("filled", training, defaults)
	scaled := checkNormalize("scaled", imputed.Output("completed"))
	// Any model fitted on scaled features is sufficient here.
	downstream := checkImpute("downstream", scaled.Output("scaled"), defaults)

	imputedSeparately := checkImpute("filled-alone", validation, defaults).Output("completed")
	scaledSeparately := checkNormalize("scaled-alone", imputedSeparately).Output("scaled")
	scaledByModel := checkApply(scaled, imputedSeparately).Output("applied")
	withOutcome := checkImpute("informed", training, func(s *Impute) { s.Predictors, s.Allow = []string{"died"}, []string{"died"} })
	anonymous := newCohortSchema("anonymous")
	anonymous.Subject = ""

	tests := []struct {
		name     string
		check    *stages.Check
		expected []string
	}{
		{"cohorts imputed separately share a scale", checkApply(scaled, imputedSeparately), nil},
		{"scaled by the training model", checkApply(downstream, scaledByModel), nil},
		{"imputed by the training model", checkApply(scaled, checkApply(imputed, validation).Output("applied")), nil},
		{"rescaled separately", checkApply(downstream, scaledSeparately),
			[]string{`"crp", "urea", "sex" as prepared by scaled, but data has them as prepared by scaled-alone`}},
		{"not scaled", checkApply(downstream, validation), []string{"data has them in their original units"}},
		{"scaled twice", checkApply(scaled, scaledByModel), []string{"in their original units, but data has them as prepared by scaled"}},
		{"column absent", checkApply(scaled, &data.Schema{Columns: validation.Columns[1:]}), []string{`no column "crp"`}},
		{"columns not known yet", checkApply(downstream, &data.Schema{IsOpen: true}), nil},
		{"outcome as predictor", checkImpute("t", training, func(s *Impute) { s.Predictors = []string{"died"} }), []string{`"died" is an outcome`}},
		{"subject as predictor", checkImpute("t", training, func(s *Impute) { s.Predictors = []string{"id"} }), []string{"is the subject column"}},
		{"outcome allowed", withOutcome, nil},
		{"outcome lineage propagates to imputed columns", checkNormalize("t", withOutcome.Output("completed")),
			[]string{`"crp" is derived from the outcome`, `"urea" is derived`, `"sex" is derived`}},
		{"median with predictors", checkImpute("t", training, func(s *Impute) { s.Method, s.Predictors = "median", []string{"crp"} }),
			[]string{"uses no predictors"}},
		{"order without locf", checkImpute("t", training, func(s *Impute) { s.Order = "crp" }), []string{"uses no order"}},
		{"locf without order", checkImpute("t", training, func(s *Impute) { s.Method = "locf" }), []string{"locf requires order"}},
		{"locf without subject", checkImpute("t", anonymous, func(s *Impute) { s.Method, s.Order = "locf", "crp" }), []string{"data has none"}},
		{"log of another column", checkNormalize("t", training, "died"), []string{`"died" is not among the columns`}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var messages []string
			for _, p := range tt.check.Diagnostics {
				messages = append(messages, p.Message)
			}
			assertMessages(t, messages, tt.expected...)
		})
	}
}
