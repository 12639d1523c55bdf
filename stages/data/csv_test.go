package data_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/stages/data"
)

func formatCSV(t *testing.T, columns ...*data.Column) string {
	t.Helper()
	var b strings.Builder
	if err := data.WriteCSV(&b, columns); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestCSVKinds(t *testing.T) {
	actual := formatCSV(t,
		data.Numbers("x", []float64{0.1, math.NaN(), math.Inf(-1), 1e-7}),
		data.Booleans("b", []bool{true, false, true, false}),
		&data.Column{Name: "day", Kind: data.Date, Values: []float64{0, -1, 19782, math.NaN()}},
		data.Texts("=t", []string{"a", "", "b", "a"}))
	if expected := "x,b,day,'=t\n0.1,true,1970-01-01,a\n,false,1969-12-31,\n-Inf,true,2024-02-29,b\n1e-07,false,,a\n"; actual != expected {
		t.Errorf("actual\n%sexpected\n%s", actual, expected)
	}
}

func TestCSVText(t *testing.T) {
	for text, expected := range map[string]string{
		"": `""`, "a,b": `"a,b"`, `5"`: `"5"""`, "a;b": `"a;b"`, "a\nb": "\"a\nb\"",
		"=1+1": "'=1+1", "@x": "'@x", strings.Repeat(" ", 2) + "=x": "'  =x", "-A1": "'-A1", "\tx": "\"'\tx\"",
		"-1.5e3": "-1.5e3", "++": "++", "1-2": "1-2",
	} {
		if actual := formatCSV(t, data.Texts("t", []string{text})); actual != "t\n"+expected+"\n" {
			t.Errorf("%q is written as %q, expected %q", text, actual, expected)
		}
	}
}

func TestNumberFormatRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := rapid.Float64().Draw(t, "x")
		if actual, err := strconv.ParseFloat(data.Float(x).String(), 64); err != nil || actual != x {
			t.Fatalf("%v parses back as %v, %v", x, actual, err)
		}
	})
}

func TestScalarJSON(t *testing.T) {
	for expected, s := range map[string]data.Scalar{
		"null": data.MissingScalar(data.Text), "3": data.Int(3), "true": data.Bool(true), `"Inf"`: data.Float(math.Inf(1)), `"a\"b"`: data.String(`a"b`),
	} {
		if actual := string(s.AppendJSON(nil)); actual != expected {
			t.Errorf("actual %s, expected %s", actual, expected)
		}
	}
}
