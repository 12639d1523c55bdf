package typeinfer

import (
	"strconv"
	"strings"
	"time"
)

// A dateFields holds the parsed fields of a date, which may be invalid.
type dateFields struct {
	year, month, day int
	isAmbiguous      bool // month and day may be swapped
	shortYear        bool
	timeFields
}

// parseDateFields parses formats such as 2024-01-31, 31/01/2024, 31JAN24, Jan 31, 2024 and 20240131,
// each with an optional time of day.
func parseDateFields(text string) (d dateFields, ok bool) {
	if len(text) == 8 && countLeadingDigits(text) == 8 {
		text = text[:4] + "-" + text[4:6] + "-" + text[6:]
	}
	parts, rest := cutDateParts(text)
	var year, month, day string
	switch {
	case parts[2] == "":
		return d, false
	case countLeadingDigits(parts[0]) == 0:
		month, day, year = parts[0], parts[1], parts[2]
	case len(parts[0]) == 4:
		year, month, day = parts[0], parts[1], parts[2]
	default:
		day, month, year = parts[0], parts[1], parts[2]
		d.isAmbiguous = countLeadingDigits(month) > 0
	}
	spaced := strings.ContainsAny(text[:len(text)-len(rest)], ", ")
	if !isDigits(year, 2, 4) || !isDigits(day, 1, 2) || countLeadingDigits(month) > 0 && (spaced || len(month) > 2) {
		return d, false
	}
	d.year, _ = strconv.Atoi(year)
	d.day, _ = strconv.Atoi(day)
	d.month, d.shortYear = parseMonth(month), len(year) == 2
	d.timeFields, ok = parseTimeFields(rest)
	return d, ok
}

// cutDateParts removes three runs of digits or letters, and their separators, from the start of text.
func cutDateParts(text string) (parts [3]string, rest string) {
	for i := range parts {
		if i > 0 {
			text = strings.TrimLeft(text, "-/., ")
		}
		n := countLeadingDigits(text)
		if n == 0 {
			for n < len(text) && (text[n]|0x20)-'a' < 26 {
				n++
			}
		}
		parts[i], text = text[:n], text[n:]
	}
	return parts, text
}

// isDigits reports whether s is all digits, and of one of two lengths.
func isDigits(s string, length, otherLength int) bool {
	return countLeadingDigits(s) == len(s) && (len(s) == length || len(s) == otherLength)
}

// parseMonth parses digits, or at least three letters of an English month name. Otherwise it returns 0.
func parseMonth(text string) int {
	if countLeadingDigits(text) > 0 {
		n, _ := strconv.Atoi(text)
		return n
	}
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); len(text) >= 3 && len(text) <= len(name) && strings.EqualFold(name[:len(text)], text) {
			return int(month)
		}
	}
	return 0
}

// A timeFields holds the parsed time of day that follows a date.
type timeFields struct {
	clock     time.Duration // since midnight
	offset    time.Duration // from UTC
	hasOffset bool
}

// parseTimeFields parses the text after a date: empty, or a time with an optional AM or PM and an optional UTC offset.
func parseTimeFields(text string) (t timeFields, ok bool) {
	if text == "" {
		return t, true
	}
	text = strings.TrimLeft(text, "T:, ")
	suffix := strings.TrimLeft(text, "0123456789:.,")
	if t.clock, ok = parseClock(text[:len(text)-len(suffix)]); !ok {
		return t, false
	}
	const noon = 12 * time.Hour
	suffix = strings.ToUpper(strings.TrimSpace(suffix))
	if strings.HasPrefix(suffix, "AM") || strings.HasPrefix(suffix, "PM") {
		switch isAfternoon := suffix[0] == 'P'; {
		case isAfternoon && t.clock < noon:
			t.clock += noon
		case !isAfternoon && t.clock >= noon+time.Hour:
			return t, false
		case !isAfternoon:
			t.clock %= noon
		}
		suffix = strings.TrimSpace(suffix[2:])
	}
	if t.hasOffset = suffix != ""; t.hasOffset {
		t.offset, ok = parseOffset(suffix)
	}
	return t, ok
}

// parseClock parses H:MM, H:MM:SS or H:MM:SS.fff, up to 24:00. SQL Server writes a colon before the fraction.
func parseClock(text string) (clock time.Duration, ok bool) {
	hour, rest, _ := strings.Cut(text, ":")
	minute, rest, hasSeconds := strings.Cut(rest, ":")
	second, fraction := rest, ""
	if i := strings.IndexAny(rest, ".,:"); i >= 0 {
		second, fraction = rest[:i], rest[i+1:]
	}
	if !isDigits(hour, 1, 2) || !isDigits(minute, 2, 2) || hasSeconds && !isDigits(second, 2, 2) ||
		countLeadingDigits(fraction) < len(fraction) || minute > "59" || second > "60" {
		return 0, false
	}
	clock = parseCount(hour)*time.Hour + parseCount(minute)*time.Minute + parseCount(second)*time.Second
	if fraction != "" {
		clock += parseCount((fraction + "00")[:3]) * time.Millisecond
	}
	return clock, clock <= 24*time.Hour
}

// parseOffset parses Z, UTC, GMT, +01, +0100 or +01:00, with optional seconds.
func parseOffset(text string) (offset time.Duration, ok bool) {
	text = strings.TrimPrefix(strings.TrimPrefix(text, "UTC"), "GMT")
	if text == "" || text == "Z" {
		return 0, true
	}
	digits := strings.ReplaceAll(text[1:], ":", "")
	if len(digits)%2 == 1 {
		digits = "0" + digits
	}
	if text[0] != '+' && text[0] != '-' || !isDigits(digits, 2, 4) && !isDigits(digits, 6, 6) {
		return 0, false
	}
	digits += "0000"
	offset = parseCount(digits[:2])*time.Hour + parseCount(digits[2:4])*time.Minute + parseCount(digits[4:6])*time.Second
	if text[0] == '-' {
		offset = -offset
	}
	return offset, offset.Abs() <= 18*time.Hour
}

// parseCount returns the value of a short run of digits, or 0 if it is empty.
func parseCount(digits string) (count time.Duration) {
	for _, digit := range []byte(digits) {
		count = 10*count + time.Duration(digit-'0')
	}
	return count
}
