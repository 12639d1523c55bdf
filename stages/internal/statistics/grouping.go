// Package statistics holds the stages that describe groups of subjects and test their differences.
package statistics

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/suggest"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// Cohorts holds the parameters for a table that stacks several cohorts.
type Cohorts struct {
	Cohort  stages.Column `key:"cohort" doc:"The column that identifies the cohort, if there are several." optional:"true"`
	Primary string        `key:"primary" doc:"The cohort with which the others are compared, if not the first." optional:"true"`
}

// Ordering holds the parameter that sorts a step's groups.
type Ordering struct {
	Order stages.Expr `key:"order" doc:"Sort the groups by the ascending mean of this expression in the primary cohort, such as a risk." optional:"true"`
}

const (
	// maxGroups bounds the groups, cohorts and levels that one table can show.
	maxGroups = 200
	// defaultLabel names the only group, or the only cohort, of a step without by or cohort.
	defaultLabel = "all"
)

// groupingColumns returns the columns that determine a row's group and cohort.
func (s *Cohorts) groupingColumns(by stages.Columns) []string {
	if s.Cohort == "" {
		return by
	}
	return append(slices.Clone(by), string(s.Cohort))
}

func (s *Cohorts) checkCohorts(c *stages.Check, by stages.Columns) {
	analysis.RejectSubjectColumn(c, "cohort")
	if s.Primary != "" && s.Cohort == "" {
		c.Errorf("primary", "primary is %q, but cohort is not set; set cohort to the column that identifies cohorts", s.Primary)
	}
	if slices.Contains(by, string(s.Cohort)) {
		c.Errorf("cohort", "%q is in by, and cannot also be the cohort", s.Cohort)
	}
}

// grid groups rows into cells, one for each group in each cohort. The primary cohort comes first.
type grid struct {
	*data.Table
	groups, cohorts []string
	cell            []int32 // of each row: cohort × len(groups) + group
	members         column.Groups
}

// buildGrid groups the rows of t, which has no missing values in the grouping columns.
func (s *Cohorts) buildGrid(t *data.Table, by stages.Columns) (*grid, error) {
	group, groups, err := encodeLevels(t, "by", by)
	if err != nil {
		return nil, err
	}
	cohort, cohorts, err := encodeLevels(t, "cohort", s.groupingColumns(nil))
	if err != nil {
		return nil, err
	}
	if s.Primary != "" {
		first, err := findLevelIndex("primary", s.Primary, cohorts)
		if err != nil {
			return nil, err
		}
		cohorts = reorderLevels(cohort, cohorts, append([]int32{int32(first)}, slices.Delete(followup.Indices(len(cohorts)), first, first+1)...))
	}
	g := &grid{Table: t, groups: groups, cohorts: cohorts}
	g.assignCells(cohort, group)
	return g, nil
}

func (g *grid) assignCells(cohort, group []int32) {
	g.cell = make([]int32, g.Len)
	for i := range g.cell {
		g.cell[i] = cohort[i]*int32(len(g.groups)) + group[i]
	}
	g.members = column.GroupRows(followup.Indices(g.Len), g.cell, len(g.cohorts)*len(g.groups))
}

// rows returns the rows of one group in one cohort.
func (g *grid) rows(cohort, group int) []int32 { return g.members.Rows(cohort*len(g.groups) + group) }

// cohortRows returns the rows of one cohort, by group.
func (g *grid) cohortRows(cohort int) []int32 {
	n := len(g.groups)
	return g.members.Members[g.members.Bounds[cohort*n]:g.members.Bounds[(cohort+1)*n]]
}

// buildOrderedGrid is like buildGrid, and sorts the groups by o.Order.
func (o *Ordering) buildOrderedGrid(env *stages.Env, s *Cohorts, t *data.Table, by stages.Columns) (*grid, error) {
	g, err := s.buildGrid(t, by)
	if err != nil || !o.Order.IsSet() {
		return g, err
	}
	key, err := o.Order.Eval(env, "order", t, nil)
	if err != nil {
		return nil, err
	}
	if key.Kind.IsDictionaryEncoded() {
		return nil, fmt.Errorf("order must be a number or a condition, but %s is %s", o.Order, key.Kind)
	}
	means := make([]float64, len(g.groups))
	for group := range means {
		means[group] = num.Mean(selectObserved(key.Values, g.rows(0, group)))
	}
	cohort, group := make([]int32, g.Len), make([]int32, g.Len)
	for i, cell := range g.cell {
		cohort[i], group[i] = cell/int32(len(means)), cell%int32(len(means))
	}
	g.groups = reorderLevels(group, g.groups, argsortAscending(means))
	g.assignCells(cohort, group)
	return g, nil
}

// argsortAscending returns the indices of keys in ascending order, with NaN last and ties by index.
func argsortAscending(keys []float64) []int32 {
	order := followup.Indices(len(keys))
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(-keys[b], -keys[a]) })
	return order
}

// reorderLevels returns names in the given order, and updates codes to match.
func reorderLevels(codes []int32, names []string, order []int32) []string {
	newCodes := make([]int32, len(order))
	for i, code := range order {
		newCodes[code] = int32(i)
	}
	for i, code := range codes {
		codes[i] = newCodes[code]
	}
	return analysis.Map(order, func(code int32) string { return names[code] })
}

// encodeLevels crosses columns, which have no missing values. key is the parameter that names them.
func encodeLevels(t *data.Table, key string, columns []string) (codes []int32, names []string, err error) {
	if len(columns) == 0 {
		return make([]int32, t.Len), []string{defaultLabel}, nil
	}
	f := analysis.NewFactor(t, columns...)
	if f.Levels > maxGroups {
		return nil, nil, fmt.Errorf("%s: %s has %d distinct values, and at most %d can be compared; bin it in a derive step first",
			key, strings.Join(columns, " × "), f.Levels, maxGroups)
	}
	return f.Codes, f.Labels(), nil
}

func findLevelIndex(key, name string, names []string) (int, error) {
	i := slices.Index(names, name)
	if i < 0 {
		return 0, fmt.Errorf("%s: no row is in %q; %s", key, name,
			cmp.Or(suggest.FormatHint(name, names), "choose one of "+strings.Join(names, ", ")))
	}
	return i, nil
}

// selectObserved returns the non-missing values at rows.
func selectObserved(values []float64, rows []int32) []float64 {
	kept := make([]float64, 0, len(rows))
	for _, row := range rows {
		if !math.IsNaN(values[row]) {
			kept = append(kept, values[row])
		}
	}
	return kept
}
