package expression

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/suggest"
)

// reserveItems deducts n new list items from the evaluation's budget.
func (c *call) reserveItems(n int) error {
	if n > maxItems-c.itemCount {
		return c.errorf("the expression builds more than %d list items", maxItems)
	}
	c.itemCount += n
	return nil
}

// evalRange is a..b, inclusive. It is empty if b is less than a.
func evalRange(c *call) (value, error) {
	from, err := c.getConstantInt(0)
	if err != nil {
		return value{}, err
	}
	to, err := c.getConstantInt(1)
	if err != nil {
		return value{}, err
	}
	n := max(to-from+1, 0)
	if err := c.reserveItems(n); err != nil {
		return value{}, err
	}
	items := make([]value, n)
	for i := range items {
		items[i] = newScalar(column.Integer, float64(from+i))
	}
	return newList(items), nil
}

func evalConcat(c *call) (value, error) {
	var items []value
	for i, arg := range c.args {
		if arg.Kind != listKind {
			return value{}, c.newKindError(i, listArgument).withHint("a list of one is written [x], and texts are joined with +")
		}
		if err := c.reserveItems(len(arg.items)); err != nil {
			return value{}, err
		}
		items = append(items, arg.items...)
	}
	return newList(items), nil
}

// evalUniq keeps the first of the items that have the same type and value.
func evalUniq(c *call) (value, error) {
	items, err := getConstant[[]any](c, 0, listArgument)
	var kept []value
	seen := map[string]bool{}
	for i, item := range items {
		if key := fmt.Sprintf("%#v", item); !seen[key] {
			seen[key], kept = true, append(kept, c.args[0].items[i])
		}
	}
	return newList(kept), err
}

func evalJoin(c *call) (value, error) {
	items, err := getConstant[[]any](c, 0, listArgument)
	if err != nil {
		return value{}, err
	}
	separator, err := getConstant[string](c, 1, textArgument)
	if err != nil {
		return value{}, err
	}
	parts := make([]string, len(items))
	size := -len(separator)
	for i, item := range items {
		if item == nil {
			return newNil(), nil
		}
		parts[i] = Format(item)
		if size += len(separator) + len(parts[i]); size > maxTextBytes {
			return value{}, c.newTextTooLongError()
		}
	}
	return newText(strings.Join(parts, separator)), nil
}

func evalLen(c *call) (value, error) {
	switch x := c.args[0]; {
	case !isScalar(x.Kind):
		return newScalar(column.Integer, float64(len(x.items))), nil
	case isTextual(x.Kind):
		return mapLevels(column.Integer, x, func(level string) float64 { return float64(utf8.RuneCountInString(level)) }), nil
	}
	return value{}, c.newKindError(0, "text or a list")
}

// evalMap builds a map, with its keys sorted, from alternating keys and items.
func evalMap(c *call) (value, error) {
	entries := map[string]value{}
	for i := 0; i < len(c.args); i += 2 {
		key, err := getConstant[string](c, i, textArgument)
		if err != nil {
			return value{}, err
		}
		if _, isDuplicate := entries[key]; isDuplicate {
			return value{}, newErrorAt(c.node.args[i].offset, "duplicate key %q", key)
		}
		entries[key] = c.args[i+1]
	}
	keys := slices.Sorted(maps.Keys(entries))
	items := make([]value, len(keys))
	for i, key := range keys {
		items[i] = entries[key]
	}
	out := newList(items)
	out.Kind, out.keys = mapKind, keys
	return out, nil
}

func evalIndex(c *call) (value, error) {
	switch container := c.args[0]; container.Kind {
	case nilKind:
		return container, nil
	case mapKind:
		return lookupKey(c)
	case listKind:
		i, err := c.getConstantInt(1)
		if err != nil {
			return value{}, err
		}
		n := len(container.items)
		if i < -n || i >= n {
			return value{}, c.errorf("index %d is out of range for a list of %d items", i, n).withHint("the first item is 0, and the last is -1")
		}
		return container.items[(i+n)%n], nil
	}
	return value{}, c.newKindError(0, "a list or a map").withHint("a substring is written text[0:3]")
}

// lookupKey looks a key up in a map. A constant key must exist.
func lookupKey(c *call) (value, error) {
	if err := c.requireKind(scalarArgument, isScalar, 1); err != nil {
		return value{}, err
	}
	container, key := c.args[0], c.args[1]
	if key.isPerRow {
		return lookupKeyPerRow(c)
	}
	if key.isMissingAt(0) {
		return newNil(), nil
	}
	name := Format(key.toGo())
	if i, ok := slices.BinarySearch(container.keys, name); ok {
		return container.items[i], nil
	}
	e := c.errorf("the map has no key %q", name)
	if near, ok := suggest.FindNearest(name, container.keys); ok {
		return value{}, e.withHint("did you mean %q?", near)
	}
	return value{}, e
}

// lookupKeyPerRow looks each row's key up in a map of constants. A row whose key does not
// exist is undefined.
func lookupKeyPerRow(c *call) (value, error) {
	container, key := c.args[0], c.args[1]
	table, err := c.itemsToColumn(container)
	if err != nil {
		return value{}, err
	}
	keys := formatAsCategory(key)
	rows := keys.WithLevels(container.keys).Codes
	out := value{Column: *table.Take(rows), isPerRow: true, isLiteral: true}
	for i, row := range rows {
		if row < 0 && !key.isMissingAt(i) || key.isUndefinedAt(i) {
			out.markUndefined(i)
		}
	}
	return out, nil
}

// itemsToColumn converts the items of a map to one column.
func (c *call) itemsToColumn(container value) (column.Column, error) {
	var stacked column.Column
	var levels column.Dictionary
	common := newNil()
	for _, item := range container.items {
		if item.isPerRow {
			return stacked, c.errorf("in `%s`, the map must be the same on every row", c.node)
		}
		if item.Kind != nilKind {
			var err error
			if item, common, err = c.unifyKinds(item, common); err != nil {
				return stacked, err
			}
			common.Levels = nil // only its kind matters
		}
		number, code := nan, int32(-1)
		switch {
		case item.isMissingAt(0):
		case item.Kind.IsDictionaryEncoded():
			code = levels.Add(item.Levels[item.Codes[0]])
		default:
			number = item.Values[0]
		}
		stacked.Values, stacked.Codes = append(stacked.Values, number), append(stacked.Codes, code)
	}
	if common.Kind != nilKind {
		stacked.Kind, stacked.Levels = common.Kind, levels.Levels
	}
	return stacked, nil
}

// evalSlice is x[from:to] on a list, or on the characters of a text. Indices are 0-based, or
// relative to the end if negative, and are clamped to the valid range.
func evalSlice(c *call) (value, error) {
	bounds := [2]int{0, unbounded}
	for i := range bounds {
		if c.args[i+1].Kind == nilKind {
			continue
		}
		var err error
		if bounds[i], err = c.getConstantInt(i + 1); err != nil {
			return value{}, err
		}
	}
	switch x := c.args[0]; {
	case x.Kind == listKind:
		return newList(sliceClamped(x.items, bounds)), nil
	case isTextual(x.Kind):
		return renameLevels(x, func(level string) string { return string(sliceClamped([]rune(level), bounds)) }), nil
	}
	return value{}, c.newKindError(0, "text or a list")
}

func sliceClamped[T any](items []T, bounds [2]int) []T {
	for i, bound := range bounds {
		if bound < 0 {
			bound += len(items)
		}
		bounds[i] = min(max(bound, 0), len(items))
	}
	return items[bounds[0]:max(bounds[0], bounds[1])]
}
