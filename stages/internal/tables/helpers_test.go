package tables

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// newVisitTable returns three subjects, whose rows are interleaved and unsorted.
func newVisitTable(t *testing.T) *data.Table {
	t.Helper()
	return stagetest.ParseTable(t, `
		id,day,age,sex,bili
		b,30,40,m,4
		a,0,17,f,1
		b,0,40,m,
		c,0,,,2
		b,90,40,m,0
		a,10,17,f,3`, "id")
}

// assertTableEqual compares a table with CSV text, in which white space at the ends of lines is ignored.
func assertTableEqual(t *testing.T, table *data.Table, text string) {
	t.Helper()
	actual := make([]string, table.Len+1)
	for _, c := range table.All() {
		for i, cell := range append([]string{c.Name}, stagetest.FormatCells(c)...) {
			actual[i] += cell + ","
		}
	}
	var expected []string
	for line := range strings.Lines(strings.TrimSpace(text)) {
		expected = append(expected, strings.TrimSpace(line)+",")
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Error(diff)
	}
}

// assertMessages checks that each message contains the corresponding substring, and that the counts match.
func assertMessages(t *testing.T, actual []string, substrings ...string) {
	t.Helper()
	if len(actual) != len(substrings) {
		t.Fatalf("actual %q, expected %q", actual, substrings)
	}
	for i, substring := range substrings {
		if !strings.Contains(actual[i], substring) {
			t.Errorf("actual %q, expected it to contain %q", actual[i], substring)
		}
	}
}

func assertErrorContains(t *testing.T, err error, substring string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), substring) {
		t.Errorf("actual %v, expected an error containing %q", err, substring)
	}
}

// newSchema returns the schema of a table whose column status is an outcome.
func newSchema(subject string) *data.Schema {
	outcome := data.Lineage{Outcomes: []data.Outcome{{Step: "visits", Column: "status"}}}
	return &data.Schema{Subject: subject, Columns: []data.ColumnSchema{
		{Name: "day"}, {Name: "sex"}, {Name: "bili"}, {Name: "status", Lineage: outcome},
	}}
}

func runCheck(d *stages.Definition, s stages.Stage, in *data.Schema) *stages.Check {
	return d.Check(s, "step", "step", map[string]*data.Schema{d.Inputs[0].Key: in})
}

func listDiagnostics(c *stages.Check) []string {
	var messages []string
	for _, p := range c.Diagnostics {
		messages = append(messages, p.Message+"; "+p.Hint)
	}
	return messages
}

// assertOutputColumns compares the columns of the main output, with a * after those derived from an outcome.
func assertOutputColumns(t *testing.T, c *stages.Check, expected string) {
	t.Helper()
	assertMessages(t, listDiagnostics(c))
	var names []string
	for _, h := range c.Output("table").Columns {
		names = append(names, h.Name+strings.Repeat("*", len(h.Outcomes)))
	}
	if actual := strings.Join(names, " "); actual != expected {
		t.Errorf("actual columns %s, expected %s", actual, expected)
	}
}
