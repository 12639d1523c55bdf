package num

import (
	"math"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/internal/num/kernel"
)

func TestColumnKernels(t *testing.T) {
	forEachLevel(t, func(t *testing.T) {
		r := NewRand(1)
		for _, rows := range []int{1, 2, 15, 50} {
			const cols = 3 * TileWidth
			m, v := &Matrix{Rows: rows, Cols: cols, Data: sampleNormals(r, rows*cols)}, sampleNormals(r, rows)
			m.Data[5] = -1000
			actual, expected := make([]float64, cols), make([]float64, cols)
			VecMul(actual, v, m)
			if kernel.VecMulGo(expected, v, m.Data); !slices.EqualFunc(actual, expected, hasSameBits) {
				t.Fatalf("%d rows: VecMul differs from the reference implementation", rows)
			}

			logs, reference := slices.Clone(m.Data), slices.Clone(m.Data)
			maxScore, maxProbability := make([]float64, cols), make([]float64, cols)
			SoftmaxColumns(m, maxScore, maxProbability)
			kernel.ShiftColumnsGo(expected, reference, rows, -300)
			ExpSlice(reference, reference)
			kernel.ScaleColumnsGo(actual, reference, rows)
			if !slices.EqualFunc(slices.Concat(m.Data, maxScore, maxProbability), slices.Concat(reference, expected, actual), hasSameBits) {
				t.Fatalf("%d rows: SoftmaxColumns differs from the reference implementation", rows)
			}
			for i, p := range m.Data {
				if expected := math.Exp(logs[i] - maxScore[i%cols] + math.Log(maxProbability[i%cols])); math.Abs(p-expected) > 1e-14 {
					t.Fatalf("%d rows: probability %v, expected %v", rows, p, expected)
				}
			}
		}
	})
}
