package umap

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/metric/metrictest"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

var serial parallel.Workers

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestFitCurve(t *testing.T) {
	// From find_ab_params of umap-learn 0.5.12.
	for minDist, expected := range map[float64]Curve{
		0.1:  {1.5769434602697652, 0.8950608778515733},
		0.25: {1.1214363422305684, 1.057499876683671},
		1:    {0.11497568327441922, 1.929237144081752},
	} {
		if actual := FitCurve(minDist, 1); math.Abs(actual.A/expected.A-1) > 1e-4 || math.Abs(actual.B/expected.B-1) > 1e-4 {
			t.Errorf("min_dist %v: got %v, expected %v", minDist, actual, expected)
		}
	}
}

func TestFitCurveIsALeastSquaresMinimum(t *testing.T) {
	for _, spread := range []float64{0.1, 1, 10} {
		for ratio := 0.0; ratio <= 1; ratio += 0.125 {
			loss := func(c Curve) (sum float64) {
				for i := range 300 {
					d := 3 * spread * float64(i) / 299
					sum += math.Pow(1/(1+c.A*math.Pow(d, 2*c.B))-min(math.Exp(ratio-d/spread), 1), 2)
				}
				return sum
			}
			c := FitCurve(ratio*spread, spread)
			for _, perturbed := range []Curve{{c.A * 1.001, c.B}, {c.A / 1.001, c.B}, {c.A, c.B + 0.001}, {c.A, c.B - 0.001}} {
				if !(loss(c) < loss(perturbed)) || c.B > 2 || c.A < 1e-6 || c.A > 1e6 {
					t.Errorf("spread %v, min_dist %v: %v is not a minimum within the limits of num.Force", spread, ratio*spread, c)
				}
			}
		}
	}
}

func TestWeightsSumToTheLogOfTheNeighbourhood(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		distances := rapid.SliceOfNDistinct(rapid.IntRange(1, 100), 1, 60, rapid.ID).Draw(t, "distances")
		scale, scaled := rapid.SampledFrom([]float64{1e-100, 1, 1e50}).Draw(t, "scale"), []float64(nil)
		for _, d := range slices.Sorted(slices.Values(distances)) {
			scaled = append(scaled, scale*float64(d))
		}
		if weights := computeMemberships(scaled); weights[0] != 1 || math.Abs(num.Sum(weights)-math.Log2(float64(len(scaled)+1))) > 1e-5 {
			t.Fatalf("got %v", weights)
		}
	})
	for _, equal := range []float64{0, 2} {
		if actual := computeMemberships(slices.Repeat([]float64{equal}, 5)); slices.Min(actual) != 1 {
			t.Errorf("five neighbours at distance %v have weights %v", equal, actual)
		}
	}
}

func buildTestGraph(x *num.Matrix, k int) (*Neighborhoods, *Graph) {
	n := must(BuildNeighborhoods(serial, metric.NewEuclideanSpace(x), k, x.Rows))
	return n, must(n.BuildGraph(serial))
}

func TestGraphIsTheFuzzyUnion(t *testing.T) {
	const rows = 70
	n, g := buildTestGraph(metrictest.GenerateRows(num.NewRand(1), rows, 3, 1000), 8)
	var directed, actual [rows][rows]float64
	for v := range rows {
		for _, l := range n.getLinks(v) {
			directed[v][l.to()] = float64(l.weight())
		}
		targets, weights := g.edges(int32(v))
		for j, target := range targets {
			actual[v][target] += float64(weights[j])
		}
	}
	for i := range rows * rows {
		v, u := i/rows, i%rows
		if a, b := directed[v][u], directed[u][v]; math.Abs(actual[v][u]-(a+b-a*b)) > 1e-6 || actual[v][u] != actual[u][v] {
			t.Fatalf("%v and %v are joined as %v and %v", a, b, actual[v][u], actual[u][v])
		}
	}
	var stored Neighborhoods
	if err := stored.UnmarshalBinary(must(n.MarshalBinary())); err != nil || !reflect.DeepEqual(&stored, n) {
		t.Errorf("the neighbourhoods differ after an encoding round trip: %v", err)
	}
}

// sampleRectangles returns random points on well-separated 4 × 3 rectangles.
func sampleRectangles(sizes ...int) *num.Matrix {
	x, rng := &num.Matrix{Cols: 2}, num.NewRand(1)
	for p, size := range sizes {
		for range size {
			x.Rows, x.Data = x.Rows+1, append(x.Data, 100*float64(p)+4*rng.Float64(), 3*rng.Float64())
		}
	}
	return x
}

func TestEigenmapAgreesWithTheDenseSolver(t *testing.T) {
	_, g := buildTestGraph(sampleRectangles(200), 12)
	component := must(g.normalizeComponent(serial, g.Components()[0], make([]int32, g.rowCount())))
	expected := must(component.computeDenseEigenmap(3))
	for k, axis := range must(component.computeEigenmap(serial, 3, num.NewRand(1))) {
		if cosine := math.Abs(num.Dot(axis, expected[k])); cosine < 0.999 {
			t.Errorf("axis %d has the cosine %v with the true one", k, cosine)
		}
	}
}

func TestSparsificationPreservesEigenmap(t *testing.T) {
	_, g := buildTestGraph(sampleRectangles(3000), 40)
	sparse, rows := g.sparsifyEdges(), g.Components()[0]
	if len(sparse.targets) > len(g.targets)/2 {
		t.Errorf("%d of %d edges are left", len(sparse.targets), len(g.targets))
	}
	var before, after float64
	for _, v := range rows {
		before, after = before+g.degree(v), after+sparse.degree(v)
		targets, _ := sparse.edges(v)
		for _, target := range targets {
			if back, _ := sparse.edges(target); !slices.Contains(back, v) {
				t.Fatalf("the edge from %d to %d has no reverse edge", v, target)
			}
		}
	}
	if math.Abs(after/before-1) > 0.02 {
		t.Errorf("total edge weight changed from %v to %v", before, after)
	}
	axes := func(g *Graph) [][]float64 {
		return must(must(g.normalizeComponent(serial, rows, make([]int32, len(rows)))).computeEigenmap(serial, 2, num.NewRand(1)))
	}
	expected := axes(g)
	for k, axis := range axes(sparse) {
		if cosine := math.Abs(num.Dot(axis, expected[k])); cosine < 0.95 {
			t.Errorf("axis %d has the cosine %v with that of all edges", k, cosine)
		}
	}
}

func TestInitialLayoutSeparatesComponents(t *testing.T) {
	x := sampleRectangles(15, 300, 100)
	_, g := buildTestGraph(x, 12)
	components := g.Components()
	if len(components) != 3 {
		t.Fatalf("got %d components, expected 3", len(components))
	}
	for _, dimensions := range []int{1, 2, 14} {
		start := must(g.InitializeLayout(serial, components, dimensions, num.NewRand(1)))
		if _, started := buildTestGraph(start, 2); dimensions < 3 && slices.ContainsFunc(started.Components(), func(rows []int32) bool {
			return math.Abs(x.At(int(rows[0]), 0)-x.At(int(rows[len(rows)-1]), 0)) > 50
		}) {
			t.Errorf("in %d dimensions, the components overlap", dimensions)
		}
		first, long := extractColumns(start.Slice(15, 315), 0, 1)[0], extractColumns(x.Slice(15, 315), 0, 1)[0]
		if r := computeCorrelation(first, long); !(math.Abs(r) > 0.9) {
			t.Errorf("in %d dimensions, the first axis has correlation %v with the long side of the largest component", dimensions, r)
		}
	}
}

func computeCorrelation(a, b []float64) float64 {
	n := float64(len(a))
	return (num.Dot(a, b) - n*num.Mean(a)*num.Mean(b)) / (n - 1) / math.Sqrt(num.Variance(a)*num.Variance(b))
}

func TestNeighboursAreDrawnByWeight(t *testing.T) {
	const steps, offsets, lane = 3, 200, 5
	s, targets, weights := newSchedule(steps), []int32{0, 1, 2, 3, 4}, []float32{0.001, 1, 0.3, 0.69, 0.009}
	var means [5]float64
	for offset := range offsets {
		s.sampleNeighbors(lane, targets, weights, float64(offset)/offsets)
		var counts [5]float64
		for sample := range roundEpochs * steps {
			counts[s.getNeighbors(sample/steps, sample%steps)[lane]]++
		}
		for j, count := range counts {
			if expected := float64(weights[j]) / 2 * roundEpochs * steps; math.Abs(count-expected) > 1.001 {
				t.Fatalf("neighbour %d has %v samples, expected about %v", j, count, expected)
			}
			means[j] += count / offsets
		}
	}
	for j, mean := range means {
		if expected := float64(weights[j]) / 2 * roundEpochs * steps; math.Abs(mean-expected) > 0.01 {
			t.Errorf("neighbour %d has %v samples on average, expected %v", j, mean, expected)
		}
	}
}

func BenchmarkOptimize(b *testing.B) {
	_, g := buildTestGraph(metrictest.GenerateRows(num.NewRand(1), 6000, 8, 1000), 40)
	start := must(g.InitializeLayout(serial, g.Components(), 4, num.NewRand(1)))
	for b.Loop() {
		_ = Layout{FitCurve(0.25, 1), 500, 1, 5}.Optimize(serial, g, start, num.NewRand(1))
	}
}
