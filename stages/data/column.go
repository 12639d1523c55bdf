package data

import (
	"strconv"

	"github.com/phenoloom/phenoloom/internal/column"
)

// A Column is a named, typed sequence of values, with the fields Name, Kind, Values, Codes and Levels.
// A [Category] or [Text] column is dictionary-encoded: Codes indexes the distinct Levels, and -1 is a
// missing value. Any other kind is stored in Values, where NaN is a missing value.
type Column = column.Column

// Kind is the type of a column or a scalar.
type Kind = column.Kind

// The kinds.
const (
	Number   = column.Number
	Integer  = column.Integer  // magnitude at most 2^53
	Boolean  = column.Boolean  // 0 or 1
	Date     = column.Date     // days since 1970-01-01
	Category = column.Category // one of a few ordered levels
	Text     = column.Text     // ids, codes and notes
	DateTime = column.DateTime // fractional days since 1970-01-01 00:00, without a time zone
)

// Numbers returns a numeric column backed by values, in which NaN is a missing value.
func Numbers(name string, values []float64) *Column {
	return &Column{Name: name, Kind: Number, Values: values}
}

// Integers returns an integer column.
func Integers[T int | int32 | int64](name string, values []T) *Column {
	c := &Column{Name: name, Kind: Integer, Values: make([]float64, len(values))}
	for i, v := range values {
		c.Values[i] = float64(v)
	}
	return c
}

// Booleans returns a boolean column.
func Booleans(name string, values []bool) *Column {
	c := &Column{Name: name, Kind: Boolean, Values: make([]float64, len(values))}
	for i, v := range values {
		c.Values[i] = Bool(v).Value
	}
	return c
}

// Categories returns a categorical column whose values are levels[code], or missing where code is -1.
func Categories(name string, codes []int32, levels []string) *Column {
	return &Column{Name: name, Kind: Category, Codes: codes, Levels: levels}
}

// Texts returns a text column in which the empty string is a missing value.
func Texts(name string, texts []string) *Column {
	var dictionary column.Dictionary
	codes := make([]int32, len(texts))
	for i, text := range texts {
		if codes[i] = -1; text != "" {
			codes[i] = dictionary.Add(text)
		}
	}
	return &Column{Name: name, Kind: Text, Codes: codes, Levels: dictionary.Levels}
}

// Scalars returns a column of the narrowest kind that can represent every scalar.
func Scalars(name string, scalars []Scalar) *Column {
	kind, hasKind := Number, false
	for _, scalar := range scalars {
		switch {
		case scalar.IsMissing():
		case !hasKind || scalar.Kind == kind:
			kind, hasKind = scalar.Kind, true
		default:
			kind, _ = column.FindCommonKind(kind, scalar.Kind) // Text if there is none
		}
	}
	if kind.IsDictionaryEncoded() {
		texts := make([]string, len(scalars))
		for i, scalar := range scalars {
			texts[i] = scalar.String()
		}
		c := Texts(name, texts)
		c.Kind = Category
		return c
	}
	c := &Column{Name: name, Kind: kind, Values: make([]float64, len(scalars))}
	for i, scalar := range scalars {
		c.Values[i] = scalar.Value
	}
	return c
}

// NumberedLevels returns the levels "1" to n.
func NumberedLevels(n int) []string {
	levels := make([]string, n)
	for i := range levels {
		levels[i] = strconv.Itoa(i + 1)
	}
	return levels
}
