package survival

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/phenoloom/phenoloom/internal/design"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// levelRow counts the rows with one combination of the levels of a term, or all rows if it has no levels.
type levelRow struct {
	Covariate, Level string
	Reference        bool // whether the combination has no coefficient
	N, Events        int
}

// basisPrefix starts the level of each column of a term that contains a spline.
const basisPrefix = "spline basis "

// buildLevelTable returns a row for each coefficient and each reference level, in order.
func (x *predictors) buildLevelTable() *data.Table {
	var levels []levelRow
	for term := range x.Terms {
		levels = append(levels, x.countLevels(term)...)
	}
	return analysis.BuildTable(levels, "covariate level reference n events")
}

// countLevels treats a 0/1 variable as categorical, because its coefficient compares two groups.
func (x *predictors) countLevels(term int) []levelRow {
	components := x.Terms[term]
	cells := x.countCells(x.ListVariables(term))
	hasSpline := slices.ContainsFunc(components, func(c design.Component) bool { return x.Variables[c.Variable].Spline != nil })
	var rows []levelRow
	for position := range enumerateGrid(analysis.Map(components, func(c design.Component) int {
		if spline := x.Variables[c.Variable].Spline; spline != nil {
			return spline.DF
		}
		return max(len(x.variables[c.Variable].labels), 1)
	})) {
		row, levels := levelRow{Covariate: x.FormatTerm(term)}, make([]float64, len(x.variables))
		var labels []string
		for k, c := range components {
			if v := x.variables[c.Variable]; v.labels != nil {
				labels, levels[c.Variable] = append(labels, v.labels[position[k]]), float64(position[k])
				row.Reference = row.Reference || position[k] == v.reference && !c.HasAllLevels
			}
		}
		if row.Level = strings.Join(labels, ":"); hasSpline {
			row.Level = basisPrefix + strconv.Itoa(len(rows)+1)
		}
		count := cells.lookup(levels)
		row.N, row.Events = count.N, count.Events
		rows = append(rows, row)
	}
	return rows
}

// enumerateGrid yields every combination of indices below sizes, with the first varying fastest. It reuses the slice.
func enumerateGrid(sizes []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for position := make([]int, len(sizes)); yield(position); {
			k := 0
			for ; k < len(sizes) && position[k] == sizes[k]-1; k++ {
				position[k] = 0
			}
			if k == len(sizes) {
				return
			}
			position[k]++
		}
	}
}

// cellCount is the number of rows and events with one combination of levels.
type cellCount struct{ N, Events int }

// cellCounts is a contingency table of some variables that have labels.
type cellCounts struct {
	variables, strides []int
	counts             map[int]*cellCount
}

// countCells tabulates the cohort by those of variables that have labels.
func (x *predictors) countCells(variables []int) cellCounts {
	cells, stride := cellCounts{counts: map[int]*cellCount{}}, 1
	for _, index := range variables {
		if size := len(x.variables[index].labels); size > 0 {
			cells.variables, cells.strides, stride = append(cells.variables, index), append(cells.strides, stride), stride*size
		}
	}
	if cells.variables == nil {
		cells.counts[0] = &cellCount{x.cohort.N, x.cohort.Events}
		return cells
	}
	for i := range x.cohort.Len {
		key := 0
		for k, index := range cells.variables {
			key += cells.strides[k] * int(x.variables[index].values[i])
		}
		count := cells.counts[key]
		if count == nil {
			count = &cellCount{}
			cells.counts[key] = count
		}
		if count.N++; x.cohort.HasEvent(i) {
			count.Events++
		}
	}
	return cells
}

// lookup returns the counts of the cell of a row, given the value of every variable of the model.
func (c cellCounts) lookup(values []float64) cellCount {
	key := 0
	for k, index := range c.variables {
		key += c.strides[k] * int(values[index])
	}
	if count := c.counts[key]; count != nil {
		return *count
	}
	return cellCount{}
}
