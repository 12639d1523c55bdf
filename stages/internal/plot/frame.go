package plot

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// maxLevelCounts is the maximum number of distinguishable levels of each aesthetic.
var maxLevelCounts = map[string]int{"facet": 64, "color": 60, "x": 200, "y": 200}

// A frame is the drawable rows, with their columns named facet, color, x and y after their
// aesthetics. Discrete aesthetics are categories.
type frame struct {
	*data.Table
	logX     bool
	subjects []float64 // the subject count of each row, if the rows are summaries
}

func (s *Plot) newFrame(env *stages.Env) (*frame, error) {
	t := s.Data.Take(s.selectDrawableRows(env))
	if t.Len == 0 {
		return nil, stages.FitErrorf("no row has all the values that the figure requires")
	}
	f := &frame{Table: t.With(), logX: slices.Contains(s.Log, "x")}
	if s.Subjects != "" {
		var err error
		if f.subjects, err = t.Complete(string(s.Subjects)); err != nil {
			return nil, err
		}
	}
	if len(s.Facet) > 0 {
		facet, err := s.buildFacetColumn(t)
		if err != nil {
			return nil, err
		}
		f.Columns = append(f.Columns, facet)
	}
	for _, a := range s.listAesthetics() {
		if a.column == "" {
			continue
		}
		column, err := a.castColumn(t.Column(a.column))
		if err != nil {
			return nil, err
		}
		f.Columns = append(f.Columns, column.WithName(a.key))
	}
	return f, nil
}

// selectDrawableRows returns the rows that can be drawn, and warns about the others.
func (s *Plot) selectDrawableRows(env *stages.Env) []int32 {
	dropped := make([]bool, s.Data.Len)
	dropRows := func(name, reason string, test func(c *data.Column, row int) bool) {
		c, count := s.Data.Column(name), 0
		for row := range dropped {
			if !dropped[row] && test(c, row) {
				dropped[row] = true
				count++
			}
		}
		if count > 0 {
			env.Warnf("%s is %s in %d of %d rows, which are not drawn", name, reason, count, s.Data.Len)
		}
	}
	for _, name := range slices.DeleteFunc(s.listColumns(), func(name string) bool { return name == "" }) {
		dropRows(name, "missing", (*data.Column).IsMissing)
	}
	for _, a := range s.listAesthetics() {
		if a.column == "" || a.scale == discrete || s.Data.Column(a.column).Kind.IsDictionaryEncoded() {
			continue
		}
		dropRows(a.column, "too large for an axis", func(c *data.Column, row int) bool { return math.Abs(c.Values[row]) > maxMagnitude })
		if slices.Contains(s.Log, a.key) {
			dropRows(a.column, "too low for a logarithmic axis", func(c *data.Column, row int) bool { return c.Values[row] <= 0 })
		}
	}
	var kept []int32
	for row := range dropped {
		if !dropped[row] {
			kept = append(kept, int32(row))
		}
	}
	return kept
}

// maxMagnitude keeps sums of squares finite.
const maxMagnitude = 1e100

// castColumn converts c to the scale of the aesthetic.
func (a aesthetic) castColumn(c *data.Column) (*data.Column, error) {
	switch {
	case a.scale == discrete || a.scale == inferred && c.Kind > data.Integer:
		c = c.AsCategory()
		return c, checkLevels(a.key, c)
	case c.Kind >= data.Date:
		return nil, fmt.Errorf("%s: column %q is of type %s, and this figure requires numbers; convert it in a derive step", a.key, c.Name, c.Kind)
	}
	return c, nil
}

func checkLevels(key string, c *data.Column) error {
	if len(c.Levels) > maxLevelCounts[key] {
		return fmt.Errorf("%s: %s has %d distinct values, and a figure can show %d; group them with bands in a derive step",
			key, c.Name, len(c.Levels), maxLevelCounts[key])
	}
	return nil
}

// buildFacetColumn returns the title of each row's panel.
func (s *Plot) buildFacetColumn(t *data.Table) (*data.Column, error) {
	for _, name := range s.Facet {
		if c := t.Column(name).AsCategory(); slices.Contains(c.Codes, -1) {
			return nil, fmt.Errorf("facet: column %q is missing in %s; filter such rows out first", name, t.FormatRowNumbers(slices.Index(c.Codes, -1)))
		}
	}
	crossed := analysis.NewFactor(t, s.Facet...)
	titles := make([]string, crossed.Levels)
	for level, row := range column.GroupBy(crossed.Codes, nil).FindFirst(nil) {
		parts := make([]string, len(s.Facet))
		for i, c := range crossed.Columns {
			parts[i] = s.formatLevel(c.Name, c.At(int(row)).String())
		}
		titles[level] = strings.Join(parts, ", ")
	}
	facet := data.Categories("facet", crossed.Codes, titles)
	return facet, checkLevels("facet", facet)
}
