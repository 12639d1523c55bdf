package tables

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// newCategory returns a column with one row for each level.
func newCategory(levels ...string) *data.Column {
	return data.Texts("x", levels).WithLevels(levels)
}

func TestStackedColumnsAgreeWithOneFile(t *testing.T) {
	booleans := &data.Column{Name: "x", Kind: data.Boolean, Values: []float64{1, 0, math.NaN()}}
	for expected, parts := range map[string][]*data.Column{
		"category [No Unknown Yes] Yes|No||No|Unknown|Yes": {booleans, newCategory("No", "Unknown", "Yes")},
		"category [? n y] ?|n|y|y|n|":                      {newCategory("?", "n", "y"), booleans},
		"category [No Unknown Yes] Yes|No||Unknown":        {booleans, newCategory("Unknown")},
		"boolean [] true|false||false":                     {booleans, data.Integers("x", []int{0})},
		"category [Female Male] Female|Male|Male":          {newCategory("Female", "Male"), newCategory("MALE")},
		"category [G1 G2 G10] G1|G10|G2|G10":               {newCategory("G1", "G10"), newCategory("G2", "G10")},
		"category [none mild] mild|none|mild":              {newCategory("mild"), newCategory("none", "mild")},
		"category [AA Aa] AA|Aa|Aa":                        {newCategory("AA", "Aa"), newCategory("Aa")},
		`has the level "M" in one table and "m"`:           {newCategory("F", "M"), newCategory("m")},
		"of type boolean in one table and category":        {booleans, newCategory("F", "M")},
	} {
		var stacked *data.Table
		tables, err := reconcileTables([]*data.Table{data.NewTable(parts[0]), data.NewTable(parts[1])})
		if err == nil {
			stacked, err = stackTables(stagetest.NewEnv(t), tables)
		}
		if err != nil {
			assertErrorContains(t, err, expected)
			continue
		}
		c := stacked.Columns[0]
		if actual := fmt.Sprintf("%s %v %s", c.Kind, c.Levels, strings.Join(stagetest.FormatCells(c), "|")); actual != expected {
			t.Errorf("actual %s, expected %s", actual, expected)
		}
	}
}

func TestJoinReconcilesKeys(t *testing.T) {
	left := data.NewTable(newCategory("North", "South"), &data.Column{Name: "at", Kind: data.DateTime, Values: []float64{0.5, 1.25}})
	right := data.NewTable(newCategory("SOUTH", "West"), &data.Column{Name: "at", Kind: data.Date, Values: []float64{1, 2}}, data.Integers("n", []int{7, 8}))
	s := &Join{Data: left, With: right, By: []string{"x", "at"}, Columns: []string{"n"}, How: "full", Partners: "one"}
	result, err := s.Run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	assertTableEqual(t, result.Table, `
		x,at,n
		North,1970-01-01 12:00:00,
		South,1970-01-02 06:00:00,7
		West,1970-01-03 00:00:00,8`)
}
