package num

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/phenoloom/phenoloom/internal/num/kernel"
)

// hasSameBits reports whether a and b are bit-identical, or both NaN.
func hasSameBits(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

func sampleNormals(r *Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = r.Normal()
	}
	return x
}

var specialValues = []float64{
	0, math.Copysign(0, -1), 1, -1, math.Inf(1), math.Inf(-1), math.NaN(),
	math.MaxFloat64, -math.MaxFloat64, 5e-324, -5e-324, 0x1p-1022,
}

func TestKernelsMatchReference(t *testing.T) {
	type vectorKernel func(x, y []float64) float64
	inPlace := func(f func(x, y []float64)) vectorKernel {
		return func(x, y []float64) float64 { f(x, y); return 0 }
	}
	kernels := map[string][2]vectorKernel{
		"sum": {
			func(x, _ []float64) float64 { return kernel.Sum(x) },
			func(x, _ []float64) float64 { return kernel.SumGo(x) },
		},
		"dot": {kernel.Dot, kernel.DotGo},
		"axpy": {
			inPlace(func(x, y []float64) { kernel.Axpy(0.3, x, y) }),
			inPlace(func(x, y []float64) { kernel.AxpyGo(0.3, x, y) }),
		},
		"rotate": {
			inPlace(func(x, y []float64) { kernel.Rotate(0.6, -0.8, x, y) }),
			inPlace(func(x, y []float64) { kernel.RotateGo(0.6, -0.8, x, y) }),
		},
		"exp": {inPlace(ExpSlice), inPlace(func(x, y []float64) { kernel.ExpSliceGo(x, y, Exp) })},
		"exp in index": {
			inPlace(func(x, _ []float64) { ExpSlice(x, x) }),
			inPlace(func(x, _ []float64) { kernel.ExpSliceGo(x, x, Exp) }),
		},
	}
	for name, pair := range kernels {
		t.Run(name, func(t *testing.T) {
			forEachLevel(t, func(t *testing.T) { compareKernels(t, pair[0], pair[1]) })
		})
	}
}

// compareKernels tests every short length at every alignment. The slices are part of
// one larger buffer, so out-of-bounds writes are detected too.
func compareKernels(t *testing.T, vectorKernel, reference func(x, y []float64) float64) {
	const half = 128
	r := NewRand(1)
	for n := range 100 {
		for offset := range 16 {
			actual := sampleNormals(r, 2*half)
			if offset >= 8 {
				for range 4 {
					actual[r.IntN(len(actual))] = specialValues[r.IntN(len(specialValues))]
				}
			}
			expected, second := slices.Clone(actual), half+r.IntN(8)
			a := vectorKernel(actual[offset:][:n], actual[second:][:n])
			b := reference(expected[offset:][:n], expected[second:][:n])
			if !hasSameBits(a, b) || !slices.EqualFunc(actual, expected, hasSameBits) {
				t.Fatalf("length %d at offset %d: kernel and reference differ (results %v and %v)", n, offset, a, b)
			}
		}
	}
}

func TestExpSliceMatchesExpOverItsRange(t *testing.T) {
	r := NewRand(2)
	x := append([]float64{expMin, expMax, 709.782712893384, 709.7827128933841, -745.1332191019411, -745.1332191019412}, specialValues...)
	for range 100_000 {
		x = append(x, 1500*r.Float64()-770)
	}
	forEachLevel(t, func(t *testing.T) {
		actual := make([]float64, len(x))
		ExpSlice(actual, x)
		for i, v := range x {
			if !hasSameBits(actual[i], Exp(v)) {
				t.Fatalf("at %v: ExpSlice gives %v, Exp %v", v, actual[i], Exp(v))
			}
		}
	})
}

func TestVectorsAgreeWithGonum(t *testing.T) {
	r := NewRand(3)
	for _, n := range []int{0, 1, 15, 16, 17, 1000, 5000} {
		x, y := sampleNormals(r, n), sampleNormals(r, n)
		if actual, expected := Sum(x), floats.Sum(x); math.Abs(actual-expected) > 1e-12 {
			t.Errorf("Sum of %d = %v, expected %v", n, actual, expected)
		}
		if actual, expected := Dot(x, y), floats.Dot(x, y); math.Abs(actual-expected) > 1e-12 {
			t.Errorf("Dot of %d = %v, expected %v", n, actual, expected)
		}
		expected := floats.AddScaledTo(make([]float64, n), y, -1.5, x)
		if Axpy(-1.5, x, y); !floats.EqualApprox(y, expected, 1e-15) {
			t.Errorf("Axpy of %d differs", n)
		}
	}
}

func TestLongSumIsAccurate(t *testing.T) {
	if actual := Sum(slices.Repeat([]float64{0.1}, 1_000_000)); math.Abs(actual/1e5-1) > 5e-15 {
		t.Errorf("a million tenths sum to %v", actual)
	}
}

// recoverPanic returns what f panics with, or nil.
func recoverPanic(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func TestKernelsPanicOnLengthMismatch(t *testing.T) {
	two, three := make([]float64, 2), make([]float64, 3)
	short := &Matrix{Rows: 2, Cols: 3, Data: three}
	for name, call := range map[string]func(){
		"Dot":            func() { Dot(three, two) },
		"Axpy":           func() { Axpy(1, three, two) },
		"ExpSlice":       func() { ExpSlice(two, three) },
		"MulVec result":  func() { MulVec(three, NewMatrix(2, 3), three) },
		"MulVec operand": func() { MulVec(two, NewMatrix(2, 3), two) },
		"MulVec data":    func() { MulVec(two, short, three) },
		"Gram result":    func() { Gram(NewMatrix(2, 2), NewMatrix(2, 3), nil) },
		"Gram weights":   func() { Gram(NewMatrix(3, 3), NewMatrix(2, 3), three) },
		"Gram data":      func() { Gram(NewMatrix(3, 3), short, nil) },
	} {
		if recoverPanic(call) == nil {
			t.Errorf("%s: no panic", name)
		}
	}
}

func BenchmarkVector(b *testing.B) {
	for _, n := range []int{20, 1024} {
		x, y := sampleNormals(NewRand(1), n), sampleNormals(NewRand(2), n)
		for _, vectorKernel := range []struct {
			name string
			run  func()
		}{
			{"Sum", func() { Sum(x) }},
			{"Dot", func() { Dot(x, y) }},
			{"Axpy", func() { Axpy(1e-9, x, y) }},
			{"ExpSlice", func() { ExpSlice(y, x) }},
		} {
			b.Run(fmt.Sprint(vectorKernel.name, "/", n), func(b *testing.B) { benchmarkLevels(b, vectorKernel.run) })
		}
	}
}

func benchmarkLevels(b *testing.B, run func()) {
	forEachLevel(b, func(b *testing.B) {
		for b.Loop() {
			run()
		}
	})
}
