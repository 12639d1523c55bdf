package export

import (
	"bytes"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/all"
	"github.com/phenoloom/phenoloom/stages/data"
)

func encodeParquet(t *testing.T, columns ...*data.Column) []byte {
	t.Helper()
	var b bytes.Buffer
	if err := writeParquet(&b, columns); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func TestParquetKeepsTextExactly(t *testing.T) {
	expected := []string{"=1+1", "@x", " -A1 ", "042", "NA", "a\r\nb"}
	type row struct {
		Text string `parquet:"=text,optional"`
	}
	file := encodeParquet(t, data.Texts("=text", expected))
	rows, err := parquet.Read[row](bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	var actual []string
	for _, r := range rows {
		actual = append(actual, r.Text)
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Error(diff)
	}
}

// The digest changes with the library. Raise formatVersion when it does.
func TestParquetReadsBackAndHasFixedBytes(t *testing.T) {
	const rows = 40_000 // several pages
	random, rowIndices := num.NewRand(1), make([]int32, rows)
	noise := make([]float64, rows)
	for i := range rowIndices {
		rowIndices[i], noise[i] = int32(random.Float64()*4)-1, random.Float64()
	}
	columns := []*data.Column{
		data.Numbers("z", noise),
		data.Numbers("x", []float64{-1e-7, 1.5e300, math.Pi}).Take(rowIndices),
		data.Integers("n", []int{-3, 0, 1 << 49}).Take(rowIndices),
		data.Booleans("b", []bool{true, false, true}).Take(rowIndices),
		(&data.Column{Name: "day", Kind: data.Date, Values: []float64{-1, 0, 19782}}).Take(rowIndices),
		data.Categories("a.b c", rowIndices, []string{"Bern", "São Paulo", "Zürich"}),
	}
	file := encodeParquet(t, columns...)
	table, err := all.ReadFile(new(stages.Env), stages.NewMemoryFile("table.parquet", file))
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range table.Columns {
		if c.Name != columns[i].Name || !bytes.Equal(data.EncodeColumn(c), data.EncodeColumn(columns[i])) {
			t.Errorf("column %s comes back as another %s", columns[i].Name, c.Name)
		}
	}
	if actual := cache.Sum(file).String(); len(table.Columns) != len(columns) || actual != "801bd7e2bbda7ca8caebb20cc7a925e637c10003c5ddf2249bf62eb40e18d70b" {
		t.Errorf("%d columns, digest %s", len(table.Columns), actual)
	}
}
