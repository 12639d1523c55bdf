package statistics

import (
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// category is a column read as levels.
type category struct {
	codes  []int32 // -1 where the column is missing
	levels []string
}

// newCategory returns a level for each value that occurs in c. A binary column always has both levels.
func newCategory(c *data.Column) (category, error) {
	if isBinary(c) {
		codes := analysis.Map(c.Values, func(x float64) int32 {
			if math.IsNaN(x) {
				return -1
			}
			return int32(x)
		})
		return category{codes, []string{data.Scalar{Kind: c.Kind}.String(), data.Scalar{Kind: c.Kind, Value: 1}.String()}}, nil
	}
	if c = c.AsCategory(); len(c.Levels) > maxGroups {
		return category{}, fmt.Errorf("column %q has %d distinct values, and at most %d can be counted; remove it from columns, or bin it in a derive step",
			c.Name, len(c.Levels), maxGroups)
	}
	return category{c.Codes, c.Levels}, nil
}

// countLevels counts rows by level.
func (c category) countLevels(rows []int32) []int {
	counts := make([]int, len(c.levels))
	for _, row := range rows {
		if code := c.codes[row]; code >= 0 {
			counts[code]++
		}
	}
	return counts
}

// isBinary reports whether c holds only true and false, or 0 and 1.
func isBinary(c *data.Column) bool {
	other := func(x float64) bool { return x != 0 && x != 1 && !math.IsNaN(x) }
	return !c.Kind.IsDictionaryEncoded() && !c.Kind.IsTemporal() && !slices.ContainsFunc(c.Values, other)
}

// readMeasurements returns the numeric column name, within ±followup.MaxMagnitude. NaN is a missing value.
func readMeasurements(t *data.Table, name string) ([]float64, error) {
	values, err := t.NumericValues(name)
	if err != nil {
		return nil, err
	}
	if t.Column(name).Kind.IsTemporal() {
		return nil, fmt.Errorf("column %q holds dates; derive a number from it first, such as its year or the days since another date", name)
	}
	if rows := analysis.FindIndices(t.Len, func(i int) bool { return math.Abs(values[i]) > followup.MaxMagnitude }); rows != nil {
		return nil, fmt.Errorf("column %q is infinite or beyond ±%g in %s; correct it or filter such rows out first",
			name, followup.MaxMagnitude, t.FormatRowNumbers(rows...))
	}
	return values, nil
}

func sumCounts(counts []int) (sum int) {
	for _, n := range counts {
		sum += n
	}
	return sum
}

// computePercent returns count as a percentage of n, or NaN if both are 0.
func computePercent(count, n int) float64 { return float64(100*count) / float64(n) }
