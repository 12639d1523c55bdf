package tables

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// ResampleStage is the resample stage.
var ResampleStage = stages.Define(stages.Info{
	Name: "resample", Version: 1, Summary: "Draws a bootstrap sample, subsample, split or cross-validation fold of the subjects.",
}, (*Resample).Run)

// Resample holds the inputs and parameters of the resample stage.
type Resample struct {
	Data      *data.Table   `key:"data" doc:"The rows. Those of one subject stay together; without a subject column, each row is a subject." reads:"all"`
	Method    string        `key:"method" doc:"bootstrap draws with replacement, subsample and split draw a fraction without it, and folds holds out one fold." default:"bootstrap" oneof:"bootstrap subsample split folds"`
	Fraction  *float64      `key:"fraction" doc:"The fraction of subjects in the sample; by default 0.8 for subsample and 0.7 for split." above:"0" below:"1"`
	FoldCount *int          `key:"folds" doc:"The number of folds." min:"2"`
	Fold      *int          `key:"fold" doc:"The fold to hold out, from 1 to folds. Sweep it." min:"1"`
	Strata    stages.Column `key:"strata" doc:"A column with one value per subject. Each of its levels is sampled separately." optional:"true"`
}

// ResampleResult holds the outputs and metrics of the resample stage.
type ResampleResult struct {
	Sample  *data.Table `key:"sample" doc:"The rows of the drawn subjects. In a bootstrap, each further copy of a subject has an id of its own." rows:"data"`
	Holdout *data.Table `key:"holdout" doc:"The rows of the subjects that were not drawn." rows:"data"`
	Sources *data.Table `key:"sources" doc:"For each row of sample: its row number in data, the number of its copy, and original_subject if there is a subject column." subjects:"data"`

	SubjectCount int `key:"subjects" doc:"The number of subjects in sample, including copies."`
	HoldoutCount int `key:"held_out" doc:"The number of subjects in holdout."`
}

// Random implements [stages.Randomizer].
func (*Resample) Random() bool { return true }

// Check implements [stages.Checker].
func (s *Resample) Check(c *stages.Check) {
	switch isFolds := s.Method == "folds"; {
	case isFolds && (s.FoldCount == nil || s.Fold == nil):
		c.Report(stages.Diagnostic{Key: "method", Message: "method: folds requires folds and fold", Hint: "add folds: 5 and sweep: {fold: 1..5}"})
	case isFolds && *s.Fold > *s.FoldCount:
		c.Errorf("fold", "fold is %d, but folds is %d", *s.Fold, *s.FoldCount)
	case !isFolds && (s.FoldCount != nil || s.Fold != nil):
		c.Errorf("method", "folds and fold require method: folds, but method is %s", s.Method)
	case s.Fraction != nil && (isFolds || s.Method == "bootstrap"):
		c.Errorf("fraction", "fraction applies to subsample and split, but method is %s", s.Method)
	}
	in := c.Input("data")
	for _, output := range []string{"sample", "holdout"} {
		c.EmitAll(output, "data")
		c.Output(output).HasDuplicateSubjects = in.HasDuplicateSubjects
	}
	if s.Method == "bootstrap" {
		c.Output("sample").Origin = c.Task
	}
	c.Output("sources").Origin = c.Output("sample").Origin
	c.EmitSchemas("sources", data.ColumnSchema{Name: "row"}, data.ColumnSchema{Name: "copy"})
	if in.Subject != "" {
		c.EmitSchemas("sources", data.ColumnSchema{Name: "original_subject", IsIdentifier: true})
	}
}

// Run draws the subjects.
func (s *Resample) Run(env *stages.Env) (*ResampleResult, error) {
	subjectOfRow, strata, err := s.groupSubjects()
	if err != nil {
		return nil, err
	}
	multiplicities := s.drawMultiplicities(env.Rand(), strata)
	r := &ResampleResult{}
	for _, multiplicity := range multiplicities {
		if r.SubjectCount += multiplicity; multiplicity == 0 {
			r.HoldoutCount++
		}
	}
	if r.SubjectCount == 0 || r.HoldoutCount == 0 && s.Method != "bootstrap" || s.FoldCount != nil && *s.FoldCount > len(multiplicities) {
		return nil, stages.FitErrorf("with %d subjects a sample or holdout would be empty; check the filters before this step, fraction and folds", len(multiplicities))
	}
	var drawn, copyNumbers, heldOut []int32
	for row, subject := range subjectOfRow {
		for i := range multiplicities[subject] {
			drawn, copyNumbers = append(drawn, int32(row)), append(copyNumbers, int32(i+1))
		}
		if multiplicities[subject] == 0 {
			heldOut = append(heldOut, int32(row))
		}
	}
	if r.Holdout = s.Data.Take(heldOut); s.Method == "bootstrap" {
		r.Sample = s.buildBootstrapSample(drawn, copyNumbers)
	} else {
		r.Sample = s.Data.Take(drawn)
	}
	r.Sources = r.Sample.With(data.Integers("row", analysis.Map(drawn, func(row int32) int { return s.Data.RowNumber(int(row)) })), data.Integers("copy", copyNumbers))
	if s.Data.Subject != nil {
		r.Sources.Columns = append(r.Sources.Columns, s.Data.Subject.Take(drawn).WithName("original_subject"))
	}
	return r, nil
}

// groupSubjects numbers the subjects in the order of their ids, so that the draw does not depend on the order
// of the rows. It returns the subject of each row, and the subjects of each stratum.
func (s *Resample) groupSubjects() (subjectOfRow []int32, strata [][]int32, err error) {
	subjectOfRow, subjectCount := geometry.MakeIndexRange[int32](s.Data.Len), s.Data.Len
	if s.Data.Subject != nil {
		ids := *s.Data.Subject
		ids.Kind = data.Text
		sorted := ids.AsCategory()
		if s.Method == "bootstrap" && slices.ContainsFunc(sorted.Levels, analysis.IsBootstrapCopy) {
			return nil, nil, errors.New("data is already a bootstrap sample, so the ids of further copies would not be unique; resample the original table")
		}
		subjectOfRow, subjectCount = sorted.Codes, len(sorted.Levels)
	}
	if s.Strata == "" {
		return subjectOfRow, [][]int32{geometry.MakeIndexRange[int32](subjectCount)}, nil
	}
	if err := s.Data.RequireComplete(string(s.Strata)); err != nil {
		return nil, nil, err
	}
	levels, stratumOf := s.Data.Column(string(s.Strata)).AsCategory(), slices.Repeat([]int32{-1}, subjectCount)
	for row, subject := range subjectOfRow {
		if stratumOf[subject] >= 0 && stratumOf[subject] != levels.Codes[row] {
			return nil, nil, fmt.Errorf("strata column %q must have one value per subject, but it changes in %s", s.Strata, s.Data.FormatRowNumbers(row))
		}
		stratumOf[subject] = levels.Codes[row]
	}
	strata = make([][]int32, len(levels.Levels))
	for subject, stratum := range stratumOf {
		strata[stratum] = append(strata[stratum], int32(subject))
	}
	return subjectOfRow, strata, nil
}

func (s *Resample) getFraction() float64 {
	if s.Method == "split" {
		return *cmp.Or(s.Fraction, new(0.7))
	}
	return *cmp.Or(s.Fraction, new(0.8))
}

// drawMultiplicities returns the number of copies of each subject in the sample.
func (s *Resample) drawMultiplicities(random *num.Rand, strata [][]int32) []int {
	multiplicities := make([]int, len(slices.Concat(strata...)))
	countDrawn := func(subjectCount int) float64 { return math.Round(s.getFraction() * float64(subjectCount)) }
	rank := 0 // continues across strata, so that their rounding errors do not accumulate
	for _, subjects := range strata {
		for _, i := range random.Perm(len(subjects)) {
			switch {
			case s.Method == "bootstrap":
				multiplicities[subjects[random.IntN(len(subjects))]]++
			case s.Method == "folds" && rank%*s.FoldCount+1 != *s.Fold, s.Method != "folds" && countDrawn(rank+1) > countDrawn(rank):
				multiplicities[subjects[i]] = 1
			}
			rank++
		}
	}
	return multiplicities
}

// buildBootstrapSample returns new rows, in which each copy of a subject is a distinct subject.
func (s *Resample) buildBootstrapSample(drawn, copyNumbers []int32) *data.Table {
	sample := &data.Table{Len: len(drawn), Columns: analysis.Map(s.Data.Columns, func(c *data.Column) *data.Column { return c.Take(drawn) })}
	if subject := s.Data.Subject; subject != nil {
		ids := make([]string, len(drawn))
		for i, row := range drawn {
			ids[i] = analysis.FormatBootstrapID(subject.Levels[subject.Codes[row]], int(copyNumbers[i]))
		}
		sample.Subject = data.Texts(subject.Name, ids)
	}
	return sample
}

// Present implements [stages.Presenter].
func (s *Resample) Present(*ResampleResult) figure.Section {
	method := figure.Textf("A random %.4g%% of the subjects were drawn without replacement", 100*s.getFraction())
	switch s.Method {
	case "bootstrap":
		method = figure.Textf("The subjects were resampled with replacement")
	case "folds":
		method = figure.Textf("The subjects were randomly divided into %d folds", *s.FoldCount)
	}
	if s.Strata != "" {
		method = figure.Textf("%v, stratified by %s", method, s.Strata)
	}
	return figure.Section{Method: figure.Textf("%v.", method)}
}
