// Command force generates the kernels that apply forces to a batch of points.
package main

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num/kernel/gen/simd"
)

// These constants match those in kernel/force.go.
const (
	width                                  = 128
	minSquaredDistance, maxSquaredDistance = 1e-12, 1e12
	maxStep                                = 4
)

// Least-squares fits at Chebyshev points, from the constant term up.
var (
	logCoefficients = []float32{-1.505615, 3.049617, -2.099402, 0.6355111, -0.08001088}
	expCoefficients = []float32{0.9999289, 0.6932762, 0.2426041, 0.05508868}
)

func main() {
	simd.Generate("force", simd.Kernel{
		Name:      "ApplyForce",
		Signature: "(axes [][128]float32, others []float32, stride int, rates, factors *[128]float32, a, b, repulsion, attraction, softening float32)",
		Float32:   true,
		// Three passes over the batch keep the chains of dependent instructions short.
		Body: func(m *simd.Machine) {
			factors := m.Pointer("factors")
			emitSquaredDistances(m, factors)
			emitForceFactors(m, factors)
			emitUpdates(m, factors)
		},
	}, simd.Kernel{
		Name:      "Gather",
		Signature: "(dst *[512]float32, points [][4]float32, indices *[128]int32)",
		Float32:   true,
		Narrow:    true,
		Body:      gather,
	})
}

// forEachGroup calls body with the offset in bytes of each register of each group. The registers of a
// group are processed interleaved, and take a quarter of the register file.
func forEachGroup(m *simd.Machine, body func(offsets []int)) {
	var offsets []int
	for lane := 0; lane < width; lane += m.Lanes {
		offsets = append(offsets, lane*m.Size)
	}
	for chunk := range slices.Chunk(offsets, m.RegisterCount/4) {
		body(chunk)
	}
}

// forEachAxis runs body on the addresses of each axis of the batch and of the others.
func forEachAxis(m *simd.Machine, body func(axis, other simd.Address)) {
	axis, other, stride := m.Slice("axes"), m.Slice("others"), m.Int("stride")
	m.Repeat(m.Len("axes"), func() {
		body(axis, other)
		m.AdvanceBy(axis, width)
		m.Advance(other, stride)
	})
}

func emitSquaredDistances(m *simd.Machine, factors simd.Address) {
	forEachGroup(m, func(offsets []int) {
		sums := m.Zeros(len(offsets) * m.Lanes)
		forEachAxis(m, func(axis, other simd.Address) {
			for i, offset := range offsets {
				difference := m.Sub(m.Load(axis.Offset(offset)), m.Load(other.Offset(offset)))
				m.AddTo(sums[i], m.Mul(difference, difference))
			}
		})
		for i, offset := range offsets {
			m.Store(factors.Offset(offset), sums[i])
		}
	})
}

// A registerGroup is a group of registers, on which each instruction is issued in turn.
type registerGroup []simd.Vec

// apply returns x op y. If y is shorter, it is repeated.
func (x registerGroup) apply(m *simd.Machine, op simd.Operation, y ...simd.Vec) registerGroup {
	out := make(registerGroup, max(len(x), len(y)))
	for i := range out {
		out[i] = m.Apply(op, x[i%len(x)], y[i%len(y)])
	}
	return out
}

func emitForceFactors(m *simd.Machine, factors simd.Address) {
	forEachGroup(m, func(offsets []int) {
		square := func() (s registerGroup) {
			for _, offset := range offsets {
				s = append(s, m.Load(factors.Offset(offset)))
			}
			return s.apply(m, simd.Max, m.Const(minSquaredDistance)).apply(m, simd.Min, m.Const(maxSquaredDistance))
		}
		p := exp2(m, log2(m, square()).apply(m, simd.Mul, m.Float("b"))).apply(m, simd.Mul, m.Float("a"))
		denominator := square().apply(m, simd.Add, m.Float("softening")).apply(m, simd.Mul, p.apply(m, simd.Add, m.Const(1))...)
		numerator := registerGroup{m.Float("repulsion")}.apply(m, simd.Sub, p.apply(m, simd.Mul, m.Float("attraction"))...)
		for i, factor := range numerator.apply(m, simd.Div, denominator...) {
			m.Store(factors.Offset(offsets[i]), factor)
		}
	})
}

func log2(m *simd.Machine, x registerGroup) registerGroup {
	one := m.Const(1)
	linear := x.apply(m, simd.SubInt32, one)
	for i, v := range linear {
		linear[i] = m.ApplyUnary(simd.ConvertInt32, v)
	}
	mantissa := x.apply(m, simd.And, m.Const(float64(math.Float32frombits(1<<23-1)))).apply(m, simd.Or, one)
	return linear.apply(m, simd.Mul, m.Const(0x1p-23)).apply(m, simd.Add, evaluatePolynomial(m, logCoefficients, mantissa)...)
}

func exp2(m *simd.Machine, x registerGroup) registerGroup {
	roundingShift := m.Const(0x1.8p23)
	shifted := x.apply(m, simd.Add, roundingShift)
	power := evaluatePolynomial(m, expCoefficients, x.apply(m, simd.Sub, shifted.apply(m, simd.Sub, roundingShift)...))
	for i, v := range shifted {
		shifted[i] = m.ShiftLeft(v, 23)
	}
	return power.apply(m, simd.AddInt32, shifted...)
}

func evaluatePolynomial(m *simd.Machine, coefficients []float32, x registerGroup) registerGroup {
	last := len(coefficients) - 1
	sum := registerGroup{m.Const(float64(coefficients[last]))}
	for _, c := range slices.Backward(coefficients[:last]) {
		sum = x.apply(m, simd.Mul, sum...).apply(m, simd.Add, m.Const(float64(c)))
	}
	return sum
}

func emitUpdates(m *simd.Machine, factors simd.Address) {
	rates, low, high := m.Pointer("rates"), m.Const(-maxStep), m.Const(maxStep)
	forEachAxis(m, func(axis, other simd.Address) {
		for offset := 0; offset < width*m.Size; offset += m.Lanes * m.Size {
			x := m.Load(axis.Offset(offset))
			step := m.Mul(m.Sub(x, m.Load(other.Offset(offset))), m.Load(factors.Offset(offset)))
			m.Store(axis.Offset(offset), m.Add(x, m.Mul(m.Apply(simd.Min, m.Apply(simd.Max, step, low), high), m.Load(rates.Offset(offset)))))
		}
	})
}

// gather loads a register's worth of points and transposes them, which is several times faster than a gather instruction.
func gather(m *simd.Machine) {
	const axisCount = 4
	dst, indices, points, last := m.Pointer("dst"), m.Pointer("indices"), m.Slice("points"), m.Len("points")
	m.AddConst(last, -1)
	m.Repeat(m.NewInt(width/m.Lanes), func() {
		var p [axisCount]simd.Vec
		for i := range p {
			p[i] = m.LoadBlocks(func(block int) simd.Address {
				index := m.LoadInt32(indices.Offset((block*axisCount + i) * m.Size))
				m.Update(index, simd.MinUnsigned, last)
				m.Update(index, simd.AddInt, index) // a point has 16 bytes, and the largest scale is 8
				return points.Idx(index, 8)
			})
		}
		xy01, zw01 := m.Interleave(p[0], p[1], 4)
		xy23, zw23 := m.Interleave(p[2], p[3], 4)
		x, y := m.Interleave(xy01, xy23, 8)
		z, w := m.Interleave(zw01, zw23, 8)
		for k, axis := range []simd.Vec{x, y, z, w} {
			m.Store(dst.Offset(k*width*m.Size), axis)
		}
		m.AdvanceBy(dst, m.Lanes)
		m.AdvanceBy(indices, m.Lanes)
	})
}
