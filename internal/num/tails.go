package num

import "math"

const (
	// Beyond maxDF degrees of freedom, Student's t and F equal their limits.
	maxDF = 1e25

	// Series and continued fractions take about √df terms at worst.
	maxTerms = 1 << 22

	epsilon = 0x1p-52
)

// ChiSquareSF returns P(X > x) for a chi-squared X with df degrees of freedom.
// It is NaN unless 0 < df ≤ 10¹¹.
func ChiSquareSF(x, df float64) float64 {
	a, z := float64(df/2), float64(x/2)
	switch {
	case math.IsNaN(x) || !(0 < a && df <= 1e11):
		return math.NaN()
	case z <= 0:
		return 1
	case z > 1e15:
		return 0
	}
	// zᵃe⁻ᶻ/Γ(a), in Stirling's form.
	exponent := logDoubleDouble(z).sub(logDoubleDouble(a)).mul(doubleDouble{hi: a}).add(twoSum(a, -z))
	prefactor := math.Sqrt(a) / sqrt2Pi * expDoubleDouble(exponent.sub(doubleDouble{hi: stirlingError(a)}))
	if z < a+1 {
		return max(0, 1-float64(prefactor*lowerGammaSeries(a, z)))
	}
	// Legendre's continued fraction (DLMF §8.9).
	return prefactor / continuedFraction(z-a+1, func(n float64) (float64, float64) {
		return n * (a - n), addProduct(z-a+1, 2, n)
	})
}

// lowerGammaSeries returns 1/a + z/(a(a + 1)) + z²/(a(a + 1)(a + 2)) + ….
func lowerGammaSeries(a, z float64) float64 {
	term := 1 / a
	sum := term
	for n := 1.0; term > sum*(epsilon/16); n++ {
		term = term * z / (a + n)
		sum += term
	}
	return sum
}

// StudentSF returns P(T > t) for Student's T with df degrees of freedom, which
// may be fractional or infinite. It is NaN unless df is positive.
func StudentSF(t, df float64) float64 {
	const powerLawThreshold = 1e100 // above this the tail is a power law, and t² might overflow
	switch {
	case t < 0:
		return 1 - StudentSF(-t, df)
	case t > powerLawThreshold:
		return float64(StudentSF(powerLawThreshold, df) * Pow(powerLawThreshold/t, df))
	}
	return float64(0.5 * FSF(t*t, 1, df))
}

// FSF returns P(F > f) for Fisher's F with d1 and d2 degrees of freedom, which
// may be fractional or infinite. It is NaN unless both are positive, and may be
// NaN if both exceed 10¹¹.
func FSF(f, d1, d2 float64) float64 {
	const powerLawThreshold = 1e250 // above this the tail is a power law, and d1·f might overflow
	a, b := float64(min(d2, maxDF)/2), float64(min(d1, maxDF)/2)
	switch {
	case math.IsNaN(f) || !(a > 0 && b > 0):
		return math.NaN()
	case f <= 0:
		return 1
	case f > powerLawThreshold:
		return float64(FSF(powerLawThreshold, d1, d2) * Pow(powerLawThreshold/f, a))
	}
	// The result is the regularized incomplete beta function Iₓ(a, b), with y = 1 - x.
	total := twoProduct(b, f).add(doubleDouble{hi: a})
	x, y := a/total.hi, b*f/total.hi
	lambda := float64(b * (f - 1) * x)

	// xᵃyᵇ/B(a, b), in Stirling's form.
	ratio := total.div(twoSum(a, b))
	exponent := logRatio(doubleDouble{hi: f}, ratio).mul(doubleDouble{hi: b}).
		add(logRatio(doubleDouble{hi: 1}, ratio).mul(doubleDouble{hi: a})).
		add(doubleDouble{hi: stirlingError(a+b) - stirlingError(a) - stirlingError(b)})
	prefactor := math.Sqrt(a/(a+b)*b) / sqrt2Pi * expDoubleDouble(exponent)

	if x*(b+1) < y*(a+1) {
		return min(1, prefactor/betaFraction(a, b, x, y, lambda))
	}
	return max(0, 1-prefactor/betaFraction(b, a, y, x, -lambda))
}

// logRatio returns log(a/b), accurately also where the ratio is near 1.
func logRatio(a, b doubleDouble) doubleDouble {
	q := a.div(b)
	if q = twoSum(q.hi, q.lo); !(q.hi > 0) {
		return logDoubleDouble(a.hi).sub(logDoubleDouble(b.hi))
	}
	return logDoubleDouble(q.hi).add(doubleDouble{hi: q.lo / q.hi})
}

// betaFraction returns xᵃyᵇ/(B(a, b)·Iₓ(a, b)). It is the even part of the usual
// continued fraction, written in λ = a·y - b·x to avoid cancellation when a is
// large (DiDonato and Morris 1992, "Significant digit computation of the
// incomplete beta function ratios").
func betaFraction(a, b, x, y, lambda float64) float64 {
	return continuedFraction(float64(a/(a+1)*(lambda+1)), func(n float64) (float64, float64) {
		lowerDenominator, upperDenominator := a+(n+n-1), a+(n+n+1)
		commonFactor := n * (b - n) * x / lowerDenominator
		return (a + (n - 1)) / lowerDenominator * (a + b + (n - 1)) * x * commonFactor,
			addProduct(n+commonFactor, (a+n)/upperDenominator, addProduct(lambda+1, n, 1+y))
	})
}

// continuedFraction returns b₀ + a₁/(b₁ + a₂/(b₂ + …)), where term(n) gives aₙ and
// bₙ, by the method of Lentz (1976). It is NaN if that does not converge.
func continuedFraction(b0 float64, term func(n float64) (a, b float64)) float64 {
	value, numerators, denominators := b0, b0, math.Inf(1)
	for n := 1.0; n < maxTerms; n++ {
		a, b := term(n)
		numerators, denominators = b+a/numerators, b+a/denominators
		step := numerators / denominators
		value *= step
		if math.Abs(step-1) <= epsilon {
			return value
		}
	}
	return math.NaN()
}

// InvertTail returns the x ≥ 0 with tail(x) = p, for a decreasing function such as [StudentSF].
// It bisects to full precision, and returns +Inf if tail(x) > p for all x.
func InvertTail(tail func(x float64) float64, p float64) float64 {
	low, high := 0.0, 1.0
	for tail(high) > p && !math.IsInf(high, 1) {
		low, high = high, 2*high
	}
	for middle := float64(low/2) + float64(high/2); low < middle && middle < high; middle = float64(low/2) + float64(high/2) {
		if tail(middle) > p {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}
