package progression

import (
	"github.com/phenoloom/phenoloom/internal/alignment"
	"github.com/phenoloom/phenoloom/internal/growth"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// A Model is the model of the stages align and align-groups.
type Model struct {
	Columns     []string         `json:"columns"`
	PeriodYears float64          `json:"period_years"`
	Curves      *alignment.Model `json:"curves"`
	// In a model of align-groups, Growth assigns the clusters, and each subject has random Effects about the curves.
	Growth  *growth.Model      `json:"growth,omitempty"`
	Effects *alignment.Effects `json:"effects,omitempty"`
}

// TypeName implements [data.Value].
func (*Model) TypeName() string { return "progression model" }

// IsShareable implements [stages.ShareableModel].
func (*Model) IsShareable() bool { return true }

// Apply implements [stages.Model]. It returns one row per subject, which depends only on that subject's series.
func (m *Model) Apply(env *stages.Env, t *data.Table) (*data.Table, error) {
	c, err := readCohort(env, t, m.Columns, m.Curves.Periods)
	if err != nil {
		return nil, err
	}
	if err := c.requirePeriod(m.PeriodYears); err != nil {
		return nil, err
	}
	a, err := m.assignSubjects(env, c)
	if err != nil {
		return nil, err
	}
	rows := t.Select(selectFirstRows(c.rows))
	return rows.With(m.buildAssignmentColumns(a)...), nil
}

func (m *Model) assignSubjects(env *stages.Env, c *cohort) (*alignment.Assignment, error) {
	if m.Growth == nil {
		return m.Curves.Assign(env.Workers, c.Series)
	}
	groups, err := m.Growth.Assign(env.Workers, c.buildSubjects())
	if err != nil {
		return nil, wrapFitError(err, m.Columns)
	}
	a, err := m.Curves.AssignStarts(env.Workers, c.Series, groups.Labels, m.Effects)
	a.Probability = groups.Probability
	return a, err
}

func (m *Model) buildAssignmentColumns(a *alignment.Assignment) []*data.Column {
	return []*data.Column{
		m.buildClusterColumn(a.Cluster),
		data.Integers("start", analysis.Map(a.Start, func(start int32) int32 { return start + 1 })),
		data.Numbers("probability", a.Probability),
	}
}

func (m *Model) buildClusterColumn(codes []int32) *data.Column {
	return data.Categories("cluster", codes, data.NumberedLevels(m.Curves.Clusters))
}
