package prepare

import (
	"slices"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// parseTable parses CSV whose rows are separated by spaces. A column named id is the subject.
func parseTable(t *testing.T, rows string) *data.Table {
	t.Helper()
	return stagetest.ParseTable(t, strings.Join(strings.Fields(rows), "\n"), "id")
}

func listColumnNames(t *data.Table) []string {
	var names []string
	for _, c := range t.Columns {
		names = append(names, c.Name)
	}
	return names
}

// formatTable is the inverse of parseTable, without the subject.
func formatTable(t *data.Table) string {
	rows := []string{strings.Join(listColumnNames(t), ",")}
	for i := range t.Len {
		var cells []string
		for _, c := range t.Columns {
			cells = append(cells, c.At(i).String())
		}
		rows = append(rows, strings.Join(cells, ","))
	}
	return strings.Join(rows, " ")
}

func newImpute(t *data.Table, configure func(*Impute)) *Impute {
	s := stagetest.New[Impute](ImputeStage)
	s.Data, s.Columns = t, listColumnNames(t)
	if configure != nil {
		configure(s)
	}
	return s
}

func newNormalize(t *data.Table, configure func(*Normalize)) *Normalize {
	s := stagetest.New[Normalize](NormalizeStage)
	s.Data, s.Columns = t, listColumnNames(t)
	if configure != nil {
		configure(s)
	}
	return s
}

func mustRun[R any](t *testing.T, run func(*stages.Env) (*R, error)) (*R, []string) {
	t.Helper()
	env := stagetest.NewEnv(t)
	result, err := run(env)
	if err != nil {
		t.Fatal(err)
	}
	return result, env.Warnings
}

func assertTableText(t *testing.T, actual *data.Table, expected string) {
	t.Helper()
	if formatTable(actual) != expected {
		t.Errorf("actual   %s\nexpected %s", formatTable(actual), expected)
	}
}

// assertMessages checks that each message contains the corresponding substring, and that the counts match.
func assertMessages(t *testing.T, actual []string, substrings ...string) {
	t.Helper()
	if !slices.EqualFunc(actual, substrings, strings.Contains) {
		t.Errorf("actual %q\nexpected messages containing %q", actual, substrings)
	}
}

func assertErrorContains(t *testing.T, err error, substring string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), substring) {
		t.Errorf("actual error %v\nexpected one containing %q", err, substring)
	}
}
