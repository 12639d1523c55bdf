package column

import (
	"encoding/json"
	"math"
	"strconv"
)

// A Scalar is one cell, metric or axis value.
type Scalar struct {
	_     struct{} `cbor:",toarray"`
	Kind  Kind
	Value float64 // NaN marks a missing scalar of any kind
	Text  string  // set if Kind is dictionary-encoded
}

// IsMissing reports whether s is a missing value.
func (s Scalar) IsMissing() bool { return math.IsNaN(s.Value) }

// Equal reports whether s and other have the same value. A missing value is not equal to any scalar.
func (s Scalar) Equal(other Scalar) bool { return s.Value == other.Value && s.Text == other.Text }

// String formats s for output: empty if missing, and a number with the shortest representation
// that parses back exactly.
func (s Scalar) String() string {
	if s.Kind.IsDictionaryEncoded() {
		return s.Text
	}
	return string(s.AppendValue(nil))
}

// AppendValue appends s, whose kind must not be dictionary-encoded, as [Scalar.String] formats it.
func (s Scalar) AppendValue(b []byte) []byte {
	switch magnitude := math.Abs(s.Value); {
	case s.IsMissing():
		return b
	case s.Kind == Boolean:
		return strconv.AppendBool(b, s.Value != 0)
	case s.Kind.IsTemporal():
		return appendTime(b, s.Kind, s.Value)
	case math.IsInf(s.Value, 1):
		return append(b, "Inf"...)
	case magnitude <= 1<<53 && magnitude == math.Trunc(magnitude):
		return strconv.AppendInt(b, int64(s.Value), 10)
	case magnitude < 1e-5 || magnitude > 1<<53:
		return strconv.AppendFloat(b, s.Value, 'e', -1, 64)
	}
	return strconv.AppendFloat(b, s.Value, 'f', -1, 64)
}

// AppendJSON appends s as JSON: null if it is missing, and a string for a date, an infinity or text.
func (s Scalar) AppendJSON(b []byte) []byte {
	switch {
	case s.IsMissing():
		return append(b, "null"...)
	case s.Kind < Date && !math.IsInf(s.Value, 0):
		return s.AppendValue(b)
	}
	quoted, _ := json.Marshal(s.String()) // a string always marshals
	return append(b, quoted...)
}

// Any converts s to the type used in expressions: nil, bool, int, float64 or string.
func (s Scalar) Any() any {
	switch {
	case s.IsMissing():
		return nil
	case s.Kind == Number:
		return s.Value
	case s.Kind == Integer:
		return int(s.Value)
	case s.Kind == Boolean:
		return s.Value != 0
	}
	return s.String()
}
