package expression

import (
	"maps"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
)

// Kinds that occur only during evaluation.
const (
	nilKind = column.DateTime + 1 + iota // the literal nil, which takes the kind of the other operand
	listKind
	mapKind
)

// kindDescriptions completes "x is ..." in error messages.
var kindDescriptions = [...]string{"a number", "an integer", "true or false", "a date", "a category", "text", "a datetime", "nil", "a list", "a map"}

// isNumeric reports whether k is valid in arithmetic, where true counts as 1.
func isNumeric(k column.Kind) bool  { return k <= column.Boolean || k == nilKind }
func isIntegral(k column.Kind) bool { return k == column.Integer || isLogical(k) }
func isTextual(k column.Kind) bool  { return k.IsDictionaryEncoded() || k == nilKind }
func isLogical(k column.Kind) bool  { return k == column.Boolean || k == nilKind }
func isScalar(k column.Kind) bool   { return k <= nilKind }

// haveSameScale reports whether a and b are both numeric or both temporal.
func haveSameScale(a, b column.Kind) bool {
	return isNumeric(a) && isNumeric(b) || a.IsTemporal() && b.IsTemporal()
}

// rowCount differs from Len for the literal nil, which has both a value and a code.
func (v *value) rowCount() int { return max(len(v.Values), len(v.Codes)) }

// maxInteger is the largest integer that a float64 distinguishes from both of its neighbors.
const maxInteger = 1<<53 - 1

var nan = math.NaN()

// A value is the result of a node: a column, a constant stored as a column of
// one row, a list or a map.
type value struct {
	column.Column
	items []value  // of a list or a map
	keys  []string // of a map, one for each item

	isPerRow    bool   // it has one element for each row of the frame
	isTemporary bool   // Values is not shared, so its only consumer may overwrite it
	isLiteral   bool   // it is text, and every level is a literal in the expression
	undefined   []bool // the rows in which an operation was undefined; nil if none
}

// indexMask returns the mask m for which Values[i&m] is row i, also for a constant.
func (v *value) indexMask() int {
	if v.isPerRow {
		return -1
	}
	return 0
}

func (v *value) isMissingAt(row int) bool {
	if v.Kind.IsDictionaryEncoded() {
		return v.Codes[row&v.indexMask()] < 0
	}
	return isScalar(v.Kind) && math.IsNaN(v.Values[row&v.indexMask()])
}

func (v *value) isUndefinedAt(row int) bool {
	return v.undefined != nil && v.undefined[row&v.indexMask()]
}

func (v *value) markUndefined(row int) {
	if v.undefined == nil {
		v.undefined = make([]bool, max(v.rowCount(), 1))
	}
	v.undefined[row] = true
}

func newNil() value {
	return value{Kind: nilKind, Values: []float64{nan}, Codes: []int32{-1}, isLiteral: true}
}

func newScalar(kind column.Kind, x float64) value {
	return value{Kind: kind, Values: []float64{x}}
}

func newText(s string) value {
	return value{Kind: column.Text, Codes: []int32{0}, Levels: []string{s}, isLiteral: true}
}

func newList(items []value) value {
	isPerRow := slices.ContainsFunc(items, func(v value) bool { return v.isPerRow })
	return value{Kind: listKind, items: items, isPerRow: isPerRow}
}

func boolToFloat(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// fromGo converts a constant or a metric. Its errors are reported at offset.
func fromGo(x any, offset int) (value, error) {
	switch x := x.(type) {
	case nil:
		return newNil(), nil
	case bool:
		return newScalar(column.Boolean, boolToFloat(x)), nil
	case int:
		if size := int64(x); size > maxInteger || size < -maxInteger {
			return value{}, newErrorAt(offset, "%d is too large to represent exactly", x).
				withHint("if it is an identifier, put it in quotes")
		}
		return newScalar(column.Integer, float64(x)), nil
	case float64:
		return newScalar(column.Number, x), nil
	case string:
		return newText(x), nil
	case []any:
		items := make([]value, len(x))
		for i := range x {
			var err error
			if items[i], err = fromGo(x[i], offset); err != nil {
				return value{}, err
			}
		}
		return newList(items), nil
	case map[string]any:
		keys := slices.Sorted(maps.Keys(x))
		entries := make([]any, len(keys))
		for i, key := range keys {
			entries[i] = x[key]
		}
		v, err := fromGo(entries, offset)
		v.Kind, v.keys = mapKind, keys
		return v, err
	}
	return value{}, newErrorAt(offset, "an expression cannot use a value of type %T", x)
}

// toGo converts a constant. A date becomes ISO text.
func (v *value) toGo() any {
	if v.isMissingAt(0) {
		return nil
	}
	switch v.Kind {
	case column.Number:
		return v.Values[0]
	case column.Integer:
		return int(v.Values[0])
	case column.Boolean:
		return v.Values[0] != 0
	case column.Date, column.DateTime:
		return v.At(0).String()
	case listKind:
		items := make([]any, len(v.items))
		for i := range items {
			items[i] = v.items[i].toGo()
		}
		return items
	case mapKind:
		entries := make(map[string]any, len(v.items))
		for i, key := range v.keys {
			entries[key] = v.items[i].toGo()
		}
		return entries
	}
	return v.Levels[v.Codes[0]]
}

// broadcast returns v with one element for each of n rows.
func (v value) broadcast(n int) value {
	if v.isPerRow {
		return v
	}
	if v.Kind == nilKind {
		v.Kind = column.Number
	}
	first := make([]int32, n)
	out := value{Column: *v.Take(first), isPerRow: true, isLiteral: v.isLiteral}
	if v.undefined != nil {
		out.undefined = column.Gather(v.undefined, first, false)
	}
	return out
}
