package data_test

import (
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func TestJoinColumns(t *testing.T) {
	visits := stagetest.ParseTable(t, "id,x\na,1\nb,2\na,3\nc,4", "id")
	newInput := func(text string) data.JoinInput { return data.JoinInput{Table: stagetest.ParseTable(t, text, "id")} }
	for name, c := range map[string]struct {
		other           data.JoinInput
		expected        string
		rowNumbers      []int
		unmatchedCounts []int
		conflicts       []string
	}{
		"by row": {
			other:    data.JoinInput{Table: stagetest.ParseTable(t, "y\n10\n20\n30\n40", "").Take([]int32{3, 1}), ByRow: true},
			expected: "id,x,y\nb,2,20\nc,4,40\n", rowNumbers: []int{2, 4}, unmatchedCounts: []int{2, 0},
		},
		"by subject": {
			other:    newInput("id,age\nz,9\nc,70\na,50"),
			expected: "id,x,age\na,1,50\na,3,50\nc,4,70\n", rowNumbers: []int{1, 3, 4}, unmatchedCounts: []int{1, 1},
		},
		"shared column with equal values":     {other: newInput("id,x\nb,2"), expected: "id,x\nb,2\n", rowNumbers: []int{2}, unmatchedCounts: []int{3, 0}},
		"shared column with different values": {other: newInput("id,x\nb,"), expected: "id\nb\n", rowNumbers: []int{2}, unmatchedCounts: []int{3, 0}, conflicts: []string{"x"}},
		"no matching rows":                    {other: newInput("id,age\nz,9"), expected: "id,x,age\n", unmatchedCounts: []int{4, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := data.JoinColumns(parallel.Workers{}, []data.JoinInput{{Table: visits, ByRow: true}, c.other}, 0)
			if err != nil {
				t.Fatal(err)
			}
			var rowNumbers []int
			for i := range p.Table.Len {
				rowNumbers = append(rowNumbers, p.Table.RowNumber(i))
			}
			if actual := formatCSV(t, p.Table.All()...); actual != c.expected || !slices.Equal(rowNumbers, c.rowNumbers) {
				t.Errorf("actual rows %v:\n%s", rowNumbers, actual)
			}
			if !slices.Equal(p.UnmatchedCounts, c.unmatchedCounts) || !slices.Equal(p.Conflicts, c.conflicts) {
				t.Errorf("unmatched counts %v, conflicts %v", p.UnmatchedCounts, p.Conflicts)
			}
		})
	}
}

func TestLocateAll(t *testing.T) {
	all := &data.Rows{Len: 5}
	subset := all.Select([]int32{3, 0})
	if indices, unmatched := subset.LocateAll(all); !slices.Equal(indices, []int32{3, 0}) || unmatched != "" {
		t.Errorf("subset in all rows: indices %v, unmatched %q", indices, unmatched)
	}
	if _, unmatched := all.LocateAll(&subset); unmatched != "rows 2, 3, 5" {
		t.Errorf("all rows in subset: unmatched %q", unmatched)
	}
}
