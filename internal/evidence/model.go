package evidence

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/internal/partition"
)

// A Model assigns groups or strata from raw features. It holds no row or extreme value of a subject.
type Model struct {
	Scales  []Scale `json:"scales"`
	Mixture Mixture `json:"mixture"`

	// Groups is the group of each component, and LevelProbabilities is indexed by categorical feature, group and level.
	Groups             []int32       `json:"groups,omitempty"`
	LevelProbabilities [][][]float64 `json:"level_probabilities,omitempty"`

	// Loadings is the principal component, and Cuts the ascending boundaries of the strata on it. They are set if Groups is not.
	Loadings []float64 `json:"loadings,omitempty"`
	Cuts     []float64 `json:"cuts,omitempty"`
}

// CountLabels returns the number of groups or strata.
func (m *Model) CountLabels() int {
	if len(m.Groups) == 0 {
		return len(m.Cuts) + 1
	}
	return partition.CountGroups(m.Groups)
}

// Classify returns each row's label and its probability given the observed features. A row without an observed
// feature, or with a tie between two labels, has label -1 and probability NaN. Each row's result is independent of the others.
func (m *Model) Classify(w parallel.Workers, data Data) (labels []int32, probabilities []float64, err error) {
	s := newSample(standardizeColumns(m.Scales, data.getNumericColumns()), data.countRows())
	if len(m.Groups) == 0 {
		return m.assignStrata(w, s)
	}
	p, err := newPosterior(&m.Mixture)
	if err != nil {
		return nil, nil, err
	}
	labels, probabilities = make([]int32, s.x.Rows), make([]float64, s.x.Rows)
	weights := make([]float64, m.CountLabels())
	return labels, probabilities, p.visitRows(w, s, func(row int) {
		clear(weights)
		for c, probability := range p.probabilities {
			weights[m.Groups[c]] += probability
		}
		isObserved := len(p.missing) < s.x.Cols
		for j, distributions := range m.LevelProbabilities {
			if level := data.Categorical[j][row]; level >= 0 {
				isObserved = true
				total := num.Sum(weights) // rescaling prevents underflow
				for g := range weights {
					weights[g] *= distributions[g][level] / total
				}
			}
		}
		maximum := slices.Max(weights)
		label := slices.Index(weights, maximum)
		labels[row], probabilities[row] = int32(label), maximum/num.Sum(weights)
		if !isObserved || slices.Contains(weights[label+1:], maximum) {
			labels[row], probabilities[row] = -1, math.NaN()
		}
	})
}
