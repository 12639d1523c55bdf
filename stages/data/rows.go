package data

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/phenoloom/phenoloom/internal/column"
)

// Rows identifies the rows that a value describes. A row keeps its identity from the table that
// created it, its origin, through every stage that selects rows or adds columns.
type Rows struct {
	Len     int     `cbor:"Len"`
	Index   []int32 `cbor:"Index"`   // each row's index in its origin; nil means 0 to Len-1
	Subject *Column `cbor:"Subject"` // each row's subject: dictionary-encoded, never missing; nil if there is none
}

// RowIdentity returns r. It gives the engine access to the rows of any value that embeds Rows.
func (r *Rows) RowIdentity() *Rows { return r }

// RowNumber returns the user-visible number of row i: its 1-based index in its origin.
func (r *Rows) RowNumber(i int) int {
	if r.Index == nil {
		return i + 1
	}
	return int(r.Index[i]) + 1
}

// FormatRowNumbers formats row indices for an error message: "row 3" or "rows 3, 9, 12 and 40 more".
func (r *Rows) FormatRowNumbers(indices ...int) string {
	const maxListed = 8
	var numbers []string
	for _, p := range indices[:min(len(indices), maxListed)] {
		numbers = append(numbers, strconv.Itoa(r.RowNumber(p)))
	}
	switch list := strings.Join(numbers, ", "); {
	case len(indices) == 1:
		return "row " + list
	case len(indices) > maxListed:
		return fmt.Sprintf("rows %s and %d more", list, len(indices)-maxListed)
	default:
		return "rows " + list
	}
}

// Select returns the rows at the given indices, which must be distinct.
func (r *Rows) Select(indices []int32) Rows {
	selected := Rows{Len: len(indices)}
	for i, p := range indices {
		if r.RowNumber(int(p)) != i+1 {
			selected.Index = indices
			if r.Index != nil {
				selected.Index = column.Gather(r.Index, indices, -1)
			}
			break
		}
	}
	if r.Subject != nil {
		selected.Subject = r.Subject.Take(indices)
	}
	return selected
}

// Locate returns, for each row of r, its index in other, or -1 if other does not contain it.
// Both must have the same origin, which the engine checks for inputs tagged rows.
func (r *Rows) Locate(other *Rows) []int32 {
	maxNumber := 0
	for i := range other.Len {
		maxNumber = max(maxNumber, other.RowNumber(i))
	}
	indexByNumber := make([]int32, maxNumber+1)
	for i := range other.Len {
		indexByNumber[other.RowNumber(i)] = int32(i) + 1
	}
	indices := make([]int32, r.Len)
	for i := range indices {
		indices[i] = -1
		if n := r.RowNumber(i); n <= maxNumber {
			indices[i] = indexByNumber[n] - 1
		}
	}
	return indices
}

// LocateAll is like [Rows.Locate], but requires every row of r to be in other. If some are not,
// unmatched lists them as [Rows.FormatRowNumbers] does; otherwise it is empty.
func (r *Rows) LocateAll(other *Rows) (indices []int32, unmatched string) {
	indices = r.Locate(other)
	var unmatchedRows []int
	for i, p := range indices {
		if p < 0 {
			unmatchedRows = append(unmatchedRows, i)
		}
	}
	if len(unmatchedRows) > 0 {
		return nil, r.FormatRowNumbers(unmatchedRows...)
	}
	return indices, ""
}

// GroupBySubject returns the row indices of each subject, with subjects in order of first appearance.
// r.Subject must not be nil.
func (r *Rows) GroupBySubject() [][]int32 {
	return column.GroupBy(column.RenumberByAppearance(r.Subject.Codes), nil).Slices()
}

// FindDuplicateSubject returns the index of the first row whose subject occurs in an earlier row.
func (r *Rows) FindDuplicateSubject() (index int, found bool) {
	if r.Subject == nil {
		return 0, false
	}
	seen := make([]bool, len(r.Subject.Levels))
	for i, code := range r.Subject.Codes {
		if seen[code] {
			return i, true
		}
		seen[code] = true
	}
	return 0, false
}

// With returns a table of the given columns over these rows.
func (r *Rows) With(columns ...*Column) *Table {
	return &Table{Rows: *r, Columns: columns}
}

// CountSubjects returns the number of distinct subjects in each set of row indices.
// Without a subject column, each row counts as one subject.
func (r *Rows) CountSubjects(sets [][]int32) []int {
	counts := make([]int, len(sets))
	if r.Subject == nil {
		for i, set := range sets {
			counts[i] = len(set)
		}
		return counts
	}
	lastSet := make([]int, len(r.Subject.Levels)) // 1-based index of the last set that contained the subject
	for i, set := range sets {
		for _, row := range set {
			if code := r.Subject.Codes[row]; lastSet[code] != i+1 {
				lastSet[code] = i + 1
				counts[i]++
			}
		}
	}
	return counts
}
