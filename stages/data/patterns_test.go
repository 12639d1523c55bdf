package data_test

import (
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/stages/data"
)

func TestPatternsAsTable(t *testing.T) {
	patterns := &data.Patterns{
		Len: 3, Subject: data.Texts("id", []string{"a", "b", "c"}),
		Patterns: []data.Pattern{
			{Codes: []string{"R50.9"}, Name: "fever", Members: []int32{0, 2}},
			{Codes: []string{"R05", "R50.9"}, Name: "cough + fever", Members: []int32{2}},
		},
	}
	const expected = "id,pattern\na,R50.9\nc,R50.9\nc,R05+R50.9\n"
	var actual strings.Builder
	if err := data.WriteCSV(&actual, patterns.Table().All()); err != nil || actual.String() != expected {
		t.Errorf("actual %q, %v; expected %q", actual.String(), err, expected)
	}
}
