package num

import (
	"slices"
	"testing"
)

func TestCombineRowsIsRepeatedAxpy(t *testing.T) {
	forEachLevel(t, func(t *testing.T) {
		r := NewRand(1)
		for count := range 30 {
			m := newRandomMatrix(r, 20, 8*(1+count%3))
			rows, weights, expected := make([]int32, count), make([]float32, count), make([]float64, m.Cols)
			for i := range rows {
				rows[i], weights[i] = int32(r.IntN(m.Rows)), float32(r.Normal())
				Axpy(float64(weights[i]), m.Row(int(rows[i])), expected)
			}
			actual := sampleNormals(r, m.Cols)
			if CombineRows(actual, m, rows, weights); !slices.Equal(actual, expected) {
				t.Fatalf("%d rows: got %v, expected %v", count, actual, expected)
			}
		}
	})
}

func TestIndexAtMost(t *testing.T) {
	forEachLevel(t, func(t *testing.T) {
		for n := range 40 {
			for expected := range n + 1 {
				x := slices.Repeat([]float64{2}, n+1)
				x[n], x[expected] = 0, float64(expected%2)
				if actual := IndexAtMost(x[:n], 1); actual != expected {
					t.Fatalf("of %d elements: got %d, expected %d", n, actual, expected)
				}
			}
		}
	})
}

func TestMarkAtMost(t *testing.T) {
	forEachLevel(t, func(t *testing.T) {
		r := NewRand(1)
		for n := range 130 {
			x, expected := make([]float64, n), make([]uint32, (n+31)/32)
			for i := range x {
				if x[i] = float64(r.IntN(3)); x[i] <= 1 {
					expected[i/32] |= 1 << (i % 32)
				}
			}
			if actual := MarkAtMost(slices.Repeat([]uint32{^uint32(0)}, 5), x, 1); !slices.Equal(actual, expected) {
				t.Fatalf("of %d elements: got %x, expected %x", n, actual, expected)
			}
		}
	})
}
