package num

import "math"

// Erfc returns the complementary error function of x.
func Erfc(x float64) float64 { return erfc(x, x, 1) }

// NormalCDF returns P(Z ≤ z) for a standard normal Z. For the upper tail use
// NormalCDF(-z), which keeps its relative accuracy.
func NormalCDF(z float64) float64 { return float64(0.5 * erfc(-z/math.Sqrt2, z, 0.5)) }

// erfc takes x, and x² separately as scale·root², because rounding error in the
// exponent is amplified in the tail.
func erfc(x, root, scale float64) float64 {
	switch {
	case math.IsNaN(x):
		return math.NaN()
	case math.Abs(x) < 0.5:
		return 1 - erfSmall(x)
	case x < 0:
		return 2 - erfc(-x, root, scale)
	case x > 28:
		return 0
	}
	return float64(erfcScaled(x) * expDoubleDouble(twoProduct(-scale*root, root)))
}

// erfSmall returns erf x for |x| ≤ ½.
func erfSmall(x float64) float64 {
	return float64(2 / math.SqrtPi * x * evaluatePolynomial(erfSeries[:], -x*x))
}

// erfSeries holds 1/(n!(2n + 1)).
var erfSeries = [...]float64{
	1, 1.0 / 3, 1.0 / (2 * 5), 1.0 / (6 * 7), 1.0 / (24 * 9), 1.0 / (120 * 11), 1.0 / (720 * 13), 1.0 / (5040 * 15),
	1.0 / (40320 * 17), 1.0 / (362880 * 19), 1.0 / (3628800 * 21), 1.0 / (39916800 * 23),
}

// erfcScaled returns exp(x²)·erfc x for x ≥ 0.4. That is x/π times the integral of
// exp(-t²)/(t² + x²) over the real line, which the trapezoidal rule with step ½
// gives to 10⁻¹⁷ after a correction for the poles at ±ix (Matta and Reichel 1971,
// "Uniform computation of the error function and other related functions").
func erfcScaled(x float64) float64 {
	x2 := float64(x * x)
	sum := 0.0
	for n := len(gaussianNodes); n > 0; n-- {
		sum += gaussianNodes[n-1] / addProduct(x2, 0.25, float64(n*n))
	}
	quadrature := addProduct(0.5/x, x, sum) / math.Pi
	if x >= 2*math.Pi {
		return quadrature
	}
	return quadrature - 2*Exp(x2)/(Exp(float64(4*math.Pi*x))-1)
}

// NormalQuantile returns the z with NormalCDF(z) = p, and NaN outside [0, 1].
func NormalQuantile(p float64) float64 {
	switch {
	case !(0 <= p && p <= 1):
		return math.NaN()
	case p < 0.25:
		return -tailQuantile(p)
	case p > 0.75:
		return tailQuantile(1 - p)
	}
	return centralQuantile(p - 0.5)
}

// Halley's method converges cubically; two steps suffice for both initial estimates below.
const halleySteps = 2

// centralQuantile solves P(0 < Z ≤ z) = mass, for |mass| ≤ ¼, starting from the
// series of the inverse.
func centralQuantile(mass float64) float64 {
	u := sqrt2Pi * mass
	z := float64(u * addProduct(1, addProduct(1.0/6, 7.0/120, u*u), u*u))
	for range halleySteps {
		residual := addProduct(-mass, 0.5, erfSmall(z/math.Sqrt2))
		newton := residual * sqrt2Pi * Exp(float64(z*z/2))
		z -= newton / addProduct(1, z/2, newton)
	}
	return z
}

// tailQuantile solves log P(Z > z) = log q, for q < ¼. The initial estimate follows from
// z² = -2 log q - log(2π·hazard²), with an approximation of the hazard.
func tailQuantile(q float64) float64 {
	if q == 0 {
		return math.Inf(1)
	}
	t := float64(-2 * Log(q))
	z := math.Sqrt(t - Log(2*math.Pi*(t-1.15)))
	for range halleySteps {
		scaled := erfcScaled(z/math.Sqrt2) / 2
		hazard := 1 / (sqrt2Pi * scaled)
		newton := addProduct(Log(scaled), 0.5, addProduct(t, -z, z)) / hazard
		z += newton / addProduct(1, (hazard-z)/2, newton)
	}
	return z
}
