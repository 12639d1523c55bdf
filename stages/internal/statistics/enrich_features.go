package statistics

import (
	"errors"
	"maps"
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/phenoloom/phenoloom/internal/design"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// feature is a binary attribute of a subject: a level, a band or a code.
type feature struct {
	name, description             string
	presentCounts, observedCounts []int // per cell of the grid: the subjects with the feature, and those in whom it is observed
	isDefining                    bool  // the groups were derived from its column
}

func (s *Enrich) buildFeatures(env *stages.Env, g *grid, r *EnrichResult) ([]*feature, error) {
	names := slices.Clone(s.Columns)
	for _, name := range slices.Sorted(maps.Keys(s.Bands)) {
		if !slices.Contains(names, string(name)) {
			names = append(names, string(name))
		}
	}
	var features []*feature
	for _, name := range names {
		if slices.Contains(s.groupingColumns(s.By), name) {
			continue
		}
		columnFeatureList, err := s.buildColumnFeatures(g, name)
		if err != nil {
			return nil, err
		}
		for _, f := range columnFeatureList {
			f.isDefining = slices.Contains(s.Defining, name)
		}
		features = append(features, columnFeatureList...)
	}
	if s.Codes == nil {
		return features, nil
	}
	codes, err := s.buildCodeFeatures(env, g, r)
	return append(features, codes...), err
}

// buildColumnFeatures returns a feature for each level or band of a column. A binary column has one, with the column's name.
func (s *Enrich) buildColumnFeatures(g *grid, name string) ([]*feature, error) {
	column := g.Column(name)
	cuts, banded := s.Bands[stages.Column(name)]
	if !banded && (column.Kind.IsDictionaryEncoded() || isBinary(column) || s.hasFewValues(column)) {
		levels, err := newCategory(column)
		if err != nil {
			return nil, err
		}
		features := levels.countFeatures(g, func(level string) string { return design.FormatTermName(name, level) })
		if isBinary(column) {
			features[1].name, features = name, features[1:]
		}
		return features, nil
	}
	values, err := readMeasurements(g.Table, name)
	if err != nil {
		return nil, err
	}
	for cohort := 0; !banded && len(cuts) == 0 && cohort < len(g.cohorts); cohort++ { // the primary cohort may lack the column
		cuts = computeQuantileCuts(selectObserved(values, g.cohortRows(cohort)), s.Quantiles)
	}
	return binValues(name, values, cuts).countFeatures(g, func(band string) string { return band }), nil
}

// hasFewValues reports whether the numeric column c has at most s.Quantiles distinct values.
func (s *Enrich) hasFewValues(c *data.Column) bool {
	var seen []float64
	for _, x := range c.Values {
		if !math.IsNaN(x) && !slices.Contains(seen, x) {
			if seen = append(seen, x); len(seen) > s.Quantiles {
				return false
			}
		}
	}
	return true
}

// computeQuantileCuts returns the cuts between bands of about equal size, to four significant digits. Ties reduce the band count.
func computeQuantileCuts(values []float64, bands int) []float64 {
	slices.Sort(values)
	var cuts []float64
	for i := 1; i < bands && len(values) > 0; i++ {
		cut := num.Quantile(values, float64(i)/float64(bands))
		if above := sort.Search(len(values), func(i int) bool { return values[i] > values[0] }); cut == values[0] && above < len(values) {
			cut = values[above] // the minimum fills an entire band
		}
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(cut, 'e', 3, 64), 64)
		cuts = append(cuts, rounded)
	}
	slices.Sort(cuts)
	return slices.Compact(cuts)
}

// binValues assigns values to the half-open bands between cuts. Without cuts there are no bands.
func binValues(name string, values, cuts []float64) category {
	c := category{codes: analysis.Map(values, func(x float64) int32 {
		if math.IsNaN(x) || len(cuts) == 0 {
			return -1
		}
		return int32(sort.Search(len(cuts), func(i int) bool { return cuts[i] > x }))
	})}
	from := ""
	for i, cut := range cuts {
		text := data.Float(cut).String()
		c.levels, from = append(c.levels, from+name+"<"+text), text+"≤"
		if i == len(cuts)-1 {
			c.levels = append(c.levels, name+"≥"+text)
		}
	}
	return c
}

func (c category) countFeatures(g *grid, name func(level string) string) []*feature {
	observedCounts := make([]int, g.members.Len())
	features := analysis.Map(c.levels, func(level string) *feature {
		return &feature{name: name(level), presentCounts: make([]int, len(observedCounts)), observedCounts: observedCounts}
	})
	for row, code := range c.codes {
		if code >= 0 {
			features[code].presentCounts[g.cell[row]]++
			observedCounts[g.cell[row]]++
		}
	}
	return features
}

// buildCodeFeatures joins the codes to the rows by subject.
func (s *Enrich) buildCodeFeatures(env *stages.Env, g *grid, r *EnrichResult) ([]*feature, error) {
	if _, hasDuplicates := g.FindDuplicateSubject(); hasDuplicates || g.Subject == nil || s.Codes.Subject == nil {
		return nil, errors.New("codes are joined to data by subject, so both must have a subject column, and data must have one row per subject")
	}
	rows, observedCounts := s.Codes.LocateSubjects(&g.Rows), make([]int, g.members.Len())
	for _, row := range rows {
		if row >= 0 {
			observedCounts[g.cell[row]]++
		}
	}
	if r.UnmatchedCount = g.Len - sumCounts(observedCounts); r.UnmatchedCount == g.Len {
		return nil, errors.New("codes has none of the subjects of data; build the codes for the same subjects, with the same ids")
	}
	if r.UnmatchedCount > 0 {
		env.Warnf("%d of %d subjects are not in codes, and are excluded from the tests of codes", r.UnmatchedCount, g.Len)
	}
	features := make([]*feature, len(s.Codes.Names))
	return features, env.Workers.For(len(features), 256, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			features[i] = &feature{name: s.Codes.Names[i], description: s.Codes.Description(i), presentCounts: make([]int, len(observedCounts)), observedCounts: observedCounts}
			for _, member := range s.Codes.Members[i] {
				if row := rows[member]; row >= 0 {
					features[i].presentCounts[g.cell[row]]++
				}
			}
		}
	})
}
