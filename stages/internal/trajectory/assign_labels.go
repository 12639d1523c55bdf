package trajectory

import (
	"errors"
	"slices"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// labelColumn is the column of [Assign.Labels], which the groups output repeats.
const labelColumn = "cluster"

// matchLabeled matches each subject with a trajectory, but takes their phenotype from s.Labels.
// A trajectory gets the most frequent label of the visits in its nodes.
func (s *Assign) matchLabeled(env *stages.Env, r *AssignResult, visits [][]int32, subjects *data.Column) error {
	if _, hasDuplicate := s.Labels.FindDuplicateSubject(); s.Labels.Subject == nil || hasDuplicate {
		return errors.New("labels must have a subject column, and one row per subject")
	}
	rows := data.Rows{Subject: subjects, Len: len(visits)}
	labels := s.Labels.Column(labelColumn).AsCategory().Take(rows.LocateSubjects(&s.Labels.Rows))
	if len(labels.Levels) == 0 {
		return errors.New("column \"cluster\" of labels has no value")
	}
	t := *s.Trajectories
	t.Phenotypes, t.Phenotype = labels.Levels, findMajorityLabels(&t, visits, labels)
	labeled, dissolved := Assign{Trajectories: &t}, make([]bool, len(labels.Levels))
	matches, err := labeled.matchSubjects(env.Workers, visits, dissolved)
	if err != nil {
		return err
	}
	r.fillOutputs(&t, subjects, matches, dissolved)
	r.Groups.Columns[1] = data.Categories("phenotype", labels.Codes, labels.Levels)
	r.Groups.Columns = append(r.Groups.Columns, labels)
	r.Routes, r.Assigned, r.PhenotypeCount = &t, len(visits)-labels.CountMissing(), len(labels.Levels)
	r.Phenotypes = nil // the step that made the labels describes them
	return nil
}

func findMajorityLabels(t *geometry.Trajectories, visits [][]int32, labels *data.Column) (majority []int32) {
	rowLabels := slices.Repeat([]int32{-1}, t.Len)
	for subject, rows := range visits {
		for _, row := range rows {
			rowLabels[row] = labels.Codes[subject]
		}
	}
	for _, path := range t.Paths {
		var codes []int32
		for _, node := range path {
			for _, row := range t.Members[node] {
				codes = append(codes, rowLabels[row])
			}
		}
		counts := geometry.CountByCode(codes, len(labels.Levels))
		majority = append(majority, int32(slices.Index(counts, slices.Max(counts))))
	}
	return majority
}
