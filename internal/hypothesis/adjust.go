package hypothesis

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/followup"
)

// A Correction is a method of adjusting p-values for multiple testing.
type Correction string

// The corrections.
const (
	Uncorrected Correction = "none"
	BH          Correction = "bh"         // the false discovery rate (Benjamini and Hochberg 1995)
	Holm        Correction = "holm"       // the family-wise error rate, step-down
	Bonferroni  Correction = "bonferroni" // the family-wise error rate
)

// Adjust returns the adjusted p-values. A NaN is preserved, and does not count as a test.
func (c Correction) Adjust(p []float64) []float64 {
	tested := slices.DeleteFunc(slices.Clone(p), math.IsNaN)
	order, sorted := followup.Sort(tested)
	n := len(sorted)
	switch c {
	case Bonferroni:
		for i, row := range order {
			tested[row] = min(1, float64(n)*sorted[i])
		}
	case Holm:
		runningMax := 0.0
		for i, row := range order {
			runningMax = max(runningMax, float64(n-i)*sorted[i])
			tested[row] = min(1, runningMax)
		}
	case BH:
		runningMin := 1.0
		for i, row := range slices.Backward(order) {
			runningMin = min(runningMin, float64(n)/float64(i+1)*sorted[i])
			tested[row] = runningMin
		}
	}
	adjusted := slices.Clone(p)
	for i, x := range p {
		if !math.IsNaN(x) {
			adjusted[i], tested = tested[0], tested[1:]
		}
	}
	return adjusted
}
