package typeinfer

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/phenoloom/phenoloom/internal/column"
)

// convertLevels assigns level codes to the values of a category or text column.
func (b *builder) convertLevels(values []*distinctValue) *cellError {
	if len(b.rule.Levels) > 0 {
		return b.matchLevels(values)
	}
	var variants map[*distinctValue]*distinctValue
	if b.Kind == Category {
		var cellErr *cellError
		if variants, cellErr = b.findCaseVariants(values); cellErr != nil {
			return cellErr
		}
		values = slices.DeleteFunc(slices.Clone(values), func(v *distinctValue) bool { return variants[v] != nil })
	}
	if !b.rule.Subject {
		sortValues(values)
	}
	b.Levels = make([]string, len(values))
	for i, v := range values {
		b.Levels[i], v.level = v.text, int32(i)
	}
	for v, canonical := range variants {
		v.level = canonical.level
		b.Counts.Recased += v.count
	}
	return nil
}

// findCaseVariants maps each value to the most frequent value that differs from it only in letter case.
// Values of one or two letters are an error instead, since case may be significant, as in the genotypes AA and Aa.
func (b *builder) findCaseVariants(values []*distinctValue) (map[*distinctValue]*distinctValue, *cellError) {
	mostFrequent := make(map[string]*distinctValue, len(values))
	for _, v := range values {
		if lower := column.FoldCase(v.text); mostFrequent[lower] == nil || v.count > mostFrequent[lower].count {
			mostFrequent[lower] = v
		}
	}
	variants, isReported := map[*distinctValue]*distinctValue{}, false
	return variants, convertEach(values, func(v *distinctValue) *cellError {
		switch canonical := mostFrequent[column.FoldCase(v.text)]; {
		case canonical == v:
		case !column.IsCaseSignificant(v.text):
			variants[v] = canonical
		default:
			e := &cellError{distinctValue: v, fix: setting{key: "levels"}}
			if !isReported {
				e.fix.values, isReported = listCanonicalLevels(mostFrequent), true
				e.reason = fmt.Sprintf("differs from %q only in letter case; set `levels: {%s: %s}` to merge them, or list both to keep them distinct",
					canonical.text, b.formatKey(), formatList(e.fix.values))
			}
			return e
		}
		return nil
	})
}

func listCanonicalLevels(mostFrequent map[string]*distinctValue) (levels []string) {
	for _, v := range mostFrequent {
		levels = append(levels, v.text)
	}
	return SortLevels(levels)
}

// matchLevels matches each value to a declared level, exactly or else ignoring case.
func (b *builder) matchLevels(values []*distinctValue) *cellError {
	b.Levels = b.rule.Levels
	exact, folded := make(map[string]int32, len(b.Levels)), make(map[string][]int32, len(b.Levels))
	for i, level := range b.Levels {
		exact[level], folded[column.FoldCase(level)] = int32(i), append(folded[column.FoldCase(level)], int32(i))
	}
	return convertEach(values, func(v *distinctValue) *cellError {
		level, ok := exact[v.text]
		if matches := folded[column.FoldCase(v.text)]; !ok && len(matches) == 1 {
			level, ok = matches[0], true
			b.Counts.Recased += v.count
		}
		if !ok {
			return b.newMismatchError(v, "among the column's `levels`")
		}
		v.level = level
		return nil
	})
}

// SortLevels returns a copy of levels in the order of an inferred category.
func SortLevels(levels []string) []string {
	values, sorted := make([]*distinctValue, len(levels)), make([]string, len(levels))
	for i, level := range levels {
		values[i] = &distinctValue{text: level}
	}
	sortValues(values)
	for i, v := range values {
		sorted[i] = v.text
	}
	return sorted
}

// sortValues sorts values numerically if all are numbers, and otherwise in natural order: 2 before 10, a before B.
func sortValues(values []*distinctValue) {
	for _, v := range values {
		v.value = parseOrNaN(v.text, '.')
	}
	numeric := !slices.ContainsFunc(values, func(v *distinctValue) bool { return math.IsNaN(v.value) })
	slices.SortFunc(values, func(a, b *distinctValue) int {
		order := cmp.Compare(a.value, b.value)
		if !numeric {
			order = compareNaturally(a.text, b.text)
		}
		if order == 0 {
			return strings.Compare(a.text, b.text)
		}
		return order
	})
}

// compareNaturally compares digit runs numerically, and other characters in lower case.
func compareNaturally(a, b string) int {
	for a != "" && b != "" {
		var order int
		if i, j := countLeadingDigits(a), countLeadingDigits(b); i > 0 && j > 0 {
			x, y := strings.TrimLeft(a[:i], "0"), strings.TrimLeft(b[:j], "0")
			order, a, b = cmp.Or(len(x)-len(y), strings.Compare(x, y)), a[i:], b[j:]
		} else {
			x, i := utf8.DecodeRuneInString(a)
			y, j := utf8.DecodeRuneInString(b)
			order, a, b = cmp.Compare(unicode.ToLower(x), unicode.ToLower(y)), a[i:], b[j:]
		}
		if order != 0 {
			return order
		}
	}
	return len(a) - len(b)
}

// countLeadingDigits returns the number of leading digits in s.
func countLeadingDigits(s string) int {
	n := 0
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return n
}
