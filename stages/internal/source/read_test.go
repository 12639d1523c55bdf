package source

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/phenoloom/phenoloom/internal/typeinfer"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func forColumn[T any](column string, setting T) stages.PerColumn[T] {
	return stages.PerColumn[T]{By: map[string]T{column: setting}}
}

func forAllColumns[T any](setting T) stages.PerColumn[T] { return stages.PerColumn[T]{All: setting} }

// runRead reads content, and returns the warnings joined by newlines.
func runRead(t *testing.T, s Read, content string) (*ReadResult, string, error) {
	t.Helper()
	env := stagetest.NewEnv(t)
	s.Path = stagetest.NewFile("file.csv", content)
	result, err := s.Run(env)
	return result, strings.Join(env.Warnings, "\n"), err
}

// formatTable returns one line per column, with its name, kind and cells.
func formatTable(table *data.Table) string {
	var lines []string
	for _, c := range table.All() {
		lines = append(lines, fmt.Sprintf("%s %s %s", c.Name, c.Kind, strings.Join(stagetest.FormatCells(c), "|")))
	}
	return strings.Join(lines, "\n")
}

func encodeText(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func compressGzip(t *testing.T, text string) string {
	t.Helper()
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	if _, err := io.WriteString(w, text); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

const cleanCSV = `id,bili,cells,site,smoker,seen
007,1.5,1200,Zürich,yes,2024-01-31
7,,15,Bern,no,2024-02-01
8,1234.25,3,Bern,,2023-12-05
`

// A fileVariant is a variant of cleanCSV, with the parameters that it requires and the expected warning.
type fileVariant struct {
	name, content string
	read          Read
	warning       string
}

func assertVariantsMatch(t *testing.T, tests []fileVariant) {
	const expected = `id text 007|7|8
bili number 1.5||1234.25
cells integer 1200|15|3
site category Zürich|Bern|Bern
smoker boolean true|false|
seen date 2024-01-31|2024-02-01|2023-12-05`
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			test.read.Subject = "id"
			result, warnings, err := runRead(t, test.read, test.content)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(expected, formatTable(result.Table)); diff != "" {
				t.Error(diff)
			}
			assertWarning(t, warnings, test.warning)
		})
	}
}

func TestTextFileVariants(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanCSV) }
	dates := func(a, b, c string) string { return replace("2024-01-31", a, "2024-02-01", b, "2023-12-05", c) }
	assertVariantsMatch(t, []fileVariant{
		{name: "clean", content: cleanCSV},
		{name: "gzip", content: compressGzip(t, cleanCSV)},
		{name: "gzip in two parts", content: compressGzip(t, cleanCSV[:40]) + compressGzip(t, cleanCSV[40:])},
		{name: "CRLF", content: replace("\n", "\r\n")},
		{name: "CR", content: replace("\n", "\r")},
		{name: "no last line end", content: strings.TrimSpace(cleanCSV)},
		{name: "byte-order mark", content: "\ufeff" + cleanCSV},
		{name: "UTF-16", content: encodeText(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), replace(",", "\t", "\n", "\r\n"))},
		{name: "declared encoding", content: encodeText(t, charmap.Windows1252, cleanCSV), read: Read{Layout: Layout{Encoding: "windows-1252"}}},
		{name: "tabs", content: replace(",", "\t")},
		{name: "bars", content: replace(",", "|")},
		{name: "semicolons", content: replace(",", ";")},
		{name: "declared delimiter", content: replace(",", "~"), read: Read{Layout: Layout{Delimiter: "~"}}},
		{name: "decimal commas", content: replace(",", ";", ".", ",")},
		{name: "quoted decimal commas", content: replace("1.5", `"1,5"`, "1234.25", `"1234,25"`), read: Read{Decimal: forAllColumns("comma")}},
		{name: "thousands commas", content: replace("1234.25", `"1,234.25"`), warning: `thousands separator in "bili" (1 of 3 cells)`},
		{name: "thousands points", content: replace(",", ";", "1.5", "1,5", "1234.25", "1.234,25", "1200", "1.200"), read: Read{Decimal: forAllColumns("comma")}},
		{name: "thousands spaces", content: replace("1200", "1\u00a0200")},
		{name: "exponents", content: replace("1200", "1.2E+03", "1.5", "15e-1")},
		{name: "integers with a point", content: replace("1200", "1200.0", ",15,", ",15.0,")},
		{name: "spaces", content: replace(",", " , ", "\n", "\u00a0\n")},
		{name: "quotes", content: replace("Bern", ` "Bern" `, "007", `"007"`, ",,", `,"",`, "1.5", `"1.5"`)},
		{name: "letter case", content: replace("yes", "Y", "no", "NO")},
		{name: "names in other letter case", content: replace("id,bili", "ID,Bili"), read: Read{Outcomes: []string{"bili"}}},
		{name: "other names", content: replace("id,bili", "Patient,Bilirubin (mg/dl)"), read: Read{Rename: map[string]string{"patient": "id", "Bilirubin (mg/dl)": "bili"}}},
		{name: "an unreadable column omitted", content: replace("seen\n", "seen,x\n", "\n", ",01/02/03\n"), read: Read{Columns: []string{"seen", "smoker", "site", "cells", "bili"}}},
		{name: "default markers", content: replace(",,", ",NA,")},
		{name: "blank lines at the end", content: cleanCSV + "\n \n,,,,,\n"},
		{name: "blank rows", content: "\n" + replace("\n7,", "\n\n,,,,,\n7,"), warning: "skipped: 2"},
		{name: "delimiter after every line", content: replace("\n", ",\n")},
		{name: "delimiter after the rows", content: strings.Replace(replace("\n", ",\n"), "seen,", "seen", 1)},
		{name: "title", content: "Liver study, 2024\n\n" + cleanCSV, warning: "`header: 3`"},
		{name: "padded title", content: "Liver study,,,,,\n,,,,,\n" + cleanCSV, warning: "`header: 3`"},
		{name: "title above semicolons", content: "Liver study, 2024\n" + replace(",", ";", ".", ","), warning: "`header: 2`"},
		{name: "declared header", content: "a,b,c,d,e,\"f\n" + cleanCSV, read: Read{Layout: Layout{Header: 2}}},
		{name: "units", content: replace("seen\n", "seen\n,mg/dl,n,,,\n"), read: Read{Layout: Layout{Skip: 1}}},
		{name: "footer", content: cleanCSV + "Total,1235.75,1218,,,\nEnd of report\n\n", read: Read{Layout: Layout{Footer: new(2)}}},
		{name: "day first", content: dates("31/01/2024", "01/02/2024", "5.12.2023")},
		{name: "month first", content: dates("1/31/2024", "2/1/2024", "12/5/2023 12:00:00 AM")},
		{name: "month names", content: dates("31 Jan 2024", "01FEB2024:00:00:00", `"December 5, 2023"`)},
		{name: "times", content: dates("2024/01/31 00:00", "2024-02-01T23:30:00-05:00", "2023-12-05 12:00"), read: Read{Types: forColumn("seen", typeinfer.Date)}},
		{name: "compact dates", content: dates("20240131", "20240201", "20231205"), read: Read{Types: forColumn("seen", typeinfer.Date)}},
		{name: "short years", content: dates("1/31/24", "2/1/24", "5-Dec-23"), read: Read{Dates: forAllColumns(typeinfer.MonthFirst), EarliestYear: forAllColumns(1930)}},
	})
}

func TestUnnamedAndDuplicateColumns(t *testing.T) {
	for name, test := range map[string]struct{ content, expected, warning string }{
		"R's write.csv":      {`"","x"` + "\n\"1\",5\n\"2\",6\n", "row_name text 1|2\nx integer 5|6", "was named row_name"},
		"pandas' to_csv":     {",x\n0,5\n1,6\n", "row_name text 0|1\nx integer 5|6", "was named row_name"},
		"pandas' to_excel":   {newWorkbook(t).setRow("B1", "x").setRow("A2", 0, 5).setRow("A3", 1, 6).String(), "row_name text 0|1\nx integer 5|6", "was named row_name"},
		"pandas, twice":      {"Unnamed: 0,x\n0,5\n", "Unnamed: 0 text 0\nx integer 5", ""},
		"REDCap with labels": {"Complete?,x,Complete?\nyes,5,no\n", "Complete? (1) boolean true\nx integer 5\nComplete? (2) boolean false", `"Complete?"`},
	} {
		t.Run(name, func(t *testing.T) {
			result, warnings, err := runRead(t, Read{}, test.content)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(test.expected, formatTable(result.Table)); diff != "" {
				t.Error(diff)
			}
			assertWarning(t, warnings, test.warning)
		})
	}
}

func assertWarning(t *testing.T, warnings, expected string) {
	t.Helper()
	if !strings.Contains(warnings, expected) || expected == "" && warnings != "" {
		t.Errorf("warnings are %q, expected %q", warnings, expected)
	}
}

// buildColumnCSV returns a file whose second column has the given name and the bar-separated cells in joined.
func buildColumnCSV(name, joined string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "n,%s\n", name)
	for cell := range strings.SplitSeq(joined, "|") {
		fmt.Fprintf(&b, "1,\"%s\"\n", cell)
	}
	return b.String()
}

func TestTypes(t *testing.T) {
	for _, test := range []struct {
		name, cells, expected string
		read                  Read
		warning               string
	}{
		{"x", "0042|42|042", "text 0042|42|042", Read{}, `codes, not numbers, in "x" (2 of 3 cells)`},
		{"x", "9007199254740993|9007199254740992", "text 9007199254740993|9007199254740992", Read{}, "codes, not numbers"},
		{"x", "250.10|250.1|401.9|V30.0", "text 250.10|250.1|401.9|V30.0", Read{}, "codes, not numbers"},
		{"x", "1.50|1.5|12.25", "number 1.5|1.5|12.25", Read{}, `trailing zeros were read as equal in "x" (1 of 3 cells)`},
		{"x", "170.50|165.25", "number 170.5|165.25", Read{}, ""},
		{"icd9", "250.10|250.00", "text 250.10|250.00", Read{}, "codes, not numbers"},
		{"SampleID", "12E3|7", "text 12E3|7", Read{}, "codes, not numbers"},
		{"sex_code", "1|2", "integer 1|2", Read{}, ""},
		{"age_at_dx", "54.0|61.5", "number 54|61.5", Read{}, ""},
		{"x", "250.1|42", "text 250.1|42", Read{Types: forColumn("x", typeinfer.Text)}, ""},
		{"x", "007|08", "integer 7|8", Read{Types: forColumn("x", typeinfer.Integer)}, ""},
		{"x", "1|2", "number 1|2", Read{Types: forColumn("x", typeinfer.Number)}, ""},
		{"x", "1|0|1.0", "boolean true|false|true", Read{Types: forColumn("x", typeinfer.Boolean)}, ""},
		{"x", "F|F", "category F|F", Read{}, ""},
		{"x", "T|F", "boolean true|false", Read{}, ""},
		{"x", "yes|no|unsure", "category yes|no|unsure", Read{}, ""},
		{"x", "<65|>=65", "category <65|>=65", Read{}, ""},
		{"x", "male|Male|Male|female", "category Male|Male|Male|female", Read{}, `merged in "x" (1 of 4 cells)`},
		{"x", "Zürich|Zu\u0308rich", "category Zürich|Zürich", Read{}, "merged"},
		{"x", "yes|no|NO|unsure", "category yes|no|no|unsure", Read{}, "letter case"},
		{"x", "M|m|F", "category m|m|f", Read{Levels: map[string][]string{"x": {"m", "f"}}}, `"x" (2 of 3 cells)`},
		{"x", "AA|Aa", "category AA|Aa", Read{Levels: map[string][]string{"x": {"AA", "Aa"}}}, ""},
		{"x", "1.5|NaN|.|#N/A|−2", "number 1.5||||-2", Read{}, ""},
		{"x", "|NA", "number |", Read{}, "all values are missing"},

		{"x", "mL|ml|mg|mL", "category mL|mL|mg|mL", Read{}, "merged"},
		{"x", "1|5.397605e-79", "integer 1|0", Read{}, "SAS transport"},
		{"x", "22.1|26.425", "number 22.1|26.425", Read{Decimal: forAllColumns("comma")}, ""},
		{"x", "I|II|IV|NA", "category I|II|IV|", Read{}, "`verbatim`"},
		{"x", "0|1|many|some|few", "category 0|1|many|some|few", Read{}, ""},
		{"x", "K|NA|None", "category K||None", Read{}, "`verbatim`"},
		{"x", "K|NA", "category K|", Read{Missing: forAllColumns([]string{"NA"})}, ""},
		{"x", "K|NA", "category K|NA", Read{Verbatim: []string{"x"}}, ""},
		{"x", "K|NA", "category K|NA", Read{Levels: map[string][]string{"x": {"NA", "K"}}}, ""},

		{"x", "<0.5|2|> 2000", "number 0.5|2|2000", Read{Limits: forColumn("x", typeinfer.AtLimit)}, `"x" (2 of 3 cells)`},
		{"x", "<0.5|2|≥2000", "number 0.25|2|2000", Read{Limits: forAllColumns(typeinfer.HalfLimit)}, `"x" (2 of 3 cells)`},
		{"x", "<=2", "number 1.414213562373095", Read{Limits: forColumn("x", typeinfer.LimitOverSqrt2)}, `"x" (1 of 1 cells)`},
		{"x", "<0.5|2.5|>2000", "number |2.5|", Read{Limits: forColumn("x", typeinfer.DropLimit)}, `"x" (2 of 3 cells)`},

		{"x", "54|61|999|-99", "integer 54|61|999|-99", Read{}, `"x" [-99 999]`},
		{"x", "1|2|9", "integer 1|2|9", Read{}, `"x" [9]`},
		{"x", "20|85|99|99|99|99|99|99", "integer 20|85|99|99|99|99|99|99", Read{}, `"x" [99]`},
		{"x", "91|95|97|98|99", "integer 91|95|97|98|99", Read{}, ""},
		{"x", "54|999.0|-99", "integer 54||", Read{Missing: stages.PerColumn[[]string]{All: []string{"-99"}, By: map[string][]string{"x": {"999"}}}}, ""},
		{"x", "<1|99.0|refused", "integer 1||", Read{Missing: forColumn("x", []string{"99", "refused"}), Limits: forAllColumns(typeinfer.AtLimit)}, "limit"},
		{"x", "1.5|Inf", "number 1.5|", Read{Missing: forColumn("x", []string{"Inf"})}, ""},
		{"x", "99|7", "text 99|7", Read{Subject: "x", Missing: forAllColumns([]string{"99"})}, ""},

		{"x", "01/02/2024", "date 2024-02-01", Read{Dates: forColumn("x", typeinfer.DayFirst)}, ""},
		{"x", "1,234", "integer 1234", Read{Decimal: forColumn("x", "point")}, ""},
		{"x", "1,234", "number 1.234", Read{Decimal: forColumn("x", "comma")}, ""},
		{"birth_date", "20100|31000", "integer 20100|31000", Read{}, "date serial numbers"},
		{"x", "45322|45400", "integer 45322|45400", Read{}, "date serial numbers"},
		{"x", "71.5 kg|80 kg", "category 71.5 kg|80 kg", Read{}, "with a unit"},
		{"x", "10 mg|20 mg", "category 10 mg|20 mg", Read{}, ""},
		{"x", "42.0|1.2E+15|7", "text 42.0|1.2E+15|7", Read{Subject: "x"}, `exponent in "x" (2 of 3 cells)`},
	} {
		t.Run(test.cells, func(t *testing.T) {
			result, warnings, err := runRead(t, test.read, buildColumnCSV(test.name, test.cells))
			if err != nil {
				t.Fatal(err)
			}
			if actual := formatTable(data.NewTable(result.Table.Column(test.name))); actual != test.name+" "+test.expected {
				t.Errorf("got %s, expected %s", actual, test.expected)
			}
			assertWarning(t, warnings, test.warning)
		})
	}
}

// A errorCase is an invalid input and a substring of the expected error.
type errorCase struct {
	content  string
	read     Read
	expected string
}

func assertErrors(t *testing.T, tests []errorCase) {
	for _, test := range tests {
		t.Run(test.expected, func(t *testing.T) {
			if _, _, err := runRead(t, test.read, test.content); err == nil || !strings.Contains(err.Error(), test.expected) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestReadErrors(t *testing.T) {
	longPrefix := "n,x\n" + strings.Repeat("1,\n", 50_000) + strings.Repeat("1,2.5\n", 50_000)
	compressed := compressGzip(t, cleanCSV)
	assertErrors(t, []errorCase{
		{"", Read{}, "file.csv: the file is empty"},
		{"a,b\n\n", Read{}, "names on line 1 but no rows"},
		{"a,b\n\"\",\"\"\n", Read{}, "no rows"},
		{"1,2.5\n3,4\n", Read{}, "line 1 contains only numbers"},
		{"P1,5,5\nP2,3,4\n", Read{}, `line 1: columns 2 and 3 are both named "5"`},
		{"a,a,a (1)\n1,2,3\n", Read{}, `columns 1 and 3 are both named "a (1)"`},
		{"a,b,a\n1,2,3\n", Read{Outcomes: []string{"a"}}, `has no column "a"`},
		{"a,,c\n1,2,3\n", Read{}, "line 1: column 2 has no name"},
		{"a\tb\nr1\t1\t2\n", Read{}, "export with row.names = FALSE"},
		{`"a" "b"` + "\n1 2\n", Read{}, "set `delimiter: \" \"`"},
		{"a,b\n1," + `"say \"hi\""`, Read{}, `qmethod = "double"`},
		{compressGzip(t, "X\n\x00\x00\x00\x03"), Read{}, "line 2 is not UTF-8 text"},
		{`[{"a":1,"b":2}]`, Read{}, "line 1 opens a quoted cell"},
		{"a,b,\n1,2,\n1,2,3\n", Read{}, "line 3 has a value after column 2"},
		{"a,b\n1,2\n1\n3,4\n", Read{}, "line 3 has 1 cell, but"},
		{"a,b\n1,2\n3,4\nSmith, J,\n", Read{}, "line 4 has 3 cells"},
		{"a,b\n\"x\ny\",2\n1,\"open\n2,3\n", Read{}, `line 4 opens a quote (") that is never closed`},
		{"a,b\n\"open,1\n\"x\",2\n", Read{}, "line 2 opens a quoted cell that does not end at its next quote, on line 3"},
		{"a;b\n1;2\n", Read{Delimiter: ","}, "one column with the declared delimiter; set `delimiter: \";\"`"},
		{"a,b\n1,2\n1,Z\xfcrich\n", Read{}, "line 3 is not UTF-8 text, or contains a NUL byte; if this is a text file, set `encoding`"},
		{"a\x00,\x00b\x00\n\x00", Read{}, "`encoding`"},
		{cleanCSV, Read{Encoding: "klingon"}, "unknown `encoding` \"klingon\""},
		{cleanCSV, Read{Header: 9}, "`header` is 9"},
		{cleanCSV, Read{Skip: 9}, "`skip` is 9"},
		{cleanCSV, Read{Footer: new(3)}, "no rows"},
		{compressed[:len(compressed)-9], Read{}, "corrupt or truncated"},
		{cleanCSV + "Total,1235.75,1218,,,\n", Read{Subject: "id"}, "`footer: 1`"},
		{"a,b\nkg,cm\n1,2\n3,4\n", Read{}, "`skip: 1`"},

		{longPrefix + "\n1,clotted\n1,3\n", Read{}, `column "x", row 100001 (line 100003): "clotted" is not a number, though other cells of the column are`},
		{buildColumnCSV("x", "1|2|n.d.|n.d.|n.d."), Read{}, "row 3 (line 4) and 2 more: \"n.d.\" is not a number, though other cells of the column are; correct it, or add `missing: {x: [\"n.d.\"]}`"},
		{buildColumnCSV("x", "1|<0.5|2"), Read{}, "\"<0.5\" is a censored result; set `limits: {x: limit}`"},
		{buildColumnCSV("x", "<0.5|<0.5|<0.5|2"), Read{}, "is a censored result"},
		{buildColumnCSV("x", "<-2|2"), Read{Limits: forAllColumns(typeinfer.HalfLimit)}, "not a positive limit"},
		{buildColumnCSV("x", "1|-Inf|2"), Read{}, "not a finite number"},
		{buildColumnCSV("x", "1|1e999|2"), Read{}, `"1e999" is not a number`},
		{buildColumnCSV("x", "1|2.5"), Read{Types: forColumn("x", typeinfer.Integer)}, "not an integer"},
		{buildColumnCSV("x", "1|2"), Read{Types: forColumn("x", typeinfer.Boolean)}, `"2" is not yes or no`},
		{buildColumnCSV("x", "a|b"), Read{Levels: map[string][]string{"x": {"a"}}}, "\"b\" is not among the column's `levels`"},
		{buildColumnCSV("x", "AA|Aa|AA"), Read{}, `"Aa" differs from "AA" only in letter case`},
		{"$FL2@(#) SPSS DATA FILE\x02\x00", Read{}, "export the table as CSV, XLSX or Parquet"},
		{"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", Read{}, "export the table as CSV, XLSX or Parquet"},
		{buildColumnCSV("x", "1||2"), Read{Subject: "x"}, "row 2 (line 3): the empty cell is not a valid subject id"},
		{buildColumnCSV("x", "1|NA|2"), Read{Subject: "x"}, "`verbatim: [x]`"},
		{buildColumnCSV("x", "1,234|12"), Read{}, "`decimal: {x: point}` or `decimal: {x: comma}`"},
		{buildColumnCSV("x", "1,2|3"), Read{}, "a number or a list"},
		{"a;b\n1.234;x\n", Read{}, "its point may be a decimal mark or a thousands separator"},
		{"a\tb\n1.234\t2,5\n", Read{}, "its point may be a decimal mark or a thousands separator"},
		{"a;b\n1,5;x\n2.5;x\n3,5;x\n", Read{}, `"2.5" is not a number with a decimal comma`},
		{buildColumnCSV("x", "01/02/2024|03/04/2024"), Read{}, "`dates: {x: day-first}` or `dates: {x: month-first}`"},
		{buildColumnCSV("x", "31/01/2024|30/01/2024|01/29/2024"), Read{}, `"01/29/2024" is not a day-first date`},
		{buildColumnCSV("x", "2024-01-31|2023-02-29"), Read{}, `"2023-02-29" is not a date`},
		{buildColumnCSV("x", "31/01/24"), Read{}, "`earliest_year: {x: 1930}`"},
		{buildColumnCSV("x", "45322"), Read{Types: forColumn("x", typeinfer.Date)}, "date serial numbers"},
	})
}

func TestLevelOrder(t *testing.T) {
	for joined, expected := range map[string][]string{
		"G10|g3|G2|apple|Zoo": {"apple", "G2", "g3", "G10", "Zoo"},
		"0.5|-1|0.25|10|2":    {"-1", "0.25", "0.5", "2", "10"},
	} {
		result, _, err := runRead(t, Read{Types: forColumn("x", typeinfer.Category)}, buildColumnCSV("x", joined))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(expected, result.Table.Column("x").Levels); diff != "" {
			t.Error(diff)
		}
	}
}

func TestProfile(t *testing.T) {
	s := Read{Subject: "id", Missing: forColumn("crp", []string{"999"}), Limits: forAllColumns(typeinfer.HalfLimit), Levels: map[string][]string{"pain": {"low", "mid", "high"}}}
	result, _, err := runRead(t, s, "id,crp,pain,seen\na,<1,high ,2024-03-01\na,999,low,\n\nb,>80,low,2023-01-09\nb,NA,,NA\n")
	if err != nil {
		t.Fatal(err)
	}
	const expected = `column text id|crp|pain|seen
type text text|number|category|date
missing integer 0|2|1|2
marked integer 0|2|0|1
below_limit integer 0|1|0|0
above_limit integer 0|1|0|0
trimmed integer 0|0|1|0
recased integer 0|0|0|0
min text |0.5||2023-01-09
max text |80||2024-03-01
distinct integer 2||3|
levels text ||low | mid | high|`
	if diff := cmp.Diff(expected, formatTable(result.Profile)); diff != "" {
		t.Error(diff)
	}
	metrics := &ReadResult{Rows: 4, Columns: 4, Subjects: new(2), Missing: 5, BlankRows: 1}
	if diff := cmp.Diff(metrics, result, cmpopts.IgnoreTypes(result.Table)); diff != "" {
		t.Error(diff)
	}
}

func TestPublicDataMatchesStandardLibrary(t *testing.T) {
	for _, name := range []string{"boys", "flchain", "heart", "lung", "pbc", "veteran"} {
		content, err := os.ReadFile("../../../testdata/" + name + ".csv")
		if err != nil {
			t.Fatal(err)
		}
		result, warnings, err := runRead(t, Read{}, string(content))
		if err != nil {
			t.Fatal(err)
		}
		assertWarning(t, warnings, "")
		for _, expected := range stagetest.ParseTable(t, string(content), "").Columns {
			if !cmp.Equal(stagetest.FormatCells(expected), stagetest.FormatCells(result.Table.Column(expected.Name))) {
				t.Errorf("%s: column %s differs", name, expected.Name)
			}
		}
	}
}

// BenchmarkRead reads the file that PHENOLOOM_BENCH_CSV names, or else a small one.
func BenchmarkRead(b *testing.B) {
	s := Read{Path: stagetest.NewFile("clean.csv", cleanCSV)}
	if path := os.Getenv("PHENOLOOM_BENCH_CSV"); path != "" {
		info, err := os.Stat(path)
		if err != nil {
			b.Fatal(err)
		}
		s.Path = stages.File{Path: path, Size: info.Size(), Open: func() (stages.Content, error) { return os.Open(path) }}
	}
	workers := stagetest.NewEnv(b).Workers
	b.SetBytes(s.Path.Size)
	b.ReportAllocs()
	for b.Loop() {
		result, err := s.Run(&stages.Env{Workers: workers})
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(result.Rows), "rows")
	}
}
