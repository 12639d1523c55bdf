// Package cohort implements the stages that turn event tables into a cohort: an index date, summaries of
// time windows around it, comorbidity scores and endpoints.
//
// Event tables may be larger than memory. A stage marks rows in a bitset while it scans, and loads only those.
package cohort

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/timerange"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

const indexDateColumn = "index_date"

// IndexInput holds the parameter that names each subject's time origin.
type IndexInput struct {
	IndexTime stages.Column `key:"index_time" doc:"The column of index that holds the index date." default:"index_date" of:"index"`
}

// requireSubjects reports each of the given inputs that has no subject column.
func requireSubjects(c *stages.Check, inputs ...string) {
	for _, key := range inputs {
		if in := c.Input(key); in != nil && in.Subject == "" && !in.IsOpen {
			c.Errorf(key, "%s has no subject column; set subject in the step that reads it", key)
		}
	}
}

// checkRange parses the value of the parameter key, and reports an error in it.
func checkRange(c *stages.Check, key, text string) timerange.Range {
	r, err := timerange.Parse(text)
	if err != nil {
		c.Errorf(key, "%s: %v", key, err)
	}
	return r
}

// newOffsetLineage returns the lineage of a value that depends on events up to end, in days after the index date.
func newOffsetLineage(end timerange.Offset) data.Lineage {
	if days := end.MaxDays(); days > 0 {
		return data.NewLookAheadLineage(days)
	}
	return data.Lineage{}
}

// emitNewColumn declares a column of the output table, and reports a name that index already has.
func emitNewColumn(c *stages.Check, key, name string, lineage data.Lineage) {
	if index := c.Input("index"); name == index.Subject || index.ColumnIndex(name) >= 0 {
		c.Report(stages.Diagnostic{Key: key, Token: name, Message: fmt.Sprintf("index already has a column %q", name), Hint: "change " + key})
	}
	c.EmitSchemas("table", data.ColumnSchema{Name: name, Lineage: lineage})
}

// chooseResolution reports whether times are compared by calendar day, which they are if any of the columns is a date.
func chooseResolution(offsets []timerange.Offset, times ...*data.Column) (byDay bool, err error) {
	for _, c := range times {
		if !c.Kind.IsTemporal() && c.Len() > 0 {
			return false, fmt.Errorf("column %q is of type %s; a date or datetime is required, so set its type in the read step", c.Name, c.Kind)
		}
		if c.Kind == data.Date && slices.ContainsFunc(offsets, timerange.Offset.HasTimeOfDay) {
			return false, fmt.Errorf("column %q holds dates without a time of day, so every duration must be a whole number of days", c.Name)
		}
		byDay = byDay || c.Kind == data.Date
	}
	return byDay, nil
}

// loadIndex returns index in memory, after validating that it has one row per subject, each with a time.
func (s *IndexInput) loadIndex(env *stages.Env, index *data.Table) (*data.Table, error) {
	index, err := env.Load(index)
	if err != nil {
		return nil, err
	}
	if row, found := index.FindDuplicateSubject(); found {
		return nil, fmt.Errorf("index repeats a subject in %s; choose one row per subject with an index-date step", index.FormatRowNumbers(row))
	}
	return index, index.RequireComplete(string(s.IndexTime))
}

func toInstants(times *data.Column, byDay bool) []timerange.Instant {
	instants := make([]timerange.Instant, len(times.Values))
	for i, days := range times.Values {
		instants[i] = timerange.FromDays(days, byDay)
	}
	return instants
}

// A timeline relates the rows of an event table to the subjects of an index.
type timeline struct {
	events    *data.Table
	time      string
	byDay     bool
	origins   []timerange.Instant // by row of the index
	indexRows []int32             // by subject code of events; -1 for a subject outside the index
}

func newTimeline(events *data.Table, time stages.Column, index *data.Table, indexTime stages.Column, byDay bool) *timeline {
	return &timeline{events, string(time), byDay, toInstants(index.Column(string(indexTime)), byDay), index.LocateIDs(events.Subject.Levels)}
}

// scan calls visit concurrently for each selected event of a subject in the index. batch holds the named columns,
// and i is the event's row in it. An event without a time is an error, unless skipsUndated is set.
func (l *timeline) scan(env *stages.Env, selected column.Bitset, skipsUndated bool, names []string, visit func(batch *data.Table, start int) eventVisitor) error {
	return l.events.Project(append(slices.Clip(names), l.time)...).Scan(env.Workers, data.BatchRows, func(start int, batch *data.Table) error {
		times, visitEvent := batch.Column(l.time).Values, visit(batch, start)
		for _, i := range selected.Slice(start, start+batch.Len).Indices() {
			switch indexRow := l.indexRows[batch.Subject.Codes[i]]; {
			case indexRow < 0:
			case !math.IsNaN(times[i]):
				if err := visitEvent(i, indexRow, timerange.FromDays(times[i], l.byDay)); err != nil {
					return err
				}
			case !skipsUndated:
				return newUndatedError(l.events, l.time, start+int(i))
			}
		}
		return nil
	})
}

// An eventVisitor receives an event's row in its batch, the index row of its subject, and its time.
type eventVisitor func(row, indexRow int32, time timerange.Instant) error

func newUndatedError(events *data.Table, time string, row int) error {
	return fmt.Errorf("column %q is missing in %s, which is a selected event; derive a time for it, or add `not missing(%s)` to where",
		time, events.FormatRowNumbers(row), time)
}

func (l *timeline) resolveRange(r timerange.Range) []timerange.Interval {
	intervals := make([]timerange.Interval, len(l.origins))
	for i, origin := range l.origins {
		intervals[i] = r.Resolve(origin)
	}
	return intervals
}

// loadRange returns the time and the named columns of the selected events in r, and their rows grouped by index row.
func (l *timeline) loadRange(env *stages.Env, selected column.Bitset, r timerange.Range, names ...string) (*data.Table, column.Groups, error) {
	intervals, inRange := l.resolveRange(r), column.NewBitset(l.events.Len)
	err := l.scan(env, selected, false, nil, func(_ *data.Table, start int) eventVisitor {
		return func(row, indexRow int32, time timerange.Instant) error {
			if intervals[indexRow].Contains(time) {
				inRange.Add(int32(start) + row)
			}
			return nil
		}
	})
	if err != nil {
		return nil, column.Groups{}, err
	}
	kept, err := env.Load(l.events.Project(append(slices.Clip(names), l.time)...).Take(inRange.Indices()))
	if err != nil {
		return nil, column.Groups{}, err
	}
	return kept, groupRows(column.Gather(l.indexRows, kept.Subject.Codes, -1), len(l.origins)), nil
}

// groupRows groups the rows by code into groupCount groups, and omits those whose code is -1.
func groupRows(codes []int32, groupCount int) column.Groups {
	if len(codes) == 0 {
		return column.Groups{Bounds: make([]int32, groupCount+1)}
	}
	return column.GroupRows(column.NewFullBitset(len(codes)).Indices(), codes, groupCount)
}

// compareRows orders two rows by the values of columns: numbers ascending, text by bytes, and missing values last.
// It depends neither on the order of the rows nor on that of the levels.
func compareRows(columns []*data.Column, a, b int32) int {
	for _, c := range columns {
		var order int
		switch isMissingA, isMissingB := c.IsMissing(int(a)), c.IsMissing(int(b)); {
		case isMissingA && isMissingB:
		case isMissingA:
			order = 1
		case isMissingB:
			order = -1
		case c.Kind.IsDictionaryEncoded():
			order = cmp.Compare(c.Levels[c.Codes[a]], c.Levels[c.Codes[b]])
		default:
			order = cmp.Compare(c.Values[a], c.Values[b])
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

func getColumns(t *data.Table, names ...string) []*data.Column {
	columns := make([]*data.Column, len(names))
	for i, name := range names {
		columns[i] = t.Column(name)
	}
	return columns
}
