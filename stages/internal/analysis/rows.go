package analysis

import (
	"go/token"
	"reflect"
	"strings"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/stages/data"
)

// Rows is a result table as structs. A column corresponds to the exported string, int, float64 or bool
// field with the same name, ignoring case and underscores: p_adjusted is PAdjusted.
type Rows[R any] []R

// findField returns the index path of the field of R for columnName, or nil if there is none.
func findField[R any](columnName string) []int {
	field, _ := reflect.TypeFor[R]().FieldByNameFunc(func(name string) bool {
		return token.IsExported(name) && strings.EqualFold(name, strings.ReplaceAll(columnName, "_", ""))
	})
	return field.Index
}

// BuildTable returns a table of rows with the space-separated columnNames, each of which must have a field.
func BuildTable[R any](rows []R, columnNames string) *data.Table {
	b, values := NewTableBuilder(followup.Indices(len(rows))), reflect.ValueOf(rows)
	for name := range strings.FieldsSeq(columnNames) {
		field := findField[R](name)
		cell := func(row int32) reflect.Value { return values.Index(int(row)).FieldByIndex(field) }
		switch reflect.TypeFor[R]().FieldByIndex(field).Type.Kind() {
		case reflect.String:
			b.AddCategories(name, func(row int32) string { return cell(row).String() })
		case reflect.Int:
			b.AddIntegers(name, func(row int32) int { return int(cell(row).Int()) })
		case reflect.Bool:
			b.AddBooleans(name, func(row int32) bool { return cell(row).Bool() })
		case reflect.Float64:
			b.AddNumbers(name, func(row int32) float64 { return cell(row).Float() })
		default:
			panic("analysis: row type has no string, int, float64 or bool field for column " + name)
		}
	}
	return b.Build()
}

// ReadRows returns the rows of t, which may be nil. Columns without a field are skipped.
func ReadRows[R any](t *data.Table) Rows[R] { return ReadRowsWhere(t, func(R) bool { return true }) }

// ReadRowsWhere is like [ReadRows], but allocates only the rows that satisfy predicate.
func ReadRowsWhere[R any](t *data.Table, predicate func(R) bool) (rows Rows[R]) {
	if t == nil {
		return nil
	}
	var row R
	cells := Map(t.Columns, func(c *data.Column) reflect.Value {
		return reflect.ValueOf(&row).Elem().FieldByIndex(findField[R](c.Name))
	})
	for i := range t.Len {
		for j, c := range t.Columns {
			switch cell := cells[j]; cell.Kind() {
			case reflect.String:
				cell.SetString(c.At(i).Text)
			case reflect.Int:
				cell.SetInt(int64(c.Values[i]))
			case reflect.Bool:
				cell.SetBool(c.Values[i] == 1)
			case reflect.Float64:
				cell.SetFloat(c.Values[i])
			}
		}
		if predicate(row) {
			rows = append(rows, row)
		}
	}
	return rows
}

// Filter returns a copy of the rows that satisfy predicate.
func (rows Rows[R]) Filter(predicate func(R) bool) Rows[R] {
	return Map(FindIndices(len(rows), func(i int) bool { return predicate(rows[i]) }), func(i int) R { return rows[i] })
}

// Where returns a copy of the rows whose key equals value.
func (rows Rows[R]) Where(key func(R) string, value string) Rows[R] {
	return rows.Filter(func(row R) bool { return key(row) == value })
}

// GroupBy splits the rows by key, in order of first appearance.
func (rows Rows[R]) GroupBy(key func(R) string) []Rows[R] {
	var keys column.Dictionary
	var groups []Rows[R]
	for _, row := range rows {
		code := int(keys.Add(key(row)))
		if code == len(groups) {
			groups = append(groups, nil)
		}
		groups[code] = append(groups[code], row)
	}
	return groups
}

// Distinct returns the distinct values of key, in order of first appearance.
func (rows Rows[R]) Distinct(key func(R) string) []string {
	var keys column.Dictionary
	keys.AddAll(Map(rows, key))
	return keys.Levels
}
