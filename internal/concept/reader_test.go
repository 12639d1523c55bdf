package concept

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// formatMentions formats the mentions of note. Each is a status prefix followed by the concept name, or by the term if it has no concept.
func formatMentions(x *Lexicon, note string) string {
	var words []string
	for _, m := range x.NewReader().Read(note) {
		sign := [...]string{Present: "", Negated: "-", Unclear: "?", Indirect: "~", Rejected: "!", Unmatched: "@"}[m.Status]
		if m.Codes == nil {
			words = append(words, sign+m.Term)
		}
		for _, code := range m.Codes {
			words = append(words, sign+x.Name(code))
		}
	}
	return strings.Join(words, ", ")
}

func mustNew(t testing.TB, curation string) *Lexicon {
	t.Helper()
	x, err := New(curation)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func assertMentions(t *testing.T, curation string, cases map[string]string) {
	t.Helper()
	x := mustNew(t, curation)
	for note, expected := range cases {
		if actual := formatMentions(x, note); actual != expected {
			t.Errorf("%q reads as %q, expected %q", note, actual, expected)
		}
	}
}

func TestTerms(t *testing.T) {
	assertMentions(t, "", map[string]string{
		"":                                     "",
		"mild to moderate":                     "",
		"Severe HEADACHES for 3 days":          "headache",
		"ｆｅｖｅｒ\u00a0and cóugh":                 "fever, cough",
		"sore-throat, sorethroat, sore_throat": "sore throat, sore throat, sore throat",
		"pain in the left chest":               "chest pain",
		"chest pain and tightness":             "chest pain, chest tightness",
		"lost her sense of taste and smell":    "loss or change of taste, loss of smell",
		"productive cough":                     "cough, abnormal sputum",
		"non-productive cough":                 "cough",
		"N/V":                                  "nausea, vomiting",
		"can’t breathe":                        "shortness of breath",
		"hay fever":                            "allergic rhinitis",
		"seen at a fever clinic":               "@seen, !fever clinic",
		"sand in the shoes, cough":             "@sand in the shoes, cough",
	})
}

func TestAnySeparator(t *testing.T) {
	x := mustNew(t, "")
	for _, separator := range []string{",", ";", ":", "|", "/", "\\", "\t", "\n", "\r\n", " ", "-", " - ", "+", "&", " and ", ".", "、", "，", "•", "~", "^"} {
		if actual := formatMentions(x, strings.Join([]string{"fever", "dry cough", "sore throat"}, separator)); actual != "fever, cough, sore throat" {
			t.Errorf("with %q: %s", separator, actual)
		}
	}
}

func TestMisspellings(t *testing.T) {
	assertMentions(t, "", map[string]string{
		"couh, rever, diarhea, vomitting": "cough, fever, diarrhea, vomiting",
		"shortnes of braeth":              "shortness of breath",
		"withot fever":                    "-fever",
		"afebril":                         "-fever",
		"couch, fewer, tough, child":      "@couch, @fewer, @tough, @child",
		"hypertension, enema, Chile":      "@hypertension, @enema, @chile",
		"dysphaxia":                       "@dysphaxia", // equidistant from dysphagia and dysphasia
	})
}

func TestNegation(t *testing.T) {
	assertMentions(t, "", map[string]string{
		"no fever or cough":                      "-fever, -cough",
		"afebrile, cough":                        "-fever, cough",
		"cough, no fever":                        "cough, -fever",
		"cough no fever":                         "cough, -fever",
		"cough: no fever: headache":              "cough, -fever, headache",
		"no fever, chills, or cough":             "-fever, -chills, -cough",
		"no fever/chills":                        "-fever, -chills",
		"neither fever nor cough":                "-fever, -cough",
		"Denies fever, chills and cough. Tired.": "-fever, -chills, -cough, fatigue",
		"negative for fever, positive for cough": "-fever, cough",
		"no fever but a cough":                   "-fever, cough",
		"no fever; cough":                        "-fever, cough",
		"no fever\ncough":                        "-fever, cough",
		"no fever and has a cough":               "-fever, cough",
		"no fever, mild cough":                   "-fever, cough",
		"no fever, has cough or wheeze":          "-fever, cough, wheezing",
		"no fever, cough":                        "-fever, ?cough",
		"denies fever, feeling tired":            "-fever, ?fatigue",
		"no fever with chills":                   "-fever, ?chills",
		"not bothered by cough":                  "@bothered, ?cough",
		"denies smoking, cough":                  "@smoking, ?cough",
		"no respiratory symptoms, fever":         "@respiratory, fever",
		"no symptoms, fever":                     "fever",
		"does not have a fever":                  "-fever",
		"hasn't had any cough":                   "-cough",
		"w/o fever":                              "-fever",
		"cough (no fever) headache":              "cough, -fever, headache",
		"no fever (37.1) or cough":               "-fever, -cough",
		"non-smoker with cough":                  "@smoker, cough",
		"non-febrile cough":                      "-fever, cough",
		"no travel, presents with fever":         "@travel, fever",
		"no improvement in cough":                "cough",
		"cough not improving, fever":             "cough, fever",
		"not only fever":                         "fever",
		"no appetite, no energy":                 "loss of appetite, fatigue",
		"no loss of appetite":                    "-loss of appetite",
		"denies fever,\nchills\ncough":           "-fever, -chills, cough",
		"Denies:\n- fever\n- chills\n\ncough":    "-fever, -chills, cough",
	})
}

func TestNegationAfterTheTerm(t *testing.T) {
	assertMentions(t, "", map[string]string{
		"fever: no, cough: yes":      "-fever, cough",
		"Fever? No. Cough? Yes.":     "-fever, cough",
		"fever: none\ncough: mild":   "-fever, cough",
		"fever (-), cough (+)":       "-fever, cough",
		"(+) fever (-) cough":        "fever, -cough",
		"(-) fever (-) cough":        "-fever, -cough",
		"fever absent cough present": "-fever, cough",
		"pneumonia was ruled out":    "-pneumonia",
		"cough, pain-free":           "cough, -pain",
		"fever or chills denied":     "-fever, -chills",
		"cough and fever absent":     "?cough, -fever",
		"cough, swab negative":       "cough",
	})
}

func TestIndirectMentions(t *testing.T) {
	assertMentions(t, "", map[string]string{
		"Cough. Wife has fever, chills.":     "cough, ~fever, ~chills",
		"mother has asthma but he is wheezy": "~asthma, wheezing",
		"family history of asthma; cough":    "~asthma, cough",
		"come back if fever or cough":        "@come back, ~fever, ~cough",
		"suspected pneumonia, cough":         "~pneumonia, cough",
		"mother reports fever":               "fever",
	})
}

func TestTemperatures(t *testing.T) {
	assertMentions(t, "", map[string]string{
		"38.5°C": "fever", "39℃": "fever", "temp: 38,2": "fever", "101 F": "fever", "fever (39 C)": "fever",
		"37.5 C": "", "temperature <38 C": "", "39 F": "", "for 40 days": "", "no temperature of 38": "-fever",
	})
}

func TestEveryBuiltInTermMatchesItsConcept(t *testing.T) {
	x := mustNew(t, "")
	reader := x.NewReader()
	for _, r := range parseRules(builtInLexicon) {
		head, list, _ := strings.Cut(r.text, ":")
		if words := strings.Fields(head); words[0] == "add" {
			for _, term := range expandCueList(list) {
				if m := reader.Read(term); len(m) != 1 || m[0].Status != Present || !slices.Contains(m[0].Codes, words[1]) {
					t.Errorf("%q, of %s, reads as %v", term, words[1], m)
				}
			}
		}
	}
}

func TestEveryCueHasItsRole(t *testing.T) {
	reader := mustNew(t, "").NewReader()
	for r, list := range cues[stopWord:] {
		for pattern := range strings.SplitSeq(list, ",") {
			terms, err := expandPattern(strings.Join(strings.Fields(pattern), " "))
			for _, term := range terms {
				if spans := reader.matchSpans(tokenize(term)); list != "" && (len(spans) != 1 || spans[0].role != stopWord+role(r)) {
					t.Errorf("%q reads as %v", term, spans)
				}
			}
			if err != nil {
				t.Errorf("%q %v", pattern, err)
			}
		}
	}
}

func TestScopeEndsAtSentenceBoundary(t *testing.T) {
	x := mustNew(t, "")
	fragments := rapid.SampledFrom([]string{
		"fever", "couh", "no", "denies", "absent", "non", "if", "possible", "or", "and", ",", ":", "(", ")", "(-)", "-", "/", "\n", "has", "mild", "xyz", "39", "\xff", "咳",
		"+", "?", "n", "not", "wife", "pmh", "with", "feeling", "chest", "pain", "is", "day", "all absent",
	})
	rapid.Check(t, func(t *rapid.T) {
		first := strings.Join(rapid.SliceOfN(fragments, 0, 12).Draw(t, "first"), " ")
		if strings.Contains(first, "\n") && (strings.Contains(first, "denies") || strings.Contains(first, "pmh")) {
			t.Skip("a section heading applies to later sentences")
		}
		expected := strings.TrimPrefix(formatMentions(x, first)+", headache", ", ")
		if actual := formatMentions(x, first+". headache"); actual != expected {
			t.Fatalf("got %q, expected %q", actual, expected)
		}
	})
}
