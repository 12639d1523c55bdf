package survival

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/cox"
	"github.com/phenoloom/phenoloom/internal/design"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// CoxModel is a fitted Cox or Fine–Gray model.
type CoxModel struct {
	LinearModel
	// LogBaseline maps the label of each combination of Strata to the log cumulative hazard
	// at Horizon of a row whose linear predictor is zero. It is nil for a hazard of zero.
	Horizon     *float64            `json:"horizon,omitempty"`
	Strata      []string            `json:"strata,omitempty"`
	LogBaseline map[string]*float64 `json:"log_baseline,omitempty"`

	// Covariates replaces LinearModel in the files that version 1 of the stage wrote.
	Covariates []CoxCovariate `json:"covariates,omitempty"`
}

// CoxCovariate is a number, with one term, or a category, with a term for each level but its reference.
type CoxCovariate struct {
	Column    string `json:"column"`
	Reference string `json:"reference,omitempty"`
	Terms     []struct {
		Level string   `json:"level,omitempty"`
		Coef  *float64 `json:"coef"`
	} `json:"terms"`
}

func (s *Coxph) buildModel(m *fittedModel, fit *cox.Result) *CoxModel {
	model := &CoxModel{LinearModel: m.buildLinearModel(), Horizon: s.Horizon}
	if s.Horizon == nil {
		return model
	}
	model.Strata, model.LogBaseline = s.Strata, map[string]*float64{}
	for stratum, label := range analysis.NewFactor(m.cohort.Table, s.Strata...).Labels() {
		if model.LogBaseline[label] = nil; !math.IsInf(fit.LogBaseline[stratum], 0) {
			model.LogBaseline[label] = stages.Optional(fit.LogBaseline[stratum])
		}
	}
	return model
}

// TypeName implements [data.Value].
func (*CoxModel) TypeName() string { return "model" }

// Apply implements [stages.Model]. The linear predictor is the log hazard ratio of a row relative
// to one whose terms are all zero.
func (m *CoxModel) Apply(env *stages.Env, t *data.Table) (*data.Table, error) {
	linear := m.LinearModel
	if m.Covariates != nil {
		linear = convertCovariates(m.Covariates)
	}
	predictor, err := linear.predict(env, t)
	if err != nil {
		return nil, err
	}
	applied := t.With(data.Numbers("linear_predictor", predictor))
	if m.Horizon == nil {
		return applied, nil
	}
	for _, name := range m.Strata {
		if err := t.RequireComplete(name); err != nil {
			return nil, err
		}
	}
	strata, risk := analysis.NewFactor(t, m.Strata...), make([]float64, t.Len)
	labels := strata.Labels()
	for i := range risk {
		stratum := int32(0)
		if strata.Codes != nil {
			stratum = strata.Codes[i]
		}
		if logBaseline, isKnown := m.LogBaseline[labels[stratum]]; !isKnown || math.IsNaN(predictor[i]) {
			risk[i] = math.NaN()
		} else if logBaseline != nil {
			risk[i] = -num.Expm1(-num.Exp(*logBaseline + predictor[i]))
		}
	}
	return t.With(applied.Columns[0], data.Numbers("risk", risk), data.Numbers("horizon", slices.Repeat([]float64{*m.Horizon}, t.Len))), nil
}

func convertCovariates(covariates []CoxCovariate) (m LinearModel) {
	for index, c := range covariates {
		v := design.Variable{Name: c.Column, Column: c.Column}
		if c.Reference != "" {
			v.Levels = []string{c.Reference}
		}
		for _, term := range c.Terms {
			if m.Coef = append(m.Coef, term.Coef); v.Levels != nil {
				v.Levels = append(v.Levels, term.Level)
			}
		}
		m.Variables, m.Terms = append(m.Variables, v), append(m.Terms, []design.Component{{Variable: index}})
	}
	return m
}
