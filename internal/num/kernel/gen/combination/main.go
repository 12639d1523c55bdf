// Command combination generates the kernel that squares a linear combination of rows.
package main

import (
	"github.com/phenoloom/phenoloom/internal/num/kernel/gen/simd"
)

func main() {
	simd.Generate("combination", simd.Kernel{
		Name:      "AddSquaredCombination",
		Signature: "(dst, weights, rows []float64)",
		Body:      addSquaredCombination,
	})
}

// addSquaredCombination gives each column a lane, so each is summed in row order.
func addSquaredCombination(m *simd.Machine) {
	dst, weights, rows := m.Slice("dst"), m.Slice("weights"), m.Slice("rows")
	columns, terms := m.Len("dst"), m.Len("weights")
	m.Sweep(columns, m.Lanes, func(s simd.Span) {
		weight, row := m.CopyAddress(weights), m.CopyAddress(rows)
		sum := m.Zeros(m.Lanes)[0]
		m.Repeat(terms, func() {
			m.AddTo(sum, m.Mul(m.Broadcast(weight), s.Load(row)))
			m.AdvanceBy(weight, 1)
			m.Advance(row, columns)
		})
		s.Store(dst, m.Add(s.Load(dst), m.Mul(sum, sum)))
	})
}
