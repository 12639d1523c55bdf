package typeinfer

import (
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/column"
)

// AreBooleans reports whether the values are all yes or no, or all true or false. A single
// distinct letter is inconclusive: a column of only F more likely means female.
func AreBooleans(values []string) bool {
	for _, family := range [][]string{{"yes", "no", "y", "n"}, {"true", "false", "t", "f"}} {
		isUnlisted := func(v string) bool { return !slices.Contains(family, strings.ToLower(v)) }
		isConclusive := func(v string) bool { return len(v) > 1 || !strings.EqualFold(v, values[0]) }
		if !slices.ContainsFunc(values, isUnlisted) {
			return slices.ContainsFunc(values, isConclusive)
		}
	}
	return false
}

func areBooleans(values []*distinctValue) bool {
	var texts []string
	for _, v := range values {
		if texts = append(texts, v.text); len(v.text) > len("false") {
			return false
		}
	}
	return AreBooleans(texts)
}

func (b *builder) convertBoolean(v *distinctValue) *cellError {
	value, ok := column.ParseBoolean(v.text)
	if !ok {
		return b.newMismatchError(v, "yes or no, true or false, or 1 or 0")
	}
	v.value = value
	return nil
}
