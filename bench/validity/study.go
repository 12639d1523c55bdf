package main

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/partition"
	"github.com/phenoloom/phenoloom/stages/data"
)

// A study evaluates the methods for one pipeline on its families of cohorts.
type study struct {
	name     string
	families []family
	methods  []method
}

// A family is a distribution of cohorts with groupCount groups; 1 for a null family.
type family struct {
	name       string
	groupCount int
	generate   func(random *num.Rand) cohort
}

// A cohort is a simulated table, and the true group of each subject, or -1 if the subject is not scored.
type cohort struct {
	columns []*data.Column
	truth   []int32
}

// A method returns the number of groups that it claims, and a label for each subject.
type method struct {
	name string
	run  func(c cohort, random *num.Rand) (groupCount int, labels []int32, err error)
}

// A score summarizes the runs of one method on one family.
type score struct {
	correctCount int // the runs with the true number of groups
	meanARI      float64
	hasLabels    bool // whether the cohorts have true labels, without which there is no ARI
}

func (s study) filter(familyPattern, methodPattern *regexp.Regexp) study {
	s.families = slices.DeleteFunc(slices.Clone(s.families), func(f family) bool { return !familyPattern.MatchString(s.name + "/" + f.name) })
	s.methods = slices.DeleteFunc(slices.Clone(s.methods), func(m method) bool { return !methodPattern.MatchString(m.name) })
	return s
}

// evaluate runs m on one cohort of f for each seed. A claim of one group has an ARI of 0, whatever its strata.
func (f family) evaluate(m method, firstSeed uint64, seedCount int) (result score, err error) {
	for i := range uint64(seedCount) {
		random := num.NewRand(firstSeed + i)
		c := f.generate(random.Split(0))
		groupCount, labels, err := m.run(c, random.Split(1))
		if err != nil {
			return score{}, fmt.Errorf("%s on %s with seed %d: %w", m.name, f.name, firstSeed+i, err)
		}
		if groupCount == f.groupCount {
			result.correctCount++
		}
		if result.hasLabels = c.truth != nil; result.hasLabels && groupCount > 1 {
			result.meanARI += partition.AdjustedRand(c.truth, labels) / float64(seedCount)
		}
	}
	return result, nil
}

// writeTable writes one row per family: for each method, the runs with the true count and, if groups are planted, the mean ARI.
func (s study) writeTable(w io.Writer, firstSeed uint64, seedCount int) error {
	header := []string{"Family"}
	for _, m := range s.methods {
		header = append(header, m.name)
	}
	if _, err := fmt.Fprintf(w, "| %s |\n|%s\n", strings.Join(header, " | "), strings.Repeat("---|", len(s.methods)+1)); err != nil {
		return err
	}
	for _, f := range s.families {
		cells := []string{f.name}
		for _, m := range s.methods {
			result, err := f.evaluate(m, firstSeed, seedCount)
			if err != nil {
				return err
			}
			cell := fmt.Sprintf("%d/%d", result.correctCount, seedCount)
			if f.groupCount > 1 && result.hasLabels {
				cell += fmt.Sprintf(", %.2f", result.meanARI)
			}
			cells = append(cells, cell)
		}
		if _, err := fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | ")); err != nil {
			return err
		}
	}
	return nil
}
