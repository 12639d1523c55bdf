package spellcheck

import (
	"slices"
	"strings"
	"testing"

	"github.com/agnivade/levenshtein"
	"pgregory.net/rapid"
)

func TestFindCorrections(t *testing.T) {
	vocabulary := []string{"cough", "fever", "never", "rash", "diarrhea", "hypokalemia", "septic", "typical", "febrile"}
	for word, expected := range map[string]string{
		"couh": "cough", "couhs": "cough", "coguh": "cough", "coughh": "cough", "kough": "cough", "diarhea": "diarrhea", "diareha": "", "diarrehaa": "diarrhea",
		"rever": "fever never", "couch": "", "fewer": "", "levers": "", "rasj": "", "cgh": "", "hyperkalemia": "", "afebrile": "",
	} {
		if actual := strings.Join(FindCorrections(word, vocabulary), " "); actual != expected {
			t.Errorf("%s: got %q, expected %q", word, actual, expected)
		}
	}
}

func TestIsEnglishMatchesWordList(t *testing.T) {
	words := strings.Fields(englishWords)
	if !slices.IsSorted(words) {
		t.Fatal("the word list is not sorted bytewise")
	}
	for _, word := range words {
		if !isEnglish(word) || isEnglish(word+"-") {
			t.Fatalf("isEnglish is false for %q, or true with a hyphen appended", word)
		}
	}
}

func TestEditDistanceIsBoundedByLevenshtein(t *testing.T) {
	word := rapid.StringMatching(`[abc]{0,6}`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := word.Draw(t, "a"), word.Draw(t, "b")
		d := levenshtein.ComputeDistance(a, b)
		if !isWithinDistance(a, b, d) || d > 0 && isWithinDistance(a, b, (d-1)/2) {
			t.Fatalf("the distance is %d", d)
		}
	})
}
