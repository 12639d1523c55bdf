package evidence

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/internal/partition"
)

// maxSearchRows limits the rows to which the candidate mixtures and the resamples are fitted.
// The final fit and the valley tests use all rows.
const maxSearchRows = 2500

// A search is the mixture that BIC selects under one set of scales.
type search struct {
	scales  []Scale
	scores  [][]float64 // dithered z-scores, by column
	all     *sample
	mixture *Mixture
	bicGain float64
}

func runSearch(w parallel.Workers, data Data, scales []Scale, random *num.Rand) (*search, error) {
	n := data.countRows()
	s := &search{scales: scales, scores: standardizeColumns(scales, data.Continuous)}
	for j, column := range s.scores {
		ditherTies(column, random.Split(0).Split(uint64(j)))
	}
	rows := make([]int32, min(n, maxSearchRows))
	for i, row := range random.Split(1).Perm(n)[:len(rows)] {
		rows[i] = int32(row)
	}
	best, gain, err := searchMixtures(w, newSample(takeRows(s.scores, rows), len(rows)), random.Split(2))
	s.all, s.mixture, s.bicGain = newSample(s.scores, n), best.Mixture, gain
	return s, err
}

// selectMixture searches with the marginal scales, and again if other transforms suit the components: groups also skew a feature.
func selectMixture(w parallel.Workers, data Data, random *num.Rand) (*search, error) {
	s, err := runSearch(w, data, fitScales(data.Continuous, make([]int32, data.countRows())), random)
	if err != nil {
		return nil, err
	}
	components, err := s.mixture.findComponents(w, s.all)
	if err != nil {
		return nil, err
	}
	if scales := fitScales(data.Continuous, components); !slices.Equal(scales, s.scales) {
		return runSearch(w, data, scales, random)
	}
	return s, nil
}

// fitGroups returns the verdict, with a model and a function that refits it if there are several groups.
func fitGroups(w parallel.Workers, data Data, minSize int, random *num.Rand) (*Result, refitFunc, error) {
	result := &Result{GroupCount: 1, ComponentCount: 1, Separation: math.NaN()}
	if len(data.Continuous) == 0 {
		return result, nil, nil
	}
	s, err := selectMixture(w, data, random.Split(0))
	if err != nil {
		return nil, nil, err
	}
	final, err := runEM(w, s.all, s.mixture, finalTolerance)
	if err != nil {
		return nil, nil, err
	}
	model, separation, err := buildGroupModel(w, data, s.all, s.scales, final.Mixture, minSize, random.Split(1))
	if err != nil {
		return nil, nil, err
	}
	refit := func(rows []int32, random *num.Rand) (*Model, error) {
		searchRows := rows[:min(len(rows), maxSearchRows)]
		refitted, err := runEM(w, newSample(takeRows(s.scores, searchRows), len(searchRows)), final.Mixture, searchTolerance)
		if err != nil {
			return nil, err
		}
		model, _, err := buildGroupModel(w, data.take(rows), newSample(takeRows(s.scores, rows), len(rows)), s.scales, refitted.Mixture, minSize, random)
		return model, err
	}
	return &Result{GroupCount: model.CountLabels(), ComponentCount: len(final.Weights), BICGain: s.bicGain, Separation: separation, Model: model}, refit, nil
}

// buildGroupModel merges the components until the model assigns at least minSize rows of data to each group.
func buildGroupModel(w parallel.Workers, data Data, s *sample, scales []Scale, mixture *Mixture, minSize int, random *num.Rand) (*Model, float64, error) {
	// The test assigns dithered and imputed rows, so its group sizes can differ from the model's.
	for testSize := minSize; ; testSize += 1 + testSize/10 {
		groups, separation, err := mergeComponents(w, s, mixture, testSize, random.Split(0))
		if err != nil {
			return nil, 0, err
		}
		model := &Model{Scales: scales, Mixture: *mixture, Groups: groups}
		if partition.CountGroups(groups) == 1 {
			return model, separation, nil
		}
		if err := model.fitLevelProbabilities(w, data, s); err != nil {
			return nil, 0, err
		}
		labels, _, err := model.Classify(w, data)
		if err != nil || slices.Min(countLabels(labels, model.CountLabels())) >= minSize {
			return model, separation, err
		}
	}
}

// fitLevelProbabilities takes the memberships from the continuous features alone, so that correlated categories cannot move the groups.
func (m *Model) fitLevelProbabilities(w parallel.Workers, data Data, s *sample) error {
	if len(data.Categorical) == 0 {
		return nil
	}
	p, err := newPosterior(&m.Mixture)
	if err != nil {
		return err
	}
	counter := newLevelCounter(data, m.CountLabels())
	err = p.visitRows(w, s, func(row int) {
		for c, probability := range p.probabilities {
			counter.add(row, m.Groups[c], probability)
		}
	})
	m.LevelProbabilities = counter.normalize()
	return err
}
