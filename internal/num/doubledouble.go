package num

// doubleDouble is a double-double number, the unevaluated sum hi + lo with lo far
// smaller than hi (Dekker 1971, "A floating-point technique for extending the
// available precision"). It holds exponents, whose absolute error becomes the
// relative error of a result.
type doubleDouble struct{ hi, lo float64 }

// twoSum returns a + b exactly.
func twoSum(a, b float64) doubleDouble {
	s := a + b
	fromB := s - a
	return doubleDouble{s, (a - (s - fromB)) + (b - fromB)}
}

// twoProduct returns a·b exactly, barring underflow, for factors below 2⁹⁹⁶.
func twoProduct(a, b float64) doubleDouble {
	p := float64(a * b)
	a1, a2 := splitMantissa(a)
	b1, b2 := splitMantissa(b)
	return doubleDouble{p, float64(a1*b1) - p + float64(a1*b2) + float64(a2*b1) + float64(a2*b2)}
}

// splitMantissa splits x into two numbers of 26 bits each (Veltkamp splitting).
func splitMantissa(x float64) (hi, lo float64) {
	c := float64(x * (1<<27 + 1))
	hi = c - (c - float64(x))
	return hi, float64(x) - hi
}

func (a doubleDouble) add(b doubleDouble) doubleDouble {
	s := twoSum(a.hi, b.hi)
	return twoSum(s.hi, s.lo+(a.lo+b.lo))
}

func (a doubleDouble) sub(b doubleDouble) doubleDouble { return a.add(doubleDouble{-b.hi, -b.lo}) }

func (a doubleDouble) mul(b doubleDouble) doubleDouble {
	p := twoProduct(a.hi, b.hi)
	return twoSum(p.hi, p.lo+(float64(a.hi*b.lo)+float64(a.lo*b.hi)))
}

func (a doubleDouble) div(b doubleDouble) doubleDouble {
	q := a.hi / b.hi
	p := twoProduct(q, b.hi)
	return doubleDouble{q, (a.hi - p.hi - p.lo + a.lo - float64(q*b.lo)) / b.hi}
}
