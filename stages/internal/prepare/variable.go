// Package prepare implements the preprocessing stages: impute, normalize, famd and apply.
package prepare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

const (
	maxLevelCount = 100
	// maxMagnitude keeps every sum of squares finite.
	maxMagnitude = 1e100
)

// A Variable describes an input column of a model. A category's values are indices into Levels.
type Variable struct {
	Name   string    `json:"name"`
	Kind   data.Kind `json:"kind"`
	Levels []string  `json:"levels,omitempty"` // the levels that occur in the training data
}

// A sample is a variable with its values in the training table.
type sample struct {
	Variable
	values   []float64 // NaN if missing
	observed []float64 // the non-missing values
}

// newSample returns an error for a column that no model can use: free text, ids or infinite numbers.
func newSample(t *data.Table, name string) (*sample, error) {
	c := t.Column(name)
	s := &sample{Name: name, Kind: c.Kind, Levels: listUsedLevels(c)}
	if c.Kind == data.Text && len(s.Levels) > 0 {
		return nil, fmt.Errorf("column %q is text, with %d distinct values; omit it if it contains ids or notes, "+
			"or declare it as a category or a number in the read step", name, len(s.Levels))
	}
	if len(s.Levels) > maxLevelCount {
		return nil, fmt.Errorf("column %q has %d levels, but the maximum is %d; omit it if it contains ids, "+
			"or merge rare levels with a derive step", name, len(s.Levels), maxLevelCount)
	}
	var err error
	if s.values, _, err = s.readValues(t); err != nil {
		return nil, err
	}
	s.observed = slices.DeleteFunc(slices.Clone(s.values), math.IsNaN)
	if len(s.Levels) == len(s.observed) && len(s.Levels) > 10 {
		return nil, fmt.Errorf("column %q has a distinct value in each of its %d rows, like an id; "+
			"omit it, or set it as subject in the read step", name, len(s.observed))
	}
	return s, nil
}

func listUsedLevels(c *data.Column) []string {
	if !c.Kind.IsDictionaryEncoded() {
		return nil
	}
	return c.AsCategory().Levels
}

// readValues returns the variable's values in t, and the number of rows with a level that is not in
// v.Levels. Those rows are NaN, like missing values. The result must not be modified.
//
// A column's type is often inferred from its values, so it may legitimately differ between cohorts:
// the type of a column that is empty in a small batch is arbitrary.
func (v *Variable) readValues(t *data.Table) (values []float64, unseen int, err error) {
	c := v.reconcileSpellings(t.Column(v.Name))
	switch {
	case c.CountMissing() == c.Len():
		return slices.Repeat([]float64{math.NaN()}, c.Len()), 0, nil
	case v.Kind.IsDictionaryEncoded() && c.Kind != data.Boolean:
		values, unseen = v.matchLevels(toDictionaryEncoded(c))
		return values, unseen, nil
	case v.Kind.IsDictionaryEncoded(), c.Kind.IsDictionaryEncoded(), c.Kind.IsTemporal() != v.Kind.IsTemporal():
		return nil, 0, fmt.Errorf("column %q has type %s, but had type %s when the model was fitted; "+
			"declare its type or its missing-value markers in the read step", v.Name, c.Kind, v.Kind)
	}
	if i := slices.IndexFunc(c.Values, func(x float64) bool { return math.Abs(x) > maxMagnitude }); i >= 0 {
		return nil, 0, fmt.Errorf("column %q is infinite or beyond ±%g in %s; filter out those rows first, "+
			"or declare the value as missing in the read step", v.Name, maxMagnitude, t.FormatRowNumbers(i))
	}
	return c.Values, 0, nil
}

// reconcileSpellings returns c with yes, no and letter case spelled as in the training data, as read would within one file.
func (v *Variable) reconcileSpellings(c *data.Column) *data.Column {
	switch {
	case c.Kind == data.Category && v.Kind == data.Category:
		respelled, _ := column.RespellLevels(c.Levels, v.Levels) // an ambiguous level is reported as unseen
		return data.Categories(c.Name, c.Codes, respelled)
	case c.Kind == data.Boolean && v.Kind.IsDictionaryEncoded():
		if spelled, ok := c.SpellBooleans(v.Levels); ok {
			return spelled
		}
	case c.Kind.IsDictionaryEncoded() && v.Kind == data.Boolean: // such as a batch whose only value is Y
		used := c.AsCategory()
		values := make([]float64, len(used.Levels))
		for i, level := range used.Levels {
			var ok bool
			if values[i], ok = column.ParseBoolean(level); !ok {
				return c
			}
		}
		return &data.Column{Name: c.Name, Kind: data.Boolean, Values: column.Gather(values, used.Codes, math.NaN())}
	}
	return c
}

// warnUnseenLevels warns about rows whose level has no indicator in the model.
func (v *Variable) warnUnseenLevels(env *stages.Env, unseen, rows int) {
	if unseen > 0 {
		env.Warnf("in %d of %d rows %q has a level that is not in the training data, so all its indicators are 0; "+
			"check that both cohorts use the same level names", unseen, rows, v.Name)
	}
}

// matchLevels maps the levels of c to v.Levels by name, since codes differ between tables.
func (v *Variable) matchLevels(c *data.Column) (values []float64, unseen int) {
	matched := c.WithLevels(v.Levels)
	return column.CodesToFloats(matched.Codes), matched.CountMissing() - c.CountMissing()
}

// fillMissing returns c with each missing value replaced by the corresponding element of values.
func (v *Variable) fillMissing(c *data.Column, values []float64) *data.Column {
	if c = v.reconcileSpellings(c); v.Kind.IsDictionaryEncoded() {
		return v.fillMissingLevels(toDictionaryEncoded(c), values)
	}
	filled := &data.Column{Name: c.Name, Kind: v.Kind, Values: values}
	fractional := slices.ContainsFunc(values, func(x float64) bool { return x != math.Trunc(x) })
	if fractional || c.Kind != v.Kind && c.CountMissing() < c.Len() {
		filled.Kind = data.Number
		if v.Kind.IsTemporal() {
			filled.Kind = data.DateTime
		}
	}
	return filled
}

func (v *Variable) fillMissingLevels(c *data.Column, values []float64) *data.Column {
	var levels column.Dictionary
	levels.AddAll(c.Levels)
	codes := levels.AddAll(v.Levels)
	filled := data.Categories(c.Name, slices.Clone(c.Codes), levels.Levels)
	for i, code := range c.Codes {
		if code < 0 {
			filled.Codes[i] = codes[int(values[i])]
		}
	}
	return filled
}

func toDictionaryEncoded(c *data.Column) *data.Column {
	if c.Kind.IsDictionaryEncoded() {
		return c
	}
	texts := make([]string, c.Len())
	for i := range texts {
		texts[i] = c.At(i).String()
	}
	return data.Texts(c.Name, texts)
}

// formatNames formats column names as a quoted list for a message.
func formatNames(names []string) string {
	const maxListed = 8
	var quotedNames []string
	for _, name := range names[:min(len(names), maxListed)] {
		quotedNames = append(quotedNames, fmt.Sprintf("%q", name))
	}
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(quotedNames, ", "), len(names)-maxListed)
	}
	return strings.Join(quotedNames, ", ")
}
