// Command exp generates the vector exponential, which follows num.Exp step by step.
package main

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/num/kernel/gen/simd"
)

// These constants are documented in num/exp.go.
const (
	ln2Hi          = 0x1.62e42feep-1
	ln2Lo          = math.Ln2 - ln2Hi
	roundingShift  = 0x1.8p52
	expMin, expMax = -746, 710
)

func main() {
	simd.Generate("exp", simd.Kernel{Name: "ExpSlice", Signature: "(dst, x []float64, exp func(float64) float64)", Body: expSlice})
}

func expSlice(m *simd.Machine) {
	dst, x := m.Slice("dst"), m.Slice("x")
	m.Sweep(m.Len("x"), m.Lanes, func(s simd.Span) {
		s.Store(dst, exp(m, s.Load(x)))
	})
}

func exp(m *simd.Machine, x simd.Vec) simd.Vec {
	// At the limits the result is 0 or infinite already. NaN passes through.
	x = m.Apply(simd.Max, m.Const(expMin), m.Apply(simd.Min, m.Const(expMax), x))
	round := m.Const(roundingShift)
	k := m.Sub(m.Add(m.Mul(x, m.Const(math.Log2E)), round), round)
	r := m.Sub(m.Sub(x, m.Mul(k, m.Const(ln2Hi))), m.Mul(k, m.Const(ln2Lo)))
	return scaleByPow2(m, m.Add(m.Const(1), m.Add(r, expRemainder(m, r))), k)
}

func expRemainder(m *simd.Machine, r simd.Vec) simd.Vec {
	addProduct := func(a, b, x simd.Vec) simd.Vec { return m.Add(a, m.Mul(b, x)) }
	r2 := m.Mul(r, r)
	r4 := m.Mul(r2, r2)
	// pair and quad sum two and four terms of the series from the n-th, over rⁿ.
	pair := func(n int) simd.Vec { return addProduct(m.Const(1/factorial(n)), m.Const(1/factorial(n+1)), r) }
	quad := func(n int) simd.Vec { return addProduct(pair(n), pair(n+2), r2) }
	return m.Mul(r2, addProduct(quad(2), addProduct(quad(6), quad(10), r4), r4))
}

func factorial(n int) float64 {
	if n == 0 {
		return 1
	}
	return float64(n) * factorial(n-1)
}

// scaleByPow2 returns x·2ᵏ in two factors. Adding roundingShift leaves a biased exponent
// in the low bits, and a shift moves it into position.
func scaleByPow2(m *simd.Machine, x, k simd.Vec) simd.Vec {
	bias := m.Const(roundingShift + 1023)
	first := m.Add(m.Mul(k, m.Const(0.5)), bias)
	second := m.Add(m.Sub(k, m.Sub(first, bias)), bias)
	return m.Mul(m.Mul(x, m.ShiftLeft(first, 52)), m.ShiftLeft(second, 52))
}
