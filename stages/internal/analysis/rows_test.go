package analysis

import (
	"reflect"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/stages/data"
)

type testRow struct {
	Group       string
	N           int
	PAdjusted   float64
	Significant bool
}

func TestRowsRoundTripThroughTable(t *testing.T) {
	expected := Rows[testRow]{{"b", 3, 0.5, false}, {"", 7, 0.01, true}, {"b", 1, 1, false}}
	table := BuildTable(expected, "group n p_adjusted significant")
	kinds := Map(table.Columns, func(c *data.Column) data.Kind { return c.Kind })
	if !slices.Equal(kinds, []data.Kind{data.Category, data.Integer, data.Number, data.Boolean}) {
		t.Errorf("column kinds = %v", kinds)
	}
	table.Columns = append(table.Columns, data.Texts("unmapped", []string{"x", "y", "z"}))
	actual := ReadRows[testRow](table)
	if !slices.Equal(actual, expected) {
		t.Errorf("ReadRows() = %v, expected %v", actual, expected)
	}
	groups := actual.GroupBy(func(r testRow) string { return r.Group })
	if expected := []Rows[testRow]{{expected[0], expected[2]}, {expected[1]}}; !reflect.DeepEqual(groups, expected) {
		t.Errorf("GroupBy() = %v, expected %v", groups, expected)
	}
}
