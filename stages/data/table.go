package data

import (
	"fmt"
	"math"
	"slices"
)

// A Table is a set of columns over the same rows. Its subject column, if it has one, is part of
// Rows and not of Columns.
type Table struct {
	Rows
	Columns []*Column `cbor:"Columns"`
}

// NewTable returns a table of new rows. Its length is that of the first column.
func NewTable(columns ...*Column) *Table {
	t := &Table{Columns: columns}
	if len(columns) > 0 {
		t.Len = columns[0].Len()
	}
	return t
}

// NewSubjectTable returns a table of new rows with the given subject column.
func NewSubjectTable(subject *Column, columns ...*Column) *Table {
	return &Table{Len: subject.Len(), Subject: subject, Columns: columns}
}

// TypeName implements [Value].
func (*Table) TypeName() string { return "table" }

// Table implements [Tabular].
func (t *Table) Table() *Table { return t }

// All returns every column, the subject first.
func (t *Table) All() []*Column {
	if t.Subject == nil {
		return t.Columns
	}
	return slices.Concat([]*Column{t.Subject}, t.Columns)
}

// Column returns the named column, which may be the subject, or nil if there is none.
// The engine has validated that every column named in a stage's parameters exists.
func (t *Table) Column(name string) *Column {
	if t.Subject != nil && t.Subject.Name == name {
		return t.Subject
	}
	for _, c := range t.Columns {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// Take returns the rows at the given indices, which must be distinct.
func (t *Table) Take(indices []int32) *Table {
	taken := &Table{Rows: t.Select(indices)}
	for _, c := range t.Columns {
		taken.Columns = append(taken.Columns, c.Take(indices))
	}
	return taken
}

// NumericValues returns the values of a column that is not dictionary-encoded, with NaN for missing values.
func (t *Table) NumericValues(name string) ([]float64, error) {
	c := t.Column(name)
	switch {
	case c == nil:
		return nil, fmt.Errorf("column %q does not exist", name)
	case c.Kind.IsDictionaryEncoded():
		return nil, fmt.Errorf("column %q has type %s, but a numeric type is required; "+
			"encode it with a normalize step, or declare its type in the read step", name, c.Kind)
	}
	return c.Values, nil
}

// Complete is like [Table.NumericValues], but returns an error for missing and infinite values.
func (t *Table) Complete(name string) ([]float64, error) {
	values, err := t.NumericValues(name)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(values, func(v float64) bool { return math.IsInf(v, 0) }); i >= 0 {
		return nil, fmt.Errorf("column %q is infinite in %s; filter out those rows first", name, t.FormatRowNumbers(i))
	}
	return values, t.RequireComplete(name)
}

// RequireComplete returns an error if the named column, of any kind, has missing values.
func (t *Table) RequireComplete(name string) error {
	var missingRows []int
	for c, i := t.Column(name), 0; i < t.Len; i++ {
		if c.IsMissing(i) {
			missingRows = append(missingRows, i)
		}
	}
	if len(missingRows) > 0 {
		return fmt.Errorf("column %q is missing in %s; impute it or filter those rows out first", name, t.FormatRowNumbers(missingRows...))
	}
	return nil
}

// Validate returns an error if the columns differ in length or have duplicate names.
func (t *Table) Validate() error {
	seen := make(map[string]bool, len(t.Columns))
	for _, c := range t.All() {
		if c.Len() != t.Len {
			return fmt.Errorf("column %q has %d values, but the table has %d rows", c.Name, c.Len(), t.Len)
		}
		if seen[c.Name] {
			return fmt.Errorf("duplicate column name %q; rename the column in the input data", c.Name)
		}
		seen[c.Name] = true
	}
	return nil
}
