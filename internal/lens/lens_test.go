package lens

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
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

func computeMaxDifference(a, b []float64) float64 {
	if floats.HasNaN(a) || floats.HasNaN(b) {
		return math.Inf(1)
	}
	return floats.Distance(a, b, math.Inf(1))
}

func TestParse(t *testing.T) {
	for name, expected := range map[string]Function{"svd1": {SVD, 1}, "mds12": {MDS, 12}, "density": {Density, 0}} {
		if actual, ok := Parse(name); !ok || actual != expected {
			t.Errorf("Parse(%q) = %v, %v", name, actual, ok)
		}
	}
	for _, name := range []string{"svd", "svd0", "pca01", "mds1x", "age"} {
		if _, ok := Parse(name); ok {
			t.Errorf("Parse accepts %q", name)
		}
	}
}

func TestLensesOfThePaper(t *testing.T) {
	x, expected := metrictest.LoadVisits(t)
	actual := [][]float64{
		must(ComputeSVDScores(serial, x, 1))[0],
		must(metrictest.NewSpace(t, metric.Cosine, x).Eccentricities(serial)),
	}
	for l := range expected {
		// The file holds 12 significant digits.
		if d := computeMaxDifference(actual[l], expected[l]); d > 1e-11 {
			t.Errorf("lens%d is off by %g", l+1, d)
		}
	}
}

func TestMDSMatchesR(t *testing.T) {
	var reference struct {
		Cases []struct {
			Metric      metric.Metric
			Eigenvalues []float64
			Points      [][]float64
		}
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/cmdscale.json")), &reference); err != nil {
		t.Fatal(err)
	}
	visits, _ := metrictest.LoadVisits(t)
	inputs := map[metric.Metric]*num.Matrix{
		metric.Euclidean: metrictest.ReadColumns(t, "../../testdata/pbc_labs.csv", "log_bili", "albumin", "log_copper", "log_ast"),
		metric.Cosine:    visits.Slice(0, 200),
	}
	for _, c := range reference.Cases {
		s, k := metrictest.NewSpace(t, c.Metric, inputs[c.Metric]), len(c.Eigenvalues)
		for method, axes := range map[string][][]float64{
			"low-rank form":      must(ComputeMDS(serial, s, k)),
			"explicit distances": must(computeLandmarkMDS(serial, s, s.Rows(), k)),
		} {
			for a, axis := range axes {
				var expected []float64
				for _, point := range c.Points {
					expected = append(expected, point[a])
				}
				normalizeSign(expected)
				if d, value := computeMaxDifference(axis, expected), floats.Dot(axis, axis); d > 1e-7 || math.Abs(value-c.Eigenvalues[a]) > 1e-8 {
					t.Errorf("%s %s, axis %d: points off by %g; eigenvalue %v, expected %v", c.Metric, method, a+1, d, value, c.Eigenvalues[a])
				}
			}
		}
	}
}

// computeInnerProducts returns -½ J D² J and its eigenvalues, largest first.
func computeInnerProducts(s *metric.Space) (*mat.SymDense, []float64) {
	n, squares := s.Len(), metrictest.ComputeDistanceMatrix(s)
	floats.Mul(squares.Data, squares.Data)
	b, grand := mat.NewSymDense(n, nil), stat.Mean(squares.Data, nil)
	for i := range n {
		for j := range n {
			b.SetSym(i, j, (stat.Mean(squares.Row(i), nil)+stat.Mean(squares.Row(j), nil)-squares.At(i, j)-grand)/2)
		}
	}
	var eigen mat.EigenSym
	eigen.Factorize(b, false)
	values := eigen.Values(nil)
	slices.Reverse(values)
	return b, values
}

// Tied data has repeated eigenvalues, so the test checks the eigenvalue equation.
func TestMDSFindsLeadingEigenvectors(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, x := metrictest.DrawRows(t, 70)
		s, k := metrictest.NewSpace(t, m, x), rapid.IntRange(1, 4).Draw(t, "axes")
		b, values := computeInnerProducts(s)
		axes, err := ComputeMDS(serial, s, k)
		if rankErr, ok := errors.AsType[*RankError](err); ok {
			if rankErr.Rank >= k || rankErr.Rank < len(values) && values[rankErr.Rank] > 1e-9 || rankErr.Rank > 0 && values[rankErr.Rank-1] <= 0 {
				t.Fatalf("%v, but the eigenvalues are %v", err, values)
			}
			return
		} else if err != nil {
			t.Fatal(err)
		}
		for a, axis := range axes {
			image := mat.NewVecDense(len(axis), nil)
			image.MulVec(b, mat.NewVecDense(len(axis), axis))
			expected := floats.ScaleTo(make([]float64, len(axis)), values[a], axis)
			if computeMaxDifference(image.RawVector().Data, expected) > 1e-8 || math.Abs(floats.Dot(axis, axis)-values[a]) > 1e-8 {
				t.Fatalf("axis %d is not an eigenvector for eigenvalue %v", a+1, values[a])
			}
			if a > 0 && math.Abs(floats.Dot(axis, axes[a-1])) > 1e-8 {
				t.Fatalf("axes %d and %d are not orthogonal", a, a+1)
			}
			if slices.Max(axis) < -slices.Min(axis)*(1-1e-8) {
				t.Fatalf("the largest score of axis %d is negative", a+1)
			}
		}
	})
}

func TestMDSIsAccurateForCloseDirections(t *testing.T) {
	x := metrictest.GenerateRows(num.NewRand(1), 100, 4, 1000)
	floats.AddConst(1e4, x.Data)
	s := metrictest.NewSpace(t, metric.Cosine, x)
	actual, expected := must(ComputeMDS(serial, s, 1))[0], must(computeLandmarkMDS(serial, s, s.Rows(), 1))[0]
	if d := computeMaxDifference(actual, expected) / slices.Max(expected); d > 1e-8 {
		t.Errorf("off by %g of the largest score", d)
	}
}

// Landmarks that span a Euclidean space determine the coordinates of every other
// row. Only the rotation of the axes depends on the sample.
func TestLandmarkMDSPreservesDistances(t *testing.T) {
	x, _ := metrictest.LoadVisits(t)
	s := metrictest.NewSpace(t, metric.Euclidean, x.Slice(0, 600))
	projected := num.NewMatrix(s.Len(), x.Cols)
	for a, axis := range must(computeLandmarkMDS(serial, s, sampleRows(s.Len(), 50), x.Cols)) {
		for i, v := range axis {
			projected.Set(i, a, v)
		}
	}
	if d := computeMaxDifference(metrictest.ComputeDistanceMatrix(metrictest.NewSpace(t, metric.Euclidean, projected)).Data, metrictest.ComputeDistanceMatrix(s).Data); d > 1e-9 {
		t.Errorf("distances are off by %g", d)
	}
}

func TestSVDMatchesGonumOnWideUnscaledData(t *testing.T) {
	x := metrictest.GenerateRows(num.NewRand(1), 150, 120, 1000)
	for i := range x.Rows {
		x.Row(i)[0] *= 1000
	}
	var svd mat.SVD
	var u mat.Dense
	svd.Factorize(mat.NewDense(x.Rows, x.Cols, slices.Clone(x.Data)), mat.SVDThin)
	svd.UTo(&u)
	for a, actual := range must(ComputeSVDScores(serial, x, 4)) {
		expected := mat.Col(nil, a, &u)
		floats.Scale(svd.Values(nil)[a], expected)
		normalizeSign(expected)
		if d := computeMaxDifference(actual, expected); d > 1e-6 {
			t.Errorf("axis %d is off by %g", a+1, d)
		}
	}
}

func TestMeansOverDistances(t *testing.T) {
	for _, m := range metrictest.Metrics {
		s := metrictest.NewSpace(t, m, metrictest.GenerateRows(num.NewRand(1), metric.BatchSize+40, 5, 20))
		all, h := metrictest.ComputeDistanceMatrix(s), EstimateBandwidth(s)
		means, densities := make([]float64, s.Len()), make([]float64, s.Len())
		within := 0.0
		for i := range means {
			means[i] = stat.Mean(all.Row(i), nil)
			for _, d := range all.Row(i) {
				densities[i] += math.Exp(-d*d/(2*h*h)) / float64(s.Len())
				if d > 0 && d <= h {
					within++
				}
			}
		}
		if d := computeMaxDifference(must(ComputeMeanDistances(serial, s)), means); d > 1e-13 {
			t.Errorf("%s: mean distances are off by %g", m, d)
		}
		if d := computeMaxDifference(must(EstimateDensities(serial, s, h)), densities); d > 1e-13 {
			t.Errorf("%s: densities are off by %g", m, d)
		}
		if n := float64(s.Len()); math.Abs(within/n/math.Sqrt(n)-1) > 0.25 {
			t.Errorf("%s: a row has %v of %v rows within the bandwidth", m, within/n, n)
		}
		if floats.HasNaN(must(EstimateDensities(serial, s, 1e-200))) {
			t.Errorf("%s: bandwidth 1e-200 gives NaN", m)
		}
	}
}
