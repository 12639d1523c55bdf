// Command window generates the kernels that score values against windows of a table, and exponentiate the scores.
package main

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/num/kernel/gen/simd"
)

const (
	windowShift, windowWidth = 6, 64 // num's WindowWidth
	laneShift, scoreLanes    = 4, 16
)

func main() {
	simd.Generate("window",
		simd.Kernel{
			Name: "SubtractWindows", Float32: true, Body: subtractWindows,
			Signature: "(dst, base, table []float32, offsets []int32, values []float32, weight float32)",
		},
		simd.Kernel{Name: "ExponentiateScores", Float32: true, Body: exponentiate, Signature: "(x, sums []float32) float32"},
	)
}

func subtractWindows(m *simd.Machine) {
	dst, base, table, weight, strips := m.Slice("dst"), m.Slice("base"), m.Slice("table"), m.Float("weight"), m.Len("dst")
	m.ShiftRight(strips, windowShift)
	m.Repeat(strips, func() {
		offsets, values, sums := m.Slice("offsets"), m.Slice("values"), m.Zeros(windowWidth)
		m.Repeat(m.Len("offsets"), func() {
			offset, value := m.LoadInt32(offsets), m.Broadcast(values)
			for i, sum := range sums {
				difference := m.Sub(value, m.Load(m.RegisterAddress(m.ElementAddress(table, offset), i)))
				m.AddTo(sum, m.Mul(difference, difference))
			}
			m.AdvanceBy(offsets, 1)
			m.AdvanceBy(values, 1)
		})
		for i, sum := range sums {
			m.Store(m.RegisterAddress(dst, i), m.Sub(m.Load(m.RegisterAddress(base, i)), m.Mul(weight, sum)))
		}
		for _, address := range []simd.Address{dst, base, table} {
			m.AdvanceBy(address, windowWidth)
		}
	})
}

func exponentiate(m *simd.Machine) {
	const roundingShift, bias = 0x1.8p23, 127
	rows := m.Len("x")
	m.ShiftRight(rows, laneShift)
	forEachRegister := func(body func(i int, at simd.Address)) {
		x := m.Slice("x")
		m.Repeat(rows, func() {
			for i := range scoreLanes / m.Lanes {
				body(i, m.RegisterAddress(x, i))
			}
			m.AdvanceBy(x, scoreLanes)
		})
	}

	maxima := m.Const(math.Inf(-1))
	forEachRegister(func(_ int, at simd.Address) { m.ApplyInto(maxima, simd.Max, m.Load(at), maxima) })
	maxScore := m.ApplyUnary(simd.BroadcastFirst, m.Add(m.Fold(simd.Max, maxima), m.Const(0)))

	sums, round := m.Zeros(scoreLanes), m.Const(roundingShift+bias)
	forEachRegister(func(i int, at simd.Address) {
		y := m.Apply(simd.Max, m.Mul(m.Sub(m.Load(at), maxScore), m.Const(math.Log2E)), m.Const(-bias))
		biased := m.Add(y, round)
		r := m.Mul(m.Sub(y, m.Sub(biased, round)), m.Const(math.Ln2))
		series := m.Const(1.0 / 720)
		for _, c := range []float64{1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1, 1} {
			series = m.Add(m.Mul(series, r), m.Const(c))
		}
		weight := m.Mul(series, m.ShiftLeft(biased, 23))
		m.Store(at, weight)
		m.AddTo(sums[i], weight)
	})
	for i, sum := range sums {
		m.Store(m.RegisterAddress(m.Slice("sums"), i), sum)
	}
	m.ReturnFloats(maxScore)
}
