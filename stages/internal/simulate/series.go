package simulate

import (
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// series simulates a biobank like that of Huopaniemi et al. (2014): sparse eGFR from 2003 to 2013, with ICD-9 codes.
var series = generator{
	subjects: 27_985, rowsPerSubject: 25,
	columns:      []string{"date", "egfr"},
	outcomes:     []string{"subtype"},
	extraOutputs: map[string][]string{"patients": {"age", "male", "ancestry", "subtype"}, "diagnoses": {"code"}},
	draw:         (*Simulate).drawSeries,
	present:      (*Simulate).presentSeries,
}

const (
	firstDay          = 12053 // 2003-01-01
	recordYears       = 11
	daysPerYear       = 365.25
	maxEntryYears     = 5.0 // the maximum offset into a curve, in years
	egfrNoiseSD       = 7.0
	maxUnrelatedCodes = 24   // per patient
	uncodedFraction   = 0.05 // the fraction of patients with no unrelated codes
)

// A biobank accumulates the columns of the three output tables.
type biobank struct {
	measurementPatients, diagnosisPatients []int32 // the patient index of each row
	dates, egfr                            []float64
	codes                                  []string

	ages                 []int
	male                 []bool
	ancestries, subtypes []int32
}

func (s *Simulate) drawSeries(env *stages.Env) (*Result, error) {
	var b biobank
	streams, proportions, unrelatedCodes := env.Rand(), listSubtypeProportions(), listUnrelatedCodes()
	err := env.Workers.Err()
	for patient := int32(0); int(patient) < *s.Subjects && err == nil; patient++ {
		r := streams.Split(uint64(patient))
		k := r.SampleWeighted(proportions)
		b.subtypes = append(b.subtypes, int32(k))
		b.drawDemographics(r, &subtypes[k])
		b.drawMeasurements(r, patient, &subtypes[k])
		b.drawDiagnoses(r, patient, k, unrelatedCodes)
		if patient%1024 == 0 {
			err = env.Workers.Err()
		}
	}
	subjects := s.buildSubjectColumn(followup.Indices(len(b.ages)))
	return &Result{
		Cohort: data.NewSubjectTable(subjects.Take(b.measurementPatients), &data.Column{Name: "date", Kind: data.Date, Values: b.dates}, data.Numbers("egfr", b.egfr)),
		Patients: data.NewSubjectTable(subjects, data.Integers("age", b.ages), data.Booleans("male", b.male),
			data.Categories("ancestry", b.ancestries, ancestries), data.Categories("subtype", b.subtypes, data.NumberedLevels(len(subtypes)))),
		Diagnoses: data.NewSubjectTable(subjects.Take(b.diagnosisPatients), data.Texts("code", b.codes)),
		Truth:     buildSubtypeTruth(),
	}, err
}

func (b *biobank) drawDemographics(r *num.Rand, t *subtype) {
	const ageSD, minAge, maxAge = 11.5, 18, 100
	b.ages = append(b.ages, min(max(int(math.Round(t.age+float64(ageSD*r.Normal()))), minAge), maxAge))
	b.male = append(b.male, 100*r.Float64() < t.male)
	b.ancestries = append(b.ancestries, int32(r.SampleWeighted(t.ancestry[:])))
}

// drawMeasurements draws one to four visits in each of a random subset of the record's years, which includes the first.
func (b *biobank) drawMeasurements(r *num.Rand, patient int32, t *subtype) {
	const minEGFR = 2
	observedYears := r.SampleWeighted(yearsWithData)
	if observedYears == 0 {
		return
	}
	span := observedYears + r.IntN(recordYears+1-observedYears)
	days := []int{0}
	for i, year := range append([]int{-1}, r.Perm(span - 1)[:observedYears-1]...) {
		for range min(i, 1) + r.IntN(4) {
			days = append(days, int(float64(year+1)*daysPerYear)+3+r.IntN(360)) // avoids year boundaries
		}
	}
	slices.Sort(days)
	startDay, entry := firstDay+r.IntN(1+int(float64(recordYears-span)*daysPerYear)), float64(maxEntryYears*r.Float64())
	for _, day := range days {
		value := t.evaluateCurve(entry+float64(day)/daysPerYear) + float64(egfrNoiseSD*r.Normal())
		b.measurementPatients, b.dates = append(b.measurementPatients, patient), append(b.dates, float64(startDay+day))
		b.egfr = append(b.egfr, max(math.Round(10*value)/10, minEGFR))
	}
}

func (b *biobank) drawDiagnoses(r *num.Rand, patient int32, subtype int, unrelatedCodes []string) {
	add := func(code string) {
		b.diagnosisPatients, b.codes = append(b.diagnosisPatients, patient), append(b.codes, code)
	}
	for _, family := range conditions {
		percentile := 100 * r.Float64()
		if i := slices.IndexFunc(family, func(c condition) bool { return percentile < c.percent[subtype] }); i >= 0 {
			add(family[i].code)
		}
	}
	if r.Float64() < uncodedFraction {
		return
	}
	for range 1 + r.IntN(maxUnrelatedCodes) {
		u := r.Float64() // squared, so that a few codes are common and most are rare
		add(unrelatedCodes[int(u*u*float64(len(unrelatedCodes)))])
	}
}

// listUnrelatedCodes returns every four-digit code outside the categories of conditions. Not all exist in ICD-9.
func listUnrelatedCodes() []string {
	var codes []string
	for number := 1; number < 1000; number++ {
		category := fmt.Sprintf("%03d", number)
		if slices.ContainsFunc(conditions, func(family []condition) bool { return family[0].code[:3] == category }) {
			continue
		}
		for digit := range 10 {
			codes = append(codes, fmt.Sprintf("%s.%d", category, digit))
		}
	}
	return codes
}

func (s *Simulate) presentSeries(r *Result) figure.Section {
	panel := figure.Panel{X: figure.Axis{Label: "Years along the curve"}, Y: figure.Axis{Label: "egfr"}}
	for k, name := range data.NumberedLevels(len(subtypes)) {
		curve := figure.Curve{Series: name}
		for year := 0.0; year <= curveYears; year += 0.25 {
			curve.X, curve.Y = append(curve.X, year), append(curve.Y, subtypes[k].evaluateCurve(year))
		}
		panel.Layers = append(panel.Layers, curve)
	}
	return figure.Section{
		Method: figure.Textf("We simulated %v measurements of eGFR, with demographics and ICD-9 codes, for %v patients in %d subtypes "+
			"modelled on the clusters of Huopaniemi et al. (2014).", figure.NewCount(r.Rows), figure.NewCount(r.Subjects), len(subtypes)),
		Citations: []string{figure.Huopaniemi2014},
		Figures: []figure.Figure{{
			Name: "curves", Title: "The true curve of each subtype", Legend: "Subtype", Panels: []figure.Panel{panel},
			Caption: figure.Textf("A patient's record starts anywhere in the first %v years, and each value has noise with an SD of %v.", maxEntryYears, egfrNoiseSD),
		}},
	}
}
