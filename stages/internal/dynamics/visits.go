// Package dynamics provides the models that Dagliati et al. (2020) compare with Mapper: pseudo time series,
// the autoregressive hidden Markov model, and the self-organizing map.
//
// Each is fitted to the features in data. A normalize step outputs only features, so a stage may read
// other columns, such as times, from visits, a second table of the same rows.
package dynamics

import (
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// Cohort is the inputs and parameters that arhmm and som share.
type Cohort struct {
	Data     *data.Table     `key:"data" doc:"The rows, with their features."`
	Visits   *data.Table     `key:"visits" doc:"The same rows, with their other columns, such as time and those to describe; by default data." optional:"true" rows:"data"`
	Columns  stages.Features `key:"columns" doc:"The features." default:"*"`
	Time     stages.Column   `key:"time" doc:"The time of each visit." optional:"true" of:"-"`
	Until    *float64        `key:"until" doc:"Only a subject's visits up to and including this time are used; by default the entire follow-up."`
	Describe stages.Columns  `key:"describe" doc:"Columns to average in each state or unit, in addition to the features and the time. They may be outcomes." optional:"true" of:"-" affects:"means"`
	stages.OutcomeAllowlist
}

// declareVisitColumns declares columns that are read from visits if it is set, and otherwise from data.
func declareVisitColumns(c *stages.Check, key string, columns ...string) {
	input := "visits"
	if c.Input(input) == nil {
		input = "data"
	}
	c.Read(key, input, slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return name == "" })...)
}

// alignVisits returns the columns that declareVisitColumns declared, aligned with the rows of features.
func alignVisits(features, visits *data.Table) (*data.Table, error) {
	if visits == nil {
		return features, nil
	}
	positions, unmatched := features.LocateAll(&visits.Rows)
	if unmatched != "" {
		return nil, fmt.Errorf("visits is missing %s of data; set visits to the unfiltered table", unmatched)
	}
	return visits.Take(positions), nil
}

// checkCohort declares the columns that the stage reads, and that its model reads the features.
func (s *Cohort) checkCohort(c *stages.Check) {
	declareVisitColumns(c, "time", string(s.Time))
	declareVisitColumns(c, "describe", s.Describe...)
	if s.Until != nil && s.Time == "" {
		c.Report(stages.Diagnostic{Key: "until", Message: "until requires the time of each visit", Hint: "name its column under time"})
	}
	addModelInputs(c, s.Columns...)
}

// addModelInputs adds columns of data to those that the model reads.
func addModelInputs(c *stages.Check, columns ...string) {
	model := c.Output("model")
	for _, name := range columns {
		h, _ := c.Input("data").FindColumn(name)
		model.RequiredColumns = append(model.RequiredColumns, h)
	}
}

func (s *Cohort) getHorizon() float64 {
	if s.Until == nil {
		return math.Inf(1)
	}
	return *s.Until
}

// readFeatures returns the nonconstant features and their names.
func (s *Cohort) readFeatures(env *stages.Env) (*num.Matrix, []string, error) {
	for _, name := range s.Columns {
		if kind := s.Data.Column(name).Kind; kind.IsDictionaryEncoded() {
			return nil, nil, fmt.Errorf("column %q is of type %s, and a feature must be numeric; "+
				"encode it with a normalize step, or remove it from columns", name, kind)
		}
	}
	if slices.Contains(s.Columns, string(s.Time)) {
		env.Warnf("the time %q is also a feature; if that is unintended, list the features under columns", s.Time)
	}
	f, err := (&geometry.Geometry{Data: s.Data, Columns: s.Columns, Metric: metric.Euclidean}).ReadFeatures(env)
	if err != nil {
		return nil, nil, err
	}
	names := make([]string, len(f.Columns))
	for j, c := range f.Columns {
		names[j] = c.Name
	}
	return f.Matrix, names, nil
}

// readFeatureMatrix returns a fitted model's features in another cohort.
func readFeatureMatrix(env *stages.Env, t *data.Table, names []string) (*num.Matrix, error) {
	var schema geometry.FeatureSchema
	for _, name := range names {
		schema.Features = append(schema.Features, geometry.Feature{Name: name})
	}
	return schema.ReadMatrix(env, t)
}

// groupVisits returns the rows of each subject, sorted by time and up to until, or in table order
// if time is empty. A subject with no visit by until has no rows. t must have a subject column.
func groupVisits(t *data.Table, time string, until *float64) ([][]int32, error) {
	subjects := t.GroupBySubject()
	if time == "" {
		return subjects, nil
	}
	times, err := t.Complete(time)
	if err != nil {
		return nil, err
	}
	ordered := column.GroupBy(t.Subject.Codes, times)
	for i, rows := range subjects {
		subjects[i] = ordered.Rows(int(t.Subject.Codes[rows[0]]))
		if late := slices.IndexFunc(subjects[i], func(row int32) bool { return until != nil && times[row] > *until }); late >= 0 {
			subjects[i] = subjects[i][:late]
		}
	}
	return subjects, nil
}

// countSubjects returns the number of distinct subjects of rows. Without a subject column it counts distinct rows.
func countSubjects(all *data.Rows, rows []int32) int {
	seen, count := map[int32]bool{}, 0
	for _, subject := range rows {
		if all.Subject != nil {
			subject = all.Subject.Codes[subject]
		}
		if !seen[subject] {
			seen[subject], count = true, count+1
		}
	}
	return count
}

// findEqual returns the indices of the cells that equal value.
func findEqual[T comparable](cells []T, value T) []int32 {
	var rows []int32
	for i, cell := range cells {
		if cell == value {
			rows = append(rows, int32(i))
		}
	}
	return rows
}
