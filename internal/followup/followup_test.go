package followup

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/num"
)

func TestSortIsStable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pool := rapid.SliceOfN(rapid.Float64(), 1, 30).Draw(t, "pool")
		pool = append(pool, 0, math.Copysign(0, -1))
		rng := num.NewRand(rapid.Uint64().Draw(t, "seed"))
		x := make([]float64, rng.IntN(700))
		for i := range x { // many values have equal upper 32 bits, and many are equal
			x[i] = pool[rng.IntN(len(pool))] * (1 - float64(rng.IntN(4))*1e-12)
		}
		expected := Indices(len(x))
		slices.SortStableFunc(expected, func(a, b int32) int { return cmp.Compare(x[a], x[b]) })
		order, sorted := Sort(x)
		if !slices.Equal(order, expected) || !slices.IsSorted(sorted) {
			t.Fatalf("order = %v, expected %v", order, expected)
		}
	})
}

func TestTiesAreScaleInvariant(t *testing.T) {
	days := []float64{30, 30, 30, 31, 0, 0, 4000}
	for _, unit := range []float64{365.25, 1e12, 1e-9} {
		times := make([]float64, len(days))
		for i, d := range days {
			entry := float64(20000 + 37*i)
			times[i] = (entry+d)/unit - entry/unit
		}
		timeline := NewTimeline(nil, times, make([]bool, len(days)))
		if expected := []int32{1, 1, 1, 2, 0, 0, 3}; !slices.Equal(timeline.Stop, expected) {
			t.Errorf("unit %g: ranks = %v, expected %v", unit, timeline.Stop, expected)
		}
		if actual := timeline.Snap(30 / unit); actual != timeline.Times[1] {
			t.Errorf("unit %g: 30 days snap to %v", unit, actual)
		}
	}
}

func TestMergingDoesNotChain(t *testing.T) {
	const offset = 0.75 * Tolerance
	timeline := NewTimeline(nil, []float64{1, 1 + offset, 1 + 2*offset, 1 + 3*offset}, make([]bool, 4))
	if !slices.Equal(timeline.Stop, []int32{0, 0, 1, 1}) || timeline.Merged != 2 {
		t.Errorf("ranks = %v with %d merged", timeline.Stop, timeline.Merged)
	}
}

// listMembers returns the rows of each set, derived from Runs, LastSetBeforeEntry and Bounds.
func listMembers(s *RiskSets) [][]int32 {
	sets := make([][]int32, s.Len())
	for r := range len(s.Runs) - 1 {
		for last := s.Runs[r]; last < s.Runs[r+1]; last++ {
			for i := s.Bounds[last]; i < s.Bounds[last+1]; i++ {
				first := s.Runs[r]
				if s.HasDelayedEntry(int(i)) {
					first = s.LastSetBeforeEntry[i] + 1
				}
				for k := first; k <= last; k++ {
					sets[k] = append(sets[k], s.Rows[i])
				}
			}
		}
	}
	return sets
}

func TestRiskSetsMatchDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := num.NewRand(rapid.Uint64().Draw(t, "seed"))
		n := 1 + rng.IntN(30)
		start, stop, event := make([]float64, n), make([]float64, n), make([]bool, n)
		strata := Factor{make([]int32, n), 3}
		for i := range n {
			start[i] = float64(rng.IntN(12))
			stop[i], event[i], strata.Codes[i] = start[i]+float64(rng.IntN(5)), rng.IntN(2) == 0, int32(rng.IntN(3))
		}
		timeline := NewTimeline(start, stop, event)
		s := timeline.BuildRiskSets(strata)

		var expected [][]int32
		for stratum := range int32(3) {
			for _, time := range timeline.Times {
				atRisk := slices.DeleteFunc(Indices(n), func(i int32) bool {
					return strata.Codes[i] != stratum || start[i] >= time || stop[i] < time
				})
				if slices.ContainsFunc(atRisk, func(i int32) bool { return event[i] && stop[i] == time }) {
					expected = append(expected, atRisk)
				}
			}
		}
		actual := listMembers(s)
		for k := range actual {
			slices.Sort(actual[k])
			lo, mid, hi := s.Span(k)
			for i := lo; i < hi; i++ {
				if event[s.Rows[i]] != (i < mid) {
					t.Fatalf("the events of set %d do not come first", k)
				}
			}
		}
		if !slices.EqualFunc(actual, expected, slices.Equal) {
			t.Fatalf("sets = %v, expected %v", actual, expected)
		}
	})
}

func TestChiSquareDFIsRank(t *testing.T) {
	v := &num.Matrix{Rows: 3, Cols: 3, Data: []float64{4, 4, 0, 4, 4, 0, 0, 0, 1}}
	if actual := ChiSquare([]float64{2, 2, 3}, v, Indices(3)); actual.Statistic != 10 || actual.DF != 2 || math.Abs(actual.P-math.Exp(-5)) > 1e-15 {
		t.Errorf("got %+v", actual)
	}
	if actual := ChiSquare(nil, v, nil); actual.DF != 0 || !math.IsNaN(actual.P) {
		t.Errorf("an empty test gave %+v", actual)
	}
}
