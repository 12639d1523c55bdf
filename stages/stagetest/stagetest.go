// Package stagetest provides helpers for testing a stage without a study.
package stagetest

import (
	"encoding/csv"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// New returns the struct of a stage with its default values set.
func New[S any](d *stages.Definition) *S { return d.New().(*S) }

// NewEnv returns an environment with two cores, one of which is acquired for the test.
func NewEnv(t testing.TB) *stages.Env {
	t.Helper()
	cores := parallel.NewCores(2)
	if err := cores.Acquire(t.Context()); err != nil {
		t.Fatal(err)
	}
	makeTempDir := func() (string, error) { return t.TempDir(), nil }
	return &stages.Env{Workers: cores.Workers(t.Context()), Seed: 1, MakeTempDir: makeTempDir}
}

// ParseExpr parses an expression.
func ParseExpr(t testing.TB, source string) stages.Expr {
	t.Helper()
	var e stages.Expr
	if err := e.UnmarshalText([]byte(source)); err != nil {
		t.Fatal(err)
	}
	return e
}

// NewFile returns a file parameter with the given name and content.
func NewFile(name, content string) stages.File {
	return stages.NewMemoryFile(name, []byte(content))
}

// ReadTable is like [ParseTable] for the file at path.
func ReadTable(t testing.TB, path, subject string) *data.Table {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return ParseTable(t, string(content), subject)
}

// ParseTable parses well-formed CSV text. A column is numeric if all its cells are, and otherwise
// a category with sorted levels. subject names the subject column, and may be empty.
func ParseTable(t testing.TB, text, subject string) *data.Table {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(strings.TrimSpace(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	table := &data.Table{Len: len(records) - 1}
	for j, name := range records[0] {
		cells := make([]string, table.Len)
		for i := range cells {
			cells[i] = strings.TrimSpace(records[i+1][j])
		}
		if name == subject {
			table.Subject = data.Texts(name, cells)
		} else {
			table.Columns = append(table.Columns, parseColumn(name, cells))
		}
	}
	return table
}

func parseColumn(name string, cells []string) *data.Column {
	values := make([]float64, len(cells))
	for i, cell := range cells {
		var err error
		if cell == "" {
			values[i] = math.NaN()
		} else if values[i], err = strconv.ParseFloat(cell, 64); err != nil {
			return data.Texts(name, cells).AsCategory()
		}
	}
	return data.Numbers(name, values)
}

// FormatCells returns the cells of c as they would be written to a file.
func FormatCells(c *data.Column) []string {
	cells := make([]string, c.Len())
	for i := range cells {
		cells[i] = c.At(i).String()
	}
	return cells
}
