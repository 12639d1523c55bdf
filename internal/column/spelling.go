package column

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// FoldCase normalizes text for comparisons that ignore letter case and Unicode composition.
func FoldCase(text string) string { return strings.ToLower(norm.NFC.String(text)) }

// IsCaseSignificant reports whether level is so short that another letter case may be another value, as with the genotypes AA and Aa.
func IsCaseSignificant(level string) bool {
	return utf8.RuneCountInString(level) <= 2 && !slices.Contains(caseInsensitiveWords, strings.ToLower(level))
}

// caseInsensitiveWords lists the two-letter words and units that are written in any letter case. It omits mm, since mM is another unit.
var caseInsensitiveWords = []string{"no", "ok", "ml", "dl", "fl", "ul", "µl", "μl", "cc", "mg", "kg", "ug", "ng", "cm", "iu"}

// booleanSpellings lists pairs of words for false and true.
var booleanSpellings = [][2]string{{"No", "Yes"}, {"False", "True"}, {"N", "Y"}, {"F", "T"}, {"0", "1"}, {"0.0", "1.0"}}

// unambiguousSpellingCount is the number of leading pairs that one word identifies. F alone may mean female.
const unambiguousSpellingCount = 3

// ParseBoolean returns 0 or 1 for no or yes, n or y, false or true, f or t, and 0 or 1, in any letter case.
func ParseBoolean(text string) (value float64, ok bool) {
	for _, pair := range booleanSpellings {
		for i, word := range pair {
			if strings.EqualFold(word, text) {
				return float64(i), true
			}
		}
	}
	return 0, false
}

// SpellBooleans converts the Boolean column c to a category, with the words that levels has for false and true.
// ok is false if levels has neither, in which case the words are No and Yes.
func (c *Column) SpellBooleans(levels []string) (category *Column, ok bool) {
	words := booleanSpellings[0]
	for rank, pair := range booleanSpellings {
		matchCount := 0
		for i, word := range pair {
			if index := slices.IndexFunc(levels, func(level string) bool { return strings.EqualFold(level, word) }); index >= 0 {
				pair[i] = levels[index]
				matchCount++
			}
		}
		if matchCount == 2 || matchCount == 1 && rank < unambiguousSpellingCount {
			words, ok = pair, true
			break
		}
	}
	category = &Column{Name: c.Name, Kind: Category, Codes: make([]int32, c.Len()), Levels: words[:]}
	for row, v := range c.Values {
		if category.Codes[row] = -1; !c.IsMissing(row) {
			category.Codes[row] = int32(v)
		}
	}
	return category, ok
}

// RespellLevels returns levels with each one replaced by the element of reference that differs from it only in letter case.
// A level is unchanged if either list has two such spellings. ambiguous holds the first pair that
// was not replaced because of [IsCaseSignificant], or is nil.
func RespellLevels(levels, reference []string) (respelled, ambiguous []string) {
	groupSpellings := func(texts []string) map[string][]string {
		groups := make(map[string][]string, len(texts))
		for _, text := range texts {
			folded := FoldCase(text)
			groups[folded] = append(groups[folded], text)
		}
		return groups
	}
	own, known := groupSpellings(levels), groupSpellings(reference)
	respelled = slices.Clone(levels)
	for i, level := range levels {
		switch folded := FoldCase(level); {
		case len(own[folded]) != 1 || len(known[folded]) != 1 || known[folded][0] == level:
		case !IsCaseSignificant(level):
			respelled[i] = known[folded][0]
		case ambiguous == nil:
			ambiguous = []string{known[folded][0], level}
		}
	}
	return respelled, ambiguous
}
