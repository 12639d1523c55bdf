package neighbors

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/metric/metrictest"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

var serial parallel.Workers

// rankByDistance returns all other rows, sorted by their key from row.
func rankByDistance(s *metric.Space, row int32) []int32 {
	keys := s.Block(s.Rows()).Keys(new(metric.Buffer), row, 0, s.Len())
	others := slices.Delete(s.Rows(), int(row), int(row)+1)
	slices.SortStableFunc(others, func(a, b int32) int { return cmp.Compare(keys[a], keys[b]) })
	return others
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// An inverted file is exact if it probes every cell.
func TestSearchMatchesSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, x := metrictest.DrawRows(t, 200)
		if x.Rows < 2 {
			return
		}
		s, k := metrictest.NewSpace(t, m, x), rapid.IntRange(1, x.Rows-1).Draw(t, "k")
		index := must(New(serial, s, k, rapid.SampledFrom([]int{0, x.Rows}).Draw(t, "exact rows")))
		index.probes = len(index.cells)
		all := metrictest.ComputeDistanceMatrix(s)
		_ = index.SearchRows(serial, s.Rows(), k, func(i int, rows []int32, distances []float64) {
			if expected := rankByDistance(s, int32(i))[:k]; !slices.Equal(rows, expected) || distances[k-1] != all.At(i, int(rows[k-1])) {
				t.Fatalf("row %d: got %v at %v, expected %v", i, rows, distances, expected)
			}
		})
	})
}

// Under Gower, query rows must use the column ranges of the indexed space.
func TestSearchSpaceUsesIndexedScales(t *testing.T) {
	x := metrictest.GenerateRows(num.NewRand(1), 60, 5, 1000)
	for _, m := range metrictest.Metrics {
		s := metrictest.NewSpace(t, m, x)
		all := metrictest.ComputeDistanceMatrix(s)
		_ = NewExact(s).SearchSpace(serial, must(s.WithRows(x.Slice(7, 10))), 4, func(i int, rows []int32, distances []float64) {
			if rows[0] != int32(7+i) || !slices.Equal(rows[1:], rankByDistance(s, rows[0])[:3]) || distances[3] != all.At(7+i, int(rows[3])) {
				t.Errorf("%s, row %d: got %v at %v", m, i, rows, distances)
			}
		})
	}
}

func sampleNormalMatrix(rows, columns int) *num.Matrix {
	x, rng := num.NewMatrix(rows, columns), num.NewRand(1)
	for i := range x.Data {
		x.Data[i] = rng.Normal()
	}
	return x
}

func TestApproximateSearch(t *testing.T) {
	const k = 10
	s := metric.NewEuclideanSpace(sampleNormalMatrix(6000, 20))
	index, rows := must(New(serial, s, k, 1000)), SampleRows(s.Len(), 200)
	found, truth := must(index.listNeighbors(serial, rows, k)), must(NewExact(s).listNeighbors(serial, rows, k))
	hits := 0.0
	for i := range rows {
		for _, row := range truth[i] {
			if slices.Contains(found[i], row) {
				hits++
			}
		}
	}
	recall := must(index.Recall(serial, rows, k))
	if math.Abs(recall-hits/(200*k)) > 1e-12 || recall < 0.95 || recall == 1 {
		t.Errorf("recall is %v, and %v by counting; expected a value in [0.95, 1)", recall, hits/(200*k))
	}
	for i := range 20 {
		if single := must(index.listNeighbors(serial, rows[i:i+1], k))[0]; !slices.Equal(single, found[i]) {
			t.Errorf("alone, row %d has %v, and in a batch %v", rows[i], single, found[i])
		}
	}
	// The probed cells contain fewer than k rows.
	if actual, expected := must(index.listNeighbors(serial, rows[:1], 5900)), must(NewExact(s).listNeighbors(serial, rows[:1], 5900)); !slices.Equal(actual[0], expected[0]) {
		t.Error("a search for nearly all rows is not exact")
	}
}

func TestProbeCountAdaptsToDimension(t *testing.T) {
	const k = 10
	var probes []int
	for _, columns := range []int{2, 8} {
		s := metric.NewEuclideanSpace(sampleNormalMatrix(6000, columns))
		index := must(New(serial, s, k, 1000))
		if recall := must(index.Recall(serial, SampleRows(s.Len(), 500), k)); recall < 0.99 {
			t.Errorf("in %d dimensions the recall is %v", columns, recall)
		}
		probes = append(probes, index.probes)
	}
	if probes[0] != minProbes || probes[1] <= probes[0] || probes[1] > 50 {
		t.Errorf("got %v probes of 154 cells", probes)
	}
}

func TestCompareFollowsTheDefinition(t *testing.T) {
	const n, k = 90, 6
	original, mapped := metrictest.GenerateRows(num.NewRand(1), n, 4, 5), num.NewMatrix(n, 2)
	for i := range n {
		copy(mapped.Row(i), original.Row(i))
	}
	s := metric.NewEuclideanSpace(original)
	var excess, preserved float64
	for _, row := range s.Rows() {
		for _, neighbor := range rankByDistance(metric.NewEuclideanSpace(mapped), row)[:k] {
			if rank := 1 + slices.Index(rankByDistance(s, row), neighbor); rank > k {
				excess += float64(rank - k)
			} else {
				preserved++
			}
		}
	}
	actual, expected := must(ComputeFidelity(serial, s, mapped, s.Rows(), k)), Fidelity{1 - 2*excess/(n*k*(2*n-3*k-1)), preserved / (n * k)}
	if math.Abs(actual.Trustworthiness-expected.Trustworthiness) > 1e-12 || math.Abs(actual.Preserved-expected.Preserved) > 1e-12 {
		t.Errorf("got %v, expected %v", actual, expected)
	}
	if same := must(ComputeFidelity(serial, s, original, s.Rows(), k)); same != (Fidelity{1, 1}) {
		t.Errorf("the rows themselves score %v", same)
	}
}

func TestDistinct(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		_, x := metrictest.DrawRows(t, 100)
		if x.Data[0] == 0 {
			x.Data[0] = math.Copysign(0, -1)
		}
		firsts, sets := FindDistinctRows(x)
		for i, set := range sets {
			first := 0
			for !slices.Equal(x.Row(first), x.Row(i)) {
				first++
			}
			if firsts[set] != int32(first) {
				t.Fatalf("row %d is grouped with row %d, expected %d", i, firsts[set], first)
			}
		}
	})
}

func BenchmarkExact(b *testing.B) {
	s := metric.NewEuclideanSpace(sampleNormalMatrix(6000, 28))
	for b.Loop() {
		_ = NewExact(s).SearchRows(serial, s.Rows(), 39, func(int, []int32, []float64) {})
	}
}
