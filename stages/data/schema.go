package data

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/shift"
)

// A Distribution summarizes a column of a training cohort.
type Distribution = shift.Distribution

// A Schema is the static type of a value. A study is checked against schemas once before
// execution, and again, with the actual columns, before each task.
type Schema struct {
	// Lineage is the lineage of the entire value.
	Lineage
	// Columns lists a table's columns, excluding the subject. For a model it lists the output columns.
	Columns []ColumnSchema
	// IsOpen is set if the table may have additional columns that are known only after it is computed.
	IsOpen bool
	// Subject names the subject column of the value's rows, if they have one.
	Subject string
	// HasDuplicateSubjects is set if some subject is known to have multiple rows.
	HasDuplicateSubjects bool
	// Selection is the look-ahead of the conditions that decided which subjects the table has.
	Selection Lineage
	// Origin identifies the task that created the value's rows. It is empty if unknown.
	Origin string
	// HasMixedOrigins is set if the schema describes multiple values whose rows have different origins.
	HasMixedOrigins bool
	// HasMixedLabels is set if the schema describes multiple values that depend on the group labels of different fits.
	HasMixedLabels bool

	// RequiredColumns lists the input columns of a model, as they were when it was fitted.
	RequiredColumns []ColumnSchema
	// Training holds the distributions of those columns, once the model is fitted.
	Training []Distribution
	// KeepsInputColumns is set if applying a model preserves the other columns of the table.
	KeepsInputColumns bool
	// Axes names the axes that a reducer's input spans.
	Axes []string

	indexByName map[string]int // 1-based indices into Columns; see WithNameIndex
}

// A ColumnSchema is the schema of one column.
type ColumnSchema struct {
	Name string
	// ExpandsByLevel is set if, depending on the data, this is one column or one column Name=level per level.
	ExpandsByLevel bool
	// Probe finds the column's kind while a study is checked. It is nil if only a run can.
	Probe *KindProbe `cbor:"-" json:"-"`
	Lineage
}

// FindColumn returns the schema that matches the named column, which may be the subject.
// In an open schema every name matches.
func (s *Schema) FindColumn(name string) (ColumnSchema, bool) {
	if i := s.ColumnIndex(name); i >= 0 {
		return s.Columns[i], true
	}
	for end, r := range name {
		if r != '=' {
			continue
		}
		if i := s.ColumnIndex(name[:end]); i >= 0 && s.Columns[i].ExpandsByLevel {
			return ColumnSchema{Name: name, Lineage: s.Columns[i].Lineage}, true
		}
	}
	if name == s.Subject && name != "" {
		return ColumnSchema{Name: name}, true
	}
	return ColumnSchema{Name: name, Lineage: s.Lineage}, s.IsOpen
}

// ColumnIndex returns the index in Columns of the exact name, or -1.
func (s *Schema) ColumnIndex(name string) int {
	if s.indexByName == nil {
		return slices.IndexFunc(s.Columns, func(column ColumnSchema) bool { return column.Name == name })
	}
	return s.indexByName[name] - 1
}

// maxLinearSearchColumns is the column count up to which a linear search is faster than building a map.
const maxLinearSearchColumns = 32

// WithNameIndex returns a schema whose FindColumn takes constant time.
// Its Columns must then be modified only through PutColumns.
func (s *Schema) WithNameIndex() *Schema {
	if s == nil || len(s.Columns) <= maxLinearSearchColumns {
		return s
	}
	indexed := *s
	indexed.buildNameIndex()
	return &indexed
}

func (s *Schema) buildNameIndex() {
	s.indexByName = make(map[string]int, len(s.Columns))
	for i, column := range s.Columns {
		s.indexByName[column.Name] = i + 1
	}
}

// ColumnNames returns the names of the columns, excluding the subject.
func (s *Schema) ColumnNames() []string {
	names := make([]string, len(s.Columns))
	for i, column := range s.Columns {
		names[i] = column.Name
	}
	return names
}

// PutColumns appends columns, or replaces in place those whose name exists.
// One call with many columns is faster than many calls.
func (s *Schema) PutColumns(columns ...ColumnSchema) {
	if s.indexByName = nil; len(columns) > maxLinearSearchColumns {
		s.buildNameIndex()
	}
	for _, column := range columns {
		if i := s.ColumnIndex(column.Name); i >= 0 {
			s.Columns[i] = column
			continue
		}
		if s.Columns = append(s.Columns, column); s.indexByName != nil {
			s.indexByName[column.Name] = len(s.Columns)
		}
	}
	s.indexByName = nil
}
