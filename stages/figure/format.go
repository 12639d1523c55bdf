package figure

import (
	"math"
	"strconv"
)

const missingText = "–"

// String formats p with three decimals, or as <0.001.
func (p PValue) String() string {
	switch {
	case math.IsNaN(float64(p)):
		return missingText
	case p < 0.001:
		return "<0.001"
	}
	return strconv.FormatFloat(float64(p), 'f', 3, 64)
}

// String formats n with at least three significant digits.
func (n Number) String() string {
	x := float64(n)
	switch magnitude := math.Abs(x); {
	case math.IsNaN(x):
		return missingText
	case math.IsInf(x, 1):
		return "∞"
	case math.IsInf(x, -1):
		return "-∞"
	case magnitude == 0:
		return "0"
	case magnitude >= 1e7 || magnitude < 1e-3:
		return strconv.FormatFloat(x, 'e', 2, 64)
	}
	decimals := 0
	for limit := 99.95; math.Abs(x) < limit; limit /= 10 {
		decimals++
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}
