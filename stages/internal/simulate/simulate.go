// Package simulate implements the stage that draws synthetic cohorts with a known ground truth.
//
// To add a kind of cohort, define a generator in its own file, add it to generators, and list its name in the oneof tag of [Simulate].
package simulate

import (
	"cmp"
	"slices"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// Stage defines the simulate stage.
var Stage = stages.Define(stages.Info{
	Name: "simulate", Version: 2,
	Summary: "Generates a synthetic cohort with a known ground truth, which is marked as an outcome.",
}, (*Simulate).Run)

var generators = map[string]generator{
	"trajectories": trajectories,
	"admissions":   admissions,
	"series":       series,
	"notes":        notes,
	"omop":         omop,
}

// A generator generates one kind of cohort. Its functions receive parameters with the defaults applied.
type generator struct {
	subjects       int                 // the default
	visits         int                 // the default; 0 if the kind has no visits
	rowsPerSubject int                 // without visits, the approximate rows per subject over all tables, if more than one
	subjectName    string              // the name of the subject column, if not id
	columns        []string            // of the cohort, excluding the subject
	outcomes       []string            // the columns that unsupervised stages must not use
	extraOutputs   map[string][]string // the columns of each additional output
	draw           func(s *Simulate, env *stages.Env) (*Result, error)
	present        func(s *Simulate, r *Result) figure.Section
}

const (
	subjectColumn = "id"
	maxRows       = 50_000_000
)

// Simulate holds the parameters of the simulate stage.
type Simulate struct {
	Kind     string `key:"kind" doc:"The kind of cohort." oneof:"trajectories admissions series notes omop"`
	Subjects *int   `key:"subjects" doc:"The number of subjects; each kind has its own default." min:"1" max:"10000000"`
	Visits   *int   `key:"visits" doc:"The number of visits per subject, for kinds that have visits." min:"1" max:"10000"`
	Wave     int    `key:"wave" doc:"For admissions: 0 for the training cohort, and 1 or 2 for a validation cohort." default:"0" min:"0" max:"2"`
}

// Result holds the outputs and metrics of [Simulate].
type Result struct {
	Cohort    *data.Table `key:"cohort" doc:"The simulated rows, with the subject in the column id. For omop, the table person, by person_id." drawn:"true"`
	Truth     *data.Table `key:"truth" doc:"The true parameters of the generating model." aggregate:"true"`
	Patients  *data.Table `key:"patients" doc:"For series: one row per patient, including patients without measurements."`
	Diagnoses *data.Table `key:"diagnoses" doc:"For series: one row per assigned ICD-9 code."`

	ObservationPeriod   *data.Table `key:"observation_period" doc:"For omop: one period per person."`
	VisitOccurrence     *data.Table `key:"visit_occurrence" doc:"For omop: outpatient visits and admissions."`
	Measurement         *data.Table `key:"measurement" doc:"For omop: laboratory values, with creatinine in two units."`
	ConditionOccurrence *data.Table `key:"condition_occurrence" doc:"For omop: ICD-10 diagnoses."`
	Death               *data.Table `key:"death" doc:"For omop: one row per person who died under observation."`

	Subjects int `key:"subjects" doc:"The number of subjects."`
	Rows     int `key:"rows" doc:"The number of rows."`
}

// Random implements [stages.Randomizer].
func (*Simulate) Random() bool { return true }

// Check implements [stages.Checker].
func (s *Simulate) Check(c *stages.Check) {
	k := generators[s.Kind]
	if s.Visits != nil && k.visits == 0 {
		c.Errorf("visits", "visits does not apply to kind %s", s.Kind)
	} else if rows := s.applyDefaults().estimateRows(); rows > maxRows {
		c.Errorf("", "the cohort would have %d rows, and the limit is %d; reduce subjects or visits", rows, maxRows)
	}
	if s.Wave > 0 && s.Kind != "admissions" {
		c.Errorf("wave", "wave is %d, but it applies only to kind admissions", s.Wave)
	}
	k.declareOutput(c, "cohort", k.columns)
	for output, columns := range k.extraOutputs {
		k.declareOutput(c, output, columns)
	}
}

func (k *generator) declareOutput(c *stages.Check, output string, columns []string) {
	c.Output(output).Subject = cmp.Or(k.subjectName, subjectColumn)
	for _, name := range columns {
		h := data.ColumnSchema{Name: name}
		if slices.Contains(k.outcomes, name) {
			h.Outcomes = []data.Outcome{{Step: c.Step, Column: name}}
		}
		c.EmitSchemas(output, h)
	}
}

// Memory estimates the peak memory of Run.
func (s *Simulate) Memory() (bytes int64, advice string) {
	return 16 * s.applyDefaults().estimateRows() * int64(1+len(generators[s.Kind].columns)), "reduce subjects or visits"
}

// Run draws the cohort.
func (s *Simulate) Run(env *stages.Env) (*Result, error) {
	s = s.applyDefaults()
	r, err := generators[s.Kind].draw(s, env)
	if err != nil {
		return nil, err
	}
	r.Subjects, r.Rows = *s.Subjects, r.Cohort.Len
	return r, nil
}

// Present implements [stages.Presenter].
func (s *Simulate) Present(r *Result) figure.Section {
	return generators[s.Kind].present(s.applyDefaults(), r)
}

// applyDefaults returns a copy of s with the generator's defaults for unset parameters.
func (s *Simulate) applyDefaults() *Simulate {
	k, resolved := generators[s.Kind], *s
	if s.Wave > 0 {
		k.subjects = waves[s.Wave].subjects
	}
	resolved.Subjects, resolved.Visits = cmp.Or(s.Subjects, &k.subjects), cmp.Or(s.Visits, &k.visits)
	return &resolved
}

// estimateRows returns an approximate upper bound on the row count. The defaults must have been applied.
func (s *Simulate) estimateRows() int64 {
	return int64(*s.Subjects) * int64(max(*s.Visits, generators[s.Kind].rowsPerSubject, 1))
}

// buildSubjectColumn returns the subject column for 0-based subjectIndices. Ids start at 1.
func (s *Simulate) buildSubjectColumn(subjectIndices []int32) *data.Column {
	return &data.Column{Name: subjectColumn, Kind: data.Text, Codes: subjectIndices, Levels: data.NumberedLevels(*s.Subjects)}
}
