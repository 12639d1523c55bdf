package homology

import (
	"slices"
	"strconv"

	"github.com/phenoloom/phenoloom/internal/jaccard"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/rips"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// pointSet is the point set of the filtration, from any of the three inputs.
type pointSet struct {
	distances  rips.Distances
	bytes      int64    // the memory that distances uses
	ids, names []string // a pattern's code and name, or a row's number and subject
	rows       *data.Rows

	// Only for patterns.
	patterns []data.Pattern
	family   *jaccard.Family
}

func (s *Rips) loadPoints(env *stages.Env) (*pointSet, error) {
	switch {
	case s.Patterns != nil:
		return newPatternPoints(env, s.Patterns)
	case s.Distances != nil:
		return readMatrixPoints(s.Distances)
	}
	g := geometry.Geometry{Data: s.Data, Columns: s.Columns, Metric: s.Metric}
	features, err := g.ReadFeatures(env)
	if err != nil {
		return nil, err
	}
	space, err := features.NewSpace()
	if err != nil {
		return nil, err
	}
	return newRowPoints(&s.Data.Rows, rips.NewSpaceDistances(space), g.EstimateFeatureMemory()), nil
}

func newRowPoints(rows *data.Rows, d rips.Distances, bytes int64) *pointSet {
	p := &pointSet{distances: d, bytes: bytes, rows: rows, ids: make([]string, rows.Len), names: make([]string, rows.Len)}
	for i := range rows.Len {
		if p.ids[i] = strconv.Itoa(rows.RowNumber(i)); rows.Subject != nil {
			p.names[i] = rows.Subject.At(i).String()
		}
	}
	return p
}

func newPatternPoints(env *stages.Env, patterns *data.Patterns) (*pointSet, error) {
	n := len(patterns.Patterns)
	if n == 0 {
		return nil, stages.FitErrorf("there are no patterns; check the steps before this one")
	}
	m := num.NewMatrix(n, n)
	p := &pointSet{
		distances: rips.NewMatrixDistances(m), rows: &patterns.Rows,
		patterns: patterns.Patterns, family: jaccard.NewFamily(patterns.MemberSets(), patterns.Len),
	}
	for _, pattern := range p.patterns {
		p.ids, p.names = append(p.ids, pattern.Code()), append(p.names, pattern.Name)
	}
	return p, p.family.ComputeDistances(env.Workers, m, slices.Repeat([]int{1}, patterns.Len))
}

// computeMargin returns the smallest positive difference in patient count between a subpattern and the
// pattern at index point, or 0 if there is none.
func (p *pointSet) computeMargin(point int32) (minDifference int) {
	pattern := p.patterns[point]
	isOutsidePattern := func(code string) bool { return !slices.Contains(pattern.Codes, code) }
	for _, subpattern := range p.patterns {
		if difference := len(subpattern.Members) - len(pattern.Members); difference > 0 && !slices.ContainsFunc(subpattern.Codes, isOutsidePattern) {
			minDifference = minPositive(minDifference, difference)
		}
	}
	return minDifference
}

// minPositive returns the smallest positive count, or 0 if there is none.
func minPositive(counts ...int) (minimum int) {
	for _, n := range counts {
		if n > 0 && (minimum == 0 || n < minimum) {
			minimum = n
		}
	}
	return minimum
}
