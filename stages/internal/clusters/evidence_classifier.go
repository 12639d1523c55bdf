package clusters

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/evidence"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// minContinuousValues is the number of distinct values from which a numeric column is continuous.
const minContinuousValues = 5

// Classifier is the model of the evidence and discriminant stages.
type Classifier struct {
	Continuous  []string           `json:"continuous"`
	Categorical []geometry.Feature `json:"categorical"`
	Labels      []string           `json:"labels"`
	evidence.Model
}

// newClassifier selects and reads the informative columns of t. Levels with fewer than [evidence.MinSupport] rows are omitted.
func newClassifier(env *stages.Env, t *data.Table, names []string) (*Classifier, evidence.Data, error) {
	m := &Classifier{}
	for _, name := range names {
		c := t.Column(name)
		if c.Codes == nil && isContinuous(c.Values) {
			m.Continuous = append(m.Continuous, name)
			continue
		}
		counts := map[string]int{}
		for i := range t.Len {
			if !c.IsMissing(i) {
				counts[formatLevel(c, i)]++
			}
		}
		maps.DeleteFunc(counts, func(_ string, count int) bool { return count < evidence.MinSupport })
		if len(counts) < 2 {
			env.Warnf("column %q is ignored, because it is almost constant or has too few rows per value", name)
			continue
		}
		m.Categorical = append(m.Categorical, geometry.Feature{Name: name, Levels: slices.Sorted(maps.Keys(counts))})
	}
	if len(m.Continuous)+len(m.Categorical) == 0 {
		return nil, evidence.Data{}, stages.FitErrorf("no column in columns varies among enough subjects; add subjects or columns")
	}
	features, _, err := m.readFeatures(t)
	return m, features, err
}

// isContinuous reports whether values has enough distinct values, and enough rows apart from its mode to estimate a spread.
func isContinuous(values []float64) bool {
	counts, observedCount, modeCount := map[float64]int{}, 0, 0
	for _, x := range values {
		if !math.IsNaN(x) {
			counts[x]++
			observedCount, modeCount = observedCount+1, max(modeCount, counts[x])
		}
	}
	return len(counts) >= minContinuousValues && observedCount-modeCount >= evidence.MinSupport
}

// formatLevel formats a boolean as 0 or 1, so that cohorts may code it either way.
func formatLevel(c *data.Column, row int) string {
	if c.Kind == data.Boolean {
		return data.Int(int(c.Values[row])).String()
	}
	return c.At(row).String()
}

// TypeName implements [data.Value].
func (*Classifier) TypeName() string { return "classifier" }

// IsShareable implements [stages.ShareableModel].
func (*Classifier) IsShareable() bool { return true }

// Apply implements [stages.Model].
func (m *Classifier) Apply(env *stages.Env, t *data.Table) (*data.Table, error) {
	features, unknownCounts, err := m.readFeatures(t)
	if err != nil {
		return nil, err
	}
	for j, count := range unknownCounts {
		if count > 0 {
			env.Warnf("in %d of %d rows %q has a level that is not in the model, and is treated as missing; "+
				"check that both cohorts use the same labels", count, t.Len, m.Categorical[j].Name)
		}
	}
	labels, probabilities, err := m.Classify(env.Workers, features)
	if err != nil {
		return nil, err
	}
	return m.buildLabelTable(t, labels, probabilities), nil
}

func (m *Classifier) buildLabelTable(t *data.Table, labels []int32, probabilities []float64) *data.Table {
	return t.With(data.Categories("cluster", labels, m.Labels), data.Numbers("probability", probabilities))
}

// readFeatures returns the model's columns of t, and for each categorical one the number of rows with an unknown level.
func (m *Classifier) readFeatures(t *data.Table) (features evidence.Data, unknownCounts []int, err error) {
	for _, name := range m.Continuous {
		if t.Column(name) == nil {
			return features, nil, newMissingColumnError(name)
		}
		values, err := t.NumericValues(name)
		if err != nil {
			return features, nil, err
		}
		if slices.ContainsFunc(values, func(x float64) bool { return math.Abs(x) > 1e150 }) {
			return features, nil, fmt.Errorf("column %q has a value that is infinite or beyond 1e150; set it to missing with derive", name)
		}
		features.Continuous = append(features.Continuous, values)
	}
	for _, feature := range m.Categorical {
		c := t.Column(feature.Name)
		if c == nil {
			return features, nil, newMissingColumnError(feature.Name)
		}
		codes, unknownCount := slices.Repeat([]int32{-1}, t.Len), 0
		for i := range codes {
			if c.IsMissing(i) {
				continue
			}
			if level, ok := slices.BinarySearch(feature.Levels, formatLevel(c, i)); ok {
				codes[i] = int32(level)
			} else {
				unknownCount++
			}
		}
		features.Categorical, features.LevelCounts = append(features.Categorical, codes), append(features.LevelCounts, len(feature.Levels))
		unknownCounts = append(unknownCounts, unknownCount)
	}
	return features, unknownCounts, nil
}

func newMissingColumnError(name string) error {
	return fmt.Errorf("the model requires column %q, which is not in data", name)
}

// measureAgreement applies the model to t. It returns the result, and the fraction of the labelled rows of original that get the same label.
func (m *Classifier) measureAgreement(env *stages.Env, t *data.Table, original *data.Column) (*data.Table, float64, error) {
	assigned, err := m.Apply(&stages.Env{Workers: env.Workers}, t) // without warnings about the omitted rare levels
	if err != nil {
		return nil, 0, err
	}
	equalCount := 0
	for i, label := range assigned.Column("cluster").Codes {
		if label >= 0 && !original.IsMissing(i) && m.Labels[label] == original.Levels[original.Codes[i]] {
			equalCount++
		}
	}
	return assigned, float64(equalCount) / float64(t.Len-original.CountMissing()), nil
}
