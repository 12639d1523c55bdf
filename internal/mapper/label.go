package mapper

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// Labels assigns each row a code in [0, Levels), or -1 if it is missing.
type Labels struct {
	Codes  []int32
	Levels int
}

// FindMajority returns the most frequent label among rows, with ties broken by the lowest code, and
// its proportion of the labeled rows. It returns -1 and NaN if no row is labeled.
func (l Labels) FindMajority(rows []int32) (label int32, proportion float64) {
	counts := make([]float64, l.Levels)
	for _, row := range rows {
		if code := l.Codes[row]; code >= 0 {
			counts[code]++
		}
	}
	total := num.Sum(counts)
	if total == 0 {
		return -1, math.NaN()
	}
	maxCount := slices.Max(counts)
	return int32(slices.Index(counts, maxCount)), maxCount / total
}

// Correlation returns Pearson's correlation, over the observed labels, between a label's
// proportion of the rows and its proportion of the node majorities (Dagliati et al. 2020,
// Table 5). It is NaN if either proportion is constant.
func (l Labels) Correlation(majorities []int32) float64 {
	rowCounts, nodeCounts := l.countCodes(l.Codes), l.countCodes(majorities)
	var x, y []float64
	for code, rows := range rowCounts {
		if rows > 0 {
			x, y = append(x, rows), append(y, nodeCounts[code])
		}
	}
	meanX, meanY := num.Mean(x), num.Mean(y)
	for i := range x {
		x[i], y[i] = x[i]-meanX, y[i]-meanY
	}
	denominator := math.Sqrt(num.Dot(x, x) * num.Dot(y, y))
	if denominator == 0 {
		return math.NaN()
	}
	return max(-1, min(num.Dot(x, y)/denominator, 1))
}

func (l Labels) countCodes(codes []int32) []float64 {
	counts := make([]float64, l.Levels)
	for _, code := range codes {
		if code >= 0 {
			counts[code]++
		}
	}
	return counts
}
