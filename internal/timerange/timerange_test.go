package timerange

import (
	"math"
	"testing"
	"time"
)

func TestMonthsFollowTheCalendar(t *testing.T) {
	for _, c := range [][3]string{
		{"2024-01-31 08:30:00", "1mo", "2024-02-29 08:30:00"},
		{"2024-02-29 00:00:00", "1y", "2025-02-28 00:00:00"},
		{"1960-05-31 23:00:00", "-3mo", "1960-02-29 23:00:00"},
		{"2023-12-15 00:00:00", "2w", "2023-12-29 00:00:00"},
		{"2023-12-15 00:00:00", "-36h", "2023-12-13 12:00:00"},
	} {
		origin, _ := time.Parse(time.DateTime, c[0])
		offset, err := ParseOffset(c[1])
		if actual := time.UnixMilli(int64(offset.AddTo(Instant(origin.UnixMilli())))).UTC().Format(time.DateTime); err != nil || actual != c[2] {
			t.Errorf("%s + %s = %s, %v; expected %s", c[0], c[1], actual, err, c[2])
		}
	}
}

func TestMaxDays(t *testing.T) {
	for text, expected := range map[string]float64{"1y": 366, "6mo": 184, "-1mo": -28, "12h": 0.5, "inf": math.Inf(1)} {
		if offset, _ := ParseOffset(text); offset.MaxDays() != expected {
			t.Errorf("%s spans at most %v days, expected %v", text, offset.MaxDays(), expected)
		}
	}
}

func TestParseRejectsInvalidRanges(t *testing.T) {
	for _, text := range []string{"", "-30d, 0d", "[-30, 0d]", "[1m, 2m]", "[0d, 0d)", "[1d, 0d]", "[inf, inf]", "[0d, 9999999y]"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
