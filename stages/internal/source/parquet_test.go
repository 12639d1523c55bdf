package source

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/typeinfer"
)

// fixture returns a file that testdata/make.py wrote.
func fixture(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestParquetAsProgramsWriteIt(t *testing.T) {
	flat := []string{"bili", "cells", "site", "smoker", "seen"}
	readsAsClean(t, []saved{
		{name: "plain", content: fixture(t, "plain.parquet")},
		{name: "narrow", content: fixture(t, "narrow.parquet")},
		{name: "warehouse", content: fixture(t, "warehouse.parquet"), read: Read{Columns: flat}},
		{name: "stored numbers have no mark", content: fixture(t, "warehouse.parquet"), read: Read{Columns: flat, Decimal: all("comma")}},
	})
}

func TestParquetTextStaysText(t *testing.T) {
	s := Read{Columns: []string{"change", "code"}, Missing: by("change", []string{"-300"})}
	for kind, expected := range map[typeinfer.Kind]string{"": "text", typeinfer.Number: "number"} {
		s.Types = by("code", kind)
		result, _, err := run(t, s, fixture(t, "warehouse.parquet"))
		if err != nil {
			t.Fatal(err)
		}
		if actual := describe(result.Table); actual != "change number -0.25||0\ncode "+expected+" 250.1|42|401.9" {
			t.Errorf("got\n%s", actual)
		}
	}
}

// Stored numbers take a short cut past their spelling, which must change nothing.
func TestParquetNumbersReadAsTheirText(t *testing.T) {
	type row struct {
		X  *float64 `parquet:"x,optional"`
		N  int64    `parquet:"n"`
		ID int64    `parquet:"site_id"`
	}
	doubles := rapid.SampledFrom([]float64{0, math.Copysign(0, -1), 1, 99, -2.5, 0.1, 1e-9, 1e15, math.NaN(), math.Inf(1)})
	wholes := rapid.SampledFrom([]int64{0, -3, 99, 1e15 - 1, 1<<53 + 1})
	rapid.Check(t, func(r *rapid.T) {
		var stored strings.Builder
		text, file := "x,n,site_id\n", parquet.NewGenericWriter[row](&stored, parquet.MaxRowsPerRowGroup(2))
		for range rapid.IntRange(1, 4).Draw(r, "rows") {
			cells := row{rapid.Ptr(doubles, true).Draw(r, "x"), wholes.Draw(r, "n"), wholes.Draw(r, "id")}
			if cells.X != nil {
				text += fmt.Sprint(*cells.X)
			}
			text += fmt.Sprintf(",%d,%d\n", cells.N, cells.ID)
			if _, err := file.Write([]row{cells}); err != nil {
				r.Fatal(err)
			}
		}
		if err := file.Close(); err != nil {
			r.Fatal(err)
		}
		s := Read{
			Types:   all(rapid.SampledFrom([]typeinfer.Kind{"", typeinfer.Number, typeinfer.Integer}).Draw(r, "type")),
			Missing: all(rapid.SampledFrom([][]string{nil, {"99"}}).Draw(r, "missing")),
		}
		outcome := func(content string) string {
			result, warnings, err := run(t, s, content)
			if err != nil {
				return "refused"
			}
			return describe(result.Table) + describe(result.Profile) + warnings
		}
		if diff := cmp.Diff(outcome(text), outcome(stored.String())); diff != "" {
			r.Fatal(diff)
		}
	})
}

func TestParquetMistakes(t *testing.T) {
	plain := fixture(t, "plain.parquet")
	refuses(t, []wrong{
		{fixture(t, "warehouse.parquet"), Read{}, "column \"visits\" holds lists, records or other values that are no number, date or text; list the others under `columns`"},
		{plain[:len(plain)-20], Read{}, "damaged, cut short or encrypted"},
		{plain, Read{Header: 2}, "a Parquet file, to which `header` does not apply"},
		{plain, Read{Types: by("site", typeinfer.Number)}, `"Zürich" is not a number`},
	})
}

func TestDamagedParquetGivesAWholeTableOrAnError(t *testing.T) {
	plain := fixture(t, "plain.parquet")
	rapid.Check(t, func(r *rapid.T) {
		content := []byte(plain)
		content[rapid.IntRange(0, len(content)-1).Draw(r, "at")] ^= 1 << rapid.IntRange(0, 6).Draw(r, "bit")
		if result, _, err := run(t, Read{}, string(content)); err == nil {
			if err := result.Table.Validate(); err != nil {
				r.Fatal(err)
			}
		}
	})
}
