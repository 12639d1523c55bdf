package plot

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// A cellGrouping is the rows of a frame, grouped by all its discrete columns.
type cellGrouping struct {
	codes []int32
	rows  [][]int32
	keys  *data.Table // a row for each cell
}

func (f *frame) groupCells() cellGrouping {
	var names []string
	for _, c := range f.Columns {
		if c.Kind.IsDictionaryEncoded() {
			names = append(names, c.Name)
		}
	}
	c := cellGrouping{codes: make([]int32, f.Len)}
	if len(names) > 0 {
		c.codes = analysis.NewFactor(f.Table, names...).Codes
	}
	groups := column.GroupBy(c.codes, nil)
	c.rows, c.keys = groups.Slices(), &data.Table{Len: groups.Len()}
	for _, name := range names {
		c.keys.Columns = append(c.keys.Columns, f.Column(name).Take(groups.FindFirst(nil)))
	}
	return c
}

// buildCountColumns returns the row count and the subject count of each set of rows.
func buildCountColumns(source *data.Rows, sets [][]int32) []*data.Column {
	sizes := make([]int, len(sets))
	for i, set := range sets {
		sizes[i] = len(set)
	}
	return []*data.Column{data.Integers("rows", sizes), data.Integers("subjects", source.CountSubjects(sets))}
}

// selectObserved returns the non-missing values of c in rows.
func selectObserved(c *data.Column, rows []int32) []float64 {
	return slices.DeleteFunc(c.Take(rows).Values, math.IsNaN)
}

func buildMeanColumn(name string, c *data.Column, sets [][]int32) *data.Column {
	means := make([]float64, len(sets))
	for i, rows := range sets {
		means[i] = num.Mean(selectObserved(c, rows))
	}
	return data.Numbers(name, means)
}

func (f *frame) listPoints() *data.Table { return data.NewTable(f.Columns...) }

// summarizeMeans counts the rows of each cell, and averages the frame's numeric column if it has one.
func (f *frame) summarizeMeans() *data.Table {
	c := f.groupCells()
	c.keys.Columns = append(c.keys.Columns, buildCountColumns(&f.Rows, c.rows)...)
	if f.subjects != nil {
		for i, rows := range c.rows { // summaries may share subjects, so the maximum is a lower bound
			c.keys.Column("subjects").Values[i] = math.Floor(slices.Max(selectObserved(data.Numbers("", f.subjects), rows)))
		}
	}
	if i := slices.IndexFunc(f.Columns, func(c *data.Column) bool { return !c.Kind.IsDictionaryEncoded() }); i >= 0 {
		c.keys.Columns = append(c.keys.Columns, buildMeanColumn("mean", f.Columns[i], c.rows))
	}
	return c.keys
}

var boxColumns = [...]string{"p5", "p25", "median", "p75", "p95"}

func (f *frame) summarizeBoxes() *data.Table {
	c := f.groupCells()
	var quantiles [len(boxColumns)][]float64
	for _, box := range figure.SummarizeBoxes(f.Column("y").Values, c.codes, len(c.rows)).Boxes {
		for i, q := range []float64{box.Low, box.Lower, box.Median, box.Upper, box.High} {
			quantiles[i] = append(quantiles[i], q)
		}
	}
	c.keys.Columns = append(c.keys.Columns, buildCountColumns(&f.Rows, c.rows)...)
	for i, name := range boxColumns {
		c.keys.Columns = append(c.keys.Columns, data.Numbers(name, quantiles[i]))
	}
	return c.keys
}
