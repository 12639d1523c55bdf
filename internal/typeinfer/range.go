package typeinfer

import "math"

// FindRange returns the minimum and maximum of the non-NaN values, or NaN if there are
// none, and the number of NaN values.
func FindRange(values []float64) (low, high float64, missing int) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if v < low {
			low = v
		}
		if v > high {
			high = v
		}
		if math.IsNaN(v) {
			missing++
		}
	}
	if missing == len(values) {
		return math.NaN(), math.NaN(), missing
	}
	return low, high, missing
}
