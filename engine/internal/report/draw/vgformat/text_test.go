package vgformat

import (
	"testing"

	"gonum.org/v1/plot/font"
)

func TestSplitRunsReplacesMissingGlyphs(t *testing.T) {
	parsed, err := loadBoldFont()
	if err != nil {
		t.Fatal(err)
	}
	runs := splitRuns(font.Face{Font: font.Font{Size: 8}, Face: parsed}, "10⁻⁴⁰/熱")
	if len(runs) != 3 || runs[0].text != "10" || runs[1].text != "−40" || runs[1].rise <= 0 || runs[2].text != "/□" {
		t.Errorf("runs = %+v, expected 10, a raised −40, and /□", runs)
	}
}
