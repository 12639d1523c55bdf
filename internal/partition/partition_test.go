package partition

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAdjustedRandCountsPairs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		labels := rapid.SliceOfN(rapid.Int32Range(-1, 4), 20, 20)
		a, b := labels.Draw(t, "a"), labels.Draw(t, "b")
		pairs := map[[2]bool]float64{}
		for i := range a {
			for j := range i {
				if min(a[i], a[j], b[i], b[j]) >= 0 {
					pairs[[2]bool{a[i] == a[j], b[i] == b[j]}]++
				}
			}
		}
		both, first, second, neither := pairs[[2]bool{true, true}], pairs[[2]bool{true, false}], pairs[[2]bool{false, true}], pairs[[2]bool{}]
		expected := 2 * (both*neither - first*second) / ((both+first)*(first+neither) + (both+second)*(second+neither))
		if len(pairs) > 0 && first+second == 0 {
			expected = 1
		}
		if actual := AdjustedRand(a, b); math.IsNaN(actual) != math.IsNaN(expected) || math.Abs(actual-expected) > 1e-12 {
			t.Errorf("got %g, expected %g", actual, expected)
		}
	})
}

func TestGroupsAreMatched(t *testing.T) {
	c := CrossTabulate([]int32{0, 0, 0, 1, 1, 2, -1}, []int32{1, 1, 0, 0, 0, -1, 2})
	if actual := c.Jaccard(); actual[0] != 2.0/3 || actual[1] != 2.0/3 || !math.IsNaN(actual[2]) {
		t.Errorf("Jaccard() = %v", actual)
	}
	if actual := c.FindMajorityGroups(); !slices.Equal(actual, []int32{1, 0, -1}) {
		t.Errorf("FindMajorityGroups() = %v", actual)
	}
}
