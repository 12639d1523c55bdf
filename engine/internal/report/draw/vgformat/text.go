package vgformat

import (
	"slices"
	"strings"
	"unicode/utf16"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// A textRun is a substring with one font size and baseline.
type textRun struct {
	text string
	face font.Face
	rise vg.Length
}

// splitRuns converts Unicode superscripts, several of which the font lacks, to raised runs of ordinary
// characters. It replaces any other character that the font lacks with a placeholder.
func splitRuns(face font.Face, text string) (runs []textRun) {
	superscripts, baseCharacters := []rune("⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹"), []rune("−+0123456789")
	for _, r := range text {
		run := textRun{face: face}
		if i := slices.Index(superscripts, r); i >= 0 {
			r, run.rise, run.face.Font.Size = baseCharacters[i], 0.35*face.Font.Size, 0.7*face.Font.Size
		} else if glyph, _ := face.Face.GlyphIndex(nil, r); glyph == 0 {
			r = '□'
		}
		if len(runs) == 0 || runs[len(runs)-1].rise != run.rise {
			runs = append(runs, run)
		}
		runs[len(runs)-1].text += string(r)
	}
	return runs
}

// drawAligned calls fill for each run of text, with the fraction align of the total width to the left of at.
func drawAligned(face font.Face, at vg.Point, text string, align float64, measure func(textRun) vg.Length, fill func(textRun, vg.Point)) {
	runs := splitRuns(face, text)
	for _, run := range runs {
		at.X -= vg.Length(align) * measure(run)
	}
	for _, run := range runs {
		fill(run, at.Add(vg.Point{Y: run.rise}))
		at.X += measure(run)
	}
}

// restrictToBMP replaces the characters outside Unicode's Basic Multilingual Plane, which fpdf cannot encode.
func restrictToBMP(text string) string {
	return strings.Map(func(r rune) rune {
		if utf16.RuneLen(r) != 1 {
			return '\ufffd'
		}
		return r
	}, text)
}
