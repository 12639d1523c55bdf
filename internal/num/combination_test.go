package num

import (
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/internal/num/kernel"
)

func TestAddSquaredCombination(t *testing.T) {
	forEachLevel(t, func(t *testing.T) {
		dst := []float64{1, 2}
		AddSquaredCombination(dst, []float64{2, -1}, &Matrix{3, 2, []float64{1, 2, 5, 0, 9, 9}})
		if !slices.Equal(dst, []float64{10, 18}) {
			t.Errorf("got %v, expected [10 18]", dst)
		}
		r := NewRand(1)
		for columns := range 40 {
			m := NewMatrix(2+columns%7, columns)
			for i := range m.Data {
				m.Data[i] = r.Normal()
			}
			weights := []float64{r.Normal(), r.Normal(), r.Normal(), r.Normal()}[:min(4, m.Rows)]
			actual, expected := slices.Clone(m.Row(0)), slices.Clone(m.Row(0))
			AddSquaredCombination(actual, weights, m)
			if kernel.AddSquaredCombinationGo(expected, weights, m.Data); !slices.Equal(actual, expected) {
				t.Fatalf("%d columns: got %v, expected %v", columns, actual, expected)
			}
		}
	})
}
