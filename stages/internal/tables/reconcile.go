package tables

import (
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/typeinfer"
	"github.com/phenoloom/phenoloom/stages/data"
)

// reconcileTables returns copies of tables in which columns of the same name have the type and levels that they would have in one file.
func reconcileTables(tables []*data.Table) ([]*data.Table, error) {
	reconciled, slots := make([]*data.Table, len(tables)), map[string][]**data.Column{}
	for i, t := range tables {
		copied := *t
		copied.Columns = slices.Clone(t.Columns)
		for j, c := range copied.Columns {
			slots[c.Name] = append(slots[c.Name], &copied.Columns[j])
		}
		reconciled[i] = &copied
	}
	for _, name := range listColumnNames(tables...) {
		parts := make([]*data.Column, len(slots[name]))
		for i, slot := range slots[name] {
			parts[i] = *slot
		}
		if err := reconcileSpellings(parts); err != nil {
			return nil, err
		}
		unifyLevels(parts)
		for i, slot := range slots[name] {
			*slot = parts[i]
		}
	}
	return reconciled, nil
}

// reconcileKeys returns the two columns of a join key such that equal values match. A date matches any time on that day.
func reconcileKeys(left, right *data.Column) ([]*data.Column, error) {
	keys := []*data.Column{left, right}
	for i, key := range keys {
		if key.Kind == data.DateTime && keys[1-i].Kind == data.Date {
			keys[i] = &data.Column{Name: key.Name, Kind: data.Date, Values: make([]float64, key.Len())}
			for row, days := range key.Values {
				keys[i].Values[row] = math.Floor(days)
			}
		}
	}
	return keys, reconcileSpellings(keys)
}

// reconcileSpellings replaces elements of parts so that yes and no, and levels that differ only in letter case, are spelled alike.
func reconcileSpellings(parts []*data.Column) error {
	var levels column.Dictionary
	for i, part := range parts {
		if part.Kind == data.Category {
			respelled, ambiguous := column.RespellLevels(part.Levels, levels.Levels)
			if ambiguous != nil {
				return fmt.Errorf("column %q has the level %q in one table and %q in another; list its `levels` in each read step, "+
					"with one of the two to merge them, or with both to keep them distinct", part.Name, ambiguous[0], ambiguous[1])
			}
			parts[i] = part.WithName(part.Name)
			parts[i].Levels = respelled
			levels.AddAll(respelled)
		}
	}
	hasBoolean := slices.ContainsFunc(parts, func(c *data.Column) bool { return c.Kind == data.Boolean })
	isNonBinary := func(x float64) bool { return x != 0 && x != 1 && !math.IsNaN(x) }
	for i, part := range parts {
		switch {
		case part.Kind == data.Boolean && len(levels.Levels) > 0:
			// A table with a single other level, such as Unknown, does not show the spelling.
			if spelled, ok := part.SpellBooleans(levels.Levels); ok || len(levels.Levels) == 1 && !column.IsCaseSignificant(levels.Levels[0]) {
				parts[i] = spelled
			}
		case part.Kind == data.Integer && hasBoolean && !slices.ContainsFunc(part.Values, isNonBinary):
			parts[i] = &data.Column{Name: part.Name, Kind: data.Boolean, Values: part.Values}
		}
	}
	return nil
}

// unifyLevels gives the categories among parts the same levels: in the order of a part that has them all, or else in
// natural order if every part is, or else in order of appearance.
func unifyLevels(parts []*data.Column) {
	var union column.Dictionary
	areSorted := true
	for _, part := range parts {
		if part.Kind == data.Category {
			union.AddAll(part.Levels)
			areSorted = areSorted && slices.Equal(part.Levels, typeinfer.SortLevels(part.Levels))
		}
	}
	levels := union.Levels
	if i := slices.IndexFunc(parts, func(c *data.Column) bool { return c.Kind == data.Category && len(c.Levels) == len(levels) }); i >= 0 {
		levels = parts[i].Levels
	} else if areSorted {
		levels = typeinfer.SortLevels(levels)
	}
	for i, part := range parts {
		if part.Kind == data.Category && !slices.Equal(part.Levels, levels) {
			parts[i] = part.WithLevels(levels)
			for _, p := range part.Placeholders {
				parts[i].InheritPlaceholder(p, part.FindPlaceholderRows(p))
			}
		}
	}
}

// stackPlaceholders records in stacked the placeholders of its parts, which are nil for a table that lacks the column.
func stackPlaceholders(stacked *data.Column, parts []*data.Column, tables []*data.Table) {
	var firstRow int32
	for i, part := range parts {
		for j := 0; part != nil && j < len(part.Placeholders); j++ {
			rows := part.FindPlaceholderRows(part.Placeholders[j])
			for k := range rows {
				rows[k] += firstRow
			}
			stacked.InheritPlaceholder(part.Placeholders[j], rows)
		}
		firstRow += int32(tables[i].Len)
	}
}
