// Package shift summarizes a column of a training cohort, and measures how far another cohort deviates from it.
package shift

import (
	"maps"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// Columns with fewer observed subjects are not summarized (MinTrainingSize) or not compared (MinCohortSize).
const (
	MinTrainingSize = 30
	MinCohortSize   = 10
)

// A Distribution summarizes one column. It holds no count, no extreme value and no rare level, so it may be shared.
type Distribution struct {
	Column string `json:"column" cbor:"Column"`
	// Quartiles holds, for a numeric column, the mean of the 20% of values around each quartile.
	Quartiles []float64 `json:"quartiles,omitempty" cbor:"Quartiles"`
	// Percentages holds, for a categorical column, the percentage of each common level, rounded to a multiple of 5.
	Percentages map[string]int `json:"percentages,omitempty" cbor:"Percentages"`
}

// Severity classifies a [Difference].
type Severity uint8

// The severities, in ascending order.
const (
	Negligible Severity = iota
	Mild
	Gross // as caused by another unit of measurement
)

// A Difference is the deviation of one column from its training distribution.
type Difference struct {
	Column string `cbor:"Column"`
	// Standardized is the difference of the medians, or the largest of a level's proportion, in pooled standard deviations.
	Standardized float64 `cbor:"Standardized"`
	// Ratio is the new median divided by the training median, or 0 unless both columns are positive.
	Ratio        float64  `cbor:"Ratio"`
	SubjectCount int      `cbor:"SubjectCount"`
	Severity     Severity `cbor:"Severity"`
}

const (
	mildThreshold  = 0.25
	grossThreshold = 3
	// A skewed column can change its unit and still overlap, so a ratio of grossRatio has a lower threshold.
	grossRatio, grossRatioThreshold = 6, 1.25
	// samplingMargin/sqrt(n) is added to each threshold, and is about three standard errors.
	samplingMargin = 3.5
	// normalSpread is the distance between the outer Quartiles of a standard normal distribution.
	normalSpread = 1.37
)

// SummarizeNumbers returns the distribution of values, which must be finite and not empty. It sorts them.
func SummarizeNumbers(column string, values []float64) Distribution {
	slices.Sort(values)
	d, n := Distribution{Column: column}, len(values)
	for _, percent := range []int{25, 50, 75} {
		band := values[n*(percent-10)/100 : (n*(percent+10)+99)/100]
		mean := 0.0
		for _, v := range band {
			mean += v / float64(len(band)) // dividing first prevents overflow
		}
		d.Quartiles = append(d.Quartiles, mean)
	}
	return d
}

// SummarizeLevels returns the distribution of a column with the given count of each level.
func SummarizeLevels(column string, counts map[string]int) Distribution {
	d, total := Distribution{Column: column, Percentages: map[string]int{}}, sumCounts(counts)
	for level, count := range counts {
		if count >= MinTrainingSize && 10*count >= total {
			d.Percentages[level] = 5 * ((40*count + total) / (2 * total))
		}
	}
	return d
}

func sumCounts(counts map[string]int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}

// CompareNumbers compares the values of subjectCount subjects with d, on the log scale if both are positive. It sorts values.
func (d Distribution) CompareNumbers(values []float64, subjectCount int) Difference {
	difference := Difference{Column: d.Column, SubjectCount: subjectCount}
	if len(d.Quartiles) != 3 || subjectCount < MinCohortSize {
		return difference
	}
	training, cohort := slices.Clone(d.Quartiles), SummarizeNumbers(d.Column, values).Quartiles
	if training[0] > 0 && cohort[0] > 0 {
		difference.Ratio = cohort[1] / training[1]
		for i := range training {
			training[i], cohort[i] = num.Log(training[i]), num.Log(cohort[i])
		}
	}
	trainingSpread, cohortSpread := training[2]-training[0], cohort[2]-cohort[0]
	if trainingSpread <= 1e-9*math.Abs(training[1]) { // most training values are equal, so there is no scale
		return difference
	}
	deviation := math.Sqrt((float64(trainingSpread*trainingSpread)+float64(cohortSpread*cohortSpread))/2) / normalSpread
	difference.Standardized = (cohort[1] - training[1]) / deviation
	hasGrossRatio := difference.Ratio >= grossRatio || difference.Ratio > 0 && difference.Ratio <= 1.0/grossRatio
	switch {
	case difference.exceeds(grossThreshold), hasGrossRatio && difference.exceeds(grossRatioThreshold):
		difference.Severity = Gross
	case difference.exceeds(mildThreshold):
		difference.Severity = Mild
	}
	return difference
}

// CompareLevels compares the level counts of subjectCount subjects with d. The severity is at most Mild.
func (d Distribution) CompareLevels(counts map[string]int, subjectCount int) Difference {
	difference, total := Difference{Column: d.Column, SubjectCount: subjectCount}, sumCounts(counts)
	if subjectCount < MinCohortSize {
		return difference
	}
	for _, level := range slices.Sorted(maps.Keys(d.Percentages)) {
		p, q := float64(d.Percentages[level])/100, float64(counts[level])/float64(total)
		const minVariance = 0.0475 // of a proportion of 5%, the resolution of Percentages
		variance := max((float64(p*(1-p))+float64(q*(1-q)))/2, minVariance)
		difference.Standardized = max(difference.Standardized, math.Abs(q-p)/math.Sqrt(variance))
	}
	if difference.exceeds(mildThreshold) {
		difference.Severity = Mild
	}
	return difference
}

func (d Difference) exceeds(threshold float64) bool {
	return math.Abs(d.Standardized) > threshold+samplingMargin/math.Sqrt(float64(d.SubjectCount))
}
