package stages

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/stages/data"
)

// RejectPlaceholders returns an error if a row of the columns holds an undeclared placeholder, such as an age of 999,
// or a value computed from one. It is called on the inputs of every stage without [Info.PropagatesPlaceholders].
func RejectPlaceholders(columns ...*data.Column) error {
	var sources column.Dictionary
	var texts []column.Dictionary // by source
	for _, c := range columns {
		for _, p := range c.Placeholders {
			if rows, err := c.ScanPlaceholderRows(p); err != nil {
				return err
			} else if rows == nil {
				continue
			}
			source := int(sources.Add(p.Column))
			if source == len(texts) {
				texts = append(texts, column.Dictionary{})
			}
			texts[source].Add(p.Text)
		}
	}
	if texts == nil {
		return nil
	}
	entries := make([]string, len(texts))
	for i, name := range sources.Levels {
		entries[i] = fmt.Sprintf("%s: [%s]", strconv.Quote(name), strings.Join(texts[i].Levels, ", "))
	}
	return fmt.Errorf("this step uses values that look like placeholders for unknown; in the read step, add `missing: {%s}`, "+
		"or list those that are real values under `valid`", strings.Join(entries, ", "))
}

// listInputColumns returns the columns of the input tables of s.
func (d *Definition) listInputColumns(s Stage) (columns []*data.Column) {
	for _, f := range d.Inputs {
		var tables []*data.Table
		switch input := f.ValueIn(reflect.ValueOf(s)).Interface().(type) {
		case *data.Table:
			tables = []*data.Table{input}
		case *Points:
			if input != nil {
				tables = input.Tables
			}
		}
		for _, t := range tables {
			if t != nil {
				columns = append(columns, t.Columns...)
			}
		}
	}
	return columns
}

// propagatePlaceholders records in result, the value of e on t, the rows that were computed from a placeholder.
// An expression that tests for the placeholder's value is assumed to handle it.
func (e Expr) propagatePlaceholders(env *Env, result *data.Column, t *data.Table) error {
	result.Placeholders = nil
	for _, name := range e.Columns() {
		source := t.Column(name)
		if source == nil { // a branch that was not evaluated
			continue
		}
		for _, p := range source.Placeholders {
			if e.Parsed.TestsEquality(name, p.Text) {
				continue
			}
			if err := e.inheritPlaceholder(env, result, source, t.Subject, p); err != nil {
				return err
			}
		}
	}
	return nil
}

// inheritPlaceholder records in result the placeholder p of source. The columns may be lazy.
func (e Expr) inheritPlaceholder(env *Env, result, source, subject *data.Column, p column.Placeholder) error {
	rows, err := source.ScanPlaceholderRows(p)
	if err == nil && e.Parsed.IsPerSubject() {
		if subject, err = subject.Load(env.Workers); err == nil {
			rows = expandToSubjects(rows, subject)
		}
	}
	if err != nil {
		return err
	}
	affected, err := result.Take(rows).Load(env.Workers)
	affected.InheritPlaceholder(p, column.NewFullBitset(len(rows)).Indices())
	result.Placeholders = affected.Placeholders
	return err
}

// expandToSubjects returns every row whose subject has a row in rows.
func expandToSubjects(rows []int32, subject *data.Column) (expanded []int32) {
	isAffected := make([]bool, len(subject.Levels))
	for _, row := range rows {
		isAffected[subject.Codes[row]] = true
	}
	for row, code := range subject.Codes {
		if isAffected[code] {
			expanded = append(expanded, int32(row))
		}
	}
	return expanded
}
