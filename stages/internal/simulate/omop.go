package simulate

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

var omop = generator{
	subjects: 1500, rowsPerSubject: 25, subjectName: personColumn,
	columns:      omopPersonColumns,
	outcomes:     []string{"phenotype"},
	extraOutputs: omopEventColumns,
	draw:         (*Simulate).drawOMOP,
	present:      (*Simulate).presentOMOP,
}

const personColumn = "person_id"

var (
	omopPersonColumns = []string{"year_of_birth", "gender_concept_id", "phenotype"}
	omopEventColumns  = map[string][]string{
		"observation_period":   {"observation_period_start_date", "observation_period_end_date"},
		"visit_occurrence":     {"visit_concept_id", "visit_start_datetime"},
		"measurement":          {"measurement_concept_id", "measurement_datetime", "value_as_number", "unit_source_value"},
		"condition_occurrence": {"condition_start_date", "condition_source_value"},
		"death":                {"death_date"},
	}
)

// Concept ids of the OMOP vocabulary.
const (
	maleConcept, femaleConcept          = 8507, 8532
	inpatientConcept, outpatientConcept = 9201, 9202
	creatinineConcept                   = 3016723
)

// The daily hazards at age 65 with a Charlson score of 0, and the hazard ratios of readmission.
const (
	readmissionHazard, deathHazard = 0.0005, 0.0002
	ageHazardRatio                 = 1.02 // per year; also for death
	charlsonHazardRatio            = 1.15 // per point; also for death
	micromolesPerMilligram         = 88.4 // of creatinine, from mg/dL to umol/L
)

var (
	phenotypeProportions  = []float64{0.5, 0.3, 0.2}
	phenotypeHazardRatios = []float64{1, 1.5, 2.5}

	// laboratoryTests are log-normal, with a median for each phenotype.
	laboratoryTests = []struct {
		concept float64
		unit    int // an index into omopUnits
		medians [3]float64
		logSD   float64
	}{
		{creatinineConcept, 0, [3]float64{0.9, 1, 2.2}, 0.15},
		{3000963, 2, [3]float64{13.8, 9.8, 11.5}, 0.07}, // hemoglobin
		{3024929, 3, [3]float64{260, 120, 240}, 0.18},   // platelets
	}
	omopUnits = []string{"mg/dL", "umol/L", "g/dL", "K/uL"}

	// omopDiagnoses have their Charlson weights, and a prevalence for each phenotype.
	omopDiagnoses = []struct {
		code        string
		weight      float64
		prevalences [3]float64
	}{
		{"I50.9", 1, [3]float64{0.1, 0.15, 0.4}}, {"J44.9", 1, [3]float64{0.15, 0.15, 0.15}}, {"N18.4", 2, [3]float64{0.03, 0.05, 0.5}},
		{"C18.9", 2, [3]float64{0.05, 0.3, 0.05}}, {"I10", 0, [3]float64{0.4, 0.4, 0.7}},
	}
)

// An omopTable accumulates the rows of one table. A categorical cell is the index of its level.
type omopTable struct {
	subjects []int32
	cells    []float64 // row-major
}

func (t *omopTable) addRow(subject int, cells ...float64) {
	t.subjects, t.cells = append(t.subjects, int32(subject)), append(t.cells, cells...)
}

// build fills the columns, which have their kinds and levels, and gives them the names.
func (t *omopTable) build(s *Simulate, names []string, columns ...*data.Column) *data.Table {
	for i, cell := range t.cells {
		if c := columns[i%len(columns)]; c.Kind.IsDictionaryEncoded() {
			c.Codes = append(c.Codes, int32(cell))
		} else {
			c.Values = append(c.Values, cell)
		}
	}
	for j, name := range names {
		columns[j].Name = name
	}
	return data.NewSubjectTable(s.buildSubjectColumn(t.subjects).WithName(personColumn), columns...)
}

type omopDatabase struct{ persons, periods, visits, measurements, conditions, deaths omopTable }

// drawPerson adds the records around one first admission.
func (d *omopDatabase) drawPerson(subject int, r *num.Rand) {
	const firstAdmissionDay, minutesPerDay = 16436, 1440 // 2015-01-01
	drawTime := func(day float64) float64 { return day + float64(r.IntN(minutesPerDay))/minutesPerDay }
	phenotype, admissionDay := r.SampleWeighted(phenotypeProportions), float64(firstAdmissionDay+r.IntN(1826))
	age, admission := 40+r.IntN(41)+4*phenotype, drawTime(admissionDay)
	d.persons.addRow(subject, float64(column.DaysToTime(admissionDay).Year()-age), []float64{maleConcept, femaleConcept}[r.IntN(2)], float64(phenotype))

	historyDays, charlson := 200+r.IntN(1800), 0.0
	d.visits.addRow(subject, outpatientConcept, drawTime(admissionDay-float64(1+r.IntN(historyDays))))
	d.visits.addRow(subject, inpatientConcept, admission)
	for i, diagnosis := range omopDiagnoses {
		if r.Float64() < diagnosis.prevalences[phenotype] {
			charlson += diagnosis.weight
			d.conditions.addRow(subject, admissionDay-float64(1+r.IntN(min(historyDays, 364))), float64(i))
		}
	}
	for _, test := range laboratoryTests {
		level := test.medians[phenotype] * num.Exp(test.logSD*r.Normal())
		for range 1 + r.IntN(3) {
			value, unit := level*num.Exp(0.02*r.Normal()), test.unit
			if test.concept == creatinineConcept && r.IntN(5) == 0 {
				value, unit = value*micromolesPerMilligram, 1
			}
			d.measurements.addRow(subject, test.concept, drawTime(admissionDay-float64(1+r.IntN(28))), math.Round(value*100)/100, float64(unit))
		}
	}

	relativeHazard := num.Pow(ageHazardRatio, float64(age-65)) * num.Pow(charlsonHazardRatio, charlson)
	drawDay := func(hazard float64) float64 {
		return admissionDay + math.Ceil(-num.Log(1-r.Float64())/(hazard*relativeHazard))
	}
	readmissionDay, deathDay := drawDay(readmissionHazard*phenotypeHazardRatios[phenotype]), drawDay(deathHazard)
	endDay := min(deathDay, admissionDay+float64(180+r.IntN(1640)))
	d.periods.addRow(subject, admissionDay-float64(historyDays), endDay)
	if deathDay == endDay {
		d.deaths.addRow(subject, deathDay)
	}
	if readmissionDay <= endDay {
		// A diagnosis at readmission would leak the outcome into a window that looks ahead.
		d.visits.addRow(subject, inpatientConcept, drawTime(readmissionDay))
		d.conditions.addRow(subject, readmissionDay, 0)
	}
}

func (s *Simulate) drawOMOP(env *stages.Env) (*Result, error) {
	var d omopDatabase
	streams := env.Rand()
	for subject := range *s.Subjects {
		if err := env.Workers.Err(); err != nil {
			return nil, err
		}
		d.drawPerson(subject, streams.Split(uint64(subject)))
	}
	var codes []string
	for _, diagnosis := range omopDiagnoses {
		codes = append(codes, diagnosis.code)
	}
	newColumn := func(kind data.Kind, levels ...string) *data.Column { return &data.Column{Kind: kind, Levels: levels} }
	return &Result{
		Cohort:            d.persons.build(s, omopPersonColumns, newColumn(data.Integer), newColumn(data.Integer), newColumn(data.Category, "1", "2", "3")),
		ObservationPeriod: d.periods.build(s, omopEventColumns["observation_period"], newColumn(data.Date), newColumn(data.Date)),
		VisitOccurrence:   d.visits.build(s, omopEventColumns["visit_occurrence"], newColumn(data.Integer), newColumn(data.DateTime)),
		Measurement: d.measurements.build(s, omopEventColumns["measurement"],
			newColumn(data.Integer), newColumn(data.DateTime), newColumn(data.Number), newColumn(data.Category, omopUnits...)),
		ConditionOccurrence: d.conditions.build(s, omopEventColumns["condition_occurrence"], newColumn(data.Date), newColumn(data.Category, codes...)),
		Death:               d.deaths.build(s, omopEventColumns["death"], newColumn(data.Date)),
		Truth: data.NewTable(
			data.Texts("term", []string{"phenotype=2", "phenotype=3", "age", "charlson"}),
			data.Numbers("hr", []float64{phenotypeHazardRatios[1], phenotypeHazardRatios[2], ageHazardRatio, charlsonHazardRatio})),
	}, nil
}

func (*Simulate) presentOMOP(r *Result) figure.Section {
	return figure.Section{Method: figure.Textf("We simulated records in the shape of the OMOP Common Data Model for %v patients, "+
		"with three laboratory phenotypes that differ in their hazard of readmission.", figure.NewCount(r.Subjects))}
}
