// Command gram generates the kernel for one tile of a weighted Gram matrix.
package main

import (
	"github.com/phenoloom/phenoloom/internal/num/kernel/gen/simd"
)

// A tile and its operands fill the 16 registers of AVX2.
const tileRows, tileCols = 4, 8

func main() {
	simd.Generate("gram", simd.Kernel{
		Name:      "ComputeGramTile",
		Signature: "(t *[32]float64, left, right, weights []float64, stride, width int)",
		Body:      gramTile,
	})
}

// gramTile gives each element of the tile a lane, so each is summed in row order.
func gramTile(m *simd.Machine) {
	left, right, weight := m.Slice("left"), m.Slice("right"), m.Slice("weights")
	stride, width := m.Int("stride"), m.Int("width")
	parts, bytes := tileCols/m.Lanes, m.Lanes*m.Size

	inBounds := make([]simd.Mask, parts)
	for part := range inBounds {
		inBounds[part] = m.Below(part*m.Lanes, width)
	}
	sums := m.Zeros(tileRows * tileCols)
	m.Repeat(m.Len("weights"), func() {
		w, weighted := m.Broadcast(weight), make([]simd.Vec, parts)
		for part := range parts {
			weighted[part] = m.Mul(w, m.LoadWhere(inBounds[part], right.Offset(part*bytes)))
		}
		for i := range tileRows {
			x := m.Broadcast(left.Offset(i * m.Size))
			for part := range parts {
				m.AddTo(sums[i*parts+part], m.Mul(x, weighted[part]))
			}
		}
		m.Advance(left, stride)
		m.Advance(right, stride)
		m.AdvanceBy(weight, 1)
	})
	t := m.Pointer("t")
	for i, sum := range sums {
		m.Store(t.Offset(i*bytes), sum)
	}
}
