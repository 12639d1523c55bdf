package data_test

import (
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/stages/data"
)

func TestCodesAsTable(t *testing.T) {
	for expected, rows := range map[string]data.Rows{
		"id,code\na,042\na,250.10\nc,250.10\n":  {Len: 3, Subject: data.Texts("id", []string{"a", "b", "c"})},
		"row,code\n5,042\n5,250.10\n9,250.10\n": {Len: 3, Index: []int32{4, 6, 8}},
	} {
		codes := &data.Codes{Rows: rows, Names: []string{"042", "250.10"}, Members: [][]int32{{0}, {0, 2}}}
		var actual strings.Builder
		if err := data.WriteCSV(&actual, codes.Table().All()); err != nil || actual.String() != expected {
			t.Errorf("actual %q, %v; expected %q", actual.String(), err, expected)
		}
	}
}
