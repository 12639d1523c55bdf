package tables

import (
	"fmt"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// StackStage is the stage stack.
var StackStage = stages.Define(stages.Info{
	Name: "stack", Version: 2, Summary: "Concatenates named cohorts into one table, with a column that identifies the cohort.",
	PropagatesPlaceholders: true,
}, (*Stack).Run)

// Stack concatenates the rows of cohorts, in the order listed.
type Stack struct {
	From     *stages.Points `key:"from" doc:"The cohorts, as {name: step, …}, or a step that is swept over them."`
	Columns  stages.Columns `key:"columns" doc:"The columns to keep." of:"from" default:"*"`
	Column   string         `key:"column" doc:"The name of the output column that identifies each row's cohort." default:"cohort"`
	Subjects string         `key:"subjects" doc:"Whether equal ids in two cohorts are different people, whose ids become cohort/id, or the same person." default:"different" oneof:"different same"`
}

// StackResult is the result of [Stack].
type StackResult struct {
	Table       *data.Table `key:"table" doc:"The rows of every cohort." subjects:"from"`
	Sizes       *data.Table `key:"sizes" doc:"The number of rows and subjects in each cohort." columns:"cohort rows subjects" aggregate:"true"`
	RowCount    int         `key:"rows" doc:"The number of rows."`
	CohortCount int         `key:"cohorts" doc:"The number of cohorts." uncounted:"true"`
}

const cohortSeparator = "/"

// Check implements [stages.Checker].
func (s *Stack) Check(c *stages.Check) {
	in := c.Input("from")
	if len(in.Axes) > 1 {
		c.Errorf("", "stack takes cohorts along one axis, not %s; use collect", strings.Join(in.Axes, " and "))
	}
	if s.Column == "" || s.Column == in.Subject || slices.Contains(s.Columns, s.Column) {
		c.Errorf("column", "the cohort column cannot be named %q; use a name that is not in the tables, as in column: source", s.Column)
	}
	if s.Subjects != "same" || in.Subject == "" {
		c.Cohort.StackColumn = s.Column
	}
	c.EmitSchemas("table", data.ColumnSchema{Name: s.Column})
	for _, name := range s.Columns {
		if columnSchema, ok := in.FindColumn(name); ok {
			c.EmitSchemas("table", columnSchema)
		}
	}
}

// Run stacks the cohorts.
func (s *Stack) Run(env *stages.Env) (*StackResult, error) {
	cohorts := s.From.Axes[0].AsCategory().WithName(s.Column)
	tables := slices.Clone(s.From.Tables)
	rows, subjects := make([]int, len(tables)), make([]int, len(tables))
	for i, t := range tables {
		name := cohorts.At(i).Text
		if slices.Index(cohorts.Codes, cohorts.Codes[i]) < i {
			return nil, fmt.Errorf("duplicate cohort name %q; rename one", name)
		}
		if t == nil {
			return nil, stages.FitErrorf("cohort %s has no table: %s", name, s.From.Reasons[i])
		}
		rows[i], subjects[i] = t.Len, t.Len
		if t.Subject == nil {
			continue
		}
		subjects[i] = len(t.GroupBySubject())
		if s.Subjects == "same" {
			continue
		}
		if strings.Contains(name, cohortSeparator) {
			return nil, fmt.Errorf("cohort name %q contains %s, the separator between a cohort name and a subject id; rename it", name, cohortSeparator)
		}
		tables[i] = withPrefixedSubjects(t, name+cohortSeparator)
	}
	tables, err := reconcileTables(tables)
	if err != nil {
		return nil, err
	}
	t, err := stackTables(env, tables)
	if err != nil {
		return nil, err
	}
	t.Columns = slices.Insert(t.Columns, 0, cohorts.Take(listTableIndices(tables)))
	sizes := data.NewTable(cohorts.WithName("cohort"), data.Integers("rows", rows), data.Integers("subjects", subjects))
	return &StackResult{Table: t, Sizes: sizes, RowCount: t.Len, CohortCount: len(tables)}, nil
}

func withPrefixedSubjects(t *data.Table, prefix string) *data.Table {
	subject := *t.Subject
	subject.Levels = make([]string, len(subject.Levels))
	for code, id := range t.Subject.Levels {
		subject.Levels[code] = prefix + id
	}
	return data.NewSubjectTable(&subject, t.Columns...)
}
