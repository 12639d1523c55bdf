package suggest

import "testing"

func TestHint(t *testing.T) {
	known := []string{"bili", "albumin", "alk.phos", "age"}
	for word, expected := range map[string]string{
		"albumen":  `did you mean "albumin"?`,
		"BILI":     `did you mean "bili"?`,
		"alk_phos": `did you mean "alk.phos"?`,
		"aeg":      `did you mean "age"?`,
		"x":        "choose from bili, albumin, alk.phos, age",
		"platelet": "choose from bili, albumin, alk.phos, age",
	} {
		if actual := FormatHint(word, known); actual != expected {
			t.Errorf("Hint(%q) = %q, expected %q", word, actual, expected)
		}
	}
}
