package survival

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/design"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// LinearModel is the linear predictor of a fitted regression.
type LinearModel struct {
	design.Model
	// Coef has the intercept, if there is one, and then a coefficient for each column of the design
	// matrix: zero if the column is redundant, and nil if it has no finite value.
	Coef []*float64 `json:"coef"`
	// Covariance is that of Coef, with zeros for the coefficients that have no estimate.
	Covariance [][]float64 `json:"covariance"`
}

func (m *fittedModel) buildLinearModel() LinearModel {
	linear := LinearModel{Model: *m.Model, Coef: analysis.Map(m.estimates.Coef, stages.Optional)}
	for j := range linear.Coef {
		linear.Covariance = append(linear.Covariance, m.estimates.Variance.Row(j))
	}
	return linear
}

// IsShareable implements [stages.ShareableModel]. A default boundary knot is an extreme value of a subject.
func (m *LinearModel) IsShareable() bool {
	return !slices.ContainsFunc(m.Variables, func(v design.Variable) bool { return v.Spline != nil && !v.Spline.HasFixedBoundary })
}

// predict returns the linear predictor of each row. It is NaN if a variable is missing or has an unknown
// level, or if a nonzero term has no estimate.
func (m *LinearModel) predict(env *stages.Env, t *data.Table) ([]float64, error) {
	predictor, values := make([]float64, t.Len), make([][]float64, len(m.Variables))
	for index := range m.Variables {
		var err error
		if values[index], err = encodeVariable(env, t, &m.Variables[index]); err != nil {
			return nil, err
		}
	}
	columns, coefficients := m.Expand(values), m.Coef
	if len(coefficients) > len(columns) {
		addEffects(predictor, slices.Repeat([]float64{1}, t.Len), coefficients[0])
		coefficients = coefficients[1:]
	}
	for term := range m.Terms {
		effects, count := make([]float64, t.Len), m.CountColumns(term)
		for j := range count {
			addEffects(effects, columns[j], coefficients[j])
		}
		columns, coefficients = columns[count:], coefficients[count:]
		missingCount := 0
		for i, effect := range effects {
			if math.IsNaN(effect) || math.IsInf(effect, 0) || slices.ContainsFunc(m.Terms[term], func(c design.Component) bool { return math.IsNaN(values[c.Variable][i]) }) {
				effect, missingCount = math.NaN(), missingCount+1
			}
			predictor[i] += effect
		}
		if missingCount > 0 {
			env.Warnf("%d of %d rows have no linear predictor, because their %s is missing or has no estimate in the model", missingCount, t.Len, m.FormatTerm(term))
		}
	}
	return predictor, nil
}

func addEffects(effects, column []float64, coefficient *float64) {
	value := math.NaN()
	if coefficient != nil {
		value = *coefficient
	}
	for i, x := range column {
		if x != 0 {
			effects[i] += float64(value * x)
		}
	}
}

// encodeVariable returns the numbers or the level indices of a fitted variable in t, or NaN.
func encodeVariable(env *stages.Env, t *data.Table, v *design.Variable) ([]float64, error) {
	column, err := readVariable(env, t, v)
	if err != nil {
		return nil, err
	}
	if v.Levels == nil {
		return t.With(column).NumericValues(v.Name)
	}
	indices := map[string]float64{}
	for level, label := range v.Levels {
		indices[label] = float64(level)
	}
	values := make([]float64, t.Len)
	for i := range values {
		index, isKnown := indices[column.At(i).String()]
		if values[i] = index; !isKnown {
			values[i] = math.NaN()
		}
	}
	return values, nil
}
