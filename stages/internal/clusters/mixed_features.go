package clusters

import (
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// readIncompleteFeature returns the values of the column name, or their indices in levels if it is not empty.
// A missing value is NaN. A value that is not in levels becomes unknownValue, and is counted in unknownCount.
func readIncompleteFeature(t *data.Table, name string, levels []string, unknownValue float64) (values []float64, unknownCount int, err error) {
	if t.Column(name) == nil {
		return nil, 0, fmt.Errorf("the model requires column %q, which is not in data", name)
	}
	if len(levels) == 0 {
		values, err = t.NumericValues(name)
		if i := slices.IndexFunc(values, func(v float64) bool { return math.Abs(v) > metric.MaxMagnitude }); i >= 0 {
			return nil, 0, fmt.Errorf("column %q exceeds ±%g in %s; rescale it, or set the value to missing", name, metric.MaxMagnitude, t.FormatRowNumbers(i))
		}
		return values, 0, err
	}
	category := t.Column(name).AsCategory()
	indices := analysis.Map(category.Levels, func(level string) int { return slices.Index(levels, level) })
	values = slices.Repeat([]float64{math.NaN()}, t.Len)
	for i, code := range category.Codes {
		switch {
		case code < 0:
		case indices[code] < 0:
			values[i] = unknownValue
			unknownCount++
		default:
			values[i] = float64(indices[code])
		}
	}
	return values, unknownCount, nil
}
