package progression

import (
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// Binning is the model of the series stage. Its fields are the parameters of [Series].
type Binning struct {
	Time    string   `json:"time"`
	Unit    string   `json:"unit,omitempty"`
	Columns []string `json:"columns"`
	Period  string   `json:"period"`
	Periods int      `json:"periods,omitempty"`
	Until   *float64 `json:"until,omitempty"`
	Missing string   `json:"missing"`
}

// TypeName implements [data.Value].
func (*Binning) TypeName() string { return "series model" }

// IsShareable implements [stages.ShareableModel].
func (*Binning) IsShareable() bool { return true }

// Apply implements [stages.Model]. It returns the medians of each subject and period in the first of their rows.
func (m *Binning) Apply(env *stages.Env, t *data.Table) (*data.Table, error) {
	s := &Series{
		Data: t, Time: stages.Column(m.Time), Unit: m.Unit, Columns: m.Columns,
		Period: m.Period, Periods: m.Periods, MinYears: 1, Until: m.Until, Missing: m.Missing,
	}
	b, err := s.binSubjects(env)
	if err != nil {
		return nil, err
	}
	rows := t.Select(b.subjectRows)
	return rows.With(b.buildResult().Series.Columns...), nil
}
