// Command vector generates the kernels for sums, dot products and updates of slices.
package main

import (
	"github.com/phenoloom/phenoloom/internal/num/kernel/gen/simd"
)

// lanes is the number of partial sums in a reduction, as in kernel's partialSums.
const lanes = 16

func main() {
	simd.Generate("vector",
		simd.Kernel{Name: "Sum", Signature: "(x []float64) float64", Body: sum},
		simd.Kernel{Name: "Dot", Signature: "(a, b []float64) float64", Body: dot},
		simd.Kernel{Name: "MulVec", Signature: "(dst, rows, v []float64)", Body: mulVec},
		simd.Kernel{Name: "Axpy", Signature: "(alpha float64, x, y []float64)", Body: axpy},
		simd.Kernel{Name: "Rotate", Signature: "(c, s float64, x, y []float64)", Body: rotate},
	)
}

func sum(m *simd.Machine) {
	x, partials := m.Slice("x"), m.Zeros(lanes)
	m.Sweep(m.Len("x"), lanes, func(s simd.Span) {
		m.AddTo(partials[s.Part], s.Load(x))
	})
	m.ReturnFloats(m.Fold(simd.Add, partials...))
}

func dot(m *simd.Machine) {
	m.ReturnFloats(sumProducts(m, m.Slice("a"), m.Slice("b"), m.Len("a")))
}

func mulVec(m *simd.Machine) {
	dst, row, v, n := m.Slice("dst"), m.Slice("rows"), m.Slice("v"), m.Len("v")
	m.Repeat(m.Len("dst"), func() {
		m.StoreFirst(dst, sumProducts(m, v, row, n))
		m.AdvanceBy(dst, 1)
		m.Advance(row, n)
	})
}

func sumProducts(m *simd.Machine, a, b simd.Address, n simd.Int) simd.Vec {
	partials := m.Zeros(lanes)
	m.Sweep(n, lanes, func(s simd.Span) {
		m.AddTo(partials[s.Part], m.Mul(s.Load(a), s.Load(b)))
	})
	return m.Fold(simd.Add, partials...)
}

func axpy(m *simd.Machine) {
	alpha, x, y := m.Float("alpha"), m.Slice("x"), m.Slice("y")
	m.Sweep(m.Len("x"), lanes, func(s simd.Span) {
		s.Store(y, m.Add(s.Load(y), m.Mul(alpha, s.Load(x))))
	})
}

func rotate(m *simd.Machine) {
	cos, sin, x, y := m.Float("c"), m.Float("s"), m.Slice("x"), m.Slice("y")
	m.Sweep(m.Len("x"), m.Lanes, func(s simd.Span) {
		u, v := s.Load(x), s.Load(y)
		s.Store(x, m.Add(m.Mul(cos, u), m.Mul(sin, v)))
		s.Store(y, m.Sub(m.Mul(cos, v), m.Mul(sin, u)))
	})
}
