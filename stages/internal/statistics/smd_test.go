package statistics

import (
	"math"
	"testing"
)

func TestComputeSMD(t *testing.T) {
	buildCounts := func(counts ...float64) (rows summaryRows) {
		for _, count := range counts {
			rows = append(rows, summaryRow{Summary: summaryCount, N: 100, Count: count})
		}
		return rows
	}
	// For three levels, the mean covariance of the last two is {{0.225, -0.11}, {-0.11, 0.2}}, and their difference {0.1, 0.2}.
	mahalanobis := math.Sqrt((0.2*0.1*0.1 + 2*0.11*0.1*0.2 + 0.225*0.2*0.2) / (0.225*0.2 - 0.11*0.11))
	for name, c := range map[string]struct {
		group, reference summaryRows
		expected         float64
	}{
		"number":       {summaryRows{{Mean: 1, SD: 1}}, summaryRows{{Mean: 11, SD: 7}}, -2},
		"binary":       {buildCounts(80, 20), buildCounts(20, 80), -1.5},
		"three levels": {buildCounts(20, 40, 40), buildCounts(50, 30, 20), mahalanobis},
		"empty level":  {buildCounts(80, 0, 20), buildCounts(20, 0, 80), 1.5},
	} {
		if actual := computeSMD(c.group, c.reference); !(math.Abs(actual-c.expected) < 1e-12) {
			t.Errorf("%s: SMD = %v, expected %v", name, actual, c.expected)
		}
	}
}
