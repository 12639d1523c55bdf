// Command ranks generates the kernels that search the column-wise maximum of a subset of rows of integers.
package main

import (
	"github.com/phenoloom/phenoloom/internal/num/kernel/gen/simd"
)

// groupSize is the number of columns per word of the result.
const groupSize = 32

func main() {
	simd.Generate("ranks",
		simd.Kernel{
			Name: "FindFirstBelow", Float32: true, Body: firstBelow,
			Signature: "(data []int32, stride int, rows []int32, end int, limit int32) int",
		},
		simd.Kernel{
			Name: "MarkBetween", Float32: true, Body: markBetween,
			Signature: "(bitmask []uint32, data []int32, stride int, rows []int32, lo int32, hi int32)",
		},
	)
}

func firstBelow(m *simd.Machine) {
	data, stride, end, limit := m.Slice("data"), m.Int("stride"), m.Int("end"), m.Float("limit")
	m.AddConst(end, groupSize-1) // rows are padded to complete groups
	m.ReturnFirstMatch(end, groupSize, func(simd.Int) simd.Int {
		matchBits := emitLessThanBits(m, emitColumnMaxima(m, data, stride), limit)
		m.AdvanceBy(data, groupSize)
		return matchBits
	}, nil)
}

func markBetween(m *simd.Machine) {
	bitmask, data, stride, lo, hi := m.Slice("bitmask"), m.Slice("data"), m.Int("stride"), m.Float("lo"), m.Float("hi")
	m.Repeat(m.Len("bitmask"), func() {
		values := emitColumnMaxima(m, data, stride)
		matchBits := emitLessThanBits(m, values, hi)
		m.Update(matchBits, simd.XorInt, emitLessThanBits(m, values, lo))
		m.StoreInt32(bitmask, matchBits)
		m.AdvanceBy(bitmask, 1)
		m.AdvanceBy(data, groupSize)
	})
}

// emitColumnMaxima returns the maximum value that the rows have in each column of one group.
func emitColumnMaxima(m *simd.Machine, data simd.Address, stride simd.Int) []simd.Vec {
	rows, values := m.Slice("rows"), m.Zeros(groupSize)
	m.Repeat(m.Len("rows"), func() {
		row := m.LoadInt32(rows)
		m.Update(row, simd.MulInt, stride)
		for i, v := range values {
			m.ApplyInto(v, simd.MaxInt32, v, m.Load(m.RegisterAddress(m.ElementAddress(data, row), i)))
		}
		m.AdvanceBy(rows, 1)
	})
	return values
}

// emitLessThanBits returns a bit for each of the values that is less than limit.
func emitLessThanBits(m *simd.Machine, values []simd.Vec, limit simd.Vec) simd.Int {
	return m.PackBits(groupSize, func(part int) simd.Mask { return m.Compare(values[part], simd.Less, limit) })
}
