package prepare

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages/data"
)

// imputeMedian replaces each missing value with the median or mode of its column.
func (s *Impute) imputeMedian(targets []string) (*imputation, error) {
	samples, err := s.readSamples(targets)
	if err != nil {
		return nil, err
	}
	im := &imputation{}
	for _, v := range samples {
		fillValue := v.fillValue()
		im.columns = append(im.columns, v.fillMissing(s.Data.Column(v.Name), replaceMissing(v.values, fillValue)))
		im.model.Columns, im.model.FillValues = append(im.model.Columns, v.Variable), append(im.model.FillValues, fillValue)
	}
	return im, nil
}

// computeMedianOrMode returns the median of a number, or the first most frequent level of a category.
func (s *sample) fillValue() float64 {
	if s.Kind.IsDictionaryEncoded() {
		counts := make([]int, len(s.Levels))
		for _, level := range s.observed {
			counts[int(level)]++
		}
		return float64(slices.Index(counts, slices.Max(counts)))
	}
	median := num.Quantile(slices.Sorted(slices.Values(s.observed)), 0.5)
	if s.Kind == data.Boolean || s.Kind == data.Date {
		return math.Floor(median)
	}
	return median
}

func replaceMissing(values []float64, fillValue float64) []float64 {
	filled := slices.Clone(values)
	for i, v := range filled {
		if math.IsNaN(v) {
			filled[i] = fillValue
		}
	}
	return filled
}
