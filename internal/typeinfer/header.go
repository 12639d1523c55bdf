package typeinfer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// MaxColumns is the maximum number of columns in a file.
	MaxColumns = 20_000
	// maxTitleRows is the maximum number of title rows skipped by header detection.
	maxTitleRows = 12
)

// TrimTrailingEmpty returns a non-blank row without its trailing empty cells.
func TrimTrailingEmpty(row []string) []string {
	n := len(row)
	for row[n-1] == "" {
		n--
	}
	return row[:n]
}

// CountTitles returns the number of title rows above the header. rows must not contain blank rows.
// To avoid selecting a data row, it requires strong evidence for a header: no empty or numeric cell,
// at least twice as many cells as any row above, and the same width as the next row.
func CountTitles(rows [][]string) int {
	if count := countComments(rows); count > 0 {
		return count
	}
	maxFilledCount := 0
	for i, row := range rows[:min(len(rows), maxTitleRows+1)] {
		names := TrimTrailingEmpty(row)
		filledCount := len(slices.DeleteFunc(slices.Clone(names), func(cell string) bool { return cell == "" }))
		isHeader := i+1 < len(rows) && len(rows[i+1]) == len(row) &&
			filledCount == len(names) && filledCount >= 2*maxFilledCount && !slices.ContainsFunc(names, hasNumericPrefix)
		if i > 0 && isHeader {
			return i
		}
		maxFilledCount = max(maxFilledCount, filledCount)
	}
	return 0
}

// IsComment reports whether a row starts with #.
func IsComment(row []string) bool { return strings.HasPrefix(row[0], "#") }

// countComments returns the number of leading rows that start with #, excluding the last if it is the header, as in "#id,age".
func countComments(rows [][]string) int {
	count := slices.IndexFunc(rows, func(row []string) bool { return !IsComment(row) })
	if count <= 0 {
		return 0
	}
	hasNumber := func(row []string) bool { return slices.ContainsFunc(row, hasNumericPrefix) }
	hasTableWidth := func(row []string) bool { return len(TrimTrailingEmpty(row)) >= len(TrimTrailingEmpty(rows[count])) }
	switch {
	case !hasTableWidth(rows[count-1]):
	case hasNumber(rows[count]):
		return count - 1
	case !slices.ContainsFunc(rows[count:], hasNumber) && !slices.ContainsFunc(rows[:count-1], hasTableWidth):
		return count - 1
	}
	return count
}

func hasNumericPrefix(s string) bool { return strings.IndexAny(s, "0123456789+-.<>") == 0 }

func isNonNumeric(s string) bool {
	_, err := strconv.ParseFloat(s, 64)
	return err != nil && s != ""
}

// RowName is the name assigned to an unnamed first column, which is how R and pandas write row names.
const RowName = "row_name"

// A Header holds a file's column names and how they were detected.
type Header struct {
	Names            []string
	Line             int      // the line number of the header
	TitleCount       int      // the number of title rows skipped above the header
	HasUnnamedColumn bool     // the first column was assigned the name RowName
	DuplicateNames   []string // the names shared by several columns, which were numbered
}

// ParseHeader parses row as the header. An all-numeric header is accepted only if its line was declared.
func ParseHeader(row []string, line, titles int, declared bool) (Header, error) {
	const headerHint = "or set `header` if the names are on another line"
	h := Header{Names: slices.Clone(TrimTrailingEmpty(row)), Line: line, TitleCount: titles}
	switch {
	case len(row) > MaxColumns:
		return h, fmt.Errorf("line %d has %d columns, and the limit is %d", line, len(row), MaxColumns)
	case !declared && !slices.ContainsFunc(h.Names, isNonNumeric):
		return h, fmt.Errorf("line %d contains only numbers, but a header was expected; "+
			"add a header line or, if these are the column names, set `header: %[1]d`", line)
	}
	h.numberDuplicates()
	if h.HasUnnamedColumn = h.Names[0] == ""; h.HasUnnamedColumn {
		h.Names[0] = RowName
	}
	seen := make(map[string]int, len(h.Names))
	for i, name := range h.Names {
		switch {
		case name == "":
			return h, fmt.Errorf("line %d: column %d has no name; name it, %s", line, i+1, headerHint)
		case seen[name] > 0:
			return h, fmt.Errorf("line %d: columns %d and %d are both named %q; rename one, %s", line, seen[name], i+1, name, headerHint)
		}
		seen[name] = i + 1
	}
	return h, nil
}

// numberDuplicates appends a number to every occurrence of a duplicate name, including the first, so that a
// reference to the bare name is an error. Duplicate numeric names are unchanged, since they indicate a data row.
func (h *Header) numberDuplicates() {
	total, occurrence := make(map[string]int, len(h.Names)), map[string]int{}
	for _, name := range h.Names {
		total[name]++
	}
	for i, name := range h.Names {
		if total[name] == 1 || !isNonNumeric(name) {
			continue
		}
		if occurrence[name]++; occurrence[name] == 1 {
			h.DuplicateNames = append(h.DuplicateNames, name)
		}
		h.Names[i] = fmt.Sprintf("%s (%d)", name, occurrence[name])
	}
}
