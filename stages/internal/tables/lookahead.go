package tables

import (
	"math"
	"regexp"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// timeNameRegexp matches the names of the columns that count as time even if no order names them, such as day or days_since_index.
var timeNameRegexp = regexp.MustCompile(`(?i)^((study|visit|rel|relative|index)[_.])?(time|hour|day|week|month|year)s?([_.](since|from|after)[_.].+)?$`)

// findLatestTime returns the time to which filters have limited the rows of a table, or +Inf. order may be empty.
func findLatestTime(schema *data.Schema, order stages.Column) float64 {
	latest, isOrderTime := math.Inf(1), timeNameRegexp.MatchString(string(order))
	for _, column := range schema.Columns {
		if !column.Range.HasMax || column.Range.IsNonMonotonic || column.Outcomes != nil {
			continue
		}
		if column.Name == string(order) {
			return column.Range.Max
		}
		if !isOrderTime && timeNameRegexp.MatchString(column.Name) {
			latest = min(latest, column.Range.Max)
		}
	}
	return latest
}

// findLookAhead returns the look-ahead of the per-subject functions in e, on a table with the given schema.
func findLookAhead(e stages.Expr, schema *data.Schema, order stages.Column) data.Lineage {
	if !e.IsSet() || !e.Parsed.LooksAhead() {
		return data.Lineage{}
	}
	return data.NewLookAheadLineage(findLatestTime(schema, order))
}

// applyConditionToSchema narrows the ranges of the columns that condition bounds, and adds its look-ahead to the selection.
func applyConditionToSchema(schema *data.Schema, condition stages.Expr, order stages.Column, keepsUnknown bool) {
	lineage := findLookAhead(condition, schema, order)
	for _, name := range condition.Columns() {
		column, _ := schema.FindColumn(name)
		lineage = lineage.Merge(column.LookAhead())
	}
	if schema.Selection = schema.Selection.Merge(lineage); keepsUnknown {
		return // a row with a missing time may be later than the bound
	}
	for _, bound := range condition.Parsed.ListBounds() {
		i := schema.ColumnIndex(bound.Column)
		if i < 0 {
			continue
		}
		r := &schema.Columns[i].Range
		if r.IsConstant = r.IsConstant || bound.IsEquality; bound.HasMax && (!r.HasMax || bound.Max < r.Max) {
			r.HasMax, r.Max = true, bound.Max
		}
	}
}
