package num

import (
	"math"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/internal/num/kernel"
)

func TestTilesMatchScalarLoop(t *testing.T) {
	forEachLevel(t, func(t *testing.T) {
		r := NewRand(1)
		for _, dims := range []int{1, 2, 7, 50} {
			m := &Matrix{Rows: 100, Cols: dims, Data: sampleNormals(r, 100*dims)}
			var rows []int32
			for _, row := range r.Perm(m.Rows) {
				rows = append(rows, int32(row))
			}
			tiles, x := NewTiles(m, rows), sampleNormals(r, dims)
			tiles.Copy(40, 99)
			rows[40] = rows[99]

			squares, absolutes := make([]float64, 3*TileWidth), make([]float64, 3*TileWidth)
			tiles.SquaredDifferences(squares, x, TileWidth)
			tiles.AbsoluteDifferences(absolutes, x, TileWidth, 1)
			for i, row := range rows[TileWidth:] {
				var square, absolute float64
				for k, y := range m.Row(int(row)) {
					square += float64((x[k] - y) * (x[k] - y))
					absolute += min(math.Abs(x[k]-y), 1)
				}
				if !hasSameBits(squares[i], square) || !hasSameBits(absolutes[i], absolute) {
					t.Fatalf("%d coordinates, point %d: got %v and %v, expected %v and %v", dims, i, squares[i], absolutes[i], square, absolute)
				}
			}
		}
	})
}

func TestSqrtSliceMatchesReference(t *testing.T) {
	forEachLevel(t, func(t *testing.T) {
		compareKernels(t,
			func(x, _ []float64) float64 { SqrtSlice(x); return 0 },
			func(x, _ []float64) float64 { kernel.SqrtSliceGo(x); return 0 })
	})
}

func TestExtremes(t *testing.T) {
	forEachLevel(t, func(t *testing.T) {
		r := NewRand(1)
		for n := 1; n < 100; n++ {
			x, best := sampleNormals(r, n), sampleNormals(r, n)
			x[r.IntN(n)], best[r.IntN(n)] = x[r.IntN(n)], math.Inf(1)
			if minimum, maximum := MinMax(x); minimum != slices.Min(x) || maximum != slices.Max(x) {
				t.Fatalf("MinMax(%v) = %v, %v", x, minimum, maximum)
			}
			for _, v := range append(x, 100) {
				if actual, expected := Index(x, v), slices.Index(x, v); actual != expected {
					t.Fatalf("Index(%v, %v) = %d, expected %d", x, v, actual, expected)
				}
			}
			expected := make([]float64, n)
			for i := range expected {
				expected[i] = min(best[i], x[i])
			}
			minimum, maximum := UpdateMinima(best, x)
			if !slices.Equal(best, expected) || minimum != slices.Min(expected) || maximum != slices.Max(x) {
				t.Fatalf("UpdateMinima returned %v, %v, %v; expected %v", best, minimum, maximum, expected)
			}
		}
	})
}
