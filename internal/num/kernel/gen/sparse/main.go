// Command sparse generates the kernels that combine or search a sparse subset of elements.
package main

import (
	"github.com/phenoloom/phenoloom/internal/num/kernel/gen/simd"
)

func main() {
	simd.Generate("sparse",
		simd.Kernel{Name: "CombineRows", Signature: "(dst, data []float64, rows []int32, weights []float32)", Body: combineRows},
		simd.Kernel{Name: "IndexAtMost", Signature: "(x []float64, limit float64) int", Narrow: true, Body: indexAtMost},
		simd.Kernel{Name: "MarkAtMost", Signature: "(bitmask []uint32, x []float64, limit float64)", Body: markAtMost},
	)
}

// combineRows takes eight columns at a time.
func combineRows(m *simd.Machine) {
	const shift, columns = 3, 8
	dst, data, stride, strips := m.Slice("dst"), m.Slice("data"), m.Len("dst"), m.Len("dst")
	m.ShiftRight(strips, shift)
	m.Repeat(strips, func() {
		rows, weights, sums := m.Slice("rows"), m.Slice("weights"), m.Zeros(columns)
		m.Repeat(m.Len("rows"), func() {
			row, weight := m.LoadInt32(rows), m.BroadcastFloat32(weights)
			m.Update(row, simd.MulInt, stride)
			for i, sum := range sums {
				m.AddTo(sum, m.Mul(weight, m.Load(m.ElementAddress(data, row).Offset(i*m.Lanes*m.Size))))
			}
			m.AdvanceBytes(rows, 4)
			m.AdvanceBytes(weights, 4)
		})
		for i, sum := range sums {
			m.Store(dst.Offset(i*m.Lanes*m.Size), sum)
		}
		m.AdvanceBy(dst, columns)
		m.AdvanceBy(data, columns)
	})
}

// emitAtMostBits returns a bit for each of the elements from x on that is at most limit.
func emitAtMostBits(m *simd.Machine, x simd.Address, count int, limit simd.Vec) simd.Int {
	return m.PackBits(count, func(part int) simd.Mask { return m.Compare(m.Load(m.RegisterAddress(x, part)), simd.AtMost, limit) })
}

// indexAtMost compares sixteen elements at a time, and the last few one by one.
func indexAtMost(m *simd.Machine) {
	const blockSize = 16
	x, n, limit := m.Slice("x"), m.Len("x"), m.Float("limit")
	m.ReturnFirstMatch(n, blockSize, func(offset simd.Int) simd.Int {
		return emitAtMostBits(m, m.ElementAddress(x, offset), blockSize, limit)
	}, func(offset simd.Int, done string) {
		m.Label("single")
		m.JumpIf(offset, simd.AtLeast, n, done)
		matchBits := m.PackBits(m.Lanes, func(int) simd.Mask { return m.Compare(m.Broadcast(m.ElementAddress(x, offset)), simd.AtMost, limit) })
		m.JumpIfConst(matchBits, simd.NotEqual, 0, done)
		m.AddConst(offset, 1)
		m.Jump("single")
	})
}

// markAtMost fills a word at a time.
func markAtMost(m *simd.Machine) {
	const wordBits = 32
	bitmask, x, limit := m.Slice("bitmask"), m.Slice("x"), m.Float("limit")
	m.Repeat(m.Len("bitmask"), func() {
		m.StoreInt32(bitmask, emitAtMostBits(m, x, wordBits, limit))
		m.AdvanceBytes(bitmask, wordBits/8)
		m.AdvanceBy(x, wordBits)
	})
}
