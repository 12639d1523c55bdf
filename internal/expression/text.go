package expression

import (
	"math"
	"regexp"
	"strings"

	"github.com/phenoloom/phenoloom/internal/column"
)

// mapLevels computes a number from each text, calling f once per level. Where f
// returns NaN, the row is undefined.
func mapLevels(kind column.Kind, v value, f func(level string) float64) value {
	results := make([]float64, len(v.Levels))
	failed := false
	for i, level := range v.Levels {
		results[i] = f(level)
		failed = failed || math.IsNaN(results[i])
	}
	out := value{Kind: kind, Values: column.Gather(results, v.Codes, nan), isPerRow: v.isPerRow, isTemporary: true}
	if failed {
		out.markNewlyMissing(&v)
	}
	return out
}

// markNewlyMissing marks as undefined the rows that are missing in v but not in source.
func (v *value) markNewlyMissing(source *value) {
	for i := range v.rowCount() {
		if v.isMissingAt(i) && !source.isMissingAt(i) {
			v.markUndefined(i)
		}
	}
}

// renameLevels applies edit once to each level. Levels that become equal are merged.
func renameLevels(v value, edit func(string) string) value {
	if v.Kind == nilKind {
		return v
	}
	var edited column.Dictionary
	codes := make([]int32, len(v.Levels))
	for i, level := range v.Levels {
		codes[i] = edited.Add(edit(level))
	}
	vector := column.Column{Kind: v.Kind, Codes: column.Gather(codes, v.Codes, -1), Levels: edited.Levels}
	return value{Column: vector, isPerRow: v.isPerRow, isLiteral: v.isLiteral}
}

// encodePairs returns the distinct pairs of texts that a and b have in one row, and
// for each row the index of its pair, or -1 if either text is missing.
func encodePairs(a, b *value) (pairs [][2]string, codes []int32) {
	if !b.isPerRow && !b.isMissingAt(0) {
		for _, level := range a.Levels {
			pairs = append(pairs, [2]string{level, b.Levels[b.Codes[0]]})
		}
		return pairs, a.Codes
	}
	codes = make([]int32, countResultRows(a, b))
	seen := map[[2]int32]int32{}
	for i := range codes {
		key := [2]int32{a.Codes[i&a.indexMask()], b.Codes[i&b.indexMask()]}
		if key[0] < 0 || key[1] < 0 {
			codes[i] = -1
			continue
		}
		code, ok := seen[key]
		if !ok {
			code = int32(len(pairs))
			seen[key] = code
			pairs = append(pairs, [2]string{a.Levels[key[0]], b.Levels[key[1]]})
		}
		codes[i] = code
	}
	return pairs, codes
}

func newTextPredicate(predicate func(text, part string) bool) operation {
	return func(c *call) (value, error) {
		if err := c.requireKind(textArgument, isTextual); err != nil {
			return value{}, err
		}
		a, b := &c.args[0], &c.args[1]
		pairs, codes := encodePairs(a, b)
		results := make([]float64, len(pairs))
		for i, pair := range pairs {
			results[i] = boolToFloat(predicate(pair[0], pair[1]))
		}
		vector := column.Column{Kind: column.Boolean, Values: column.Gather(results, codes, nan)}
		return value{Column: vector, isPerRow: a.isPerRow || b.isPerRow, isTemporary: true}, nil
	}
}

// concatTexts is + on text. Categories and literals yield a category.
func concatTexts(c *call) (value, error) {
	a, b := &c.args[0], &c.args[1]
	pairs, codes := encodePairs(a, b)
	var joined column.Dictionary
	recoded := make([]int32, len(pairs))
	for i, pair := range pairs {
		if len(pair[0])+len(pair[1]) > maxTextBytes {
			return value{}, c.newTextTooLongError()
		}
		recoded[i] = joined.Add(pair[0] + pair[1])
	}
	vector := column.Column{Kind: column.Text, Codes: column.Gather(recoded, codes, -1), Levels: joined.Levels}
	out := value{Column: vector, isPerRow: a.isPerRow || b.isPerRow, isLiteral: a.isLiteral && b.isLiteral}
	if !out.isLiteral && (a.Kind == column.Category || a.isLiteral) && (b.Kind == column.Category || b.isLiteral) {
		out.Column = *vector.AsCategory()
	}
	return out, nil
}

func (c *call) newTextTooLongError() *Error {
	return c.errorf("the resulting text is longer than %d bytes", maxTextBytes)
}

func evalMatches(c *call) (value, error) {
	if err := c.requireKind(textArgument, isTextual); err != nil {
		return value{}, err
	}
	source, err := getConstant[string](c, 1, "a pattern")
	if err != nil {
		return value{}, err
	}
	pattern, err := regexp.Compile(source)
	if err != nil {
		return value{}, newErrorAt(c.node.args[1].offset, "%v", err)
	}
	return mapLevels(column.Boolean, c.args[0], func(level string) float64 { return boolToFloat(pattern.MatchString(level)) }), nil
}

func newTextTransform(edit func(string) string) operation {
	return func(c *call) (value, error) {
		if err := c.requireKind(textArgument, isTextual); err != nil {
			return value{}, err
		}
		return renameLevels(c.args[0], edit), nil
	}
}

func evalReplace(c *call) (value, error) {
	old, err := getConstant[string](c, 1, textArgument)
	if err != nil {
		return value{}, err
	}
	replacement, err := getConstant[string](c, 2, textArgument)
	if err != nil {
		return value{}, err
	}
	for _, level := range c.args[0].Levels {
		if growth := strings.Count(level, old) * (len(replacement) - len(old)); growth > 0 && len(level)+growth > maxTextBytes {
			return value{}, c.newTextTooLongError()
		}
	}
	return newTextTransform(func(level string) string { return strings.ReplaceAll(level, old, replacement) })(c)
}
