package expression

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestLongCodeListGivesOneShortWarning(t *testing.T) {
	codes := []string{`"bad"`}
	for i := range 999 {
		codes = append(codes, fmt.Sprintf(`"C%d"`, i))
	}
	r, err := mustParse(t, "grade in ["+strings.Join(codes, ", ")+`, "Mild"]`).EvaluateRows(newTestFrame())
	if err != nil {
		t.Fatal(err)
	}
	expected := "in `grade in […]`, 1000 values, such as \"C0\", \"C1\", \"C2\", are not levels of the category and match no row; " +
		`a level differs from "Mild" only in upper and lower case`
	if !slices.Equal(r.Warnings, []string{expected}) || formatColumn(*r.WithName("x")) != "false|false|true||false" {
		t.Errorf("got %s with the warnings %.300q", formatColumn(*r.WithName("x")), r.Warnings)
	}
}

func TestCanonicalTextMayExceedTheSourceLimits(t *testing.T) {
	source := "code in [" + strings.Repeat(`"E11.9", `, 2*maxNodes) + `"I10"]`
	if e, err := ParseCanonical(source); err != nil || e.String() != source {
		t.Errorf("the text differs after a round trip, with the error %v", err)
	}
}
