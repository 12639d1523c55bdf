package source

import (
	"fmt"
	"regexp"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// maxListedColumns is the maximum number of columns named in one warning.
const maxListedColumns = 12

// columnWarnings lists the per-column warnings. Each names the columns for which count is positive.
var columnWarnings = []struct {
	format string
	count  func(columnProfile) int
}{
	{
		"censored results were replaced according to `limits` in %s",
		func(p columnProfile) int { return p.Counts.BelowLimit + p.Counts.AboveLimit },
	}, {
		"the values look like codes, not numbers, in %s, so they were read as text; set `types` to text to confirm, or to number",
		func(p columnProfile) int { return p.Counts.Codes },
	}, {
		"the file stores numbers as text in %s, so they were read as text; set `types` to text to confirm, or to number",
		func(p columnProfile) int { return p.Counts.NumericStrings },
	}, {
		"ids end in .0 or have an exponent in %s, so distinct ids may have collided or may not match other files; export them as text",
		func(p columnProfile) int { return p.Counts.Reformatted },
	}, {
		"numbers with a unit were read as text in %s; move the unit to the column's name to use them as numbers",
		func(p columnProfile) int { return p.Counts.WithUnit },
	}, {
		"numbers that differ only in trailing zeros were read as equal in %s; set `types` to number to confirm, or to text if they are codes",
		func(p columnProfile) int { return p.Counts.Merged },
	}, {
		"a comma or point was parsed as a thousands separator in %s; set `decimal` to confirm",
		func(p columnProfile) int { return p.Counts.Grouped },
	}, {
		"times with a UTC offset were converted to UTC in %s; set `timezone` to UTC to confirm, or to the zone of the study's other times",
		func(p columnProfile) int { return p.Counts.ConvertedToUTC },
	}, {
		"5.397605e-79, which is how some programs misread a zero in a SAS transport file, was read as 0 in %s",
		func(p columnProfile) int { return p.Counts.TransportZeros },
	}, {
		"levels that differ only in letter case were merged in %s; list both under `levels` to keep them distinct",
		func(p columnProfile) int { return p.Counts.Recased },
	}, {
		"a default marker such as NA was read as missing in the text of %s; list it under `missing` to confirm, or list the column under `verbatim` to keep it",
		func(p columnProfile) int { return countIf(p.isDictionaryEncoded(), p.Counts.DefaultMarkers) },
	}, {
		"all values are missing in %s",
		func(p columnProfile) int { return countIf(p.MissingCount == p.Len(), p.MissingCount) },
	}, {
		"the values in %s look like spreadsheet date serial numbers, but were read as numbers; if they are dates, format them as dates before export",
		func(p columnProfile) int { return countIf(p.looksLikeDateSerials(), p.Len()-p.MissingCount) },
	},
}

func countIf(condition bool, count int) int {
	if condition {
		return count
	}
	return 0
}

var dateNamePattern = regexp.MustCompile(`(?i)(^|[^a-z])(date|dob)|date$`)

// looksLikeDateSerials reports whether the values, interpreted as spreadsheet date serial numbers,
// lie within 2000 to 2036, or within 1927 to 2064 if the column name suggests a date.
func (p columnProfile) looksLikeDateSerials() bool {
	return p.Kind == data.Integer && p.Low >= 36_526 && p.High < 50_000 ||
		!p.Kind.IsTemporal() && p.Low > 10_000 && p.High < 60_000 && dateNamePattern.MatchString(p.Name)
}

func emitColumnWarnings(env *stages.Env, profiles []columnProfile) {
	for _, warning := range columnWarnings {
		var columns []figure.Text
		for _, p := range profiles {
			if n := warning.count(p); n > 0 {
				columns = append(columns, figure.Messagef("%q (%d of %d cells)", p.Name, n, p.Len()))
			}
		}
		emitWarning(env, warning.format, columns)
	}
	var columns []figure.Text
	for _, p := range profiles {
		var texts []string
		for _, placeholder := range p.Placeholders {
			texts = append(texts, placeholder.Text)
		}
		if texts != nil {
			columns = append(columns, figure.Messagef("%q %s", p.Name, figure.Private(fmt.Sprint(texts))))
		}
	}
	emitWarning(env, "likely placeholders for unknown in %s stop any analysis of those columns; list them under `missing` or `valid`", columns)
}

func emitWarning(env *stages.Env, format string, columns []figure.Text) {
	if omittedCount := len(columns) - maxListedColumns; omittedCount > 0 {
		columns = append(columns[:maxListedColumns], figure.Messagef("and %v more columns", float64(omittedCount)))
	}
	if len(columns) > 0 {
		env.Warnf(format, figure.Join(columns, ", "))
	}
}
