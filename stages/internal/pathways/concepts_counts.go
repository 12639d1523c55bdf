package pathways

import (
	"cmp"
	"maps"
	"slices"

	"github.com/phenoloom/phenoloom/internal/concept"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// A mentionCounter counts terms and concepts. Mentions must be added in patient order.
type mentionCounter struct {
	unclearIsPresent bool
	terms            []*termCount // in order of appearance
	byText           map[termKey]*termCount
	members          map[string][]int32 // of each code
}

type termKey struct {
	addText string
	status  concept.Status
}

// A termCount holds the counts of one surface form with one status.
type termCount struct {
	concept.Mention
	mentions, patients int
	lastPatient        int32 // the last patient who mentioned it
}

func newMentionCounter(unclearIsPresent bool) *mentionCounter {
	return &mentionCounter{unclearIsPresent: unclearIsPresent, byText: map[termKey]*termCount{}, members: map[string][]int32{}}
}

func (t *mentionCounter) addMentions(patient int32, mentions []concept.Mention) {
	for _, m := range mentions {
		key := termKey{m.Term, m.Status}
		entry := t.byText[key]
		if entry == nil {
			entry = &termCount{Mention: m, lastPatient: -1}
			t.byText[key], t.terms = entry, append(t.terms, entry)
		}
		if entry.mentions++; entry.lastPatient != patient {
			entry.lastPatient, entry.patients = patient, entry.patients+1
		}
		if m.Status != concept.Present && (m.Status != concept.Unclear || !t.unclearIsPresent) {
			continue
		}
		for _, code := range m.Codes {
			if members := t.members[code]; len(members) == 0 || members[len(members)-1] != patient {
				t.members[code] = append(members, patient)
			}
		}
	}
}

// reportTerms sets the tables and metrics of the matched and unmatched terms in r.
func (t *mentionCounter) reportTerms(lexicon *concept.Lexicon, r *ConceptsResult) {
	slices.SortFunc(t.terms, func(a, b *termCount) int {
		return cmp.Or(b.patients-a.patients, b.mentions-a.mentions, cmp.Compare(a.Term, b.Term), cmp.Compare(a.Status, b.Status))
	})
	// A term of several concepts has a row for each.
	type row struct {
		*termCount
		code string
	}
	var matched, unmatched []row
	var byStatus [concept.Unmatched + 1]int
	for _, entry := range t.terms {
		switch byStatus[entry.Status] += entry.mentions; entry.Status {
		case concept.Unmatched:
			unmatched = append(unmatched, row{termCount: entry})
		case concept.Rejected:
			matched = append(matched, row{termCount: entry})
		default:
			for _, code := range entry.Codes {
				matched = append(matched, row{entry, code})
			}
			if r.MatchedTerms += entry.mentions; entry.Corrected {
				r.Corrected += entry.mentions
			}
		}
	}
	r.Negated, r.UnclearTerms, r.Indirect = byStatus[concept.Negated], byStatus[concept.Unclear], byStatus[concept.Indirect]
	r.Rejected, r.UnmatchedTerms = byStatus[concept.Rejected], byStatus[concept.Unmatched]
	r.MatchedFraction = stages.Optional(float64(r.MatchedTerms) / float64(r.MatchedTerms+r.UnmatchedTerms))

	buildTable := func(rows []row, isMatched bool) *data.Table {
		builder := analysis.NewTableBuilder(rows)
		addText := func(name string, cell func(row) string) {
			builder.Columns = append(builder.Columns, data.Texts(name, analysis.Map(rows, cell)))
		}
		addText("term", func(r row) string { return r.Term })
		if isMatched {
			addText("code", func(r row) string { return r.code })
			addText("name", func(r row) string { return lexicon.Name(r.code) })
			addText("status", func(r row) string { return r.Status.String() })
			builder.AddBooleans("corrected", func(r row) bool { return r.Corrected })
		}
		builder.AddIntegers("mentions", func(r row) int { return r.mentions })
		builder.AddIntegers("patients", func(r row) int { return r.patients })
		return builder.Build()
	}
	r.Matched, r.Unmatched = buildTable(matched, true), buildTable(unmatched, false)
}

// reportConcepts keeps the concepts that reach minFraction, and counts them by concept and by patient.
func (t *mentionCounter) reportConcepts(lexicon *concept.Lexicon, rows data.Rows, minFraction float64, r *ConceptsResult) {
	fraction := func(code string) float64 { return float64(len(t.members[code])) / float64(rows.Len) }
	isKept := func(code string) bool { return fraction(code) >= minFraction }
	codes := slices.Sorted(maps.Keys(t.members))
	r.Codes = &data.Codes{Rows: rows, Names: slices.DeleteFunc(slices.Clone(codes), func(code string) bool { return !isKept(code) })}
	r.Codes.Descriptions = analysis.Map(r.Codes.Names, lexicon.Name)
	r.Codes.Members = analysis.Map(r.Codes.Names, func(code string) []int32 { return t.members[code] })
	r.Concepts, r.Rare = len(r.Codes.Names), len(codes)-len(r.Codes.Names)

	slices.SortStableFunc(codes, func(a, b string) int { return cmp.Compare(fraction(b), fraction(a)) })
	builder := analysis.NewTableBuilder(codes)
	builder.AddCategories("code", func(code string) string { return code })
	builder.AddCategories("name", lexicon.Name)
	builder.AddIntegers("patients", func(code string) int { return len(t.members[code]) })
	builder.AddNumbers("percent", func(code string) float64 { return 100 * fraction(code) })
	builder.AddBooleans("kept", isKept)
	r.Counts = builder.Build()

	var numbers, patients []int
	for _, rowCodes := range r.Codes.CodesByRow() {
		for len(patients) <= len(rowCodes) {
			numbers, patients = append(numbers, len(numbers)), append(patients, 0)
		}
		patients[len(rowCodes)]++
	}
	r.PerPatient = data.NewTable(data.Integers("concepts", numbers), data.Integers("patients", patients))
	r.WithConcepts = rows.Len - patients[0]
}
