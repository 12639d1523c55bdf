package prepare

import (
	"fmt"

	"github.com/phenoloom/phenoloom/internal/design"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// A Scaler is the model of the normalize stage.
type Scaler struct {
	Method    string    `json:"method"`
	LogOffset float64   `json:"log_offset"`
	Columns   []Scaling `json:"columns"`
}

// A Scaling converts one column to features. A number x becomes (x - Shift)/Scale, after any
// logarithm; the range method then doubles that and subtracts 1.
type Scaling struct {
	Variable
	Log   bool    `json:"log,omitempty"`
	Shift float64 `json:"shift"`
	Scale float64 `json:"scale"` // 0 for a category, and for a constant, which is only shifted
}

// TypeName implements [data.Value].
func (*Scaler) TypeName() string { return "scaling model" }

// IsShareable implements [stages.ShareableModel]. The shift and scale of a range determine the minimum and the maximum.
func (m *Scaler) IsShareable() bool { return m.Method != "range" }

// Apply implements [stages.Model]. It returns the features.
func (m *Scaler) Apply(env *stages.Env, t *data.Table) (*data.Table, error) {
	scaled := t.With()
	var incomplete []string
	for _, column := range m.Columns {
		if err := env.Workers.Err(); err != nil {
			return nil, err
		}
		features, err := m.computeFeatures(env, t, column)
		if err != nil {
			return nil, err
		}
		for _, f := range features {
			if scaled.Column(f.Name) != nil {
				return nil, fmt.Errorf("duplicate column name %q; rename one of the columns in a derive step", f.Name)
			}
			scaled.Columns = append(scaled.Columns, f)
		}
		if features[0].CountMissing() > 0 {
			incomplete = append(incomplete, column.Name)
		}
	}
	if len(incomplete) > 0 {
		env.Warnf("missing values remain in %s; most methods require them to be imputed first", formatNames(incomplete))
	}
	return scaled, nil
}

func (m *Scaler) computeFeatures(env *stages.Env, t *data.Table, column Scaling) ([]*data.Column, error) {
	values, unseen, err := column.readValues(t)
	if err == nil && column.Log {
		values, err = m.takeLogarithms(t, column.Name, values)
	}
	if err != nil {
		return nil, err
	}
	column.warnUnseenLevels(env, unseen, t.Len)
	if column.Kind.IsDictionaryEncoded() {
		return encodeOneHot(t.Column(column.Name), column.Levels, values), nil
	}
	return []*data.Column{data.Numbers(column.Name, m.scaleValues(column, values))}, nil
}

func (m *Scaler) takeLogarithms(t *data.Table, name string, values []float64) ([]float64, error) {
	logs := make([]float64, len(values))
	var nonPositiveRows []int
	for i, v := range values {
		if v+m.LogOffset <= 0 {
			nonPositiveRows = append(nonPositiveRows, i)
		}
		logs[i] = num.Log(v + m.LogOffset)
	}
	if len(nonPositiveRows) > 0 {
		return nil, fmt.Errorf("the logarithm of column %q is undefined in %s, where it is not positive; "+
			"increase log_offset in the normalize step, or filter out those rows first", name, t.FormatRowNumbers(nonPositiveRows...))
	}
	return logs, nil
}

func (m *Scaler) scaleValues(column Scaling, values []float64) []float64 {
	scaled := make([]float64, len(values))
	for i, v := range values {
		switch v -= column.Shift; {
		case column.Scale == 0:
			scaled[i] = v
		case m.Method == "range":
			// In this form the minimum and the maximum map to exactly -1 and 1.
			scaled[i] = float64(2*(v/column.Scale)) - 1
		default:
			scaled[i] = v / column.Scale
		}
	}
	return scaled
}

// encodeOneHot returns an indicator for each level, which is missing where c is missing.
func encodeOneHot(c *data.Column, levels []string, values []float64) []*data.Column {
	features := make([]*data.Column, len(levels))
	for k, term := range design.ExpandTerms(values, len(levels)) {
		for i := range term.Values {
			if c.IsMissing(i) {
				term.Values[i] = values[i]
			}
		}
		features[k] = data.Numbers(design.FormatTermName(c.Name, levels[k]), term.Values)
	}
	return features
}

func (m *Scaler) buildTable() *data.Table {
	var names []string
	var logs []bool
	var shifts, scales []float64
	for _, c := range m.Columns {
		if !c.Kind.IsDictionaryEncoded() {
			names, logs = append(names, c.Name), append(logs, c.Log)
			shifts, scales = append(shifts, c.Shift), append(scales, c.Scale)
		}
	}
	return data.NewTable(data.Texts("column", names), data.Booleans("log", logs),
		data.Numbers("shift", shifts), data.Numbers("scale", scales))
}
