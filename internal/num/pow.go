package num

import "math"

// Pow returns xʸ, within one unit in the last place, and exactly where the result
// is a float64, as 10² is. The special cases are those of IEEE 754 and [math.Pow].
func Pow(x, y float64) float64 {
	switch {
	case y == 0 || x == 1:
		return 1
	case math.IsNaN(x) || math.IsNaN(y):
		return math.NaN()
	case y == 1:
		return x
	case y == 2:
		return float64(x * x)
	case !math.Signbit(x):
		return powPositive(x, y)
	case y != math.Trunc(y) && isPositiveFinite(-x):
		return math.NaN()
	case math.Abs(math.Mod(y, 2)) == 1:
		return -powPositive(-x, y)
	}
	return powPositive(-x, y)
}

// powPositive returns xʸ for x ≥ 0 and y ≠ 0.
func powPositive(x, y float64) float64 {
	switch {
	case x == 1:
		return 1
	case y == 0.5:
		return math.Sqrt(x)
	case !isPositiveFinite(x) || math.Abs(y) > 0x1p64:
		return expOutOfRange((x - 1) * math.Copysign(1, y))
	}
	return expDoubleDouble(logDoubleDouble(x).mul(doubleDouble{hi: y}))
}
