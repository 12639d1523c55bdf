package tables

import (
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// CollectStage is the reducer collect.
var CollectStage = stages.Define(stages.Info{
	Name: "collect", Version: 1, Summary: "Stacks the tables of a sweep into one, with a column for each axis.",
	PropagatesPlaceholders: true,
}, (*Collect).Run)

// Collect concatenates the tables of a sweep's points, in sweep order.
type Collect struct {
	From *stages.Points `key:"from" doc:"The swept table." reads:"all"`
}

// CollectResult is the result of [Collect].
type CollectResult struct {
	Table          *data.Table `key:"table" doc:"The rows of every point, preceded by one column for each axis." subjects:"from"`
	RowCount       int         `key:"rows" doc:"The number of rows."`
	PointCount     int         `key:"points" doc:"The number of points stacked." uncounted:"true"`
	FailedFitCount int         `key:"unfit" doc:"The number of points omitted because their fit failed." uncounted:"true"`
}

// nameAxisColumn returns the column name for axis, prefixed as needed to differ from usedNames.
func nameAxisColumn(axis string, usedNames []string) string {
	for slices.Contains(usedNames, axis) {
		axis = "sweep_" + axis
	}
	return axis
}

// Check implements [stages.Checker].
func (*Collect) Check(c *stages.Check) {
	in := c.Input("from")
	usedNames := append(in.ColumnNames(), in.Subject)
	for _, axis := range in.Axes {
		usedNames = append(usedNames, nameAxisColumn(axis, usedNames))
		c.EmitSchemas("table", data.ColumnSchema{Name: usedNames[len(usedNames)-1]})
	}
	c.EmitAll("table", "from")
}

// Run stacks the tables.
func (s *Collect) Run(env *stages.Env) (*CollectResult, error) {
	fitted := slices.DeleteFunc(slices.Clone(s.From.Tables), func(t *data.Table) bool { return t == nil })
	failedCount := len(s.From.Tables) - len(fitted)
	switch {
	case len(fitted) == 0:
		return nil, stages.FitErrorf("none of the %v points could be fitted; see the sweep's table for the reasons", float64(failedCount))
	case failedCount > 0:
		env.Warnf("%v of %v points could not be fitted, and are omitted; see the sweep's table for the reasons",
			float64(failedCount), float64(len(s.From.Tables)))
	}
	t, err := stackTables(env, fitted)
	if err != nil {
		return nil, err
	}
	usedNames, points := listColumnNames(t), listTableIndices(s.From.Tables)
	axes := make([]*data.Column, len(s.From.Axes))
	for i, axis := range s.From.Axes {
		axes[i] = axis.Take(points).WithName(nameAxisColumn(axis.Name, usedNames))
		usedNames = append(usedNames, axes[i].Name)
	}
	t.Columns = append(axes, t.Columns...)
	return &CollectResult{Table: t, RowCount: t.Len, PointCount: len(fitted), FailedFitCount: failedCount}, nil
}

// listTableIndices returns, for each row of the stacked tables, the index of its table.
func listTableIndices(tables []*data.Table) (points []int32) {
	for i, t := range tables {
		if t != nil {
			points = append(points, slices.Repeat([]int32{int32(i)}, t.Len)...)
		}
	}
	return points
}

// listColumnNames lists the columns of the tables, including subjects, in order of first appearance.
func listColumnNames(tables ...*data.Table) []string {
	var names column.Dictionary
	for _, t := range tables {
		for _, c := range t.All() {
			names.Add(c.Name)
		}
	}
	return names.Levels
}

// stackTables concatenates the rows of tables, matching their columns by name.
func stackTables(env *stages.Env, tables []*data.Table) (*data.Table, error) {
	stacked, subject := &data.Table{}, getSubjectName(tables[0])
	for _, t := range tables {
		if other := getSubjectName(t); other != subject {
			return nil, fmt.Errorf("the subject column is %q in one table and %q in another; rename them to match in the read steps",
				subject, other)
		}
		stacked.Len += t.Len
	}
	for _, name := range listColumnNames(tables...) {
		if err := env.Workers.Err(); err != nil {
			return nil, err
		}
		column, err := stackColumn(env, name, tables)
		if err != nil {
			return nil, err
		}
		if name == subject {
			stacked.Subject = column
		} else {
			stacked.Columns = append(stacked.Columns, column)
		}
	}
	return stacked, nil
}

func getSubjectName(t *data.Table) string {
	if t.Subject == nil {
		return ""
	}
	return t.Subject.Name
}

func stackColumn(env *stages.Env, name string, tables []*data.Table) (*data.Column, error) {
	parts, absentCount := make([]*data.Column, len(tables)), 0
	for i, t := range tables {
		if parts[i] = t.Column(name); parts[i] == nil {
			absentCount++
		}
	}
	if absentCount > 0 {
		env.Warnf("%v of %v tables have no column %s, which is missing in their rows", float64(absentCount), float64(len(tables)), name)
	}
	kind, err := findCommonKind(parts)
	if err != nil {
		return nil, err
	}
	stacked := &data.Column{Name: name, Kind: kind}
	var levels column.Dictionary
	for i, part := range parts {
		switch isAllMissing := part == nil || part.Kind.IsDictionaryEncoded() != kind.IsDictionaryEncoded(); {
		case isAllMissing && kind.IsDictionaryEncoded():
			stacked.Codes = append(stacked.Codes, slices.Repeat([]int32{-1}, tables[i].Len)...)
		case isAllMissing:
			stacked.Values = append(stacked.Values, slices.Repeat([]float64{math.NaN()}, tables[i].Len)...)
		case kind.IsDictionaryEncoded():
			stacked.Codes = append(stacked.Codes, column.Gather(levels.AddAll(part.Levels), part.Codes, -1)...)
			stacked.Levels = levels.Levels
		default:
			stacked.Values = append(stacked.Values, part.Values...)
		}
	}
	stackPlaceholders(stacked, parts, tables)
	return stacked, nil
}

// findCommonKind returns the kind that can represent the values of every part. It ignores a part
// that is nil or entirely missing, whose inferred type is arbitrary.
func findCommonKind(parts []*data.Column) (data.Kind, error) {
	var kind data.Kind
	hasKind := false
	for _, part := range parts {
		switch {
		case part == nil:
		case !hasKind:
			kind, hasKind = part.Kind, part.CountMissing() < part.Len()
		case part.Kind != kind && part.CountMissing() < part.Len():
			common, ok := column.FindCommonKind(kind, part.Kind)
			if !ok {
				return kind, fmt.Errorf("column %q is of type %s in one table and %s in another; "+
					"declare its type in the read step, or convert it in a derive step", part.Name, kind, part.Kind)
			}
			kind = common
		}
	}
	return kind, nil
}
