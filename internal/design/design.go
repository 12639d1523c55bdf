// Package design builds design matrices for regression, imputation and scaling. It parses model formulas,
// expands categories into indicators and numbers into splines, and centers and scales numbers.
package design

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A Term is one column of a design matrix.
type Term struct {
	Values []float64
	// IsIndicator is set if Values is the 0/1 indicator of one level of a category.
	IsIndicator bool
}

// Indicator returns 1 where codes equals level, and 0 elsewhere, including missing values.
func Indicator[T int32 | float64](codes []T, level int) []float64 {
	indicator := make([]float64, len(codes))
	for i, code := range codes {
		if code == T(level) {
			indicator[i] = 1
		}
	}
	return indicator
}

// ExpandTerms returns values as one term if levelCount is 0. Otherwise values are level indices,
// and it returns one indicator for each level (one-hot encoding).
func ExpandTerms(values []float64, levelCount int) []Term {
	if levelCount == 0 {
		return []Term{{Values: values}}
	}
	terms := make([]Term, levelCount)
	for level := range terms {
		terms[level] = Term{Indicator(values, level), true}
	}
	return terms
}

// FormatTermName returns the name of the indicator of a level of a column.
func FormatTermName(column, level string) string { return column + "=" + level }

// A Coding maps one variable to a range of terms in the rows of a design matrix whose term 0 is the
// intercept. A number becomes (value - Center)/Scale, a category has one indicator for each level
// except the first (treatment coding), and a constant has no term.
type Coding struct {
	First     int     `json:"first_term"`
	TermCount int     `json:"terms"`
	Center    float64 `json:"center"`
	Scale     float64 `json:"scale"` // 0 unless the variable is a non-constant number
}

// NewCoding returns the coding, starting at term first, of a variable with the given observed values.
// levelCount is 0 for a number.
func NewCoding(first, levelCount int, observed []float64) Coding {
	if levelCount > 0 {
		return Coding{First: first, TermCount: levelCount - 1}
	}
	// The scale is the range, which unlike the standard deviation cannot underflow.
	scale := slices.Max(observed) - slices.Min(observed)
	if scale == 0 {
		return Coding{First: first}
	}
	return Coding{First: first, TermCount: 1, Center: num.Mean(observed), Scale: scale}
}

// WriteTerms stores the terms of value in a row of the design matrix.
func (c *Coding) WriteTerms(row []float64, value float64) {
	if c.Scale > 0 {
		row[c.First] = (value - c.Center) / c.Scale
		return
	}
	clear(row[c.First:c.End()])
	if c.TermCount > 0 && value > 0 {
		row[c.First+int(value)-1] = 1
	}
}

// End returns the index after the last term of c.
func (c *Coding) End() int { return c.First + c.TermCount }
