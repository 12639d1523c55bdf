package source

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/csv"
	"github.com/phenoloom/phenoloom/internal/typeinfer"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// hintedSettings holds the parameters that a hint may set.
type hintedSettings struct {
	Missing, Levels map[string][]string
	Verbatim        []string
	Types           map[string]typeinfer.Kind
	Limits          map[string]typeinfer.LimitRule
	Decimal         map[string]string
	Dates           map[string]typeinfer.DateOrder
	EarliestYear    map[string]int `yaml:"earliest_year"`
	TimeZone        string
	Quotes          csv.Quotes
	Formulas        string
}

var settingPattern = regexp.MustCompile("`([a-z_]+: [^`]+)`")

// followHint returns s with the first setting on the last line of err. It returns an error if s already has that setting.
func followHint(s Read, err error) (Read, error) {
	lines := strings.Split(err.Error(), "\n")
	match := settingPattern.FindStringSubmatch(lines[len(lines)-1])
	if match == nil {
		return s, fmt.Errorf("no setting in %w", err)
	}
	var hinted hintedSettings
	decoder := yaml.NewDecoder(strings.NewReader("{" + match[1] + "}"))
	decoder.KnownFields(true)
	if err := decoder.Decode(&hinted); err != nil {
		return s, err
	}
	isRedundant := mergeSetting(&s.Types, hinted.Types) || mergeSetting(&s.Limits, hinted.Limits) || mergeSetting(&s.Decimal, hinted.Decimal) ||
		mergeSetting(&s.Dates, hinted.Dates) || mergeSetting(&s.EarliestYear, hinted.EarliestYear)
	for _, markers := range hinted.Missing {
		isRedundant = isRedundant || slices.ContainsFunc(markers, func(marker string) bool { return slices.Contains(s.Missing.All, marker) })
	}
	if isRedundant {
		return s, fmt.Errorf("a hint asks for what is set: %w", err)
	}
	if common, ok := hinted.Missing["*"]; ok {
		s.Missing.All = append(s.Missing.All, common...)
	}
	delete(hinted.Missing, "*")
	s.Missing.By, s.Levels, s.Verbatim = hinted.Missing, hinted.Levels, hinted.Verbatim
	s.TimeZone, s.Quotes, s.Formulas = hinted.TimeZone, hinted.Quotes, hinted.Formulas
	return s, nil
}

func mergeSetting[T comparable](parameter *stages.PerColumn[T], hinted map[string]T) (isRedundant bool) {
	for name, value := range hinted {
		isRedundant = isRedundant || parameter.Get(name) == value
	}
	parameter.By = hinted
	return isRedundant
}

// readWithHint reads content, which must fail, follows the hint and returns the table.
func readWithHint(t *testing.T, s Read, content string) string {
	t.Helper()
	_, _, err := runRead(t, s, content)
	if err == nil {
		t.Fatalf("no error for %q", content)
	}
	if s, err = followHint(s, err); err != nil {
		t.Fatal(err)
	}
	result, _, err := runRead(t, s, content)
	if err != nil {
		t.Fatal(err)
	}
	return formatTable(result.Table)
}

func TestEveryHintWorks(t *testing.T) {
	markers := []string{"", "NA", "UNK", ".a", "[Not Available]", "n.d.", "-"}
	cellPools := [][]string{
		{"1", "22.5", "300", "1.234", "<0.5", ">2000", "<-1", "Inf"},
		{"1,62", "1,234", "7", "1.234,5", "2.5", "<0,5"},
		{"01/02/2024", "31/01/2024", "01/31/2024", "3/4/24", "5-Dec-23", "2023-02-29", "45322"},
		{"2024-01-01 10:00", "2024-01-01T10:00+01:00", "2024-01-01"},
		{"M", "m", "F", "f", "DE", "ZA"},
		{"yes", "no", "Y"},
	}
	rapid.Check(t, func(rt *rapid.T) {
		s := Read{
			Decimal: forAllColumns(rapid.SampledFrom([]string{"", "", "comma", "point"}).Draw(rt, "decimal")),
			Dates:   forAllColumns(rapid.SampledFrom([]typeinfer.DateOrder{"", typeinfer.MonthFirst}).Draw(rt, "dates")),
			Limits:  forAllColumns(rapid.SampledFrom([]typeinfer.LimitRule{"", typeinfer.HalfLimit}).Draw(rt, "limits")),
			Missing: forAllColumns(rapid.SampledFrom([][]string{nil, {"UNK"}}).Draw(rt, "missing")),
		}
		delimiter := rapid.SampledFrom([]string{",", ";"}).Draw(rt, "delimiter")
		lines := []string{"id", "1", "2", "3", "4", "5", "6"}
		for _, name := range []string{"a", "b (mg)", "c"} {
			pool := rapid.SampledFrom(cellPools).Draw(rt, "pool")
			lines[0] += delimiter + name
			for i := range lines[1:] {
				lines[i+1] += fmt.Sprintf("%s%q", delimiter, rapid.SampledFrom(slices.Concat(pool, pool, markers)).Draw(rt, "cell"))
			}
		}
		content := strings.Join(lines, "\n")
		_, _, first := runRead(t, s, content)
		if first == nil {
			return
		}
		s, err := followHint(s, first)
		if err == nil {
			_, _, err = runRead(t, s, content)
		}
		if err != nil {
			rt.Fatalf("%s\nfirst: %v\nthen: %v", content, first, err)
		}
	})
}

func TestAmbiguousFilesAsk(t *testing.T) {
	for content, expected := range map[string]string{
		"x\n12.5\nR\nR\nD\nN\n40\nN\n":            "x number 12.5|||||40|",
		"x\n[Unknown]\n[Unknown]\n[Pending]\n4\n": "x integer |||4",
		"x\nFR\nNA\nUS\n":                         "x category FR|NA|US",
		"a\tb\nx\t\"Deep cut\ny\tGauge 2\"\n":     "a category x|y\nb category \"Deep cut|Gauge 2\"",
		"a,b\nP1,\"Deep cut\nP2,Gauge 2\"\n":      "a category P1|P2\nb category \"Deep cut|Gauge 2\"",
		"a\tb\nx\t\"Deep\" cut\n":                 "a category x\nb category \"Deep\" cut",
	} {
		if actual := readWithHint(t, Read{}, content); actual != expected {
			t.Errorf("%q: actual %s, expected %s", content, actual, expected)
		}
	}
}

func TestCommentsAndMultilineCells(t *testing.T) {
	for content, expected := range map[string]string{
		"#Id\tAge\n#STRING\tNUMBER\nid\tage\nP1\t50\n":        "id category P1\nage integer 50",
		strings.Repeat("# a, b\n", 60) + "id,age\nP1,50\n":    "id category P1\nage integer 50",
		"## version 2\n#id\tage\nP1\t50\n":                    "#id category P1\nage integer 50",
		"#id,sex\nP1,f\nP2,m\n":                               "#id category P1|P2\nsex category f|m",
		"id,note\n1,\"Seen today\nNo cough, and no fever\"\n": "id integer 1\nnote category Seen today\nNo cough, and no fever",
	} {
		result, _, err := runRead(t, Read{}, content)
		if err != nil {
			t.Fatalf("%q: %v", content, err)
		}
		if actual := formatTable(result.Table); actual != expected {
			t.Errorf("%q: actual %s, expected %s", content, actual, expected)
		}
	}
}

func TestProbeEstimatesFromTheStartOfTheFile(t *testing.T) {
	content := "code,age\n" + strings.Repeat("410,50\n", sampleBytes/4) + "042,60\n"
	for _, stored := range []string{content, compressGzip(t, content) + strings.Repeat(compressGzip(t, ""), sampleBytes/16)} {
		s := &Read{Path: stages.NewMemoryFile("file.csv", []byte(stored))}
		probe := ReadStage.Check(s, "s", "s", nil).Output("table").Columns[0].Probe
		estimate, _ := probe.FindKind(false)
		if exact, _ := probe.FindKind(true); estimate != data.Integer || exact != data.Text {
			t.Errorf("actual estimate %s and exact kind %s", estimate, exact)
		}
	}
}
