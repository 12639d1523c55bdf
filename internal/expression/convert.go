package expression

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/phenoloom/phenoloom/internal/column"
)

// parseNumber returns NaN for text that is not a finite decimal number.
func parseNumber(text string) float64 {
	x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsInf(x, 0) || strings.ContainsAny(text, "xX_") {
		return nan
	}
	return x
}

// newNumberConversion converts text by parsing it, never by its level index.
func newNumberConversion(kind column.Kind, f func(float64) float64) operation {
	return func(c *call) (value, error) {
		x := c.args[0]
		if !x.Kind.IsDictionaryEncoded() {
			return newUnary(kind, f)(c)
		}
		parsed := mapLevels(column.Number, x, parseNumber)
		out, err := c.transform(kind, parsed, f)
		out.undefined = parsed.undefined
		return out, err
	}
}

func evalString(c *call) (value, error) {
	x := c.args[0]
	if !isScalar(x.Kind) && !x.isPerRow {
		text := formatLiteral(x.toGo())
		if len(text) > maxTextBytes {
			return value{}, c.newTextTooLongError()
		}
		return newText(text), nil
	}
	if err := c.requireKind(scalarArgument, isScalar); err != nil {
		return value{}, err
	}
	out := formatAsCategory(x)
	out.Kind, out.isLiteral = column.Text, !x.isPerRow
	return out, nil
}

// formatAsCategory converts each value to its text. The levels of numbers, dates and booleans
// are in ascending order of value.
func formatAsCategory(x value) value {
	if isTextual(x.Kind) {
		return value{Kind: column.Category, Codes: x.Codes, Levels: x.Levels, isPerRow: x.isPerRow}
	}
	codes, distinct := column.EncodeValues(x.Values)
	out := value{Kind: column.Category, Codes: codes, isPerRow: x.isPerRow}
	for _, v := range distinct {
		constant := newScalar(x.Kind, v)
		out.Levels = append(out.Levels, Format(constant.toGo()))
	}
	return out
}

func evalCategory(c *call) (value, error) {
	if err := c.requireKind(scalarArgument, isScalar, 0); err != nil {
		return value{}, err
	}
	x := c.args[0]
	out := formatAsCategory(x)
	if len(c.args) == 1 {
		if x.Kind == column.Text && !x.isLiteral {
			out.Column = *x.AsCategory()
		}
		return out, nil
	}
	levels, err := c.getConstantLabels(1)
	if err != nil {
		return value{}, err
	}
	out.Column = *out.WithLevels(levels)
	out.markNewlyMissing(&x)
	return out, nil
}

// getConstantLabels returns argument i, a list of distinct values, as text.
func (c *call) getConstantLabels(i int) ([]string, error) {
	items, err := getConstant[[]any](c, i, listArgument)
	if err != nil {
		return nil, err
	}
	var labels column.Dictionary
	for k, item := range items {
		if !isScalar(c.args[i].items[k].Kind) || item == nil {
			return nil, newErrorAt(c.node.args[i].offset, "%s cannot be a level", formatLiteral(item))
		}
		if int(labels.Add(Format(item))) != k {
			return nil, newErrorAt(c.node.args[i].offset, "duplicate level %s", formatLiteral(item))
		}
	}
	return labels.Levels, nil
}

// evalBands bins a number or a date into len(cuts)+1 ordered levels. Each band includes
// its lower bound and excludes its upper bound, and the outer two are unbounded, so every
// value is in exactly one band.
func evalBands(c *call) (value, error) {
	x := c.args[0]
	if !isNumeric(x.Kind) && !x.Kind.IsTemporal() {
		return value{}, c.newKindError(0, numberArgument)
	}
	cuts, labels, err := c.parseCuts(x.Kind)
	if err != nil {
		return value{}, err
	}
	if len(c.args) == 3 {
		if labels, err = c.getConstantLabels(2); err != nil {
			return value{}, err
		}
		if len(labels) != len(cuts)+1 {
			return value{}, newErrorAt(c.node.args[2].offset, "there are %s for %s",
				formatCount(len(labels), "label"), formatCount(len(cuts)+1, "band")).
				withHint("there is one more band than there are cuts, since the lowest and the highest are unbounded")
		}
	}
	codes := make([]int32, len(x.Values))
	for i, v := range x.Values {
		band, onCut := slices.BinarySearch(cuts, v)
		codes[i] = int32(band) + int32(boolToBit(onCut)) - int32(boolToBit(math.IsNaN(v))) // NaN sorts first
	}
	return value{Kind: column.Category, Codes: codes, Levels: labels, isPerRow: x.isPerRow}, nil
}

// parseCuts returns the bounds of the bands, and their default labels.
func (c *call) parseCuts(kind column.Kind) (cuts []float64, labels []string, err error) {
	items, err := getConstant[[]any](c, 1, listArgument)
	if err != nil {
		return nil, nil, err
	}
	offset := c.node.args[1].offset
	if len(items) == 0 {
		return nil, nil, newErrorAt(offset, "bands requires at least one cut")
	}
	for i, item := range c.args[1].items {
		if item, err = c.coerceDateLiteral(kind, item); err != nil {
			return nil, nil, err
		}
		if !haveSameScale(item.Kind, kind) || item.isMissingAt(0) {
			return nil, nil, newErrorAt(offset, "%s cannot be a cut of `%s`, which is %s", formatLiteral(items[i]), c.node.args[0], kindDescriptions[kind])
		}
		cuts = append(cuts, item.Values[0])
		switch {
		case i == 0:
			labels = append(labels, "<"+Format(items[0]))
		case cuts[i] <= cuts[i-1]:
			return nil, nil, newErrorAt(offset, "the cuts must be ascending, but %s follows %s", formatLiteral(items[i]), formatLiteral(items[i-1]))
		default:
			labels = append(labels, Format(items[i-1])+" to <"+Format(items[i]))
		}
	}
	return cuts, append(labels, ">="+Format(items[len(items)-1])), nil
}
