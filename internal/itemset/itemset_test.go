package itemset_test

import (
	"cmp"
	"errors"
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/itemset"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

const rows = 12

var rowsByItem = rapid.SliceOfN(rapid.Map(rapid.IntRange(1, 1<<rows-1), listSetBits), 1, 8)

func listSetBits(mask int) (set []int32) {
	for i := range int32(rows) {
		if mask>>i&1 == 1 {
			set = append(set, i)
		}
	}
	return set
}

func intersectRows(a, b []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(a), func(row int32) bool { return !slices.Contains(b, row) })
}

func TestMineMatchesBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rowsByItem := rowsByItem.Draw(t, "holders")
		o := itemset.Options{MaxOrder: rapid.IntRange(1, 8).Draw(t, "order"), MinCount: rapid.IntRange(1, 4).Draw(t, "count"), MaxSets: 1000, MaxMembers: 10000}
		var expected []itemset.Set
		for mask := 1; mask < 1<<len(rowsByItem); mask++ {
			s := itemset.Set{Items: listSetBits(mask), Members: listSetBits(1<<rows - 1)}
			for _, item := range s.Items {
				s.Members = intersectRows(s.Members, rowsByItem[item])
			}
			if len(s.Items) == 1 || len(s.Items) <= o.MaxOrder && len(s.Members) >= o.MinCount {
				expected = append(expected, s)
			}
		}
		slices.SortFunc(expected, func(a, b itemset.Set) int {
			return cmp.Or(len(a.Items)-len(b.Items), slices.Compare(a.Items, b.Items))
		})
		for i, s := range expected {
			expected[i].Parent = int32(slices.IndexFunc(expected, func(p itemset.Set) bool { return slices.Equal(p.Items, s.Items[:len(s.Items)-1]) }))
		}
		actual, err := itemset.Mine(parallel.Workers{}, rowsByItem, rows, o)
		if diff := gocmp.Diff(expected, actual); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}

func TestMineFailsAtFirstOversizedOrder(t *testing.T) {
	fullColumns := slices.Repeat([][]int32{{0, 1}}, 100)
	for _, c := range []struct {
		sets, members int
		expected      itemset.SizeError
	}{
		{99, 1e9, itemset.SizeError{Order: 1, Sets: 100, Members: 200}},
		{5050, 1e9, itemset.SizeError{Order: 3, Sets: 5050 + 161700, Members: 2 * (5050 + 161700)}},
		{1e9, 10099, itemset.SizeError{Order: 2, Sets: 5050, Members: 10100}},
	} {
		_, err := itemset.Mine(parallel.Workers{}, fullColumns, 2, itemset.Options{MaxOrder: 16, MinCount: 1, MaxSets: c.sets, MaxMembers: c.members})
		if actual, ok := errors.AsType[*itemset.SizeError](err); !ok || *actual != c.expected {
			t.Errorf("got %v, expected %v", err, &c.expected)
		}
	}
}

func TestFindNearPairsMatchesBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sets, within := rowsByItem.Draw(t, "sets"), rapid.SampledFrom([]float64{0, 0.2, 0.3, 0.5, 0.7}).Draw(t, "within")
		var expected []itemset.Pair
		for i, a := range sets {
			for j := i + 1; j < len(sets); j++ {
				intersection := len(intersectRows(a, sets[j]))
				if union := len(a) + len(sets[j]) - intersection; 10*(union-intersection) <= int(10*within)*union {
					expected = append(expected, itemset.Pair{First: int32(i), Second: int32(j), Intersection: int32(intersection), Union: int32(union)})
				}
			}
		}
		actual, count, err := itemset.FindNearPairs(parallel.Workers{}, sets, rows, within, len(expected))
		anyOrder := cmpopts.SortSlices(func(a, b itemset.Pair) int {
			return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Second, b.Second))
		})
		if diff := gocmp.Diff(expected, actual, anyOrder); err != nil || count != len(expected) || diff != "" {
			t.Fatal(err, count, diff)
		}
		if !slices.IsSortedFunc(actual, func(a, b itemset.Pair) int { return cmp.Compare(a.Distance(), b.Distance()) }) {
			t.Fatalf("pairs are not sorted by distance: %v", actual)
		}
		if actual, count, _ = itemset.FindNearPairs(parallel.Workers{}, sets, rows, within, len(expected)-1); actual != nil || count != len(expected) {
			t.Fatalf("past the limit, got %v and the count %d", actual, count)
		}
	})
}
