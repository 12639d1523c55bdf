package prepare

import (
	"errors"
	"hash/fnv"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/internal/pmm"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// An Imputer is the model of the impute stage.
type Imputer struct {
	Method      string     `json:"method"`
	Columns     []Variable `json:"columns,omitempty"`
	Predictors  []Variable `json:"predictors,omitempty"`
	FillValues  []float64  `json:"typical,omitempty"` // for median: by column
	Chain       *pmm.Model `json:"chain,omitempty"`   // for pmm: over the columns and then the predictors
	Seed        uint64     `json:"seed,omitempty,string"`
	UsesOutcome bool       `json:"uses_outcome,omitempty"` // such a model has no parameters, and cannot be applied
}

// TypeName implements [data.Value].
func (*Imputer) TypeName() string { return "imputation model" }

// IsShareable implements [stages.ShareableModel]. A pmm chain holds its donors' values, and locf cannot be applied.
func (m *Imputer) IsShareable() bool { return m.Method == methodMedian }

// Apply implements [stages.Model]. It returns the columns with their missing values imputed.
func (m *Imputer) Apply(env *stages.Env, t *data.Table) (*data.Table, error) {
	if m.Method == methodLOCF {
		return nil, errors.New("locf has no fitted parameters to apply to another cohort; " +
			"add a separate impute step for that cohort, with method: locf")
	}
	if m.UsesOutcome {
		return nil, errors.New("an imputation model with an outcome cannot be applied, because the outcome would leak into predictions; " +
			"apply the model of an impute step without it, or add a separate impute step for that cohort")
	}
	values, err := m.readValues(env, t)
	if err != nil {
		return nil, err
	}
	for j, fillValue := range m.FillValues {
		values[j] = replaceMissing(values[j], fillValue)
	}
	if m.Chain != nil {
		if err := m.imputeRows(env.Workers, t, values); err != nil {
			return nil, err
		}
	}
	completed := t.With()
	for j, v := range m.Columns {
		completed.Columns = append(completed.Columns, v.fillMissing(t.Column(v.Name), values[j]))
	}
	return completed, nil
}

// readValues returns a copy of the values of the columns and predictors.
func (m *Imputer) readValues(env *stages.Env, t *data.Table) ([][]float64, error) {
	var values [][]float64
	for _, v := range slices.Concat(m.Columns, m.Predictors) {
		column, unseen, err := v.readValues(t)
		if err != nil {
			return nil, err
		}
		if unseen > 0 && m.Chain != nil {
			env.Warnf("in %d of %d rows %q has a level that is not in the training data; it is kept, but not used as a predictor",
				unseen, t.Len, v.Name)
		}
		values = append(values, slices.Clone(column))
	}
	return values, nil
}

// imputeRows imputes the missing elements of values, independently for each row.
func (m *Imputer) imputeRows(w parallel.Workers, t *data.Table, values [][]float64) error {
	return w.For(t.Len, 64, func(lo, hi int) {
		row := make([]float64, len(values))
		for i := lo; i < hi; i++ {
			for j := range row {
				row[j] = values[j][i]
			}
			if !slices.ContainsFunc(row, math.IsNaN) {
				continue
			}
			subject := ""
			if t.Subject != nil {
				subject = t.Subject.At(i).Text
			}
			m.Chain.ImputeRow(row, m.newRowRand(subject, row))
			for j, v := range row {
				values[j][i] = v
			}
		}
	})
}

// newRowRand seeds a generator from a row's content, never from its index. The seed includes the
// subject, so that two patients with equal values get independent draws.
func (m *Imputer) newRowRand(subject string, row []float64) *num.Rand {
	content := fnv.New64a()
	content.Write(data.EncodeColumn(data.Numbers("", row)))
	content.Write([]byte(subject))
	return num.NewRand(m.Seed).Split(content.Sum64())
}
