package tables

import (
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// FilterStage is the stage filter.
var FilterStage = stages.Define(stages.Info{
	Name: "filter", Version: 2, Summary: "Keeps the rows that satisfy conditions, and counts the rows that each excludes.",
	PropagatesPlaceholders: true, Streams: true, AcceptsEmptyTable: true,
}, (*Filter).Run)

// Filter applies conditions in sequence, each to the rows that the earlier ones kept.
type Filter struct {
	Data    *data.Table   `key:"data" doc:"The rows to filter." reads:"all"`
	Where   []stages.Expr `key:"where" doc:"A condition, or a list of conditions, each applied to the remaining rows."`
	Unknown string        `key:"unknown" doc:"How to handle a row for which a condition is unknown because of missing values." default:"drop" oneof:"drop keep error"`
	Order   stages.Column `key:"order" doc:"The date or day that orders a subject's rows, for functions such as baseline and lag." optional:"true"`
}

// FilterResult is the result of [Filter].
type FilterResult struct {
	Table *data.Table `key:"table" doc:"The rows that are kept." rows:"data"`
	Flow  *data.Table `key:"flow" doc:"The rows and subjects kept, dropped and unknown at each condition." aggregate:"true" flow:"rows subjects"`

	RowCount        int  `key:"rows" doc:"The number of rows kept."`
	RowsDropped     int  `key:"rows_dropped" doc:"The number of rows dropped."`
	RowsUnknown     int  `key:"rows_unknown" doc:"The number of rows for which a condition was unknown."`
	SubjectCount    *int `key:"subjects" doc:"The number of subjects with at least one row kept."`
	SubjectsDropped *int `key:"subjects_dropped" doc:"The number of subjects whose rows were all dropped."`
}

// flowColumns names the counts in the flow table, for rows and then for subjects.
var flowColumns = []string{"rows", "rows_dropped", "rows_unknown", "subjects", "subjects_dropped", "subjects_unknown"}

func listFlowColumns(hasSubject bool) []string {
	if hasSubject {
		return flowColumns
	}
	return flowColumns[:len(flowColumns)/2]
}

// Check implements [stages.Checker].
func (s *Filter) Check(c *stages.Check) {
	if len(s.Where) == 0 {
		c.Errorf("where", "where is empty; specify at least one condition")
	}
	for _, condition := range s.Where {
		checkPerSubject(c, "where", condition, s.Order)
		if len(c.Diagnostics) == 0 {
			c.CheckTypes("where", condition, []*data.Schema{c.Input("data")}, data.Boolean)
		}
	}
	c.EmitAll("table", "data")
	for _, condition := range s.Where {
		if condition.IsSet() {
			applyConditionToSchema(c.Output("table"), condition, s.Order, s.Unknown == "keep")
		}
	}
	c.Emit("flow", "condition")
	c.Emit("flow", listFlowColumns(c.Input("data").Subject != "")...)
}

// Run applies the conditions.
func (s *Filter) Run(env *stages.Env) (*FilterResult, error) {
	if slices.ContainsFunc(s.Where, func(e stages.Expr) bool { return e.Parsed.RequiresOrder() }) {
		if err := warnOrderTies(env, s.Data, s.Order); err != nil {
			return nil, err
		}
	}
	steps := []flowStep{{condition: "all", rows: flowCounts{kept: s.Data.Len}}}
	if s.Data.Subject != nil {
		subjects, err := s.Data.FindSubjects(env.Workers)
		if err != nil {
			return nil, err
		}
		steps[0].subjects.kept = subjects.Count()
	}
	state := &filterState{Filter: s, steps: steps, everUnknown: column.NewBitset(s.Data.Len)}
	for _, condition := range s.Where {
		if err := state.applyCondition(env, condition); err != nil {
			return nil, err
		}
	}
	result := state.buildResult()
	return result, s.rejectKeptPlaceholders(result.Table)
}

// rejectKeptPlaceholders returns an error if a row was kept because a condition took a placeholder for a value, as age >= 65 does 999.
func (s *Filter) rejectKeptPlaceholders(kept *data.Table) error {
	var tested []*data.Column
	for _, condition := range s.Where {
		for _, name := range condition.Columns() {
			if c := kept.Column(name); c != nil {
				c = c.WithName(name)
				c.Placeholders = slices.DeleteFunc(slices.Clone(c.Placeholders), func(p column.Placeholder) bool { return condition.Parsed.TestsEquality(name, p.Text) })
				tested = append(tested, c)
			}
		}
	}
	return stages.RejectPlaceholders(tested...)
}

// A filterState is the result of the conditions so far.
type filterState struct {
	*Filter
	kept        []int32 // nil until a row is dropped
	everUnknown column.Bitset
	steps       []flowStep
}

// takeKept returns the rows of t, which are those of the input, that remain.
func (s *filterState) takeKept(t *data.Table) *data.Table {
	if s.kept == nil {
		return t
	}
	return t.Take(s.kept)
}

// A truthSets holds the rows, or the subjects, for which a condition is true, and for which it is unknown.
type truthSets struct{ isTrue, isUnknown column.Bitset }

func newTruthSets(n int) truthSets { return truthSets{column.NewBitset(n), column.NewBitset(n)} }

func (s *filterState) applyCondition(env *stages.Env, condition stages.Expr) error {
	t := s.takeKept(s.Data.Project(listColumnsRead(condition, s.Order)...))
	rows, subjects, err := s.evaluateCondition(env, condition, t)
	if err == nil {
		err = s.reportUnknown(env, condition, t, rows.isUnknown)
	}
	if err != nil {
		return err
	}
	// A subject is unknown if the condition is true for none of their rows and unknown for some.
	subjects.isUnknown.Union(subjects.isTrue)
	step := flowStep{
		condition: condition.String(),
		rows:      flowCounts{unknown: rows.isUnknown.Count()},
		subjects:  flowCounts{kept: subjects.isTrue.Count(), unknown: subjects.isUnknown.Count() - subjects.isTrue.Count()},
	}
	if s.Unknown == "keep" {
		rows.isTrue.Union(rows.isUnknown)
		step.subjects.kept += step.subjects.unknown
	}
	step.rows.kept = rows.isTrue.Count()
	before := s.steps[len(s.steps)-1]
	step.rows.dropped, step.subjects.dropped = before.rows.kept-step.rows.kept, before.subjects.kept-step.subjects.kept
	s.steps = append(s.steps, step)

	s.everUnknown.Add(s.toInputRows(rows.isUnknown.Indices())...)
	if step.rows.dropped == 0 {
		return nil
	} else if step.rows.kept == 0 {
		env.Warnf("no rows remain after `%s`; check the condition against the data", condition)
	}
	kept, err := listRows(env, rows.isTrue)
	s.kept = s.toInputRows(kept)
	return err
}

// toInputRows converts, in place, indices among the kept rows to indices in the input.
func (s *filterState) toInputRows(rows []int32) []int32 {
	if s.kept != nil {
		for i, row := range rows {
			rows[i] = s.kept[row]
		}
	}
	return rows
}

// evaluateCondition classifies the rows of t, and the subject codes of those rows.
func (s *Filter) evaluateCondition(env *stages.Env, condition stages.Expr, t *data.Table) (rows, subjects truthSets, err error) {
	if rows = newTruthSets(t.Len); t.Subject != nil {
		subjects = newTruthSets(len(t.Subject.Levels))
	}
	return rows, subjects, condition.Scan(env, "where", t, getOrderColumn(t, s.Order), func(start int, subject, mask *data.Column) error {
		if mask.Kind != data.Boolean {
			if mask.CountMissing() < mask.Len() {
				return fmt.Errorf("where: `%s` is of type %s, but a condition must be true or false; "+
					"use a comparison, as in x == 1", condition, mask.Kind)
			}
			mask = data.Numbers("", slices.Repeat([]float64{math.NaN()}, mask.Len()))
		}
		isTrue, isUnknown := rows.isTrue.Slice(start, start+mask.Len()), rows.isUnknown.Slice(start, start+mask.Len())
		if column.SplitLogical(mask.Values, isTrue, isUnknown); subject != nil {
			subjects.isTrue.Add(column.Gather(subject.Codes, isTrue.Indices(), -1)...)
			subjects.isUnknown.Add(column.Gather(subject.Codes, isUnknown.Indices(), -1)...)
		}
		return nil
	})
}

func (s *Filter) reportUnknown(env *stages.Env, condition stages.Expr, t *data.Table, unknownRows column.Bitset) error {
	switch count := unknownRows.Count(); {
	case count == 0:
	case s.Unknown == "drop":
		env.Warnf("missing values make `%s` unknown in %d of %d rows, which are dropped; set unknown: keep to keep them",
			condition, count, t.Len)
	case s.Unknown == "error":
		return fmt.Errorf("missing values make `%s` unknown in %s; handle them with missing(x) or ??, or set unknown to drop or keep",
			condition, formatRows(t, unknownRows.Indices()))
	}
	return nil
}

func formatRows(t *data.Table, rows []int32) string {
	indices := make([]int, len(rows))
	for i, row := range rows {
		indices[i] = int(row)
	}
	return t.FormatRowNumbers(indices...)
}

type flowCounts struct{ kept, dropped, unknown int }

// A flowStep is one row of the flow table.
type flowStep struct {
	condition      string
	rows, subjects flowCounts
}

func (s *filterState) buildResult() *FilterResult {
	first, last := s.steps[0], s.steps[len(s.steps)-1]
	result := &FilterResult{
		Table: s.takeKept(s.Data), Flow: buildFlowTable(s.steps, s.Data.Subject != nil),
		RowCount: last.rows.kept, RowsDropped: s.Data.Len - last.rows.kept, RowsUnknown: s.everUnknown.Count(),
	}
	if s.Data.Subject != nil {
		result.SubjectCount, result.SubjectsDropped = new(last.subjects.kept), new(first.subjects.kept-last.subjects.kept)
	}
	return result
}

func buildFlowTable(steps []flowStep, hasSubject bool) *data.Table {
	conditions := make([]string, len(steps))
	counts := make([][]int, len(flowColumns))
	for i, step := range steps {
		conditions[i] = step.condition
		r, s := step.rows, step.subjects
		for j, n := range []int{r.kept, r.dropped, r.unknown, s.kept, s.dropped, s.unknown} {
			counts[j] = append(counts[j], n)
		}
	}
	columns := []*data.Column{data.Texts("condition", conditions)}
	for j, name := range listFlowColumns(hasSubject) {
		columns = append(columns, data.Integers(name, counts[j]))
	}
	return data.NewTable(columns...)
}
