package num

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/num/kernel"
)

// MinMax returns the minimum and maximum of x, which must not contain NaN or
// -0. They are +Inf and -Inf if x is empty.
func MinMax(x []float64) (minimum, maximum float64) { return kernel.MinMax(x) }

// UpdateMinima sets best[i] to min(best[i], x[i]). It returns the minimum of best and
// the maximum of x, with the preconditions of MinMax. The lengths must be equal.
func UpdateMinima(best, x []float64) (minimum, maximum float64) {
	checkEqualLength(len(best), len(x))
	return kernel.UpdateMinima(best, x)
}

// Index is a vectorized slices.Index.
func Index(x []float64, v float64) int {
	i := kernel.Index(x[:len(x)&^3], v) // the kernel requires a multiple of four elements
	if tailIndex := slices.Index(x[i:], v); tailIndex >= 0 {
		return i + tailIndex
	}
	return -1
}
