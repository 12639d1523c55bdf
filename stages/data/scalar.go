package data

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/column"
)

// A Scalar is one cell, metric or axis value. It has a Kind, a Value that is NaN if the scalar is
// missing, and a Text if the kind is [Category] or [Text].
type Scalar = column.Scalar

// MissingScalar returns the missing value of the given kind.
func MissingScalar(kind Kind) Scalar { return Scalar{Kind: kind, Value: math.NaN()} }

// Float returns x as a scalar.
func Float(x float64) Scalar { return Scalar{Kind: Number, Value: x} }

// Int returns n as a scalar.
func Int(n int) Scalar { return Scalar{Kind: Integer, Value: float64(n)} }

// String returns text as a scalar.
func String(text string) Scalar { return Scalar{Kind: Text, Text: text} }

// Bool returns b as a scalar.
func Bool(b bool) Scalar {
	if b {
		return Scalar{Kind: Boolean, Value: 1}
	}
	return Scalar{Kind: Boolean}
}
