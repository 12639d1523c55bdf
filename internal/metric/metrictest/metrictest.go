// Package metrictest provides metric spaces for tests.
package metrictest

import (
	"encoding/csv"
	"os"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/num"
)

// Metrics lists every metric.
var Metrics = []metric.Metric{metric.Euclidean, metric.Cosine, metric.Manhattan, metric.Correlation, metric.Jaccard, metric.Gower}

// ReadColumns returns the named columns of a CSV file of numbers.
func ReadColumns(t testing.TB, path string, columns ...string) *num.Matrix {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	x := num.NewMatrix(len(records)-1, len(columns))
	for j, name := range columns {
		field := slices.Index(records[0], name)
		for i, record := range records[1:] {
			if x.Row(i)[j], err = strconv.ParseFloat(record[field], 64); err != nil {
				t.Fatal(err)
			}
		}
	}
	return x
}

// LoadVisits returns the features and the two lenses of testdata/mapper_pbcseq.csv,
// for a test that runs two directories below the module root.
func LoadVisits(t testing.TB) (features *num.Matrix, lenses [][]float64) {
	t.Helper()
	const path = "../../testdata/mapper_pbcseq.csv"
	return ReadColumns(t, path, "age", "bili", "chol", "albumin", "alk.phos", "ast", "platelet", "protime"),
		[][]float64{ReadColumns(t, path, "lens1").Data, ReadColumns(t, path, "lens2").Data}
}

// NewSpace returns the rows of x under m, which must be defined on them.
func NewSpace(t rapid.TB, m metric.Metric, x *num.Matrix) *metric.Space {
	t.Helper()
	s, err := metric.NewSpace(m, x, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// GenerateRows returns rows on which every metric is defined. Values are multiples of
// 1/steps in [0, 1], so a small steps produces ties and duplicates.
func GenerateRows(rng *num.Rand, rows, columns, steps int) *num.Matrix {
	x := num.NewMatrix(rows, columns)
	for i := range rows {
		for row := x.Row(i); slices.Min(row) == slices.Max(row); {
			for j := range row {
				row[j] = float64(rng.IntN(steps+1)) / float64(steps)
			}
		}
	}
	return x
}

// DrawRows returns a metric and up to maxRows random rows.
func DrawRows(t *rapid.T, maxRows int) (metric.Metric, *num.Matrix) {
	return rapid.SampledFrom(Metrics).Draw(t, "metric"), GenerateRows(
		num.NewRand(rapid.Uint64().Draw(t, "seed")),
		rapid.IntRange(1, maxRows).Draw(t, "rows"),
		rapid.IntRange(2, 6).Draw(t, "columns"),
		rapid.SampledFrom([]int{1, 2, 5, 1000}).Draw(t, "steps"))
}

// ComputeDistanceMatrix returns the matrix of all distances.
func ComputeDistanceMatrix(s *metric.Space) *num.Matrix {
	all, block := num.NewMatrix(s.Len(), s.Len()), s.Block(s.Rows())
	var buf metric.Buffer
	for _, row := range s.Rows() {
		for lo := 0; lo < s.Len(); lo += metric.BatchSize {
			copy(all.Row(int(row))[lo:], block.Distances(&buf, row, lo, s.Len()))
		}
	}
	return all
}
