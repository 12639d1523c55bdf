package trajectory

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/course"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// CourseModel is the model of the course stage.
type CourseModel struct {
	Time     string          `json:"time"`
	Until    *float64        `json:"until,omitempty"`
	Features []CourseFeature `json:"features"`
}

// A CourseFeature is one column of the visits. Curve is nil for a category.
type CourseFeature struct {
	Name  string        `json:"name"`
	Curve *course.Model `json:"curve,omitempty"`
}

// TypeName implements [data.Value].
func (*CourseModel) TypeName() string { return "course model" }

// IsShareable implements [stages.ShareableModel].
func (*CourseModel) IsShareable() bool { return true }

// Apply implements [stages.Model]. It returns one row per subject, which depends only on that subject's visits.
func (m *CourseModel) Apply(env *stages.Env, t *data.Table) (*data.Table, error) {
	v, err := m.selectVisits(t)
	if err != nil {
		return nil, err
	}
	return m.summarizeVisits(env, t, v)
}

func (m *CourseModel) selectVisits(t *data.Table) (*visitSet, error) {
	if t.Subject == nil {
		return nil, errNoVisitSubject
	}
	times, err := t.Complete(m.Time)
	if err != nil {
		return nil, err
	}
	v, until := &visitSet{times: times, laterCount: t.Len}, getValueOrInfinity(m.Until)
	for _, rows := range t.GroupBySubject() {
		if rows = slices.DeleteFunc(rows, func(row int32) bool { return times[row] > until }); len(rows) == 0 {
			v.noVisitCount++
			continue
		}
		v.rows, v.laterCount = append(v.rows, rows), v.laterCount-len(rows)
	}
	if len(v.rows) == 0 {
		return nil, stages.FitErrorf("no subject has a visit by time %v; raise until, which is in the unit of %q", until, m.Time)
	}
	return v, nil
}

func (m *CourseModel) summarizeVisits(env *stages.Env, t *data.Table, v *visitSet) (*data.Table, error) {
	var columns []*data.Column
	for _, feature := range m.Features {
		if err := env.Workers.Err(); err != nil {
			return nil, err
		}
		if feature.Curve == nil {
			columns = append(columns, v.summarizeCategory(t.Column(feature.Name))...)
			continue
		}
		tracks, err := v.collectTracks(t, feature.Name)
		if err != nil {
			return nil, err
		}
		baselines, slopes := make([]float64, len(tracks)), make([]float64, len(tracks))
		for i, track := range tracks {
			if feature.Curve.IsLog && slices.ContainsFunc(track.Values, func(x float64) bool { return x <= 0 }) {
				return nil, fmt.Errorf("column %q has a value that is not positive, but the model uses its logarithm; set it to missing with derive", feature.Name)
			}
			baselines[i], slopes[i] = feature.Curve.Summarize(track)
		}
		columns = append(columns, data.Numbers(feature.Name+baselineSuffix, baselines), data.Numbers(feature.Name+changeSuffix, slopes))
	}
	rows := t.Select(analysis.Map(v.rows, func(rows []int32) int32 { return rows[0] }))
	return rows.With(columns...), nil
}

// summarizeCategory returns each subject's first level, and 1 if their last level differs or 0 if it does not.
func (v *visitSet) summarizeCategory(c *data.Column) []*data.Column {
	firstRows, changes := slices.Repeat([]int32{-1}, len(v.rows)), slices.Repeat([]float64{math.NaN()}, len(v.rows))
	getLevel := func(row int32) string { return c.At(int(row)).String() }
	compareRows := func(i, j int32) int {
		return cmp.Or(cmp.Compare(v.times[i], v.times[j]), cmp.Compare(getLevel(i), getLevel(j)))
	}
	for i, rows := range v.rows {
		if rows = slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return c.IsMissing(int(row)) }); len(rows) == 0 {
			continue
		}
		first, last := slices.MinFunc(rows, compareRows), slices.MaxFunc(rows, compareRows)
		if firstRows[i] = first; v.times[last] > v.times[first] {
			if changes[i] = 0; getLevel(last) != getLevel(first) {
				changes[i] = 1
			}
		}
	}
	baselines := *c.Take(firstRows)
	baselines.Name += baselineSuffix
	return []*data.Column{&baselines, data.Numbers(c.Name+changeSuffix, changes)}
}
