// Command distance generates the kernels that compute distances from one point to many,
// and those that find the extrema of the results.
package main

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/num/kernel/gen/simd"
)

const (
	tileShift, tileWidth = 5, 32 // num's TileWidth
	group                = 16    // lanes per iteration: enough to hide the latency of min and max
)

func main() {
	simd.Generate("distance",
		simd.Kernel{Name: "SquaredDifferences", Signature: "(dst, x, tiles []float64)", Body: squaredDifferences},
		simd.Kernel{Name: "AbsoluteDifferences", Signature: "(dst, x, tiles []float64, limit float64)", Body: absoluteDifferences},
		simd.Kernel{Name: "SqrtSlice", Signature: "(x []float64)", Body: sqrtSlice},
		simd.Kernel{Name: "MinMax", Signature: "(x []float64) (minimum, maximum float64)", Body: minMax},
		simd.Kernel{Name: "UpdateMinima", Signature: "(best, x []float64) (minimum, maximum float64)", Body: updateMinima},
		simd.Kernel{Name: "Index", Signature: "(x []float64, v float64) int", Narrow: true, Body: index},
	)
}

func squaredDifferences(m *simd.Machine) {
	sumTerms(m, func(difference simd.Vec) simd.Vec { return m.Mul(difference, difference) })
}

func absoluteDifferences(m *simd.Machine) {
	limit, sign := m.Float("limit"), m.Const(math.Copysign(0, -1))
	sumTerms(m, func(difference simd.Vec) simd.Vec {
		return m.Apply(simd.Min, m.Apply(simd.AndNot, sign, difference), limit)
	})
}

// sumTerms adds up term(x - y) over the coordinates, for each point y of the tiles.
func sumTerms(m *simd.Machine, term func(difference simd.Vec) simd.Vec) {
	dst, tiles, count, dims := m.Slice("dst"), m.Slice("tiles"), m.Len("dst"), m.Len("x")
	m.ShiftRight(count, tileShift)
	m.Repeat(count, func() {
		x, sums := m.Slice("x"), m.Zeros(tileWidth)
		m.Repeat(dims, func() {
			v := m.Broadcast(x)
			for i, sum := range sums {
				m.AddTo(sum, term(m.Sub(v, m.Load(m.RegisterAddress(tiles, i)))))
			}
			m.AdvanceBy(x, 1)
			m.AdvanceBy(tiles, tileWidth)
		})
		for i, sum := range sums {
			m.Store(m.RegisterAddress(dst, i), sum)
		}
		m.AdvanceBy(dst, tileWidth)
	})
}

func sqrtSlice(m *simd.Machine) {
	x := m.Slice("x")
	m.Sweep(m.Len("x"), group, func(s simd.Span) {
		s.Store(x, m.ApplyUnary(simd.Sqrt, s.Load(x)))
	})
}

func minMax(m *simd.Machine) {
	emitExtrema(m, func(_ simd.Span, v simd.Vec) simd.Vec { return v })
}

func updateMinima(m *simd.Machine) {
	best := m.Slice("best")
	emitExtrema(m, func(s simd.Span, v simd.Vec) simd.Vec {
		updated := m.Apply(simd.Min, v, s.Load(best))
		s.Store(best, updated)
		return updated
	})
}

// emitExtrema returns the maximum of x, and the minimum of the results of visit. Both ignore NaN.
func emitExtrema(m *simd.Machine, visit func(s simd.Span, v simd.Vec) simd.Vec) {
	x := m.Slice("x")
	var minimum, maximum []simd.Vec
	for range group / m.Lanes {
		minimum, maximum = append(minimum, m.Const(math.Inf(1))), append(maximum, m.Const(math.Inf(-1)))
	}
	m.Sweep(m.Len("x"), group, func(s simd.Span) {
		v, low, high := s.Load(x), minimum[s.Part], maximum[s.Part]
		m.ApplyInto(high, simd.Max, s.PadTail(v, high), high)
		m.ApplyInto(low, simd.Min, s.PadTail(visit(s, v), low), low)
	})
	m.ReturnFloats(m.Fold(simd.Min, minimum...), m.Fold(simd.Max, maximum...))
}

// index compares four lanes at a time, because the searches are short. The length of x is a multiple of four.
func index(m *simd.Machine) {
	const lanes = 4
	x, target := m.Slice("x"), m.Float("v")
	m.ReturnFirstMatch(m.Len("x"), lanes, func(offset simd.Int) simd.Int {
		return m.PackBits(lanes, func(part int) simd.Mask {
			return m.Compare(m.Load(m.RegisterAddress(m.ElementAddress(x, offset), part)), simd.Equal, target)
		})
	}, nil)
}
