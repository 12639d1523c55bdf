package column

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestGroups(t *testing.T) {
	nan := math.NaN()
	// Group 1 is empty, row 3 has no group, row 5 has no order, and rows 0 and 4 tie.
	g := GroupBy([]int32{0, 2, 0, -1, 0, 2}, []float64{5, 1, 2, 0, 5, nan})
	column := []float64{7, nan, 1, 9, 7, 3}
	observed := func(row int32) bool { return !math.IsNaN(column[row]) }
	for name, pair := range map[string][2]any{
		"rows":          {g.Rows(0), []int32{2, 0, 4}},
		"first":         {g.FindFirst(nil), []int32{2, -1, 1}},
		"last observed": {g.FindLast(observed), []int32{4, -1, -1}},
		"smallest":      {g.FindExtreme(column, -1), []int32{2, -1, -1}},
		"largest":       {g.FindExtreme(column, +1), []int32{0, -1, -1}},
		"count":         {g.Summarize(column, Count), []float64{3, 0, 0}},
		"sum":           {g.Summarize(column, Sum), []float64{15, nan, nan}},
	} {
		if diff := cmp.Diff(pair[1], pair[0], cmpopts.EquateNaNs()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
