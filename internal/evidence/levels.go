package evidence

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A levelCounter estimates each categorical feature's distribution in each group, shrunk towards the overall one.
type levelCounter struct {
	data   Data
	counts [][][]float64 // by feature, group and level
}

func newLevelCounter(data Data, groupCount int) levelCounter {
	counts := make([][][]float64, len(data.Categorical))
	for j, codes := range data.Categorical {
		prior := make([]float64, data.LevelCounts[j])
		for level, count := range countLabels(codes, len(prior)) {
			prior[level] = MinSupport * float64(count+1) / float64(len(codes)+len(prior))
		}
		for range groupCount {
			counts[j] = append(counts[j], slices.Clone(prior))
		}
	}
	return levelCounter{data, counts}
}

func (c levelCounter) add(row int, group int32, weight float64) {
	for j, codes := range c.data.Categorical {
		if level := codes[row]; level >= 0 {
			c.counts[j][group][level] += weight
		}
	}
}

// normalize converts the counts to probabilities in place, and returns them.
func (c levelCounter) normalize() [][][]float64 {
	for _, counts := range slices.Concat(c.counts...) {
		total := num.Sum(counts)
		for level := range counts {
			counts[level] /= total
		}
	}
	return c.counts
}
