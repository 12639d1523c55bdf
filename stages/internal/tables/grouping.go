package tables

import (
	"fmt"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// A grouping is the rows of a table, grouped by key columns.
type grouping struct {
	table *data.Table
	codes []int32 // each row's group
	all   column.Groups

	// For first and last: the rows with a non-missing order, sorted by times.
	ordered column.Groups
	order   *data.Column // nil if the step has no order
	times   []float64
}

// newGrouping creates one group for each combination of keys that occurs, in lexicographic order.
// Subjects are in order of first appearance. A missing key is a separate value that sorts last.
func newGrouping(env *stages.Env, t *data.Table, keys []string) (*grouping, error) {
	return newGroupingFromCodes(t, encodeKeys(t, keys)), warnMissingKeys(env, t, keys)
}

func warnMissingKeys(env *stages.Env, t *data.Table, keys []string) error {
	for _, key := range keys {
		if n, err := countMissing(env, t.Column(key)); err != nil {
			return err
		} else if n > 0 {
			env.Warnf("%s is missing in %d of %d rows, which are grouped together", key, n, t.Len)
		}
	}
	return nil
}

// newGroupingFromCodes groups rows by their codes, omitting rows with code -1.
func newGroupingFromCodes(t *data.Table, codes []int32) *grouping {
	return &grouping{table: t, codes: codes, all: column.GroupBy(codes, nil)}
}

// encodeKeys numbers the combinations of keys consecutively from 0.
func encodeKeys(t *data.Table, keys []string) []int32 {
	codes := encodeKey(t, t.Column(keys[0]))
	for _, key := range keys[1:] {
		codes = column.CrossCodes(codes, encodeKey(t, t.Column(key)))
	}
	return codes
}

func countGroups(t *data.Table, keys ...string) int { return column.CountCodes(encodeKeys(t, keys)) }

// encodeKey numbers the values of key consecutively from 0. A missing value gets the last code.
func encodeKey(t *data.Table, key *data.Column) []int32 {
	if key == t.Subject {
		return column.RenumberByAppearance(key.Codes)
	}
	var codes []int32
	if key.Kind.IsDictionaryEncoded() {
		codes = key.AsCategory().Codes
	} else {
		codes, _ = column.EncodeValues(key.Values)
	}
	missingCode := int32(column.CountCodes(codes))
	for row, code := range codes {
		if code < 0 {
			codes[row] = missingCode
		}
	}
	return codes
}

// checkOrder validates the column that orders the rows for first and last. It may be nil, or lazy.
func checkOrder(env *stages.Env, order *data.Column) error {
	if order == nil {
		return nil
	}
	if order.Kind == data.Text {
		return fmt.Errorf("order: column %q is text, in which 10 sorts before 2; "+
			"convert it to a number, a date, or a category with ordered levels", order.Name)
	}
	n, err := countMissing(env, order)
	if n > 0 {
		env.Warnf("%s is missing in %d of %d rows, which are ignored by first and last", order.Name, n, order.Len())
	}
	return err
}

// sortGroups sorts the rows of each group by order. If order is nil, all rows tie.
func (g *grouping) sortGroups(order *data.Column) {
	if order == nil {
		g.ordered, g.times = g.all, make([]float64, g.table.Len)
		return
	}
	g.order, g.times = order, order.SortKeys()
	g.ordered = column.GroupBy(g.codes, g.times)
}

// buildKeyTable returns one row for each group, with its keys.
func (g *grouping) buildKeyTable(keys []string) *data.Table {
	return takeKeys(g.table, keys, g.all.FindFirst(nil))
}

// takeKeys returns a table of new rows with the keys at the given indices, which may repeat.
func takeKeys(source *data.Table, keys []string, indices []int32) *data.Table {
	t := &data.Table{Len: len(indices)}
	for _, key := range keys {
		if c := source.Column(key); c == source.Subject {
			t.Subject = c.Take(indices)
		} else {
			t.Columns = append(t.Columns, c.Take(indices))
		}
	}
	return t
}

func (g *grouping) buildSizeColumn(name string) *data.Column {
	sizes := make([]int, g.all.Len())
	for i := range sizes {
		sizes[i] = len(g.all.Rows(i))
	}
	return data.Integers(name, sizes)
}
