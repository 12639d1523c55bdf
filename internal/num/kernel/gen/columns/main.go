// Command columns generates the kernels that give each column of a matrix a lane.
package main

import (
	"github.com/phenoloom/phenoloom/internal/num/kernel/gen/simd"
)

const tileShift, tileWidth = 5, 32 // num's TileWidth

func main() {
	simd.Generate("columns",
		simd.Kernel{Name: "VecMul", Signature: "(dst, v, x []float64)", Body: vecMul},
		simd.Kernel{Name: "ShiftColumns", Signature: "(maxScore, x []float64, rows int, floor float64)", Body: shiftColumns},
		simd.Kernel{Name: "ScaleColumns", Signature: "(maxProbability, x []float64, rows int)", Body: scaleColumns},
	)
}

// A tile is tileWidth neighboring columns of the matrix x.
type tile struct {
	*simd.Machine
	first        simd.Address
	rows, stride simd.Int
}

// forEachTile stores in the named slice, which has an element per column, the result of body for each tile.
func forEachTile(m *simd.Machine, name string, rows simd.Int, body func(t tile) []simd.Vec) {
	out, count, t := m.Slice(name), m.Len(name), tile{m, m.Slice("x"), rows, m.Len(name)}
	m.ShiftRight(count, tileShift)
	m.Repeat(count, func() {
		for i, v := range body(t) {
			m.Store(t.RegisterAddress(out, i), v)
		}
		m.AdvanceBy(out, tileWidth)
		m.AdvanceBy(t.first, tileWidth)
	})
}

// forEachRow calls body with the address of each row of the tile.
func (t tile) forEachRow(body func(row simd.Address)) {
	row := t.CopyAddress(t.first)
	t.Repeat(t.rows, func() {
		body(row)
		t.Advance(row, t.stride)
	})
}

func vecMul(m *simd.Machine) {
	forEachTile(m, "dst", m.Len("v"), func(t tile) []simd.Vec {
		v, sums := m.Slice("v"), m.Zeros(tileWidth)
		t.forEachRow(func(row simd.Address) {
			weight := m.Broadcast(v)
			for i, sum := range sums {
				m.AddTo(sum, m.Mul(weight, m.Load(t.RegisterAddress(row, i))))
			}
			m.AdvanceBy(v, 1)
		})
		return sums
	})
}

func shiftColumns(m *simd.Machine) {
	floor := m.Float("floor")
	forEachTile(m, "maxScore", m.Int("rows"), func(t tile) []simd.Vec {
		var maxima []simd.Vec
		for i := range tileWidth / m.Lanes {
			maxima = append(maxima, m.Load(t.RegisterAddress(t.first, i)))
		}
		t.forEachRow(func(row simd.Address) {
			for i, maxScore := range maxima {
				m.ApplyInto(maxScore, simd.Max, maxScore, m.Load(t.RegisterAddress(row, i)))
			}
		})
		t.forEachRow(func(row simd.Address) {
			for i, maxScore := range maxima {
				m.Store(t.RegisterAddress(row, i), m.Apply(simd.Max, m.Sub(m.Load(t.RegisterAddress(row, i)), maxScore), floor))
			}
		})
		return maxima
	})
}

func scaleColumns(m *simd.Machine) {
	forEachTile(m, "maxProbability", m.Int("rows"), func(t tile) []simd.Vec {
		sums := m.Zeros(tileWidth)
		t.forEachRow(func(row simd.Address) {
			for i, sum := range sums {
				m.AddTo(sum, m.Load(t.RegisterAddress(row, i)))
			}
		})
		for _, sum := range sums {
			m.ApplyInto(sum, simd.Div, m.Const(1), sum)
		}
		t.forEachRow(func(row simd.Address) {
			for i, reciprocal := range sums {
				m.Store(t.RegisterAddress(row, i), m.Mul(m.Load(t.RegisterAddress(row, i)), reciprocal))
			}
		})
		return sums
	})
}
