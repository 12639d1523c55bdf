package trajectory

import (
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// fillOutputs sets the tables and metrics of r from the subjects' matches.
func (r *AssignResult) fillOutputs(t *geometry.Trajectories, subjects *data.Column, matches []match, dissolved []bool) {
	n := len(matches)
	kind, trajectory := make([]int32, n), make([]int32, n)
	similarity, margin, phenotypeMargin := make([]float64, n), make([]float64, n), make([]float64, n)
	sizes, tied, reassigned, moved := countSubjectsByPhenotype(t, matches), make([]int, len(t.Phenotypes)), make([]int, len(t.Phenotypes)), make([]bool, n)
	var assigned []float64
	for i, m := range matches {
		kind[i], trajectory[i] = m.kind, m.trajectory
		similarity[i], margin[i], phenotypeMargin[i] = m.similarity, m.margin, m.phenotypeMargin
		if moved[i] = m.moved; m.moved {
			r.Moved++
		}
		if m.trajectory < 0 {
			continue
		}
		assigned = append(assigned, m.similarity)
		if m.moved {
			reassigned[t.Phenotype[m.trajectory]]++
		}
		if m.kind == tiedAcross {
			tied[t.Phenotype[m.trajectory]]++
		}
	}
	kept := slices.DeleteFunc(geometry.MakeIndexRange[int32](len(sizes)), func(p int32) bool { return dissolved[p] })
	groups := t.Columns(trajectory)
	if r.Dissolved = len(sizes) - len(kept); r.Dissolved > 0 {
		groups[1] = groups[1].AsCategory() // so that no later table has an empty group
	}
	r.Groups = data.NewSubjectTable(subjects, append(groups,
		data.Numbers("similarity", similarity),
		data.Numbers("margin", margin),
		data.Numbers("phenotype_margin", phenotypeMargin),
		data.Categories("match", kind, matchNames),
		data.Booleans("moved", moved),
	)...)
	phenotypes := data.NewTable(
		data.Categories("phenotype", geometry.MakeIndexRange[int32](len(t.Phenotypes)), t.Phenotypes),
		data.Integers("trajectories", geometry.CountByCode(t.Phenotype, len(t.Phenotypes))),
		data.Integers("subjects", sizes),
		data.Integers("tied", tied),
		data.Integers("moved", reassigned),
	)
	r.Phenotypes = data.NewTable(phenotypes.Take(kept).Columns...)
	r.Trajectories = data.NewTable(append(t.Columns(geometry.MakeIndexRange[int32](len(t.Paths))),
		data.Integers("subjects", geometry.CountByCode(trajectory, len(t.Paths))),
	)...)

	kinds := geometry.CountByCode(kind, len(matchNames))
	r.Subjects, r.Assigned, r.MeanSimilarity = n, len(assigned), stages.Optional(num.Mean(assigned))
	r.PhenotypeCount = len(slices.DeleteFunc(sizes, func(n int) bool { return n == 0 }))
	r.TiedWithin, r.TiedAcross, r.NoOverlap, r.NoVisit = kinds[tiedWithin], kinds[tiedAcross], kinds[noOverlap], kinds[noVisit]
}

func (s *Assign) emitWarnings(env *stages.Env, r *AssignResult, dissolved []bool) {
	var small, empty []string
	for p, name := range s.Trajectories.Phenotypes {
		if dissolved[p] {
			small = append(small, name)
		}
	}
	if len(small) > 0 {
		env.Warnf("too few subjects had phenotype %s, so %d of %d were reassigned without it", strings.Join(small, " or "), r.Moved, r.Subjects)
	}
	if r.TiedAcross > 0 {
		resolution := "each is assigned the first of the tied trajectories; set ties: unassigned to leave them unassigned"
		if s.Ties == "unassigned" {
			resolution = "they have no phenotype"
		}
		env.Warnf("two or more phenotypes fit equally well for %d of %d subjects; %s", r.TiedAcross, r.Subjects, resolution)
	}
	if r.NoOverlap > 0 {
		env.Warnf("no trajectory passes through any visit of %d of %d subjects; they have no phenotype", r.NoOverlap, r.Subjects)
	}
	if r.NoVisit > 0 {
		env.Warnf("there is no visit by time %v for %d of %d subjects; they have no phenotype", getValueOrInfinity(s.Until), r.NoVisit, r.Subjects)
	}
	for p, size := range r.Phenotypes.Column("subjects").Values {
		if size == 0 {
			empty = append(empty, r.Phenotypes.Column("phenotype").At(p).Text)
		}
	}
	if len(empty) > 0 {
		env.Warnf("no subject has phenotype %s", strings.Join(empty, " or "))
	}
}
