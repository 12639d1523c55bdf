package source

import (
	"math"
	"strings"

	"github.com/phenoloom/phenoloom/internal/typeinfer"
	"github.com/phenoloom/phenoloom/stages/data"
)

// maxListedLevels is the maximum number of levels that the profile lists for a category.
const maxListedLevels = 20

// A columnProfile formats the summary statistics of a column.
type columnProfile struct{ typeinfer.Column }

func profileColumns(columns []typeinfer.Column) []columnProfile {
	profiles := make([]columnProfile, len(columns))
	for i, c := range columns {
		profiles[i].Column = c
	}
	return profiles
}

func (p columnProfile) isDictionaryEncoded() bool { return p.Kind.IsDictionaryEncoded() }

func (p columnProfile) formatValue(value float64) string {
	return data.Scalar{Kind: p.Kind, Value: value}.String()
}

func (p columnProfile) formatLevels() string {
	switch {
	case p.Kind != data.Category:
		return ""
	case len(p.Levels) > maxListedLevels:
		return strings.Join(p.Levels[:maxListedLevels], " | ") + " | …"
	}
	return strings.Join(p.Levels, " | ")
}

// buildProfileTable returns one row per column. min and max are text, since they can be dates or numbers.
func buildProfileTable(profiles []columnProfile) *data.Table {
	newTextColumn := func(name string, extract func(columnProfile) string) *data.Column {
		return data.Texts(name, mapProfiles(profiles, extract))
	}
	newCountColumn := func(name string, extract func(columnProfile) int) *data.Column {
		return data.Integers(name, mapProfiles(profiles, extract))
	}
	distinct := newCountColumn("distinct", func(p columnProfile) int { return len(p.Levels) })
	for i, p := range profiles {
		if !p.isDictionaryEncoded() {
			distinct.Values[i] = math.NaN()
		}
	}
	return data.NewTable(
		newTextColumn("column", func(p columnProfile) string { return p.Name }),
		newTextColumn("type", func(p columnProfile) string { return p.Kind.String() }),
		newCountColumn("missing", func(p columnProfile) int { return p.MissingCount }),
		newCountColumn("marked", func(p columnProfile) int { return p.Counts.DefaultMarkers + p.Counts.DeclaredMarkers }),
		newCountColumn("below_limit", func(p columnProfile) int { return p.Counts.BelowLimit }),
		newCountColumn("above_limit", func(p columnProfile) int { return p.Counts.AboveLimit }),
		newCountColumn("trimmed", func(p columnProfile) int { return p.Counts.Trimmed }),
		newCountColumn("recased", func(p columnProfile) int { return p.Counts.Recased }),
		newTextColumn("min", func(p columnProfile) string { return p.formatValue(p.Low) }),
		newTextColumn("max", func(p columnProfile) string { return p.formatValue(p.High) }),
		distinct,
		newTextColumn("levels", columnProfile.formatLevels),
	)
}

func mapProfiles[T any](profiles []columnProfile, extract func(columnProfile) T) []T {
	values := make([]T, len(profiles))
	for i, p := range profiles {
		values[i] = extract(p)
	}
	return values
}
