package num

import "math"

// Log returns the natural logarithm of x, to about one unit in the last place.
func Log(x float64) float64 {
	if !isPositiveFinite(x) {
		return logOutOfRange(x)
	}
	k, f := reduceLog(x)
	return float64(k*ln2Hi) + f - (log1pRemainder(f) - float64(k*ln2Lo))
}

// Log1p returns log(1 + x), accurately also near 0.
func Log1p(x float64) float64 {
	u := twoSum(1, x)
	switch {
	case !isPositiveFinite(u.hi):
		return logOutOfRange(u.hi)
	case u.hi == 1:
		return x
	case math.Sqrt2/2 < u.hi && u.hi < math.Sqrt2:
		return x - log1pRemainder(x)
	}
	return Log(u.hi) + u.lo/u.hi
}

// Log2 returns the binary logarithm of x. It is exact at powers of 2.
func Log2(x float64) float64 { return logBase(x, 2) }

// Log10 returns the decimal logarithm of x. It is exact at powers of 10.
func Log10(x float64) float64 { return logBase(x, 10) }

func logBase(x, base float64) float64 {
	if !isPositiveFinite(x) {
		return logOutOfRange(x)
	}
	q := logDoubleDouble(x).div(logDoubleDouble(base))
	return q.hi + q.lo
}

func isPositiveFinite(x float64) bool { return 0 < x && x <= math.MaxFloat64 }

// logOutOfRange returns the logarithm of an x that is not positive and finite.
func logOutOfRange(x float64) float64 {
	switch {
	case x == 0:
		return math.Inf(-1)
	case x > 0:
		return x
	}
	return math.NaN()
}

// reduceLog writes a positive finite x as 2ᵏ(1 + f), with √½ ≤ 1 + f < √2.
func reduceLog(x float64) (k, f float64) {
	if x < 0x1p-1022 {
		x, k = x*0x1p54, -54
	}
	b := int64(math.Float64bits(x))
	e := (b - int64(math.Float64bits(math.Sqrt2/2))) >> 52
	return k + float64(e), math.Float64frombits(uint64(b-e<<52)) - 1
}

// log1pRemainder returns f - log(1 + f) for √½ ≤ 1 + f ≤ √2. With s = f/(2 + f),
// log(1 + f) is 2 artanh s = 2s + 2s³/3 + …, and 2s is f - s·f.
func log1pRemainder(f float64) float64 {
	s := f / (2 + f)
	z := s * s
	return float64(s * (f - float64(z*addProduct(2.0/3, artanhRemainder(z), z))))
}

// artanhRemainder returns 2/5 + 2z/7 + 2z²/9 + … for z ≤ 0.03.
func artanhRemainder(z float64) float64 {
	z2 := z * z
	z4 := z2 * z2
	a := addProduct(2.0/5, 2.0/7, z) + float64(z2*addProduct(2.0/9, 2.0/11, z))
	b := addProduct(2.0/13, 2.0/15, z) + float64(z2*addProduct(2.0/17, 2.0/19, z))
	c := addProduct(2.0/21, 2.0/23, z) + float64(z2*(2.0/25))
	return addProduct(a, addProduct(b, c, z4), z4)
}

// logDoubleDouble returns the logarithm of a positive finite x to about 63 bits.
func logDoubleDouble(x float64) doubleDouble {
	k, f := reduceLog(x)
	s := doubleDouble{hi: f}.div(twoSum(2, f))
	z := s.mul(s)
	series := doubleDouble{hi: 2}.div(doubleDouble{hi: 3}).add(doubleDouble{hi: float64(z.hi * artanhRemainder(z.hi))})
	series = series.mul(z).add(doubleDouble{hi: 2})
	return twoSum(float64(k*ln2Hi), float64(k*ln2Lo)).add(s.mul(series))
}
