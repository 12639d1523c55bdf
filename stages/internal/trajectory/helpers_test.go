package trajectory

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// buildNerve returns the graph that joins the nodes which share a row.
func buildNerve(rows data.Rows, members ...[]int32) *data.Graph {
	g := &data.Graph{Rows: rows, Members: members}
	for a := range members {
		for b := a + 1; b < len(members); b++ {
			if slices.ContainsFunc(members[a], func(row int32) bool { return slices.Contains(members[b], row) }) {
				g.Edges = append(g.Edges, data.Edge{From: int32(a), To: int32(b)})
			}
		}
	}
	return g
}

// assertTableEqual compares a table with its lines as CSV.
func assertTableEqual(t *testing.T, table *data.Table, expected ...string) {
	t.Helper()
	actual := make([]string, table.Len+1)
	for j, c := range table.All() {
		comma := strings.Repeat(",", min(j, 1))
		actual[0] += comma + c.Name
		for i := range table.Len {
			actual[i+1] += comma + c.At(i).String()
		}
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("table (-expected +actual):\n%s", diff)
	}
}

// assertMessages checks that each message contains the corresponding substring.
func assertMessages(t *testing.T, actual []string, substrings ...string) {
	t.Helper()
	if !slices.EqualFunc(actual, substrings, strings.Contains) {
		t.Errorf("messages %q, expected %q", actual, substrings)
	}
}

// assertError checks an error's text, and whether it is a fit error.
func assertError(t *testing.T, err error, substring string, expectFitError bool) {
	t.Helper()
	_, isFitError := errors.AsType[*stages.FitError](err)
	if err == nil || !strings.Contains(err.Error(), substring) || isFitError != expectFitError {
		t.Errorf("error %v (fit error: %v), expected %q (fit error: %v)", err, isFitError, substring, expectFitError)
	}
}

func listDiagnostics(c *stages.Check) (messages []string) {
	for _, p := range c.Diagnostics {
		messages = append(messages, p.Message)
	}
	return messages
}

// runStage runs a stage that must succeed, and returns its result and warnings.
func runStage[R any](t *testing.T, stage func(*stages.Env) (*R, error)) (*R, []string) {
	t.Helper()
	env := &stages.Env{}
	r, err := stage(env)
	if err != nil {
		t.Fatal(err)
	}
	return r, env.Warnings
}
