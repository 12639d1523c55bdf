package concept

import (
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// wrapText wraps each line of text greedily at width columns.
func wrapText(text string, width int) string {
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		current := ""
		for word := range strings.FieldsSeq(line) {
			if current != "" && len([]rune(current+" "+word)) > width {
				lines, current = append(lines, current), ""
			}
			current = strings.TrimSpace(current + " " + word)
		}
		lines = append(lines, current)
	}
	return strings.Join(lines, "\n")
}

// listPresentCodes returns the codes of the mentions that note asserts.
func listPresentCodes(reader *Reader, note string) string {
	var codes []string
	for _, m := range reader.Read(note) {
		if m.Status == Present {
			codes = append(codes, m.Codes...)
		}
	}
	return strings.Join(codes, " ")
}

func TestWrappingChangesNoConcept(t *testing.T) {
	file, err := os.ReadFile("testdata/notes.txt")
	if err != nil {
		t.Fatal(err)
	}
	var sentences []string
	for line := range strings.Lines(string(file)) {
		if note, _, isCase := strings.Cut(line, " =>"); isCase && !strings.HasPrefix(line, "#") && !strings.Contains(note, `\n`) {
			sentences = append(sentences, strings.TrimSuffix(note, ".")+".")
		}
	}
	reader := mustNew(t, "").NewReader()
	assertInvariant := func(t rapid.TB, note string) {
		expected := listPresentCodes(reader, note)
		for _, width := range []int{60, 72, 80} {
			wrapped := wrapText(note, width)
			if actual := listPresentCodes(reader, wrapped); actual != expected {
				t.Errorf("%q has %q, expected %q", wrapped, actual, expected)
				return
			}
		}
	}
	for _, sentence := range sentences { // a break at every position
		for padding := 1; padding < 60; padding++ {
			assertInvariant(t, strings.Repeat("z", padding)+". "+sentence)
		}
	}
	if t.Failed() {
		return
	}
	rapid.Check(t, func(t *rapid.T) {
		var paragraphs []string
		for range rapid.IntRange(1, 3).Draw(t, "paragraph count") {
			heading := rapid.SampledFrom([]string{"", "HPI: ", "Assessment:\n", "Instructions:\n"}).Draw(t, "heading")
			paragraphs = append(paragraphs, heading+strings.Join(rapid.SliceOfN(rapid.SampledFrom(sentences), 1, 6).Draw(t, "sentences"), " "))
		}
		assertInvariant(t, strings.Join(paragraphs, "\n\n"))
	})
}

func TestLineBreaks(t *testing.T) {
	const fullLine = "no fever in the morning for the last several days before the onset"
	assertMentions(t, "", map[string]string{
		"no fever\ncough\nno rash\nheadache": "-fever, cough, -rash, headache",
		"No fever\nCough\nNo rash\nHeadache": "-fever, cough, -rash, headache",
		fullLine + "\ncough\nheadache":       "-fever, cough, headache",
		fullLine + "\nCough":                 "-fever, cough",
		fullLine + "\n- cough":               "-fever, cough",
		fullLine + " or chest\r\n  pain":     "-fever, -chest pain",
		fullLine + " or sore-\nthroat":       "-fever, -sore throat",
		"rash\n" + fullLine + "\ncough":      "rash, -fever, cough",
		"She has no\nchest pain":             "-chest pain",
		"Father has a history of\nasthma.":   "~asthma",
	})
}

func TestSections(t *testing.T) {
	assertMentions(t, "", map[string]string{
		"Allergies:\nSulfa: rash\nnausea\nHPI: cough":       "@sulfa, ~rash, ~nausea, cough",
		"FAMILY HISTORY\n\nasthma\nheadache\n\ncough":       "~asthma, ~headache, cough",
		"Instructions:\n1. fever\n2. rash\nExam:\nwheezing": "@instructions, ~fever, ~rash, @exam, wheezing",
		"Return if:\nfever\nrash":                           "@return, ~fever, ~rash",
		"Denies:\nfever\nrash\nReports cough":               "-fever, -rash, cough",
		"PMH: asthma\n  pneumonia\ncough":                   "~asthma, ~pneumonia, cough",
		"PMH:\nasthma\nPresents with cough":                 "~asthma, cough",
		"Allergies: none\ncough":                            "cough",
	})
}
