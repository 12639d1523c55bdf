package expression

import (
	"errors"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/internal/column"
)

func mustParse(t testing.TB, source string) *Expr {
	t.Helper()
	e, err := Parse(source)
	if err != nil {
		t.Fatalf("Parse(%q): %v", source, err)
	}
	return e
}

func newFrame(n int, columns map[string]column.Column) Frame {
	return Frame{Len: n, Column: func(name string) *column.Column {
		if c, ok := columns[name]; ok {
			return &c
		}
		return nil
	}}
}

// newTestFrame returns two subjects, whose five rows are interleaved and unsorted.
func newTestFrame() Frame {
	day := column.Column{Kind: column.Integer, Values: []float64{30, 0, 0, 90, 10}}
	f := newFrame(5, map[string]column.Column{
		"day":         day,
		"bili":        {Kind: column.Number, Values: []float64{4, 1, nan, 0, nan}},
		"age":         {Kind: column.Number, Values: []float64{17.9, 18, 64.5, 65, nan}},
		"alk.phos":    {Kind: column.Integer, Values: []float64{1, 2, 3, 4, 5}},
		"Age (years)": {Kind: column.Integer, Values: []float64{6, 7, 8, 9, 10}},
		"smoker":      {Kind: column.Boolean, Values: []float64{1, 0, nan, 1, 0}},
		"seen":        {Kind: column.Date, Values: []float64{0, 19782, 19783, -1, nan}},
		"grade":       {Kind: column.Category, Codes: []int32{0, 1, 2, -1, 1}, Levels: []string{"mild", "moderate", "bad"}},
		"code":        {Kind: column.Text, Codes: []int32{0, 1, 2, 3, -1}, Levels: []string{"250.10", "042", "E11.9", "2024-02-29"}},
	})
	f.Subject, f.Order = []int32{0, 1, 0, 0, 1}, &day
	return f
}

func getValue(v column.Column, row int) any {
	one := value{Column: *v.Take([]int32{int32(row)})}
	return one.toGo()
}

// formatColumn formats a column with | between its rows, and nothing for a missing value.
func formatColumn(v column.Column) string {
	texts := make([]string, v.Len())
	for i := range texts {
		if x := getValue(v, i); x != nil {
			texts[i] = Format(x)
		}
	}
	return strings.Join(texts, "|")
}

// assertErrorContains checks that err is an *Error that contains text, and returns its offset.
func assertErrorContains(t *testing.T, source string, err error, text string) int {
	t.Helper()
	e, ok := errors.AsType[*Error](err)
	if !ok {
		t.Errorf("%.60s: actual %v, expected an *Error", source, err)
		return -1
	}
	if !strings.Contains(e.Error(), text) {
		t.Errorf("%.60s: actual %q, expected it to contain %q", source, e, text)
	}
	return e.Offset
}
