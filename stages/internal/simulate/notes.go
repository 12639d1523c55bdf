package simulate

import (
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// notes simulates short, noisy symptom notes, about as many as in Karisani et al. (2021), with one planted cycle.
var notes = generator{
	subjects: 1500,
	columns:  []string{"note", "codes"},
	outcomes: []string{"codes"},
	draw:     (*Simulate).drawNotes,
	present:  (*Simulate).presentNotes,
}

// A symptom occurs independently of the others, except in the planted cycle.
type symptom struct {
	code, name  string
	probability float64
	synonyms    []string // alternatives to name; some are misspelled, and a few are not in the lexicon
}

// The first three symptoms form the cycle.
var symptoms = []symptom{
	{"R43.0", "loss of smell", 0.08, []string{"anosmia", "lost sense of smell"}},
	{"R51", "headache", 0.3, []string{"headaches", "head ache", "headahce"}},
	{"M79.10", "muscle pain", 0.3, []string{"myalgia", "aching muscles", "myalgias"}},
	{"R50.9", "fever", 0.45, []string{"high temperature", "pyrexia", "fever (38.6 °C)", "fevr"}},
	{"R05", "cough", 0.35, []string{"dry cough", "coughing", "coguh"}},
	{"R53.83", "fatigue", 0.15, []string{"tiredness", "exhaustion"}},
	{"J02.9", "sore throat", 0.12, []string{"throat pain", "pharyngitis", "raw throat"}},
	{"R06.0", "shortness of breath", 0.1, []string{"dyspnoea", "SOB", "difficulty breathing"}},
	{"J34.89", "runny nose", 0.08, []string{"rhinorrhea"}},
	{"R53.81", "malaise", 0.06, []string{"general malaise", "off colour"}},
	{"R19.7", "diarrhea", 0.06, []string{"diarrhoea", "loose stools", "diarhea"}},
	{"R68.83", "chills", 0.05, []string{"shivering"}},
	{"R53.1", "weakness", 0.04, []string{"asthenia"}},
	{"R11.0", "nausea", 0.04, []string{"feeling queasy"}},
}

// cooccurrenceProbabilities lists the probabilities that a patient with the first symptom has only the second, only the third,
// or both. The patterns of the first symptom with neither, the second, both and the third then form a 4-cycle
// with Jaccard distances of 0.2, 0.25, 0.25 and 0.2 along its edges and 0.4 across its diagonals.
var cooccurrenceProbabilities = []float64{0.2, 0.2, 0.6}

func (s *Simulate) drawNotes(env *stages.Env) (*Result, error) {
	const subjectsPerChunk = 1024
	n, streams := *s.Subjects, env.Rand()
	subjectIndices, texts, truths := make([]int32, n), make([]string, n), make([]string, n)
	err := env.Workers.For(n, subjectsPerChunk, func(lo, hi int) {
		for subject := lo; subject < hi; subject++ {
			r := streams.Split(uint64(subject))
			present, absent := drawSymptoms(r)
			codes := analysis.Map(present, func(s *symptom) string { return s.code })
			slices.Sort(codes)
			subjectIndices[subject], texts[subject], truths[subject] = int32(subject), generateNote(r, present, absent), strings.Join(codes, "+")
		}
	})
	cohort := data.NewSubjectTable(s.buildSubjectColumn(subjectIndices), data.Texts("note", texts), data.Texts("codes", truths))
	return &Result{Cohort: cohort, Truth: buildSymptomTruth()}, err
}

// drawSymptoms returns a patient's present and absent symptoms, each in random order.
func drawSymptoms(r *num.Rand) (present, absent []*symptom) {
	isPresent := analysis.Map(symptoms, func(s symptom) bool { return r.Float64() < s.probability })
	if isPresent[0] {
		combination := r.SampleWeighted(cooccurrenceProbabilities)
		isPresent[1], isPresent[2] = combination != 1, combination != 0
	}
	for _, i := range r.Perm(len(symptoms)) {
		if isPresent[i] {
			present = append(present, &symptoms[i])
		} else {
			absent = append(absent, &symptoms[i])
		}
	}
	return present, absent
}

func generateNote(r *num.Rand, present, absent []*symptom) string {
	const nameProbability, negationProbability = 0.6, 0.4
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	drawTerm := func(s *symptom) string {
		if r.Float64() < nameProbability {
			return s.name
		}
		return pick(s.synonyms...)
	}
	note := strings.Join(analysis.Map(present, drawTerm), pick(", ", ", ", "; ", " and ", ":", " / "))
	if note == "" {
		note = pick("asymptomatic", "no symptoms")
	} else {
		note = pick("", "", "Presents with ", "mild ", "3 days of ") + note
	}
	if len(absent) < 2 || r.Float64() >= negationProbability {
		return note
	}
	a, b := drawTerm(absent[0]), drawTerm(absent[1])
	return note + pick(", no "+a, ". No "+a+" or "+b+".", " but denies "+a+", "+b, "; "+a+": no", " without "+a)
}

// buildSymptomTruth returns one row per symptom, with its probability in patients without and with the first symptom.
func buildSymptomTruth() *data.Table {
	builder := analysis.NewTableBuilder(symptoms)
	builder.AddCategories("code", func(s symptom) string { return s.code })
	builder.AddCategories("name", func(s symptom) string { return s.name })
	builder.AddNumbers("chance", func(s symptom) float64 { return s.probability })
	conditional := analysis.Map(symptoms, func(s symptom) float64 { return s.probability })
	conditional[0], conditional[1], conditional[2] = 1, cooccurrenceProbabilities[0]+cooccurrenceProbabilities[2], cooccurrenceProbabilities[1]+cooccurrenceProbabilities[2]
	builder.Columns = append(builder.Columns, data.Numbers("chance_with_loss_of_smell", conditional))
	return builder.Build()
}

func (s *Simulate) presentNotes(r *Result) figure.Section {
	return figure.Section{Method: figure.Textf("We simulated a note for each of %v patients, with synonyms, misspellings and negations. "+
		"The %d symptoms were independent, except that every patient with loss of smell had headache, muscle pain or both, "+
		"which creates a cycle that persists from a Jaccard distance of 0.25 to 0.4.", figure.NewCount(r.Subjects), len(symptoms))}
}
