package statfile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A Column holds the cells of one variable.
type Column struct {
	// Values holds the cells of a variable that is not Text, with NaN for a missing one.
	// A Date or DateTime is in seconds since 1970.
	Values []float64
	// Codes holds the index in Levels of each cell of a Text variable. A missing cell is the empty string.
	Codes  []int32
	Levels []string

	codeOf map[string]int32
}

// ReadColumns returns the variables with the given indices.
func (f *File) ReadColumns(w parallel.Workers, indices []int) (columns []Column, rowCount int, err error) {
	defer f.recoverParseError(&err)
	// A corrupt RowCount must not determine the allocation, so columns grow beyond this.
	const blockBytes, maxPreallocatedCells = 1 << 20, 1 << 25
	columns = make([]Column, len(indices))
	capacity := min(f.RowCount, maxPreallocatedCells/(len(indices)+1))
	for i, index := range indices {
		if f.Variables[index].Type == Text {
			columns[i].Codes, columns[i].codeOf = make([]int32, 0, capacity), map[string]int32{}
		} else {
			columns[i].Values = make([]float64, 0, capacity)
		}
	}
	var block []byte
	decodeBlock := func() {
		requireNoError(w.For(len(indices), 1+len(indices)/16, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				columns[i].appendCells(&f.Variables[indices[i]], block, f.rowSize)
			}
		}))
		block = block[:0]
	}
	if f.RowCount > 0 || !f.isRowCountExact {
		f.scanRows(func(row []byte) bool {
			if block, rowCount = append(block, row...), rowCount+1; len(block) >= blockBytes {
				decodeBlock()
			}
			if rowCount > MaxRows {
				require(false, "it has more than the limit of %d rows", MaxRows)
			}
			return !f.isRowCountExact || rowCount < f.RowCount
		})
	}
	require(!f.isRowCountExact || rowCount == f.RowCount, "it declares %d rows and has %d: %w", f.RowCount, rowCount, errTruncated)
	decodeBlock()
	for i, index := range indices {
		columns[i].codeOf = nil
		for code, level := range columns[i].Levels {
			columns[i].Levels[code] = f.toUTF8(level, "a value of "+f.Variables[index].Name)
		}
	}
	return columns, rowCount, nil
}

func (c *Column) appendCells(v *Variable, block []byte, rowSize int) {
	for start := v.offset; start < len(block)+v.offset; start += rowSize {
		cell := block[start : start+v.width]
		if v.Type != Text {
			c.Values = append(c.Values, v.decodeNumber(cell))
			continue
		}
		text := v.decodeText(cell)
		code, exists := c.codeOf[string(text)]
		if !exists {
			code, c.Levels = int32(len(c.Levels)), append(c.Levels, string(text))
			c.codeOf[c.Levels[code]] = code
		}
		c.Codes = append(c.Codes, code)
	}
}

// ApplyValueLabels returns the column of variable index as text, with its labels as the levels in the order of
// their values. It returns false if the variable has no value labels, or a value has none, apart from missingValues.
// Values that share a label are distinguished by their value, as in "Other (8)". The first level is the empty string.
func (f *File) ApplyValueLabels(index int, c Column, missingValues []string) (labelled Column, ok bool, err error) {
	defer f.recoverParseError(&err)
	v := &f.Variables[index]
	if len(v.valueLabels)+len(v.textLabels) == 0 || v.Type == Date || v.Type == DateTime {
		return c, false, nil
	}
	// Both representations become codes into values, in ascending order, with -1 for a missing cell.
	var values, labels []string
	var codes []int32
	if v.Type == Number {
		var distinct []float64
		codes, distinct = column.EncodeValues(c.Values)
		for _, value := range distinct {
			values, labels = append(values, strconv.FormatFloat(value, 'f', -1, 64)), append(labels, v.valueLabels[value])
		}
	} else {
		labelOf := map[string]string{}
		for value, label := range v.textLabels {
			labelOf[f.toUTF8(value, "a labelled value of "+v.Name)] = label
		}
		values = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(c.Levels))), func(level string) bool { return level == "" })
		var dictionary column.Dictionary
		for _, value := range values {
			dictionary.Add(value)
			labels = append(labels, labelOf[value])
		}
		recoded := make([]int32, len(c.Levels))
		for i, level := range c.Levels {
			recoded[i] = dictionary.Lookup(level)
		}
		codes = column.Gather(recoded, c.Codes, -1)
	}
	useCounts := map[string]int{}
	for i, label := range labels {
		if label == "" && !slices.Contains(missingValues, values[i]) {
			return c, false, nil
		}
		labels[i] = strings.TrimSpace(f.toUTF8(label, "a value label of "+v.Name))
		useCounts[strings.ToLower(labels[i])]++
	}
	labelled = Column{Levels: []string{""}}
	levelOf := make([]int32, len(labels))
	for i, label := range labels {
		if useCounts[strings.ToLower(label)] > 1 {
			label += " (" + values[i] + ")"
		}
		if !slices.Contains(missingValues, values[i]) {
			levelOf[i], labelled.Levels = int32(len(labelled.Levels)), append(labelled.Levels, label)
		}
	}
	labelled.Codes = column.Gather(levelOf, codes, 0)
	return labelled, true, nil
}
