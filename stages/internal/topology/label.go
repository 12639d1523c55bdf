package topology

import (
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/internal/mapper"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

const maxLabels = 100

// readLabels returns the label column as a category, or nil if label is not set.
func (s *Mapper) readLabels(env *stages.Env) (*data.Column, error) {
	if s.Label == "" {
		return nil, nil
	}
	c := s.Data.Column(string(s.Label))
	if !c.Kind.IsDictionaryEncoded() {
		c = c.AsCategory()
	}
	used, missing := make(map[int32]bool), 0
	for _, code := range c.Codes {
		if code < 0 {
			missing++
		} else {
			used[code] = true
		}
	}
	switch {
	case len(used) > maxLabels:
		return nil, fmt.Errorf("label %q has %d distinct values, and the maximum is %d; "+
			"bin them with a derive step", c.Name, len(used), maxLabels)
	case len(used) < 2:
		return nil, fmt.Errorf("label %q requires at least 2 distinct values, and has %d; choose another column", c.Name, len(used))
	case len(used) == 2:
		env.Warnf("label %q has only 2 values, so label_correlation can only be 1 or -1", c.Name)
	}
	if missing > 0 {
		env.Warnf("label %q is missing in %d of %d rows; they are in the graph, but not in its comparison with the label", c.Name, missing, c.Len())
	}
	if slices.Contains(s.Columns, c.Name) {
		env.Warnf("label %q is also a feature, which inflates its agreement with the graph; remove it from columns", c.Name)
	}
	return c, nil
}

func compareLabels(members [][]int32, c *data.Column) (table *data.Table, correlation *float64) {
	labels := mapper.Labels{Codes: c.Codes, Levels: len(c.Levels)}
	majorities, proportions := make([]int32, len(members)), make([]float64, len(members))
	for v, rows := range members {
		majorities[v], proportions[v] = labels.FindMajority(rows)
	}
	table = data.NewTable(geometry.NewOrdinalColumn("node", len(members)), data.Categories("label", majorities, c.Levels), data.Numbers("share", proportions))
	return table, stages.Optional(labels.Correlation(majorities))
}
