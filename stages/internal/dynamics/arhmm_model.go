package dynamics

import (
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/hmm"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// A MarkovModel is the model of the arhmm stage.
type MarkovModel struct {
	Columns []string `json:"columns"`
	// HMM is fitted to the standardized features (x - Center)/Scale.
	Center []float64  `json:"center"`
	Scale  []float64  `json:"scale"`
	HMM    *hmm.Model `json:"hmm"`
	// Time is the column that orders a subject's rows. It is empty if the step's data had none.
	Time  string   `json:"time,omitempty"`
	Until *float64 `json:"until,omitempty"`
}

// TypeName implements [data.Value].
func (*MarkovModel) TypeName() string { return "hidden Markov model" }

// IsShareable implements [stages.ShareableModel].
func (*MarkovModel) IsShareable() bool { return true }

// newModel returns an unfitted model with the standardization of x.
func (s *ARHMM) newModel(x *num.Matrix, names []string) *MarkovModel {
	m := &MarkovModel{Columns: names, Until: s.Until}
	if s.Visits == nil {
		m.Time = string(s.Time)
	}
	for j := range names {
		// Dividing by the range first prevents the squares of tiny values from underflowing.
		values := copyMatrixColumn(x, j)
		center, span := num.Mean(values), slices.Max(values)-slices.Min(values)
		for i, v := range values {
			values[i] = (v - center) / span
		}
		m.Center, m.Scale = append(m.Center, center), append(m.Scale, span*math.Sqrt(num.Variance(values)))
	}
	return m
}

// buildSeries standardizes x in place, and returns the sequences through its rows.
func (m *MarkovModel) buildSeries(x *num.Matrix, sequences [][]int32, lags int) *hmm.Series {
	// Clamping keeps squares finite, and does not affect the decoding.
	const maxZScore = 1e100
	for i := range x.Rows {
		for j, v := range x.Row(i) {
			x.Set(i, j, min(max((v-m.Center[j])/m.Scale[j], -maxZScore), maxZScore))
		}
	}
	return hmm.NewSeries(x, sequences, lags)
}

// Apply implements [stages.Model]. A row's state depends only on the rows of its subject.
func (m *MarkovModel) Apply(env *stages.Env, t *data.Table) (*data.Table, error) {
	if m.Until != nil && m.Time == "" {
		return nil, fmt.Errorf("the model uses visits until time %v, but its times came from visits; "+
			"fit it on a data table that contains the time, since arhmm does not require scaled features", *m.Until)
	}
	x, err := readFeatureMatrix(env, t, m.Columns)
	if err != nil {
		return nil, err
	}
	sequences, err := buildObservedSeries(env, t, m.Time, m.Until)
	if err != nil {
		return nil, err
	}
	series := m.buildSeries(x, sequences, m.HMM.LagOrder())
	decoding, err := m.HMM.Decode(env.Workers, series)
	if err != nil {
		return nil, err
	}
	return assignViterbiStates(&t.Rows, series.Rows(), decoding), nil
}

// buildObservedSeries returns the visits up to until of each subject who has any.
func buildObservedSeries(env *stages.Env, t *data.Table, time string, until *float64) ([][]int32, error) {
	if t.Subject == nil {
		return nil, errNoSeries
	}
	subjects, err := groupVisits(t, time, until)
	if err != nil {
		return nil, err
	}
	subjects = slices.DeleteFunc(subjects, func(rows []int32) bool { return len(rows) == 0 })
	if len(subjects) == 0 {
		return nil, stages.FitErrorf("no visit remains; check the filters before this step, and that until is in the unit of time")
	}
	if time == "" {
		env.Warnf("time is not set, so each subject's rows are taken in table order")
		return subjects, nil
	}
	times, late, tied := t.Column(time).Values, t.Len, 0
	for _, rows := range subjects {
		late -= len(rows)
		for i, row := range rows[1:] {
			if times[row] == times[rows[i]] {
				tied++
			}
		}
	}
	if tied > 0 {
		env.Warnf("%d of %d rows have the same %s as an earlier row of their subject, and are kept in table order", tied, t.Len, time)
	}
	if late > 0 {
		env.Warnf("%d of %d rows are later than until, and have no state", late, t.Len)
	}
	return subjects, nil
}

// assignViterbiStates assigns each row the Viterbi state of its only step.
func assignViterbiStates(all *data.Rows, rows []int32, d *hmm.Decoding) *data.Table {
	states, probabilities := slices.Repeat([]int32{-1}, all.Len), slices.Repeat([]float64{math.NaN()}, all.Len)
	for step, row := range rows {
		states[row], probabilities[row] = d.Path[step], min(1, d.Posteriors.At(step, int(d.Path[step])))
	}
	return all.With(geometry.NewNumberedCategory("state", states, d.Posteriors.Cols), data.Numbers("probability", probabilities))
}

// assignPosteriorStates assigns each row the state with the highest mean posterior over its steps.
func assignPosteriorStates(all *data.Rows, rows []int32, d *hmm.Decoding) *data.Table {
	sums := num.NewMatrix(all.Len, d.Posteriors.Cols)
	for step, row := range rows {
		num.Axpy(1, d.Posteriors.Row(step), sums.Row(int(row)))
	}
	states, probabilities := slices.Repeat([]int32{-1}, all.Len), slices.Repeat([]float64{math.NaN()}, all.Len)
	for row := range all.Len {
		if maxSum := slices.Max(sums.Row(row)); maxSum > 0 {
			states[row], probabilities[row] = int32(slices.Index(sums.Row(row), maxSum)), maxSum/num.Sum(sums.Row(row))
		}
	}
	return all.With(geometry.NewNumberedCategory("state", states, sums.Cols), data.Numbers("probability", probabilities))
}

// buildEmissionsTable returns the regressions on all lags, in the original units of the features.
func (m *MarkovModel) buildEmissionsTable() *data.Table {
	var states []int32
	var names, terms []string
	var values []float64
	d := len(m.Columns)
	for state, emission := range m.HMM.Emissions[m.HMM.LagOrder()] {
		coefficients, covariance := emission.Regression()
		for i, name := range m.Columns {
			addRow := func(term string, value float64) {
				states, names, terms, values = append(states, int32(state)), append(names, name), append(terms, term), append(values, value)
			}
			intercept := m.Center[i] + float64(m.Scale[i]*coefficients.At(i, 0))
			for j, slope := range coefficients.Row(i)[1:] {
				slope *= m.Scale[i] / m.Scale[j%d]
				intercept -= float64(slope * m.Center[j%d])
				addRow(fmt.Sprintf("lag%d.%s", j/d+1, m.Columns[j%d]), slope)
			}
			addRow("intercept", intercept)
			addRow("sd", m.Scale[i]*math.Sqrt(covariance.At(i, i)))
		}
	}
	return data.NewTable(geometry.NewNumberedCategory("state", states, m.HMM.StateCount()), data.Texts("column", names), data.Texts("term", terms), data.Numbers("value", values))
}
