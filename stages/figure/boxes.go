package figure

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// SummarizeBoxes returns one [Box] per group, where group[i] is the group index of values[i].
// Values in group -1 are ignored. No value may be NaN.
func SummarizeBoxes(values []float64, group []int32, groupCount int) Boxes {
	members := make([][]float64, groupCount)
	for i, g := range group {
		if g >= 0 {
			members[g] = append(members[g], values[i])
		}
	}
	boxes := make([]Box, groupCount)
	for g, sorted := range members {
		slices.Sort(sorted)
		quantile := func(p float64) float64 { return num.Quantile(sorted, p) }
		boxes[g] = Box{len(sorted), quantile(0.05), quantile(0.25), quantile(0.5), quantile(0.75), quantile(0.95)}
	}
	return Boxes{Boxes: boxes}
}
