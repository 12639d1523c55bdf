package linkage

import (
	"slices"
	"strconv"
	"testing"

	"github.com/phenoloom/phenoloom/internal/num"
)

// drawSite returns n records numbered from 1, in which column k has levelCounts[k] equally likely values.
func drawSite(r *num.Rand, n int, levelCounts []int) []Record {
	records := make([]Record, n)
	for i := range records {
		records[i].ID = strconv.Itoa(i + 1)
		for _, count := range levelCounts {
			records[i].Values = append(records[i].Values, uint64(1+r.IntN(count)))
		}
	}
	return records
}

var clinicalLevelCounts = []int{2, 2, 60, 200, 1000, 1000}

func TestIndependentSitesWithEqualIDsHaveNoPairs(t *testing.T) {
	r := num.NewRand(1)
	for _, levelCounts := range [][]int{{2}, {2, 2, 2, 2, 2, 2, 2, 2}, {2, 60}, {2, 60, 200}, clinicalLevelCounts} {
		for _, n := range []int{5, 40, 150} {
			for replicate := range 100 {
				if pairs := FindPairs(drawSite(r, n, levelCounts), drawSite(r, n, levelCounts)); pairs != nil {
					t.Errorf("levels %v, n = %d, replicate %d: %d pairs, expected none", levelCounts, n, replicate, len(pairs))
				}
			}
		}
	}
}

func TestSharedSubjectsAreFound(t *testing.T) {
	for name, c := range map[string]struct {
		sharedCount int
		modify      func(*Record)
	}{
		"one subject":       {1, func(*Record) {}},
		"updated column":    {10, func(record *Record) { record.Values[5] = 5000 }},
		"other ids":         {30, func(record *Record) { record.ID = "b" + record.ID }},
		"no subject column": {30, func(record *Record) { record.ID = "" }},
	} {
		r := num.NewRand(2)
		a, b := drawSite(r, 200, clinicalLevelCounts), drawSite(r, 150, clinicalLevelCounts)
		var expected []Pair
		for i := range b {
			if i < c.sharedCount {
				b[i].Values, expected = slices.Clone(a[i].Values), append(expected, Pair{i, i})
			}
			c.modify(&b[i])
		}
		if pairs := FindPairs(a, b); !slices.Equal(pairs, expected) {
			t.Errorf("%s: pairs = %v, expected %v", name, pairs, expected)
		}
	}
}
