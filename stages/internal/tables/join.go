package tables

import (
	"errors"
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// JoinStage is the stage join.
var JoinStage = stages.Define(stages.Info{
	Name: "join", Version: 2, Summary: "Adds the columns of another table by key, and counts the unmatched rows.",
	PropagatesPlaceholders: true, Streams: true, AcceptsEmptyTable: true,
}, (*Join).Run)

// Join matches the rows of two tables on equal keys.
type Join struct {
	Data *data.Table `key:"data" doc:"The left table, which determines the row order and the subject of the result."`
	With *data.Table `key:"with" doc:"The right table, in which matching rows are looked up."`

	By       stages.Columns `key:"by" doc:"The key columns; by default each table's subject." optional:"true"`
	WithBy   stages.Columns `key:"with_by" doc:"The names of the keys in with, if they differ." optional:"true" of:"with"`
	Columns  stages.Columns `key:"columns" doc:"The columns to take from with." default:"*" of:"with"`
	Suffix   string         `key:"suffix" doc:"Appended to the name of a column of with that also exists in data." optional:"true"`
	How      string         `key:"how" doc:"Which rows to keep: all of data (left), matched rows (inner), all of both (full), or the unmatched rows of data (anti)." default:"left" oneof:"left inner full anti"`
	Partners string         `key:"partners" doc:"Whether a row of data may match several rows of with, and is then repeated for each." default:"one" oneof:"one several"`
}

// JoinResult is the result of [Join].
type JoinResult struct {
	Table              *data.Table `key:"table" doc:"The columns of data, then those of with." rows:"data"`
	RowCount           int         `key:"rows" doc:"The number of rows in the result."`
	MatchedCount       int         `key:"matched" doc:"The number of rows of data with a matching row."`
	UnmatchedCount     int         `key:"unmatched" doc:"The number of rows of data without a matching row."`
	UnmatchedWithCount int         `key:"unmatched_with" doc:"The number of rows of with without a matching row."`
}

var errNoKeys = errors.New("a join without by requires a subject column in both tables; set subject in each read step, or list columns under by")

// resolveKeys returns the key names in the two tables, given the names of their subject columns.
func (s *Join) resolveKeys(subject, withSubject string) (left, right []string) {
	left, right = s.By, s.WithBy
	if len(right) == 0 {
		right = left
	}
	if len(left) == 0 {
		left = []string{subject}
	}
	if len(right) == 0 {
		right = []string{withSubject}
	}
	return left, right
}

// listAddedColumns lists the columns of with that are in the result.
func (s *Join) listAddedColumns(rightKeys []string) []string {
	if s.How == "anti" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Columns), func(name string) bool { return slices.Contains(rightKeys, name) })
}

// preservesRowIdentity reports whether each row of the result is a distinct row of data.
func (s *Join) preservesRowIdentity() bool {
	return s.How == "anti" || s.How != "full" && s.Partners == "one"
}

// Check implements [stages.Checker].
func (s *Join) Check(c *stages.Check) {
	in, with := c.Input("data"), c.Input("with")
	left, right := s.resolveKeys(in.Subject, with.Subject)
	switch {
	case len(left) != len(right):
		c.Errorf("with_by", "with_by must name as many columns as by, which has %d", len(left))
	case left[0] == "" && !in.IsOpen, right[0] == "" && !with.IsOpen:
		c.Errorf("", "%v", errNoKeys)
	case s.How == "full" && in.Subject != "" && !slices.Contains(left, in.Subject):
		c.Errorf("how", "in a full join, rows found only in with would have no subject; add %s to by, or swap data and with", in.Subject)
	case len(s.By) > 0 && len(s.WithBy) == 0:
		c.Read("by", "with", right...)
	}
	c.Read("data", "data", in.ColumnNames()...)
	c.EmitAll("table", "data")
	for _, name := range s.listAddedColumns(right) {
		columnSchema, _ := with.FindColumn(name)
		fit, valueRange := columnSchema.Fit, columnSchema.Range
		keys := c.LineageOf("by", "with_by")
		keys.IsIdentifier = false                                             // a key selects rows, and is no part of their values
		columnSchema.Lineage = columnSchema.Merge(keys).Merge(with.Selection) // whether a value is missing depends on the selection
		if s.Partners == "several" && s.How != "full" {                       // otherwise a bound on time says nothing about the rows of data
			columnSchema.Range = valueRange
		}
		if columnSchema.Fit = fit; name == in.Subject || slices.Contains(in.ColumnNames(), name) {
			if columnSchema.Name += s.Suffix; s.Suffix == "" {
				c.Report(stages.Diagnostic{
					Key: "with", Message: fmt.Sprintf("both tables have a column %q", name),
					Hint: "add it to by, list the others under columns, or set a suffix such as _2",
				})
			}
		}
		c.EmitSchemas("table", columnSchema)
	}
	out := c.Output("table")
	if inclusion := map[string]string{"inner": "a matching row in the joined table", "anti": "no matching row in the joined table"}[s.How]; inclusion != "" {
		c.Cohort.Inclusion, out.Selection = inclusion, out.Selection.Merge(with.Selection)
	}
	if out.IsOpen = in.IsOpen || with.IsOpen; !s.preservesRowIdentity() {
		out.Origin = c.Task
	}
}

// Run joins the tables.
func (s *Join) Run(env *stages.Env) (*JoinResult, error) {
	left, right := s.resolveKeys(getSubjectName(s.Data), getSubjectName(s.With))
	if left[0] == "" || right[0] == "" {
		return nil, errNoKeys
	}
	s, err := s.loadKeys(env, left)
	if err != nil {
		return nil, err
	}
	keys, err := s.stackKeys(env, left, right)
	if err != nil {
		return nil, err
	}
	p, err := s.matchRows(env, keys)
	if err != nil {
		return nil, err
	}
	t := s.takeLeftColumns(p, keys)
	for _, name := range s.listAddedColumns(right) {
		column := s.With.Column(name).Take(p.right)
		if s.Data.Column(name) != nil {
			column.Name += s.Suffix
		}
		t.Columns = append(t.Columns, column)
	}
	s.warnUnmatched(env, p)
	return &JoinResult{Table: t, RowCount: t.Len, MatchedCount: s.Data.Len - p.unmatchedCount, UnmatchedCount: p.unmatchedCount, UnmatchedWithCount: p.unmatchedWithCount}, t.Validate()
}

// loadKeys returns a copy of s in which with, and the given keys of data, are in memory. The other columns of data may be lazy.
func (s *Join) loadKeys(env *stages.Env, keys []string) (_ *Join, err error) {
	loaded, keyTable := *s, s.Data.Project(keys...)
	if s.Data.LazyBytes() > 0 {
		const pairBytes, cellBytes = 16, 8
		size := stages.WorkingSetFactor*keyTable.LazyBytes() + int64(s.Data.Len)*int64(groupingBytesPerRow+pairBytes+cellBytes*len(s.Columns))
		if err := env.RequireMemory(size, "filter data first, or join by subject with a list of tables, as in data: [visits, patients]"); err != nil {
			return nil, err
		}
	}
	if keyTable, err = keyTable.Load(env.Workers); err != nil {
		return nil, err
	}
	loaded.Data = keyTable.With(slices.Clone(s.Data.Columns)...)
	for _, key := range keyTable.Columns {
		putColumn(loaded.Data, key)
	}
	loaded.With, err = env.Load(s.With)
	return &loaded, err
}

// stackKeys returns the keys of data followed by those of with, under their names in data.
func (s *Join) stackKeys(env *stages.Env, left, right []string) (*data.Table, error) {
	leftKeys, rightKeys := &data.Table{Len: s.Data.Len}, &data.Table{Len: s.With.Len}
	for i, name := range left {
		keys, err := reconcileKeys(s.Data.Column(name), s.With.Column(right[i]).WithName(name))
		if err != nil {
			return nil, err
		}
		leftKeys.Columns, rightKeys.Columns = append(leftKeys.Columns, keys[0]), append(rightKeys.Columns, keys[1])
	}
	return stackTables(env, []*data.Table{leftKeys, rightKeys})
}

// takeLeftColumns returns the columns of data for the rows of the result. A row that comes only
// from with has that table's keys.
func (s *Join) takeLeftColumns(p *rowPairs, keys *data.Table) *data.Table {
	if s.preservesRowIdentity() {
		return s.Data.Take(p.left)
	}
	keyRows := slices.Clone(p.left)
	for i, row := range keyRows {
		if row < 0 {
			keyRows[i] = int32(s.Data.Len) + p.right[i]
		}
	}
	t := &data.Table{Len: len(p.left)}
	for _, c := range s.Data.All() {
		taken := c.Take(p.left)
		if key := keys.Column(c.Name); key != nil && s.How == "full" {
			if c.Kind == data.DateTime && key.Kind == data.Date { // it was matched by day, and keeps its time
				key = &data.Column{Name: c.Name, Kind: c.Kind, Values: slices.Concat(c.Values, key.Values[c.Len():])}
			}
			taken = key.Take(keyRows)
		}
		if c == s.Data.Subject {
			t.Subject = taken
		} else {
			t.Columns = append(t.Columns, taken)
		}
	}
	return t
}

func (s *Join) warnUnmatched(env *stages.Env, p *rowPairs) {
	if p.missingKeyCount > 0 {
		env.Warnf("a key is missing in %d rows of the two tables, which are unmatched", p.missingKeyCount)
	}
	if s.How == "anti" {
		return
	}
	if p.unmatchedCount > 0 {
		consequence := "the added columns are missing in those rows"
		if s.How == "inner" {
			consequence = "they are dropped"
		}
		env.Warnf("%d of %d rows of data have no matching row in with; %s", p.unmatchedCount, s.Data.Len, consequence)
	}
}
