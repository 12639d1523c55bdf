package column

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A Placeholder is a value in a file, such as an age of 999, that probably means unknown and has not been declared missing or valid.
type Placeholder struct {
	Column string `cbor:"Column"` // the column's name in the read step
	Text   string `cbor:"Text"`   // the value in the file
	// Values lists, in ascending order, the values (or level codes) that it has become in the column that carries it.
	Values []float64 `cbor:"Values"`
}

// getValueOrCode returns the value or level code in row, or NaN if it is missing.
func (c *Column) getValueOrCode(row int) float64 {
	switch {
	case c.IsMissing(row):
		return math.NaN()
	case c.Kind.IsDictionaryEncoded():
		return float64(c.Codes[row])
	}
	return c.Values[row]
}

// FindPlaceholderRows returns the rows of c that hold a value of p, which is one of c.Placeholders.
func (c *Column) FindPlaceholderRows(p Placeholder) (rows []int32) {
	for row := range c.Len() {
		if _, found := slices.BinarySearch(p.Values, c.getValueOrCode(row)); found {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// ScanPlaceholderRows is [Column.FindPlaceholderRows] for a column that may be lazy.
func (c *Column) ScanPlaceholderRows(p Placeholder) (rows []int32, err error) {
	err = c.Scan(parallel.Workers{}, func(start int, batch *Column) error {
		for _, row := range batch.FindPlaceholderRows(p) {
			rows = append(rows, int32(start)+row)
		}
		return nil
	})
	return rows, err
}

// InheritPlaceholder records that the given rows of c were computed from p. It ignores rows that are
// missing or negative. c must not have been passed on yet.
func (c *Column) InheritPlaceholder(p Placeholder, rows []int32) {
	p.Values = nil
	for _, row := range rows {
		if row >= 0 && !c.IsMissing(int(row)) {
			p.Values = append(p.Values, c.getValueOrCode(int(row)))
		}
	}
	if slices.Sort(p.Values); p.Values != nil {
		p.Values = slices.Compact(p.Values)
		c.Placeholders = append(slices.Clip(c.Placeholders), p)
	}
}
