package num

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

// assertUniform fails if a two-sided chi-squared test rejects a uniform distribution
// of counts. The seeds are fixed, so the outcome is deterministic.
func assertUniform(t *testing.T, name string, counts []float64) {
	t.Helper()
	expected, statistic := Mean(counts), 0.0
	for _, c := range counts {
		statistic += (c - expected) * (c - expected) / expected
	}
	if p := (distuv.ChiSquared{K: float64(len(counts) - 1)}).Survival(statistic); !(1e-5 < p && p < 1-1e-5) {
		t.Errorf("%s: chi-squared is %.1f over %d cells, p = %.2g", name, statistic, len(counts), p)
	}
}

func sampleHistogram(draws, cells int, cell func() int) []float64 {
	counts := make([]float64, cells)
	for range draws {
		counts[cell()]++
	}
	return counts
}

func TestVariatesFollowTheirDistributions(t *testing.T) {
	r := NewRand(1)
	check := func(name string, draw func() float64, cdf func(float64) float64) {
		// Pairs also detect serial dependence.
		digit := func() int { return int(16 * cdf(draw())) }
		assertUniform(t, name, sampleHistogram(40_000, 256, func() int { return 16*digit() + digit() }))
	}
	check("Float64", r.Float64, distuv.UnitUniform.CDF)
	check("Normal", r.Normal, distuv.UnitNormal.CDF)
	check("ChiSquare", func() float64 { return r.ChiSquare(7) }, distuv.ChiSquared{K: 7}.CDF)
	for _, shape := range []float64{0.05, 0.5, 1, 2.5, 300} {
		check(fmt.Sprint("Gamma ", shape), func() float64 { return r.Gamma(shape) }, distuv.Gamma{Alpha: shape, Beta: 1}.CDF)
	}
}

func TestNormalTailProbability(t *testing.T) {
	const n = 1_000_000
	r, tailCount := NewRand(2), 0.0
	for range n {
		if math.Abs(r.Normal()) > 3.5 {
			tailCount++
		}
	}
	if expected := 2 * n * distuv.UnitNormal.Survival(3.5); math.Abs(tailCount-expected) > 4*math.Sqrt(expected) {
		t.Errorf("%v draws lie beyond 3.5, expected about %.0f", tailCount, expected)
	}
}

func TestRelatedStreamsAreIndependent(t *testing.T) {
	root := NewRand(0)
	for name, pair := range map[string]func(i uint64) (a, b *Rand){
		"next seed":        func(i uint64) (a, b *Rand) { return NewRand(2 * i), NewRand(2*i + 1) },
		"siblings":         func(i uint64) (a, b *Rand) { return root.Split(2 * i), root.Split(2*i + 1) },
		"cousins":          func(i uint64) (a, b *Rand) { return root.Split(i).Split(1), root.Split(i + 1).Split(0) },
		"parent and child": func(i uint64) (a, b *Rand) { return NewRand(i), NewRand(i).Split(0) },
		"swapped path":     func(i uint64) (a, b *Rand) { return root.Split(i + 1).Split(0), root.Split(0).Split(i + 1) },
		"seed and index":   func(i uint64) (a, b *Rand) { return NewRand(i + 1).Split(0), NewRand(0).Split(i + 1) },
		"one stream":       func(uint64) (a, b *Rand) { return root, root },
	} {
		counts := [16][256]float64{}
		for i := range uint64(20_000) {
			a, b := pair(i)
			x, y := a.Uint64(), b.Uint64()
			for digit := range counts {
				counts[digit][x>>(4*digit)%16*16+y>>(4*digit)%16]++
			}
		}
		for digit := range counts {
			assertUniform(t, fmt.Sprint(name, ", hex digit ", digit), counts[digit][:])
		}
	}
}

func TestSplitNeitherReadsNorAdvancesCounter(t *testing.T) {
	r, reference := NewRand(3), NewRand(3)
	early := r.Split(5).Uint64()
	if r.Uint64() != reference.Uint64() {
		t.Error("Split advanced the parent stream")
	}
	if r.Split(5).Uint64() != early {
		t.Error("the child depends on the parent's position")
	}
}

func TestIntNIsUnbiased(t *testing.T) {
	r := NewRand(4)
	assertUniform(t, "small", sampleHistogram(50_000, 37, func() int { return r.IntN(37) }))
	// Without rejection, residues of this bound would come up as 3 : 3 : 2.
	assertUniform(t, "large", sampleHistogram(50_000, 3, func() int { return r.IntN(3*(math.MaxInt/4+1)) % 3 }))
}

func TestPermIsUniform(t *testing.T) {
	r := NewRand(5)
	var seen [][]int
	assertUniform(t, "Perm", sampleHistogram(24_000, 24, func() int {
		p := r.Perm(4)
		if i := slices.IndexFunc(seen, func(q []int) bool { return slices.Equal(p, q) }); i >= 0 {
			return i
		}
		seen = append(seen, p)
		return len(seen) - 1
	}))
}

func TestRandInvalidArguments(t *testing.T) {
	r := NewRand(6)
	for _, shape := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		if actual := r.Gamma(shape); !math.IsNaN(actual) {
			t.Errorf("Gamma(%v) = %v", shape, actual)
		}
	}
	if recoverPanic(func() { r.IntN(0) }) == nil {
		t.Error("IntN(0) did not panic")
	}
}

func BenchmarkRand(b *testing.B) {
	r := NewRand(1)
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"Float64", func() { r.Float64() }},
		{"IntN", func() { r.IntN(1000) }},
		{"Normal", func() { r.Normal() }},
		{"Gamma", func() { r.Gamma(2.5) }},
		{"Split", func() { r.Split(7).Uint64() }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.run()
			}
		})
	}
}

func TestSampleWeighted(t *testing.T) {
	const draws = 40_000
	r, weights := NewRand(1), []float64{0, 1, 0, 3, 0}
	counts := make([]float64, len(weights))
	for range draws {
		counts[r.SampleWeighted(weights)]++
	}
	if counts[1]+counts[3] != draws || math.Abs(counts[1]/draws-0.25) > 0.01 {
		t.Errorf("weights %v were drawn %v times", weights, counts)
	}
	if actual := r.SampleWeighted([]float64{0, 0}); actual != 0 {
		t.Errorf("zero weights gave %d, expected 0", actual)
	}
}
