package simulate

import (
	"math"
	"testing"

	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func TestSeriesMatchPublishedCounts(t *testing.T) {
	r, err := (&Simulate{Kind: "series"}).Run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	atLeast, dates := map[int]float64{}, r.Cohort.Column("date")
	for _, rows := range r.Cohort.GroupBySubject() {
		years := map[int]bool{}
		for _, row := range rows {
			years[int((dates.Values[row]-dates.Values[rows[0]])/daysPerYear)] = true
			if date := dates.At(int(row)).String(); date < "2003" || date > "2014" {
				t.Fatalf("a visit is on %s", date)
			}
		}
		for n := range len(years) {
			atLeast[n+1]++
		}
	}
	for years, expected := range map[int]float64{2: 17672, 3: 13558, 4: 10539, 5: 8117} {
		if math.Abs(atLeast[years]-expected) > 4*math.Sqrt(27985*0.25) {
			t.Errorf("%v patients have data in %d years or more, expected about %v", atLeast[years], years, expected)
		}
	}

	hasKidneyCode := map[int32]bool{}
	for row, patient := range r.Diagnoses.Subject.Codes {
		hasKidneyCode[patient] = hasKidneyCode[patient] || r.Diagnoses.Column("code").At(row).Text[:3] == "585"
	}
	for patient, subtype := range stagetest.FormatCells(r.Patients.Column("subtype")) {
		if subtype == "8" && !hasKidneyCode[int32(patient)] {
			t.Fatalf("patient %d of subtype 8 has no code for kidney disease", patient+1)
		}
	}
	if len(hasKidneyCode) == r.Subjects {
		t.Error("every patient has a diagnosis")
	}
}
