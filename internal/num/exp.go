package num

import "math"

const (
	// ln 2 in two parts. The first has 32 bits, so its product with an exponent is exact.
	ln2Hi = 0x1.62e42feep-1
	ln2Lo = math.Ln2 - ln2Hi

	// Adding roundingShift to a small number rounds it to the nearest integer.
	roundingShift = 0x1.8p52

	// eˣ rounds to 0 at expMin and overflows at expMax.
	expMin, expMax = -746, 710
)

// Exp returns eˣ, to about one unit in the last place.
func Exp(x float64) float64 {
	if !(expMin < x && x < expMax) {
		return expOutOfRange(x)
	}
	k, hi, lo := reduceLn2(x)
	r := hi - lo
	return scaleByPow2(1+(r+expRemainder(r)), k)
}

// Expm1 returns eˣ - 1, accurately also near 0.
func Expm1(x float64) float64 {
	if x == 0 {
		return x
	}
	if !(math.Abs(x) < 36) {
		return Exp(x) - 1
	}
	k, hi, lo := reduceLn2(x)
	r := twoSum(hi, -lo)
	// eˣ - 1 = 2ᵏ((1 - 2⁻ᵏ) + r + tail), and the first term is exact.
	head := twoSum(1-pow2(-k), r.hi)
	return scaleByPow2(head.hi+(head.lo+r.lo+expRemainder(r.hi)), k)
}

// expDoubleDouble returns eˣ for a double-double argument.
func expDoubleDouble(x doubleDouble) float64 {
	if !(expMin < x.hi && x.hi < expMax) {
		return expOutOfRange(x.hi)
	}
	k, hi, lo := reduceLn2(x.hi)
	r := twoSum(hi, x.lo-lo)
	head := twoSum(1, r.hi)
	return scaleByPow2(head.hi+(head.lo+float64(r.lo*head.hi)+expRemainder(r.hi)), k)
}

// expOutOfRange returns eˣ for NaN and for arguments outside (expMin, expMax).
func expOutOfRange(x float64) float64 {
	switch {
	case x < 0:
		return 0
	case x > 0:
		return math.Inf(1)
	}
	return x
}

// reduceLn2 writes x as k·ln 2 + hi - lo, with |hi - lo| about ½ ln 2 at most.
func reduceLn2(x float64) (k int, hi, lo float64) {
	n := float64(x*math.Log2E) + roundingShift - roundingShift
	return int(n), x - float64(n*ln2Hi), float64(n * ln2Lo)
}

// expRemainder returns eʳ - 1 - r for |r| ≤ ½ ln 2, by the Taylor series to r¹³. The
// terms are paired as in Estrin's scheme, in the same order as in the vector kernel.
func expRemainder(r float64) float64 {
	r2 := r * r
	r4 := r2 * r2
	a := addProduct(1.0/2, 1.0/6, r) + float64(r2*addProduct(1.0/24, 1.0/120, r))
	b := addProduct(1.0/720, 1.0/5040, r) + float64(r2*addProduct(1.0/40320, 1.0/362880, r))
	c := addProduct(1.0/3628800, 1.0/39916800, r) + float64(r2*addProduct(1.0/479001600, 1.0/6227020800, r))
	return float64(r2 * addProduct(a, addProduct(b, c, r4), r4))
}

// addProduct returns a + b·x, with the product rounded before the sum.
func addProduct(a, b, x float64) float64 { return a + float64(b*x) }

// scaleByPow2 returns x·2ᵏ for x near 1. Splitting 2ᵏ into two factors covers the subnormal
// numbers and the highest binade; only the second product can round.
func scaleByPow2(x float64, k int) float64 {
	return float64(x * pow2(k>>1) * pow2(k-k>>1))
}

// pow2 returns 2ᵏ for -1022 ≤ k ≤ 1023.
func pow2(k int) float64 { return math.Float64frombits(uint64(k+1023) << 52) }
