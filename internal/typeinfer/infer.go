package typeinfer

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// maxLevelCount is the maximum number of distinct values in an inferred category. A column with more is text.
const maxLevelCount = 100

// convertDistinctValues infers the column's type, and converts each distinct value to it.
func (b *builder) convertDistinctValues(values []distinctValue) *cellError {
	present := make([]*distinctValue, 0, len(values))
	for i := range values {
		v := &values[i]
		v.value, v.level = math.NaN(), -1
		switch {
		case v.text != "" && !b.rule.countMissing(v.text, v.count, &b.Counts):
			present = append(present, v)
		case b.rule.Subject:
			return b.newSubjectError(v)
		}
	}
	if b.rule.Subject {
		b.Counts.Reformatted = countReformatted(present)
	}
	if b.Kind = b.rule.Kind; b.Kind == "" {
		b.Kind = b.inferKind(present)
	}
	if cellErr := b.rejectAmbiguousNA(values, present); cellErr != nil {
		return cellErr
	}
	return b.convertValues(present)
}

func (b *builder) newSubjectError(v *distinctValue) *cellError {
	e := &cellError{distinctValue: v, reason: "is not a valid subject id; fill it in or remove the row", otherCount: v.count - 1}
	if v.text != "" {
		e.reason, e.fix.key = e.reason+fmt.Sprintf(", or add `verbatim: [%s]` if it is an id", b.formatKey()), "verbatim"
	}
	return e
}

// IsMissing reports whether text is a missing-value marker in a column that may have missing values.
func (r *Rule) IsMissing(text string) bool { return !r.Subject && r.countMissing(text, 0, new(Counts)) }

// countMissing reports whether text is a missing-value marker, and if so adds n to counts.
func (r *Rule) countMissing(text string, n int, counts *Counts) bool {
	switch {
	case slices.Contains(r.Missing, text):
		counts.DeclaredMarkers += n
	case defaultMarkers[text] && !r.Verbatim && !slices.Contains(r.Levels, text):
		counts.DefaultMarkers += n
	default:
		return false
	}
	return true
}

// inferKind returns the type of the majority of the column. Cells of another type are then
// errors, so that one invalid cell cannot turn measurements into text.
func (b *builder) inferKind(values []*distinctValue) Kind {
	switch {
	case len(values) == 0, b.rule.Limits != "" && slices.ContainsFunc(values, isLimit) && isMajority(values, isMeasurement):
		return Number
	case areBooleans(values):
		return Boolean
	case isMajority(values, isDate):
		return Date
	case isMajority(values, isMeasurement) && slices.ContainsFunc(values, isNumber):
		return b.inferNumberOrText(values)
	case !b.rule.IsStoredAsString && !isCodeName(b.Name) && areNumbersAmongMarkers(values):
		return Number
	}
	if b.Counts.WithUnit = countWithUnit(values); len(values) <= maxLevelCount {
		return Category
	}
	return Text
}

// inferNumberOrText distinguishes measurements from numeric codes.
func (b *builder) inferNumberOrText(values []*distinctValue) Kind {
	if b.Counts.Codes = countCodes(b.Name, values); b.Counts.Codes > 0 {
		return Text
	}
	if !b.rule.IsStoredAsString || slices.ContainsFunc(values, isLimit) {
		return Number
	}
	for _, v := range values {
		b.Counts.NumericStrings += v.count
	}
	return Text
}

// isMajority reports whether matches is true for at least half of the cells, or for a majority of the distinct values.
func isMajority(values []*distinctValue, matches func(*distinctValue) bool) bool {
	var cells, distinct int // matches minus non-matches
	for _, v := range values {
		vote := -1
		if matches(v) {
			vote = 1
		}
		cells, distinct = cells+vote*v.count, distinct+vote
	}
	return cells >= 0 || distinct > 0
}

func (b *builder) convertValues(values []*distinctValue) *cellError {
	switch b.Kind {
	case Number, Integer:
		return b.convertNumbers(values)
	case Boolean:
		return convertEach(values, b.convertBoolean)
	case Date, DateTime:
		return b.convertDates(values)
	}
	return b.convertLevels(values)
}

// A formatCandidates counts the evidence for two candidate formats of a column.
type formatCandidates struct {
	exclusiveCounts [2]int         // the number of cells that are valid in only that format
	ambiguous       *distinctValue // the first value that is valid in both, with different results
}

func (p *formatCandidates) add(v *distinctValue, first, second float64) {
	switch {
	case math.IsNaN(first) && math.IsNaN(second), first == second:
	case math.IsNaN(second):
		p.exclusiveCounts[0] += v.count
	case math.IsNaN(first):
		p.exclusiveCounts[1] += v.count
	default:
		p.ambiguous = cmp.Or(p.ambiguous, v)
	}
}

func (p *formatCandidates) isDecided() bool    { return p.exclusiveCounts != [2]int{} }
func (p *formatCandidates) favorsSecond() bool { return p.exclusiveCounts[1] > p.exclusiveCounts[0] }
