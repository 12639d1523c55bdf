package data

import (
	"fmt"
	"testing"
)

func TestSchemaLookupWithAndWithoutIndex(t *testing.T) {
	for _, width := range []int{3, 10 * maxLinearSearchColumns} {
		var columns []ColumnSchema
		for i := range width {
			columns = append(columns, ColumnSchema{Name: fmt.Sprint("c", i)})
		}
		var schema Schema
		schema.PutColumns(append(columns, ColumnSchema{Name: "c1", ExpandsByLevel: true})...)
		if len(schema.Columns) != width || !schema.Columns[1].ExpandsByLevel {
			t.Fatalf("width %d: the second c1 does not replace the first", width)
		}
		indexed := schema.WithNameIndex()
		for name, expected := range map[string]bool{"c0": true, "c2": true, "c1=a=b": true, "c2=a": false, "c": false} {
			if _, found := indexed.FindColumn(name); found != expected {
				t.Errorf("width %d: FindColumn(%q) returns %v", width, name, found)
			}
		}
	}
}
