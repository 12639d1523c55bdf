package tables

import (
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// PivotStage is the stage pivot.
var PivotStage = stages.Define(stages.Info{
	Name: "pivot", Version: 1, Summary: "Reshapes a table from long format (a row per measurement) to wide format (a column per variable), or back.",
	PropagatesPlaceholders: true,
}, (*Pivot).Run)

// Pivot converts a table between long and wide format.
type Pivot struct {
	Data *data.Table `key:"data" doc:"The table to reshape."`

	To     string         `key:"to" doc:"The format of the result." default:"wide" oneof:"wide long"`
	By     stages.Columns `key:"by" doc:"The columns that identify a wide row, besides the subject." optional:"true"`
	Names  string         `key:"names" doc:"The long table's column of variable names." default:"name"`
	Values string         `key:"values" doc:"The long table's column of values." default:"value"`
	// Columns lists column names of data for to: long, and levels for to: wide, so Check reads them itself.
	Columns []string `key:"columns" doc:"The wide table's columns. By default every name that occurs or, to long, every column not under by." optional:"true"`

	Repeats string        `key:"repeats" doc:"To wide: how to combine multiple values for one cell." default:"refuse" oneof:"refuse first last mean median min max sum count mode"`
	Order   stages.Column `key:"order" doc:"To wide: the column that orders multiple values, for first and last." optional:"true"`
	Fill    *float64      `key:"fill" doc:"To wide: the value of a cell with no input row; by default it is missing."`
	Missing string        `key:"missing" doc:"To long: whether a missing value gets a row." default:"keep" oneof:"keep drop"`
}

// PivotResult is the result of [Pivot].
type PivotResult struct {
	Table              *data.Table `key:"table" doc:"The subject and the columns under by, then the wide columns, or the names and the values." subjects:"data"`
	RowCount           int         `key:"rows" doc:"The number of rows in the result."`
	ColumnCount        int         `key:"columns" doc:"The number of wide columns." uncounted:"true"`
	DroppedRowCount    int         `key:"dropped" doc:"The number of long rows dropped: those whose name is missing or not under columns, or with missing: drop those with a missing value."`
	DuplicateCellCount int         `key:"repeated" doc:"The number of wide cells with multiple input rows."`
	EmptyCellCount     int         `key:"absent" doc:"The number of wide cells with no input row."`
}

// listKeys returns the columns that identify a wide row.
func (s *Pivot) listKeys(subject string) []string {
	if subject == "" || slices.Contains(s.By, subject) {
		return s.By
	}
	return slices.Concat([]string{subject}, s.By)
}

// Check implements [stages.Checker].
func (s *Pivot) Check(c *stages.Check) {
	in := c.Input("data")
	keys := s.listKeys(in.Subject)
	for _, key := range keys {
		if columnSchema, _ := in.FindColumn(key); key != in.Subject {
			c.EmitSchemas("table", columnSchema)
		}
	}
	for i, name := range s.Columns {
		if slices.Index(s.Columns, name) < i || slices.Contains(keys, name) {
			c.Report(stages.Diagnostic{Key: "columns", Token: name, Message: fmt.Sprintf("duplicate column name %q in the wide table", name)})
		}
	}
	if s.Names == s.Values || slices.Contains(keys, s.Names) || slices.Contains(keys, s.Values) {
		c.Errorf("", "names, values, the subject and the columns under by must all differ")
	}
	if s.To == "long" {
		s.checkLong(c, in)
		return
	}
	if len(keys) == 0 && !in.IsOpen {
		c.Errorf("", "%v", errNoGroups)
	}
	if s.Missing != "keep" {
		c.Errorf("missing", "missing requires to: long")
	}
	c.Read("names", "data", s.Names)
	c.Read("values", "data", s.Values)
	for _, name := range s.Columns {
		c.EmitSchemas("table", data.ColumnSchema{Name: name, Lineage: c.LineageOf("names", "values", "order")})
	}
	c.Output("table").IsOpen = len(s.Columns) == 0
}

func (s *Pivot) checkLong(c *stages.Check, in *data.Schema) {
	if s.Repeats != "refuse" || s.Order != "" || s.Fill != nil {
		c.Errorf("to", "repeats, order and fill require to: wide")
	}
	columns := s.selectWideColumns(in.ColumnNames())
	if len(columns) == 0 && !in.IsOpen {
		c.Errorf("", "no columns remain to convert to rows; list fewer under by")
	}
	c.EmitSchemas("table", data.ColumnSchema{Name: s.Names}, data.ColumnSchema{Name: s.Values, Lineage: c.Read("columns", "data", columns...)})
}

// selectWideColumns returns the columns that become rows, given all column names of the table.
func (s *Pivot) selectWideColumns(all []string) []string {
	if len(s.Columns) > 0 {
		return s.Columns
	}
	return slices.DeleteFunc(all, func(name string) bool { return slices.Contains(s.By, name) })
}

// Memory implements [stages.Sizer]. A wide table can be far larger than the long one, if most cells are empty.
func (s *Pivot) Memory() (bytes int64, advice string) {
	const bytesPerCell, bytesPerLongRow = 20, 48 // a cell also has an index and an encoded copy
	keys := s.listKeys(getSubjectName(s.Data))
	advice = "list only the columns that you need under columns"
	if s.To == "long" {
		return int64(s.Data.Len) * int64(len(s.Data.Columns)-len(s.By)) * bytesPerCell * int64(len(keys)+2), advice
	}
	columns := len(s.Columns)
	if columns == 0 {
		columns = len(s.Data.Column(s.Names).AsCategory().Levels)
	}
	if len(keys) == 0 || columns > maxWideColumns {
		return 0, advice // Run reports the error
	}
	return int64(countGroups(s.Data, keys...))*int64(columns)*bytesPerCell + int64(s.Data.Len)*bytesPerLongRow, advice
}

// Run reshapes the table.
func (s *Pivot) Run(env *stages.Env) (*PivotResult, error) {
	if s.To == "long" {
		return s.pivotLong()
	}
	return s.pivotWide(env)
}

// pivotLong converts each wide row to consecutive long rows, one for each column.
func (s *Pivot) pivotLong() (*PivotResult, error) {
	names := s.selectWideColumns(listColumnNames(data.NewTable(s.Data.Columns...)))
	n := s.Data.Len
	if n*len(names) > maxRows {
		return nil, fmt.Errorf("the long table would have %d rows, but the maximum is %d; list fewer columns", n*len(names), maxRows)
	}
	cells, err := s.concatenateColumns(names)
	if err != nil {
		return nil, err
	}
	var rows, columns, indices []int32
	for row := range n {
		for j := range names {
			if s.Missing == "keep" || !cells.IsMissing(j*n+row) {
				rows, columns, indices = append(rows, int32(row)), append(columns, int32(j)), append(indices, int32(j*n+row))
			}
		}
	}
	t := takeKeys(s.Data, s.listKeys(getSubjectName(s.Data)), rows)
	t.Columns = append(t.Columns, data.Categories(s.Names, columns, names), cells.Take(indices))
	return &PivotResult{Table: t, RowCount: t.Len, ColumnCount: len(names), DroppedRowCount: cells.Len() - t.Len}, nil
}

// concatenateColumns returns the values of the named columns as one column.
func (s *Pivot) concatenateColumns(names []string) (*data.Column, error) {
	parts := make([]*data.Table, len(names))
	for j, name := range names {
		parts[j] = data.NewTable(s.Data.Column(name).WithName(s.Values))
	}
	cells, err := stackColumn(new(stages.Env), s.Values, parts)
	if err != nil {
		first := s.Data.Column(names[0])
		other := s.Data.Column(names[slices.IndexFunc(names, func(name string) bool {
			_, ok := column.FindCommonKind(s.Data.Column(name).Kind, first.Kind)
			return !ok
		})])
		return nil, fmt.Errorf("column %q is of type %s and %q of type %s, so they cannot be combined in one column; "+
			"list one of them under by, or convert it in a derive step", first.Name, first.Kind, other.Name, other.Kind)
	}
	return cells, nil
}
