package analysis

import (
	"strings"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/design"
	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/stages/data"
)

// Factor groups rows by their values in columns without missing values. It has a level for
// each combination that occurs: categories in their declared order, text and
// numbers ascending.
type Factor struct {
	followup.Factor
	Columns   []*data.Column
	firstRows []int32 // per level, its first row
}

// NewFactor crosses the named columns. With no names, it returns the zero Factor.
func NewFactor(t *data.Table, names ...string) Factor {
	var f Factor
	for _, name := range names {
		c := t.Column(name)
		codes := c.AsCategory().Codes
		if f.Columns != nil {
			codes = column.CrossCodes(f.Codes, codes)
		}
		f.Codes, f.Columns = codes, append(f.Columns, c)
	}
	f.firstRows = column.GroupBy(f.Codes, nil).FindFirst(nil)
	f.Levels = len(f.firstRows)
	return f
}

// Labels names the levels: "F" for one column, "sex=F, stage=2" for several, and
// "all" for none.
func (f Factor) Labels() []string {
	if f.Columns == nil {
		return []string{"all"}
	}
	labels := make([]string, f.Levels)
	for level, row := range f.firstRows {
		var parts []string
		for _, column := range f.Columns {
			part := column.At(int(row)).String()
			if len(f.Columns) > 1 {
				part = design.FormatTermName(column.Name, part)
			}
			parts = append(parts, part)
		}
		labels[level] = strings.Join(parts, ", ")
	}
	return labels
}
