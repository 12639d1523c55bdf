package embedding

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/neighbors"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func readJSON[T any](t *testing.T, path string) (cases []T) {
	t.Helper()
	b, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(b, &cases)
	}
	if err != nil || len(cases) == 0 {
		t.Fatalf("%s has %d cases: %v", path, len(cases), err)
	}
	return cases
}

// loadDataset returns the features on which the reference implementations were run.
func loadDataset(t testing.TB, name string) *data.Table {
	t.Helper()
	read := func(path string, columns ...string) *data.Table {
		source := stagetest.ReadTable(t, path, "")
		table := source.With()
		for _, name := range columns {
			table.Columns = append(table.Columns, source.Column(name))
		}
		return table
	}
	switch name {
	case "digits":
		table := stagetest.ReadTable(t, "testdata/digits.csv", "")
		return table.With(table.Columns[:64]...)
	case "flchain":
		return standardizeTable(read("../../../testdata/flchain.csv", "age", "sample.yr", "kappa", "lambda", "flc.grp", "creatinine", "mgus"))
	case "pbc_labs":
		return read("../../../testdata/pbc_labs.csv", "log_bili", "albumin", "log_copper", "log_ast")
	case "mapper_pbcseq":
		return read("../../../testdata/mapper_pbcseq.csv", "age", "bili", "chol", "albumin", "alk.phos", "ast", "platelet", "protime")
	}
	return stagetest.ReadTable(t, "testdata/"+name+".csv", "")
}

// standardizeTable returns the z-scores of the complete rows.
func standardizeTable(t *data.Table) *data.Table {
	var complete []int32
	for i := range t.Len {
		if !slices.ContainsFunc(t.Columns, func(c *data.Column) bool { return c.IsMissing(i) }) {
			complete = append(complete, int32(i))
		}
	}
	t = t.Take(complete)
	for _, c := range t.Columns {
		mean, sd := num.Mean(c.Values), math.Sqrt(num.Variance(c.Values))
		for i, v := range c.Values {
			c.Values[i] = (v - mean) / sd
		}
	}
	return t
}

func newGeometry(t *data.Table, m metric.Metric) geometry.Geometry {
	g := geometry.Geometry{Data: t, Metric: m}
	for _, c := range t.Columns {
		g.Columns = append(g.Columns, c.Name)
	}
	return g
}

func newUMAP(t *data.Table) *UMAP {
	s := stagetest.New[UMAP](UMAPStage)
	s.Geometry = newGeometry(t, metric.Euclidean)
	return s
}

func fitUMAP(t testing.TB, s *UMAP) (*UMAPResult, *stages.Env) {
	t.Helper()
	env := stagetest.NewEnv(t)
	r, err := s.Run(env)
	if err != nil {
		t.Fatal(err)
	}
	return r, env
}

func tableToMatrix(t *data.Table) *num.Matrix {
	x := num.NewMatrix(t.Len, len(t.Columns))
	for j, c := range t.Columns {
		for i, v := range c.Values {
			x.Set(i, j, v)
		}
	}
	return x
}

func computeFidelity(t *testing.T, original, mapped *num.Matrix, rows []int32) neighbors.Fidelity {
	t.Helper()
	f, err := neighbors.ComputeFidelity(stagetest.NewEnv(t).Workers, metric.NewEuclideanSpace(original), mapped, rows, 15)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestUMAPMeetsReferenceFidelity(t *testing.T) {
	type floor struct {
		Data                           string
		Neighbors, Dimensions          int
		MinDist, Trustworthiness, Kept float64
	}
	for _, expected := range readJSON[floor](t, "testdata/umap.json") {
		t.Run(fmt.Sprint(expected.Data, expected.Dimensions), func(t *testing.T) {
			if testing.Short() && (expected.Data != "digits" || expected.Dimensions > 2) {
				t.Skip("slow under the race detector")
			}
			s := newUMAP(loadDataset(t, expected.Data))
			s.Neighbors, s.MinDist, s.Dimensions = expected.Neighbors, expected.MinDist, expected.Dimensions
			r, _ := fitUMAP(t, s)
			actual := computeFidelity(t, tableToMatrix(s.Data), tableToMatrix(r.Embedding), neighbors.SampleRows(s.Data.Len, s.Data.Len))
			t.Logf("%.4f", actual)
			if actual.Trustworthiness < expected.Trustworthiness || actual.Preserved < expected.Kept {
				t.Errorf("got %.4f, expected at least %v and %v", actual, expected.Trustworthiness, expected.Kept)
			}
			if math.Abs(*r.Trustworthiness-actual.Trustworthiness) > 0.005 || math.Abs(*r.NeighborsPreserved-actual.Preserved) > 0.02 {
				t.Errorf("the sample gives %.4f and %.4f, and all rows %.4f", *r.Trustworthiness, *r.NeighborsPreserved, actual)
			}
		})
	}
}

func estimateDimension(t *testing.T, table *data.Table, k ...int) (*DimensionResult, *stages.Env) {
	t.Helper()
	env := stagetest.NewEnv(t)
	r, err := (&Dimension{Geometry: newGeometry(table, metric.Euclidean), K: k}).Run(env)
	if err != nil {
		t.Fatal(err)
	}
	return r, env
}

func TestDimensionMatchesReference(t *testing.T) {
	type estimates struct {
		Data              string
		K                 []int
		Dimension, Median []float64
	}
	for _, expected := range readJSON[estimates](t, "testdata/dimension.json") {
		r, _ := estimateDimension(t, loadDataset(t, expected.Data), expected.K...)
		for name, values := range map[string][]float64{"dimension": expected.Dimension, "median": expected.Median} {
			if diff := cmp.Diff(values, r.Estimates.Column(name).Values, cmpopts.EquateApprox(1e-8, 0)); diff != "" {
				t.Errorf("%s, %s:\n%s", expected.Data, name, diff)
			}
		}
	}
}

// The reference implementation's estimate is 0 if there is one duplicate row.
func TestDimensionExcludesDuplicates(t *testing.T) {
	roll := loadDataset(t, "swiss_roll")
	expected, _ := estimateDimension(t, roll, 10)
	actual, env := estimateDimension(t, appendDuplicates(roll, 0, 10), 10)
	if actual.Dimension != expected.Dimension || actual.DistinctRows != 600 || len(env.Messages) != 1 {
		t.Errorf("got %v on %d rows with the warnings %v, expected %v", actual.Dimension, actual.DistinctRows, env.Messages, expected.Dimension)
	}
}

// The directions of points in 3D lie on a 2-sphere. Two rows that are parallel up to rounding must not affect the estimate.
func TestDimensionOfDirections(t *testing.T) {
	x, rng := num.NewMatrix(1000, 3), num.NewRand(1)
	for i := range x.Data {
		x.Data[i] = rng.Normal()
	}
	copy(x.Data, []float64{1, 2, 3, 1 + 1e-15, 2, 3})
	env := stagetest.NewEnv(t)
	r, err := (&Dimension{Geometry: newGeometry(matrixToTable(x), metric.Cosine), K: []int{20}}).Run(env)
	const expected = 2 * (20 - 2.0) / (20 - 1) // the limit of the harmonic mean of unbiased estimates
	if err != nil || math.Abs(r.Dimension-expected) > 0.05 || len(env.Messages) != 1 {
		t.Errorf("got %+v, %v, with the warnings %v", r, err, env.Messages)
	}
}
