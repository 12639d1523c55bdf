package analysis

import (
	"strconv"

	"github.com/phenoloom/phenoloom/stages/data"
)

// TableBuilder builds a table from a slice, with one function per column.
type TableBuilder[T any] struct {
	items   []T
	Columns []*data.Column
}

// NewTableBuilder returns a builder with one row for each item.
func NewTableBuilder[T any](items []T) *TableBuilder[T] { return &TableBuilder[T]{items: items} }

// AddNumbers adds a column of numbers, in which NaN is a missing cell.
func (s *TableBuilder[T]) AddNumbers(name string, cell func(T) float64) {
	s.Columns = append(s.Columns, data.Numbers(name, Map(s.items, cell)))
}

// AddIntegers adds a column of integers.
func (s *TableBuilder[T]) AddIntegers(name string, cell func(T) int) {
	s.Columns = append(s.Columns, data.Integers(name, Map(s.items, cell)))
}

// AddCategories adds a categorical column whose levels are in order of first appearance.
func (s *TableBuilder[T]) AddCategories(name string, cell func(T) string) {
	texts := data.Texts(name, Map(s.items, cell))
	s.Columns = append(s.Columns, data.Categories(name, texts.Codes, texts.Levels))
}

// AddBooleans adds a boolean column.
func (s *TableBuilder[T]) AddBooleans(name string, cell func(T) bool) {
	s.Columns = append(s.Columns, data.Booleans(name, Map(s.items, cell)))
}

// Build returns a table of the columns added so far.
func (s *TableBuilder[T]) Build() *data.Table { return data.NewTable(s.Columns...) }

// Map returns the result of cell for each item.
func Map[T, C any](items []T, cell func(T) C) []C {
	cells := make([]C, len(items))
	for i, item := range items {
		cells[i] = cell(item)
	}
	return cells
}

// FormatConfidenceLevel formats 0.95 as "95%".
func FormatConfidenceLevel(confidence float64) string {
	return strconv.FormatFloat(100*confidence, 'g', 6, 64) + "%"
}
