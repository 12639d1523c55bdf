package dynamics

import (
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/stages/data"
)

// maxDescribedLevels is the maximum number of levels of a described category. Each has one proportion.
const maxDescribedLevels = 20

// selectDescribedColumns returns the features, the time and the columns to describe, as numbers with NaN
// for missing values. A category becomes an indicator for each level. A column of visits replaces a
// feature of the same name, so that a scaled feature can be shown in its original unit.
func (s *Cohort) selectDescribedColumns(visits *data.Table, features []string) ([]*data.Column, error) {
	var columns []*data.Column
	for _, name := range features {
		columns = append(columns, s.Data.Column(name))
	}
	for _, name := range append([]string{string(s.Time)}, s.Describe...) {
		if name == "" {
			continue
		}
		numbers, err := encodeNumeric(visits, visits.Column(name))
		if err != nil {
			return nil, err
		}
		for _, c := range numbers {
			if i := slices.IndexFunc(columns, func(other *data.Column) bool { return other.Name == c.Name }); i >= 0 {
				columns[i] = c
			} else {
				columns = append(columns, c)
			}
		}
	}
	return columns, nil
}

func encodeNumeric(t *data.Table, c *data.Column) ([]*data.Column, error) {
	if c.Kind == data.Text || len(c.Levels) > maxDescribedLevels {
		return nil, fmt.Errorf("column %q is text or has more than %d levels, and cannot be averaged; "+
			"group its values with a derive step, or remove it from describe", c.Name, maxDescribedLevels)
	}
	if i := slices.IndexFunc(c.Values, func(v float64) bool { return math.IsInf(v, 0) }); i >= 0 {
		return nil, fmt.Errorf("column %q is infinite in %s, and cannot be averaged; set such values to missing with a derive step", c.Name, t.FormatRowNumbers(i))
	}
	if c.Kind != data.Category {
		return []*data.Column{c}, nil
	}
	indicators := make([]*data.Column, len(c.Levels))
	for code, level := range c.Levels {
		indicator := make([]float64, len(c.Levels))
		indicator[code] = 1
		indicators[code] = data.Numbers(c.Name+"="+level, indicator).Take(c.Codes)
	}
	return indicators, nil
}

// A rowGroup is the rows of a state or a unit. A row may occur more than once.
type rowGroup struct {
	// rows are averaged with these weights, or equally if weights is nil.
	rows    []int32
	weights []float64
	// assigned are the rows with a hard assignment to the group.
	assigned []int32
}

// computeMean ignores missing values, and returns NaN if the remaining weight is zero.
func (m *rowGroup) computeMean(values []float64) float64 {
	sum, total := 0.0, 0.0
	for i, row := range m.rows {
		weight := 1.0
		if m.weights != nil {
			weight = m.weights[i]
		}
		if v := values[row]; !math.IsNaN(v) {
			sum, total = sum+float64(weight*v), total+weight
		}
	}
	return sum / total
}

// buildMeansTable has a row for each column and group, with the mean and the number of subjects with a value.
func buildMeansTable(all *data.Rows, columns []*data.Column, labels *data.Column, groups []rowGroup) *data.Table {
	subjectCounts := make([]int, len(groups))
	for g := range groups {
		subjectCounts[g] = countSubjects(all, groups[g].assigned)
	}
	var names []string
	var groupIndices []int32
	var means []float64
	var subjects []int
	for _, c := range columns {
		hasMissing := slices.ContainsFunc(c.Values, math.IsNaN)
		for g, m := range groups {
			count := subjectCounts[g]
			if hasMissing {
				count = countSubjects(all, slices.DeleteFunc(slices.Clone(m.assigned), func(row int32) bool { return c.IsMissing(int(row)) }))
			}
			names, groupIndices = append(names, c.Name), append(groupIndices, int32(g))
			means, subjects = append(means, m.computeMean(c.Values)), append(subjects, count)
		}
	}
	return data.NewTable(data.Texts("column", names), labels.Take(groupIndices), data.Numbers("mean", means), data.Integers("subjects", subjects))
}

// A profile is the rows of a means table for one column.
type profile struct {
	name     string
	means    []float64
	subjects []int
}

func readProfiles(t *data.Table, groups int) []profile {
	var all []profile
	for lo := 0; lo < t.Len; lo += groups {
		all = append(all, profile{
			name:     t.Column("column").At(lo).Text,
			means:    t.Column("mean").Values[lo : lo+groups],
			subjects: convertToInts(t.Column("subjects").Values[lo : lo+groups]),
		})
	}
	return all
}

func convertToInts(values []float64) []int {
	out := make([]int, len(values))
	for i, v := range values {
		out[i] = int(v)
	}
	return out
}
