package figure_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

func TestMessagefMatchesSprintf(t *testing.T) {
	for format, args := range map[string][]any{
		"no arguments, 100%%":     nil,
		"%d of %5d rows of %q":    {3, int32(200), "a\x00b"},
		"%.2f, then %[1]v and %s": {0.12345, figure.Private("x")},
		"%v; %s":                  {[]string{"a", "b"}, figure.Messagef("%s in %d", "age", 2)},
	} {
		if actual, expected := figure.Messagef(format, args...).String(), fmt.Sprintf(format, args...); actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}

func TestMessagefPreservesNestedCounts(t *testing.T) {
	inner := figure.Join([]figure.Text{figure.Messagef("%s in %d", "age", 2), figure.Messagef("%d", int64(7))}, ", ")
	var counts []int
	for _, p := range figure.Messagef("%d rows by line %v (%s)", 9, 4.0, inner).Segments {
		if p.Kind == figure.CountSegment {
			counts = append(counts, p.Count)
		}
	}
	if expected := []int{9, 2, 7}; !slices.Equal(counts, expected) {
		t.Errorf("the counts are %v, expected %v", counts, expected)
	}
}

func TestMessageEncodesAsArrayOfSegments(t *testing.T) {
	for expected, text := range map[string]figure.Text{
		"f6": {},
		"83" + "8300616100" + "8301613303" + "83006000": figure.Messagef("a%d", 3),
	} {
		encoded, err := data.Encode(text)
		if actual := fmt.Sprintf("%x", encoded); err != nil || actual != expected {
			t.Errorf("Encode(%q) = %s, %v, expected %s", text, actual, err, expected)
		}
		var decoded figure.Text
		if err := data.Decode(encoded, &decoded); err != nil || !slices.Equal(decoded.Segments, text.Segments) || decoded.IsZero() != text.IsZero() {
			t.Errorf("Decode(%x) = %v, %v, expected %v", encoded, decoded.Segments, err, text.Segments)
		}
	}
}
