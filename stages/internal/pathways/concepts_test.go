package pathways

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/simulate"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

const visits = `id,note,triage
a,fever; no cough,
b,,
c,"no fever, cough",sand in the shoes
a,couh; Fever,productive cough
d,mild,
`

func findConcepts(t *testing.T, notes *data.Table, configure func(*Concepts)) (*ConceptsResult, []string, error) {
	s, env := stagetest.New[Concepts](ConceptsStage), stagetest.NewEnv(t)
	s.Data, s.Text = notes, stages.Columns{"note"}
	configure(s)
	r, err := s.Run(env)
	return r, env.Warnings, err
}

func assertTableEqual(t *testing.T, table *data.Table, expected ...string) {
	t.Helper()
	var text strings.Builder
	if err := data.WriteCSV(&text, table.All()); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(expected, strings.Split(strings.TrimSpace(text.String()), "\n")); diff != "" {
		t.Error(diff)
	}
}

func TestConceptsOfSubjects(t *testing.T) {
	r, warnings, err := findConcepts(t, stagetest.ParseTable(t, visits, "id"), func(s *Concepts) { s.Text = append(s.Text, "triage") })
	if err != nil {
		t.Fatal(err)
	}
	assertTableEqual(t, r.Codes.Table(), "id,code", "a,R05", "a,R09.3", "a,R50.9")
	assertTableEqual(t, r.PerPatient, "concepts,patients", "0,2", "1,0", "2,0", "3,1")
	assertTableEqual(t, r.Unmatched, "term,mentions,patients", "sand in the shoes,1,1")
	assertTableEqual(t, r.Matched, "term,code,name,status,corrected,mentions,patients",
		"fever,R50.9,fever,present,false,2,1",
		"cough,R05,cough,negated,false,1,1",
		"cough,R05,cough,unclear,false,1,1",
		"couh,R05,cough,present,true,1,1",
		"fever,R50.9,fever,negated,false,1,1",
		"productive cough,R05,cough,present,false,1,1",
		"productive cough,R09.3,abnormal sputum,present,false,1,1")
	actual := []int{r.Patients, r.WithoutNotes, r.WithConcepts, r.MatchedTerms, r.UnmatchedTerms, r.Negated, r.UnclearTerms, r.Corrected}
	if expected := []int{3, 1, 1, 7, 1, 2, 1, 1}; !slices.Equal(actual, expected) || *r.MatchedFraction != 7.0/8 || len(warnings) != 2 {
		t.Errorf("got %v, the fraction %v and %q; expected %v", actual, *r.MatchedFraction, warnings, expected)
	}
}

func TestWithoutASubjectEachRowIsAPatient(t *testing.T) {
	r, _, err := findConcepts(t, stagetest.ParseTable(t, visits, ""), func(s *Concepts) { s.Unclear = "present" })
	if err != nil {
		t.Fatal(err)
	}
	assertTableEqual(t, r.Codes.Table(), "row,code", "1,R50.9", "3,R05", "4,R05", "4,R50.9")
}

func TestRareConceptsAreCountedAndDropped(t *testing.T) {
	notes := stagetest.ParseTable(t, "note\ncough\ncough; rash\nfever\ncough; fever\n", "")
	r, _, err := findConcepts(t, notes, func(s *Concepts) { s.MinFraction = 0.5 })
	if err != nil || !slices.Equal(r.Codes.Descriptions, []string{"cough", "fever"}) || r.Rare != 1 {
		t.Fatalf("got %+v, %v", r, err)
	}
	assertTableEqual(t, r.Counts, "code,name,patients,percent,kept", "R05,cough,3,75,true", "R50.9,fever,2,50,true", "R21,rash,1,25,false")
}

func TestNotesWithoutAnyConcept(t *testing.T) {
	r, warnings, err := findConcepts(t, stagetest.ParseTable(t, "note\nmild\n", ""), func(*Concepts) {})
	if err != nil || r.Concepts != 0 || r.MatchedFraction != nil || warnings != nil || new(Concepts).Present(r).Figures != nil {
		t.Errorf("got %+v, %q, %v", r, warnings, err)
	}
}

func TestInvalidNoteColumns(t *testing.T) {
	for table, expected := range map[string]string{"note\n1\n": "notes must be text", "id,note\na,\n": "no row has a note in note"} {
		if _, _, err := findConcepts(t, stagetest.ParseTable(t, table, ""), func(*Concepts) {}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %s", err, expected)
		}
	}
}

func TestCurationFileEncodings(t *testing.T) {
	const file = "add R05: tôsse\r\n"
	utf16Text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	for content, readable := range map[string]bool{file: true, "\ufeff" + file: true, utf16Text: true, "add R05: t\xf4sse": false} {
		r, _, err := findConcepts(t, stagetest.ParseTable(t, "note\ntosse\n", ""), func(s *Concepts) { s.Curation = stagetest.NewFile("c.txt", content) })
		if readable && (err != nil || r.Concepts != 1) || !readable && (err == nil || !strings.Contains(err.Error(), "not UTF-8")) {
			t.Errorf("%q gives %+v, %v", content, r, err)
		}
	}
}

func TestSimulatedNotesMatchGroundTruth(t *testing.T) {
	simulated, err := (&simulate.Simulate{Kind: "notes", Subjects: new(5000)}).Run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	notes := simulated.Cohort
	r, _, err := findConcepts(t, notes, func(s *Concepts) {
		s.Curation = stagetest.NewFile("c.txt", "add malaise: off colour\nadd sore throat: raw throat")
	})
	if err != nil || r.Patients != notes.Len || r.UnmatchedTerms > 0 {
		t.Fatalf("got %+v, %v", r, err)
	}
	for i, status := range stagetest.FormatCells(r.Matched.Column("status")) {
		// Only "denies fever, feeling queasy" can be read in two ways.
		if term := r.Matched.Column("term").At(i).String(); status == "unclear" && term != "queasy" {
			t.Errorf("%s is unclear", term)
		}
	}
	for row, rowCodes := range r.Codes.CodesByRow() {
		var codes []string
		for _, code := range rowCodes {
			codes = append(codes, r.Codes.Names[code])
		}
		if actual, expected := strings.Join(codes, "+"), notes.Column("codes").At(row).String(); actual != expected {
			t.Fatalf("%q reads as %s, expected %s", notes.Column("note").At(row), actual, expected)
		}
	}
}
