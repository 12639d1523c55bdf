package num

import (
	"math"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/internal/num/kernel"
)

func sampleNormals32(r *Rand, n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(r.Normal())
	}
	return x
}

func TestWindowKernelsMatchReference(t *testing.T) {
	forEachLevel(t, func(t *testing.T) {
		r := NewRand(1)
		for _, n := range []int{0, 1, 7, 44} {
			const width = 3 * WindowWidth
			base, table, values, offsets := sampleNormals32(r, width), sampleNormals32(r, 500), sampleNormals32(r, n), make([]int32, n)
			for i := range offsets {
				offsets[i] = int32(r.IntN(len(table) - width + 1))
			}
			base[width-1] = float32(math.Inf(-1))
			actual, expected := make([]float32, width), make([]float32, width)
			SubtractWindows(actual, base, table, offsets, values, 1.7)
			if kernel.SubtractWindowsGo(expected, base, table, offsets, values, 1.7); !slices.Equal(actual, expected) {
				t.Fatalf("%d values: SubtractWindows differs from the reference implementation", n)
			}

			scores := slices.Clone(actual)
			var sums, referenceSums [kernel.ScoreLanes]float32
			maxScore := kernel.ExponentiateScores(actual, sums[:])
			if maxScore != kernel.ExponentiateScoresGo(expected, referenceSums[:]) || sums != referenceSums || !slices.Equal(actual, expected) {
				t.Fatalf("%d values: exponentiate differs from the reference implementation", n)
			}
			for j, weight := range actual {
				if exact := math.Exp(float64(scores[j] - maxScore)); math.Abs(float64(weight)-exact) > 3e-7 {
					t.Fatalf("%d values: weight %v, expected %v", n, weight, exact)
				}
			}
		}
	})
}

func TestSoftmaxDrawsInProportion(t *testing.T) {
	const draws, used = 100_000, 100
	r, scores, counts, total := NewRand(2), make([]float32, 2*WindowWidth), make([]float64, 2*WindowWidth), 0.0
	logs := append(sampleNormals32(r, used), slices.Repeat([]float32{float32(math.Inf(-1))}, len(scores)-used)...)
	for _, v := range logs {
		total += math.Exp(float64(v))
	}
	for range draws {
		copy(scores, logs)
		i, maxScore, sum := r.SampleSoftmax(scores)
		if counts[i]++; math.Abs(math.Exp(float64(maxScore))*float64(sum)/total-1) > 1e-6 {
			t.Fatalf("maxScore %v and total %v do not give %v", maxScore, sum, total)
		}
	}
	for i, actual := range counts {
		if expected := draws * math.Exp(float64(logs[i])) / total; math.Abs(actual-expected) > 4.5*math.Sqrt(expected) {
			t.Errorf("index %d was drawn %v times, expected about %.0f", i, actual, expected)
		}
	}
}
