package partition

import (
	"testing"

	"pgregory.net/rapid"
)

func TestMatchGroupsEqualsExhaustiveSearch(t *testing.T) {
	const maxGroups = 5
	rapid.Check(t, func(t *rapid.T) {
		labels := rapid.SliceOfN(rapid.Int32Range(-1, maxGroups-1), 40, 40)
		first, second := labels.Draw(t, "first"), labels.Draw(t, "second")
		var overlaps [maxGroups][maxGroups]int
		for i := range first {
			if first[i] >= 0 && second[i] >= 0 {
				overlaps[second[i]][first[i]]++
			}
		}
		var searchBest func(group, used int) int
		searchBest = func(group, used int) (best int) {
			for other := range maxGroups {
				if used>>other&1 == 0 {
					best = max(best, overlaps[group][other]+searchBest(group+1, used|1<<other))
				}
			}
			return best
		}
		actual, isUsed := 0, map[int32]bool{}
		for group, match := range CrossTabulate(first, second).MatchGroups() {
			if match.Group < 0 {
				continue
			}
			if isUsed[match.Group] || match.Overlap != overlaps[group][match.Group] {
				t.Fatalf("group %d has the invalid match %+v", group, match)
			}
			actual, isUsed[match.Group] = actual+match.Overlap, true
		}
		if expected := searchBest(0, 0); actual != expected {
			t.Fatalf("total overlap = %d, expected %d", actual, expected)
		}
	})
}
