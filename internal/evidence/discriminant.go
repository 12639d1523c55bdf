package evidence

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/internal/partition"
)

// FitDiscriminant fits a model that reproduces the specified labels, by linear discriminant analysis of the continuous
// features and naive Bayes on the categorical ones. It ignores the rows labelled -1, and labels with fewer than MinSupport rows.
// originalLabels maps each label of the model to the specified one.
func FitDiscriminant(w parallel.Workers, data Data, labels []int32) (model *Model, originalLabels []int32, err error) {
	const imputationRounds = 3
	model, counts := &Model{}, countLabels(labels, partition.CountGroups(labels))
	for label, count := range counts {
		if count >= MinSupport {
			model.Groups, originalLabels = append(model.Groups, int32(len(model.Groups))), append(originalLabels, int32(label))
		}
	}
	if len(model.Groups) < 2 {
		return nil, nil, ErrTooFewRows
	}
	columns := data.getNumericColumns()
	model.Scales = fitScales(columns, make([]int32, len(labels)))
	rows := slices.DeleteFunc(data.sortRows(), func(row int32) bool { return labels[row] < 0 || counts[labels[row]] < MinSupport })
	s, components := newSample(takeRows(standardizeColumns(model.Scales, columns), rows), len(rows)), make([]int32, len(rows))
	for i, row := range rows {
		components[i] = int32(slices.Index(originalLabels, labels[row]))
	}
	mixture := estimateMixture(s.x, components, len(model.Groups))
	for range imputationRounds {
		x, err := mixture.impute(w, s, nil)
		if err != nil {
			return nil, nil, err
		}
		mixture = estimateMixture(x, components, len(model.Groups))
	}
	model.Mixture = *mixture
	if len(data.Continuous) > 0 {
		counter := newLevelCounter(data.take(rows), model.CountLabels())
		for i, component := range components {
			counter.add(i, component, 1)
		}
		model.LevelProbabilities = counter.normalize()
	}
	return model, originalLabels, nil
}
