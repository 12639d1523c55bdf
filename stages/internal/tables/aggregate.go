package tables

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// AggregateStage is the stage aggregate.
var AggregateStage = stages.Define(stages.Info{
	Name: "aggregate", Version: 1, Summary: "Summarizes the rows of each subject, or of each group, in one row.",
	PropagatesPlaceholders: true, Streams: true, AcceptsEmptyTable: true,
}, (*Aggregate).Run)

// Aggregate lists the input columns of each aggregate function.
type Aggregate struct {
	Data  *data.Table    `key:"data" doc:"The rows to summarize."`
	By    stages.Columns `key:"by" doc:"The grouping columns; by default the subject." optional:"true"`
	Order stages.Column  `key:"order" doc:"The date or day column that orders the rows, for first and last." optional:"true"`
	Until *float64       `key:"until" doc:"Include only rows whose order is at most this value, as in a landmark analysis; by default all rows."`

	First    stages.Columns `key:"first" doc:"Columns to take from the first row." optional:"true"`
	Last     stages.Columns `key:"last" doc:"Columns to take from the last row." optional:"true"`
	Mean     stages.Columns `key:"mean" doc:"Columns to average." optional:"true"`
	Median   stages.Columns `key:"median" doc:"Columns to take the median of." optional:"true"`
	Min      stages.Columns `key:"min" doc:"Columns to take the minimum of." optional:"true"`
	Max      stages.Columns `key:"max" doc:"Columns to take the maximum of." optional:"true"`
	Sum      stages.Columns `key:"sum" doc:"Columns to sum." optional:"true"`
	Count    stages.Columns `key:"count" doc:"Columns whose non-missing values to count." optional:"true"`
	Distinct stages.Columns `key:"distinct" doc:"Columns whose distinct values to count." optional:"true"`
	Mode     stages.Columns `key:"mode" doc:"Columns to take the most frequent value of; ties resolve to the lowest." optional:"true"`

	Size        string `key:"size" doc:"The name of an output column with the number of rows in each group." optional:"true"`
	SkipMissing bool   `key:"skip_missing" doc:"Whether first and last skip rows in which the column is missing." default:"false"`
}

// AggregateResult is the result of [Aggregate].
type AggregateResult struct {
	Table         *data.Table    `key:"table" doc:"One row for each group." subjects:"data"`
	RowCount      int            `key:"rows" doc:"The number of rows summarized."`
	GroupCount    int            `key:"groups" doc:"The number of groups."`
	SkippedCounts map[string]int `key:"skipped" doc:"The number of missing values that each summary skipped; for first and last, only with skip_missing."`
}

var errNoGroups = errors.New("the table has no subject column; set subject in the read step, or list columns under by")

// A summary is one column of the output.
type summary struct{ function, column, name string }

func (m summary) requiresOrder() bool { return m.function == "first" || m.function == "last" }

// groupKeys returns the grouping columns.
func (s *Aggregate) groupKeys(subject string) []string {
	if len(s.By) == 0 {
		return []string{subject}
	}
	return s.By
}

// listSummaries lists the output columns. Each has the name of its input column, with the function
// name appended if it would otherwise be ambiguous.
func (s *Aggregate) listSummaries(subject string) []summary {
	var list []summary
	useCounts := map[string]int{subject: 1}
	for _, key := range s.By {
		useCounts[key] = 1
	}
	listed := stages.Ordered[stages.Columns]{
		{Name: "first", Value: s.First}, {Name: "last", Value: s.Last},
		{Name: "mean", Value: s.Mean}, {Name: "median", Value: s.Median},
		{Name: "min", Value: s.Min}, {Name: "max", Value: s.Max}, {Name: "sum", Value: s.Sum},
		{Name: "count", Value: s.Count}, {Name: "distinct", Value: s.Distinct}, {Name: "mode", Value: s.Mode},
	}
	for _, f := range listed {
		for _, column := range f.Value {
			list = append(list, summary{function: f.Name, column: column, name: column})
			useCounts[column]++
		}
	}
	for i, m := range list {
		if useCounts[m.column] > 1 {
			list[i].name += "_" + m.function
		}
	}
	return list
}

// Check implements [stages.Checker].
func (s *Aggregate) Check(c *stages.Check) {
	in := c.Input("data")
	if len(s.By) == 0 && in.Subject == "" && !in.IsOpen {
		c.Errorf("", "%v", errNoGroups)
	}
	summaries := s.listSummaries(in.Subject)
	if len(summaries) == 0 && s.Size == "" {
		c.Errorf("", "no columns to summarize; list columns under first, last, mean, median, min, max, sum, count, distinct or mode")
	}
	if s.Until != nil && s.Order == "" {
		c.Errorf("until", "until requires order, the column with the time of each row")
	}
	usedNames, lookAhead := map[string]bool{}, s.findLookAhead(in)
	emit := func(key, name string, lineage data.Lineage) {
		if usedNames[name] {
			c.Errorf(key, "duplicate output column name %q; rename one of the columns in a derive step", name)
		}
		usedNames[name] = true
		c.EmitSchemas("table", data.ColumnSchema{Name: name, Lineage: lineage})
	}
	if slices.Contains(s.groupKeys(in.Subject), in.Subject) {
		usedNames[in.Subject] = true
	} else {
		c.Output("table").Subject = ""
	}
	for _, key := range s.By {
		if columnSchema, _ := in.FindColumn(key); !usedNames[key] {
			emit("by", key, columnSchema.Lineage)
		}
	}
	if s.Size != "" {
		emit("size", s.Size, c.LineageOf("by").Merge(lookAhead))
	}
	for _, m := range summaries {
		columnSchema, _ := in.FindColumn(m.column)
		lineage := columnSchema.Merge(c.LineageOf("by"))
		if m.requiresOrder() {
			lineage = lineage.Merge(c.LineageOf("order"))
		}
		if m.function != "first" || s.mayTakeLaterRow(in, columnSchema) {
			lineage = lineage.Merge(lookAhead)
		}
		emit(m.function, m.name, lineage)
	}
	if lookAhead.LooksAhead {
		s.setCohortRules(c, summaries)
	}
}

// mayTakeLaterRow reports whether the study shows that the first value of a column may not be that of the subject's earliest row.
// If a filter has kept one value of the column, the summary tells only whether the subject ever had it.
func (s *Aggregate) mayTakeLaterRow(in *data.Schema, column data.ColumnSchema) bool {
	order, _ := in.FindColumn(string(s.Order))
	return s.SkipMissing || s.Order != "" && (order.Range.IsNonMonotonic || column.Range.IsConstant && column.Name != order.Name && !order.Range.IsConstant)
}

// setCohortRules declares the checks that require the data, for a summary by subject.
func (s *Aggregate) setCohortRules(c *stages.Check, summaries []summary) {
	if s.Until != nil {
		c.Cohort.Inclusion = fmt.Sprintf("a row with %s <= %s", s.Order, data.Float(*s.Until))
	}
	for _, m := range summaries {
		if m.function == "first" {
			c.Cohort.FirstRowOrder, c.Cohort.FirstRowLimit = string(s.Order), s.Until
			c.Cohort.FirstRowColumns = append(c.Cohort.FirstRowColumns, m.name)
		}
	}
}

// findLookAhead returns the lineage of a summary that reads past the first row. It looks ahead if the groups are subjects.
func (s *Aggregate) findLookAhead(in *data.Schema) data.Lineage {
	if !slices.Equal(s.groupKeys(in.Subject), []string{in.Subject}) {
		return data.Lineage{}
	}
	until := findLatestTime(in, s.Order)
	if s.Until != nil {
		until = min(until, *s.Until)
	}
	return data.NewLookAheadLineage(until)
}

// selectRowsUntil returns the rows whose order is at most s.Until.
func (s *Aggregate) selectRowsUntil(env *stages.Env) (*data.Table, error) {
	if s.Until == nil {
		return s.Data, nil
	}
	if kind := s.Data.Column(string(s.Order)).Kind; kind != data.Number && kind != data.Integer {
		return nil, fmt.Errorf("until is a time since the start of follow-up, but order column %q is of type %s; derive elapsed(), and use it as order", s.Order, kind)
	}
	times := s.Data.Column(string(s.Order))
	if err := requireFinite(env, s.Data, times); err != nil {
		return nil, err
	}
	rows, err := findRows(env, times, func(time float64) bool { return time <= *s.Until })
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 && s.Data.Len > 0 {
		return nil, stages.FitErrorf("no row is at or before until, which is in the unit of %s", s.Order)
	}
	if excludedCount := s.Data.Len - len(rows); excludedCount > 0 {
		env.Warnf("%d of %d rows are later than until, and are excluded, as is any group with no other rows", excludedCount, s.Data.Len)
	}
	return s.Data.Take(rows), nil
}

// requireFinite returns the error of [data.Table.Complete] for column c of t, which may be lazy.
func requireFinite(env *stages.Env, t *data.Table, c *data.Column) error {
	rows, err := findRows(env, c, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
	if err != nil || len(rows) == 0 {
		return err
	}
	invalid, err := t.Project(c.Name).Take(rows).Load(env.Workers)
	if err == nil {
		_, err = invalid.Complete(c.Name)
	}
	return err
}

// Run summarizes the groups.
func (s *Aggregate) Run(env *stages.Env) (*AggregateResult, error) {
	subject := getSubjectName(s.Data)
	if s.Data.Subject == nil && len(s.By) == 0 {
		return nil, errNoGroups
	}
	keys, summaries := s.groupKeys(subject), s.listSummaries(subject)
	t, err := s.selectRowsUntil(env)
	if err != nil {
		return nil, err
	}
	a := &aggregation{Aggregate: s, keys: keys, summaries: summaries, ambiguous: make([]ambiguityCounts, len(summaries))}
	if err = warnMissingKeys(env, t, keys); err == nil && a.requiresOrder() {
		err = checkOrder(env, getOrderColumn(t, s.Order))
	}
	if err == nil {
		err = forEachPartition(env, t, keys, func(g *grouping) error { return a.addGroups(env, g) })
	}
	if err = cmp.Or(err, a.summaryErr); err != nil {
		return nil, err
	}
	for _, c := range a.table.Columns {
		dropUnusedPlaceholders(c)
	}
	result := &AggregateResult{Table: a.table, RowCount: t.Len, GroupCount: a.table.Len, SkippedCounts: map[string]int{}}
	for i, m := range summaries {
		if a.ambiguous[i].emitWarnings(env, m, s.Order, a.table.Len); m.requiresOrder() && !s.SkipMissing {
			continue
		}
		if result.SkippedCounts[m.name], err = countMissing(env, t.Column(m.column)); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// An aggregation accumulates the output of an [Aggregate] over the partitions of its input.
type aggregation struct {
	*Aggregate
	keys      []string
	summaries []summary
	ambiguous []ambiguityCounts // by summary
	table     *data.Table
	// summaryErr is the error of the first summary that fails in any partition. summaries then ends before that one.
	summaryErr error
}

func (a *aggregation) requiresOrder() bool {
	return slices.ContainsFunc(a.summaries, summary.requiresOrder)
}

// addGroups appends a row for each group.
func (a *aggregation) addGroups(env *stages.Env, g *grouping) error {
	if a.requiresOrder() {
		g.sortGroups(getOrderColumn(g.table, a.Order))
	}
	rows := g.buildKeyTable(a.keys)
	if a.Size != "" {
		rows.Columns = append(rows.Columns, g.buildSizeColumn(a.Size))
	}
	for i, m := range a.summaries {
		if err := env.Workers.Err(); err != nil {
			return err
		}
		column, err := g.summarize(m, g.table.Column(m.column), a.SkipMissing, &a.ambiguous[i])
		if err != nil {
			a.summaries, a.summaryErr = a.summaries[:i], err
			break
		}
		rows.Columns = append(rows.Columns, column.WithName(m.name))
	}
	if a.table == nil || a.summaryErr != nil {
		a.table = rows
		return nil //nolint:nilerr // summaryErr is reported after the last partition
	}
	a.table.Len += rows.Len
	var size int64
	for i, c := range a.table.All() {
		appendSummaries(c, rows.All()[i])
		size += c.CellBytes()
	}
	const outputFraction = 2 // a partition may take the rest of the budget
	return env.RequireMemory(outputFraction*size, "use fewer groups or summaries")
}
