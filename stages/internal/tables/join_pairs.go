package tables

import (
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// maxRows is the maximum row count to which a join or a pivot may expand its input.
const maxRows = 50_000_000

// rowPairs lists the rows of a join as indices into its two tables, with -1 for no row.
type rowPairs struct {
	left, right []int32

	unmatchedCount, unmatchedWithCount, missingKeyCount int
}

func (p *rowPairs) add(left, right int32) {
	p.left, p.right = append(p.left, left), append(p.right, right)
}

// matchRows matches the rows of data, which come first in keys, with the rows of with.
func (s *Join) matchRows(env *stages.Env, keys *data.Table) (*rowPairs, error) {
	p, codes := &rowPairs{}, encodeKeys(keys, listColumnNames(keys))
	for row := range codes {
		if slices.ContainsFunc(keys.Columns, func(c *data.Column) bool { return c.IsMissing(row) }) {
			codes[row] = -1
			p.missingKeyCount++
		}
	}
	candidates := column.GroupBy(codes[s.Data.Len:], nil)
	findMatches := func(row int) []int32 {
		if code := int(codes[row]); code >= 0 && code < candidates.Len() {
			return candidates.Rows(code)
		}
		return nil
	}
	if err := s.validateMatches(env, findMatches); err != nil {
		return nil, err
	}
	isMatched := make([]bool, s.With.Len)
	for row := range s.Data.Len {
		matches := findMatches(row)
		if len(matches) == 0 {
			if p.unmatchedCount++; s.How != "inner" {
				p.add(int32(row), -1)
			}
		}
		if s.How == "anti" && len(matches) > 0 && isMatched[matches[0]] {
			continue
		}
		for _, other := range matches {
			if isMatched[other] = true; s.How != "anti" {
				p.add(int32(row), other)
			}
		}
	}
	for other := range isMatched {
		if isMatched[other] {
			continue
		}
		if p.unmatchedWithCount++; s.How == "full" {
			p.add(-1, int32(other))
		}
	}
	return p, s.validateSubjects(p, keys)
}

// validateMatches returns an error for multiple matches with partners: one, or for a result that exceeds maxRows or the memory budget.
func (s *Join) validateMatches(env *stages.Env, findMatches func(row int) []int32) error {
	if s.How == "anti" {
		return nil
	}
	total := 0
	for row := range s.Data.Len {
		matches := findMatches(row)
		if len(matches) > 1 && s.Partners == "one" {
			return fmt.Errorf("%s of data matches %s of with; add a column to by, aggregate with first, "+
				"or set partners: several to repeat the row for each", s.Data.FormatRowNumbers(row), formatRows(s.With, matches))
		}
		total += len(matches)
	}
	if total > max(maxRows, s.Data.Len, s.With.Len) {
		return fmt.Errorf("the join would have %d rows, but the maximum is %d; add a column to by", total, maxRows)
	}
	if total <= s.Data.Len {
		return nil // the estimate from the inputs covers the result
	}
	return env.RequireMemory(int64(total)*s.estimateBytesPerRow(), "add a column to by, or take fewer columns")
}

// estimateBytesPerRow returns the peak memory for one row of the result.
func (s *Join) estimateBytesPerRow() int64 {
	const indexBytes, cellBytes = 32, 8 // the indices include the spare capacity of rowPairs
	return indexBytes + cellBytes*int64(len(s.Data.All())+len(s.Columns))
}

// validateSubjects returns an error if a full join adds a row of with whose subject is missing.
func (s *Join) validateSubjects(p *rowPairs, keys *data.Table) error {
	subject := keys.Column(getSubjectName(s.Data))
	for i, row := range p.left {
		if other := int(p.right[i]); row < 0 && subject != nil && subject.IsMissing(s.Data.Len+other) {
			return fmt.Errorf("%s of with has no %s, but every row requires a subject; filter out those rows first", s.With.FormatRowNumbers(other), subject.Name)
		}
	}
	return nil
}
