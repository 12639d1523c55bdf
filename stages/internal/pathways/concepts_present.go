package pathways

import (
	"github.com/phenoloom/phenoloom/stages/figure"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// Present implements [stages.Presenter]. Terms are verbatim text from the notes, so the report omits them.
func (s *Concepts) Present(r *ConceptsResult) figure.Section {
	curated, matchRate := figure.Textf(""), figure.Textf("")
	if s.Curation.IsSet() {
		curated = figure.Textf(" that we curated")
	}
	if r.MatchedFraction != nil {
		matchRate = figure.Textf(" It matched %.0f%% of the terms.", 100**r.MatchedFraction)
	}
	section := figure.Section{
		Method: figure.Textf("Terms in the notes of %v patients were mapped to ICD-10-CM codes by a model-labelled lexicon%v, with rules for "+
			"negation and misspellings.%v We kept the %d concepts that at least %.3g%% of the patients had.",
			figure.NewCount(r.Patients), curated, matchRate, r.Concepts, 100*s.MinFraction),
		Citations: []string{figure.Karisani2021},
		Tables:    []figure.Table{buildConceptTable(r), buildPerPatientTable(r)},
	}
	if r.Concepts > 0 {
		section.Figures = []figure.Figure{buildConceptBars(r)}
	}
	return section
}

func buildConceptTable(r *ConceptsResult) figure.Table {
	t := figure.Table{Name: "concept-list", Title: "Concepts and their patients", Header: buildHeader("Concept", "Code", "Patients")}
	if r.Rare > 0 {
		t.Caption = figure.Textf("Rarer concepts that were dropped: %d.", r.Rare)
	}
	for i := range r.Concepts {
		t.Rows = append(t.Rows, []figure.Text{
			textAt(r.Counts, "name", i), textAt(r.Counts, "code", i), figure.FormatCountPercent(integerAt(r.Counts, "patients", i), r.Patients),
		})
	}
	return t
}

func buildPerPatientTable(r *ConceptsResult) figure.Table {
	t := figure.Table{Name: "concepts-per-patient", Title: "Patients by their number of concepts", Header: buildHeader("Concepts", "Patients")}
	patients := analysis.Map(r.PerPatient.Column("patients").Values, func(n float64) int { return int(n) })
	for concepts := range patients {
		t.Rows = append(t.Rows, []figure.Text{figure.Textf("%d", concepts), figure.Textf("%v", figure.NewCountInPartition(patients, concepts))})
	}
	return t
}

func buildConceptBars(r *ConceptsResult) figure.Figure {
	const maxBars = 40
	f := figure.Figure{Name: "concept-counts", Title: "Patients with each concept"}
	if r.Concepts > maxBars {
		f.Caption = figure.Textf("The %d most frequent of %d concepts.", maxBars, r.Concepts)
	}
	var names []string
	var bars figure.Bars
	for i := range min(r.Concepts, maxBars) {
		patients := integerAt(r.Counts, "patients", i)
		names = append(names, textAt(r.Counts, "name", i).String())
		// A count close to the total discloses its small complement.
		support := patients
		if complement := r.Patients - patients; complement > 0 {
			support = min(patients, complement)
		}
		bars.Values, bars.Support = append(bars.Values, float64(patients)), append(bars.Support, support)
	}
	f.Panels = []figure.Panel{{X: figure.Axis{Label: "Patients", IntegerTicks: true}, Y: figure.Axis{Levels: names}, Layers: []figure.Layer{bars}}}
	return f
}
