package tables

import (
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// summarize returns one value for each group. For first and last it adds to ambiguous.
func (g *grouping) summarize(m summary, c *data.Column, skipMissing bool, ambiguous *ambiguityCounts) (*data.Column, error) {
	switch m.function {
	case "first", "last":
		return g.takeFirstOrLast(m.function, c, skipMissing, ambiguous)
	case "count":
		return &data.Column{Kind: data.Integer, Values: g.all.Summarize(c.SortKeys(), column.Count)}, nil
	case "distinct":
		return &data.Column{Kind: data.Integer, Values: g.all.Summarize(c.SortKeys(), countDistinct)}, nil
	case "mode":
		values := c.SortKeys()
		modes := g.all.Summarize(values, mode)
		return c.Take(g.all.FindFirst(func(row int32) bool { return values[row] == modes[g.codes[row]] })), nil
	case "min", "max":
		if c.Kind == data.Text {
			return nil, newKindError(m.function, c)
		}
		return c.Take(g.all.FindExtreme(c.SortKeys(), map[string]int{"min": -1, "max": +1}[m.function])), nil
	}
	return g.summarizeNumeric(m.function, c)
}

func newKindError(function string, c *data.Column) error {
	return fmt.Errorf("%s: column %q is of type %s, for which %s is undefined; "+
		"list it under first, last or mode, or convert it in a derive step", function, c.Name, c.Kind, function)
}

// summarizeNumeric computes the mean, the median or the sum. For dates the result is rounded down to a day.
func (g *grouping) summarizeNumeric(function string, c *data.Column) (*data.Column, error) {
	if c.Kind.IsDictionaryEncoded() || c.Kind.IsTemporal() && function == "sum" {
		return nil, newKindError(function, c)
	}
	kind, limit := data.Number, math.MaxFloat64
	if c.Kind.IsTemporal() {
		kind = c.Kind
	} else if function == "sum" && c.Kind != data.Number {
		kind, limit = data.Integer, 1<<53-1
	}
	f := map[string]func([]float64) float64{"mean": num.Mean, "median": median, "sum": column.Sum}[function]
	values := g.all.Summarize(c.Values, f)
	for i, v := range values {
		switch kind {
		case data.Date:
			values[i] = math.Floor(v)
		case data.DateTime:
			values[i] = column.RoundToMillisecond(v)
		}
		rows := g.all.Rows(i)
		if !(math.Abs(v) <= limit) && slices.ContainsFunc(rows, newObservedPredicate(c)) {
			return nil, fmt.Errorf("%s: column %q has a %s that overflows in %s; filter out or rescale its largest values",
				function, c.Name, function, formatRows(g.table, rows))
		}
	}
	summaries := &data.Column{Kind: kind, Values: values}
	for _, p := range c.Placeholders {
		count := len(summaries.Placeholders)
		if summaries.InheritPlaceholder(p, column.Gather(g.codes, c.FindPlaceholderRows(p), -1)); len(summaries.Placeholders) == count {
			// An entry without values keeps the lists of all partitions aligned.
			summaries.Placeholders = append(summaries.Placeholders, column.Placeholder{Column: p.Column, Text: p.Text})
		}
	}
	return summaries, nil
}

// dropUnusedPlaceholders removes the entries of a new summary column that no group inherited.
func dropUnusedPlaceholders(c *data.Column) {
	c.Placeholders = slices.DeleteFunc(slices.Clone(c.Placeholders), func(p column.Placeholder) bool { return len(p.Values) == 0 })
}

// appendSummaries appends to c the same summary of other groups.
func appendSummaries(c, added *data.Column) {
	c.Values, c.Codes, c.Placeholders = append(c.Values, added.Values...), append(c.Codes, added.Codes...), slices.Clone(c.Placeholders)
	for i, p := range added.Placeholders {
		values := slices.Concat(c.Placeholders[i].Values, p.Values)
		slices.Sort(values)
		c.Placeholders[i].Values = slices.Compact(values)
	}
}

func newObservedPredicate(c *data.Column) func(row int32) bool {
	return func(row int32) bool { return !c.IsMissing(int(row)) }
}

func median(observed []float64) float64 {
	slices.Sort(observed)
	return num.Quantile(observed, 0.5)
}

func countDistinct(observed []float64) float64 {
	slices.Sort(observed)
	return float64(len(slices.Compact(observed)))
}

// mode returns the most frequent value, or the lowest such value if there is a tie.
func mode(observed []float64) float64 {
	slices.Sort(observed)
	best, maxRunLength, start := math.NaN(), 0, 0
	for i, x := range observed {
		if x != observed[start] {
			start = i
		}
		if run := i - start + 1; run > maxRunLength {
			best, maxRunLength = x, run
		}
	}
	return best
}

// takeFirstOrLast returns the first or the last value of each group, and counts ties and missing values.
func (g *grouping) takeFirstOrLast(function string, c *data.Column, skipMissing bool, ambiguous *ambiguityCounts) (*data.Column, error) {
	var isEligible func(row int32) bool
	if skipMissing {
		isEligible = newObservedPredicate(c)
	}
	selectRows := g.ordered.FindFirst
	if function == "last" {
		selectRows = g.ordered.FindLast
	}
	selected, values := selectRows(isEligible), c.SortKeys()
	for i, row := range selected {
		isConflictingTie := func(other int32) bool {
			return g.times[other] == g.times[row] && !equalOrBothNaN(values[other], values[row]) && (!skipMissing || isEligible(other))
		}
		switch rows := g.ordered.Rows(i); {
		case row < 0:
		case slices.ContainsFunc(rows, isConflictingTie):
			if g.order == nil {
				return nil, fmt.Errorf("%s: column %q differs between %s of one group, and order is not set, so the %s row is undefined; "+
					"add order, naming the column of visit dates or days",
					function, c.Name, formatRows(g.table, []int32{row, rows[slices.IndexFunc(rows, isConflictingTie)]}), function)
			}
			ambiguous.tied++
		case c.IsMissing(int(row)) && slices.ContainsFunc(rows, newObservedPredicate(c)):
			ambiguous.missing++
		}
	}
	return c.Take(selected), nil
}

// ambiguityCounts counts the groups whose first or last value is tied with a different one, or is missing while another is not.
type ambiguityCounts struct{ tied, missing int }

func (a ambiguityCounts) emitWarnings(env *stages.Env, m summary, order stages.Column, groupCount int) {
	if a.tied > 0 {
		env.Warnf("in %d of %d groups, rows with different %s share the %s %s; ties are ordered as in the table",
			a.tied, groupCount, m.column, m.function, string(order))
	}
	if a.missing > 0 {
		env.Warnf("in %d of %d groups, %s is missing in the %s row and present in another; set skip_missing: true to take the %s non-missing value",
			a.missing, groupCount, m.column, m.function, m.function)
	}
}
