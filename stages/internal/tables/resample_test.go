package tables

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// newResampleInput returns two visits for each of 100 subjects, of whom 20 are cases.
func newResampleInput(t *testing.T, isReversed bool) *data.Table {
	t.Helper()
	var lines []string
	for row := range 200 {
		lines = append(lines, fmt.Sprintf("p%d,%d,%t\n", row%100, row, row%5 == 0))
	}
	if isReversed {
		slices.Reverse(lines)
	}
	return stagetest.ParseTable(t, "id,value,case\n"+strings.Join(lines, ""), "id")
}

func runResample(t *testing.T, s Resample, seed uint64) *ResampleResult {
	t.Helper()
	r, err := s.Run(&stages.Env{Seed: seed})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func listSortedSubjects(t *data.Table) []string {
	return slices.Compact(slices.Sorted(slices.Values(stagetest.FormatCells(t.Subject))))
}

func TestResampleFoldsPartitionSubjectsWithinStrata(t *testing.T) {
	var heldOut []string
	for fold := 1; fold <= 5; fold++ {
		r := runResample(t, Resample{Data: newResampleInput(t, false), Method: "folds", FoldCount: new(5), Fold: &fold, Strata: "case"}, 1)
		caseRows := strings.Count(strings.Join(stagetest.FormatCells(r.Holdout.Column("case")), ""), "true")
		if r.Sample.Len != 160 || r.Holdout.Len != 40 || r.HoldoutCount != 20 || caseRows != 8 {
			t.Errorf("fold %d has %d and %d rows, and %d held-out rows of cases", fold, r.Sample.Len, r.Holdout.Len, caseRows)
		}
		heldOut = append(heldOut, listSortedSubjects(r.Holdout)...)
	}
	if slices.Sort(heldOut); !slices.Equal(heldOut, listSortedSubjects(newResampleInput(t, false))) {
		t.Errorf("held-out subjects = %v, expected each subject once", heldOut)
	}
}

func TestResampleIgnoresRowOrder(t *testing.T) {
	for method, expected := range map[string]int{"bootstrap": 100, "subsample": 80, "split": 70} {
		forward := listSortedSubjects(runResample(t, Resample{Data: newResampleInput(t, false), Method: method}, 1).Sample)
		reversed := listSortedSubjects(runResample(t, Resample{Data: newResampleInput(t, true), Method: method}, 1).Sample)
		if len(forward) != expected || !slices.Equal(forward, reversed) {
			t.Errorf("%s drew %v and %v, expected the same %d subjects", method, forward, reversed, expected)
		}
	}
}

func TestResampleBootstrapMapsBackToSubjects(t *testing.T) {
	input, heldOutCount := newResampleInput(t, false), 0
	for seed := range uint64(100) {
		r := runResample(t, Resample{Data: input, Method: "bootstrap"}, seed)
		heldOutCount += r.HoldoutCount
		for i, value := range r.Sample.Column("value").Values {
			if r.Sources.Column("row").Values[i] != value+1 || r.Sources.Column("original_subject").At(i).Text != input.Subject.At(int(value)).Text {
				t.Fatalf("seed %d: row %d has the wrong source", seed, i)
			}
		}
		if groups := r.Sample.GroupBySubject(); len(groups) != 100 || slices.ContainsFunc(groups, func(rows []int32) bool { return len(rows) != 2 }) {
			t.Fatalf("seed %d: the sample does not have 100 subjects with 2 rows each", seed)
		}
	}
	// The expectation is 10000 × 0.99¹⁰⁰ = 3660, and the standard deviation 31.
	if heldOutCount < 3540 || heldOutCount > 3780 {
		t.Errorf("%d of 10000 subjects were held out", heldOutCount)
	}
}

func TestResampleRejectsStrataThatVaryWithinSubject(t *testing.T) {
	s := Resample{Data: newResampleInput(t, false), Method: "split", Strata: "value"}
	if _, err := s.Run(new(stages.Env)); err == nil || !strings.Contains(err.Error(), "one value per subject") {
		t.Errorf("error = %v", err)
	}
}
