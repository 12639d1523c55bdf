package num

//go:generate sh -c "go run -C kernel/gen ./tables > tables.go"

import (
	"math"
	"slices"
)

const (
	logSqrt2Pi = 0.91893853320467274178032973640562 // ½ log 2π
	sqrt2Pi    = math.Sqrt2 * math.SqrtPi

	// For x ≥ minStirlingArgument, eight terms of Stirling's series reach full precision.
	minStirlingArgument = 10
)

// Lgamma returns log Γ(x) for x ≥ 0, and NaN for negative x.
func Lgamma(x float64) float64 {
	switch {
	case !isPositiveFinite(x):
		return math.Abs(logOutOfRange(x))
	case x < 0.5:
		return lgammaNear2(x) - Log1p(x) - Log(x)
	case x < 1.5:
		return lgammaNear2(x-1) - Log(x)
	case x >= minStirlingArgument:
		return float64((x-0.5)*(Log(x)-1)) + (logSqrt2Pi - 0.5 + stirlingError(x))
	}
	product := 1.0
	for x > 2.5 {
		x--
		product *= x
	}
	return lgammaNear2(x-2) + Log(product)
}

// lgammaNear2 returns log Γ(2 + t) for |t| ≤ ½.
func lgammaNear2(t float64) float64 { return float64(t * evaluatePolynomial(lgammaSeries[:], t)) }

// stirlingError returns log Γ(x) - ((x - ½) log x - x + ½ log 2π). Densities
// written in terms of it do not cancel at large x (Loader 2000, "Fast and
// accurate computation of binomial probabilities").
func stirlingError(x float64) float64 {
	if x < minStirlingArgument {
		return Lgamma(x) - float64((x-0.5)*Log(x)) + x - logSqrt2Pi
	}
	return evaluatePolynomial(stirlingSeries[:], 1/(x*x)) / x
}

// stirlingSeries holds B₂ₖ/(2k(2k - 1)), where B are the Bernoulli numbers.
var stirlingSeries = [...]float64{
	1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188, -691.0 / 360360, 1.0 / 156, -3617.0 / 122400,
}

// evaluatePolynomial returns c[0] + c[1]·x + c[2]·x² + ….
func evaluatePolynomial(c []float64, x float64) float64 {
	sum := 0.0
	for _, coefficient := range slices.Backward(c) {
		sum = addProduct(coefficient, sum, x)
	}
	return sum
}
