package survival

import (
	"github.com/phenoloom/phenoloom/internal/glm"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// GLMModel is a fitted generalized linear model.
type GLMModel struct {
	LinearModel
	Family glm.Family `json:"family"`
	Offset string     `json:"offset,omitempty"` // an expression
}

// TypeName implements [data.Value].
func (*GLMModel) TypeName() string { return "model" }

// formatMeanName returns the name of the column of predicted means.
func formatMeanName(family glm.Family) string {
	if family == glm.Binomial {
		return "risk"
	}
	return "mean"
}

// Apply implements [stages.Model]. The linear predictor includes the intercept and the offset.
func (m *GLMModel) Apply(env *stages.Env, t *data.Table) (*data.Table, error) {
	predictor, err := m.predict(env, t)
	if err != nil {
		return nil, err
	}
	if m.Offset != "" {
		var e stages.Expr
		if err := e.UnmarshalText([]byte(m.Offset)); err != nil {
			return nil, err
		}
		offset, err := evaluateOffset(env, t, e)
		if err != nil {
			return nil, err
		}
		num.Axpy(1, offset, predictor)
	}
	return t.With(data.Numbers("linear_predictor", predictor), data.Numbers(formatMeanName(m.Family), analysis.Map(predictor, m.Family.InvertLink))), nil
}
