package expression

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/phenoloom/phenoloom/internal/column"
)

func TestEvaluateScalar(t *testing.T) {
	metrics := func(name string) (any, bool) {
		v, ok := map[string]any{"events": 60, "p.value": 0.01, "absent": nil, "sizes": []any{3, 4}}[name]
		return v, ok
	}
	for source, expected := range map[string]any{
		"1 + 2 * 3": 7, "7 / 2": 3.5, "4 / 2": 2.0, "-7 % 3": -1, "2 ** 10": 1024.0, "true + true": 2,
		"1 / 0": nil, "1 % 0": nil, "log(0)": nil, "sqrt(-1)": nil, "exp(1000)": nil, "nil ** 0": nil,
		"log10(1000)": 3.0, "log10(0.001)": -3.0, "log2(8)": 3.0, "log(1)": 0.0, "log1p(0)": 0.0,
		"round(2.5)": 3, "round(-2.5)": -3, "round(1.256, 2)": 1.26, "round(1250, -2)": 1300, "round(1e300, 20)": 1e300,
		"floor(-0.5)": -1, "ceil(0.5)": 1, "abs(-2)": 2, "int(-1.9)": -1, `float(" 1e3")`: 1000.0, `float("Inf")`: nil,
		"min(3, 1.5)": 1.5, "max(sizes)": 4, "max(1, nil)": nil, "sum(1..4)": 10, "mean(1, 2)": 1.5,

		"nil and false": false, "nil and true": nil, "nil or true": true, "nil or false": nil, "not nil": nil,
		"absent > 1": nil, "absent == absent": nil, "absent == nil": true, "events != nil": true,
		"absent ?? 5": 5, "absent > 1 ? 1 : 2": nil, "missing(1 / 0)": true, "missing([])": false,
		"1 in [1, nil]": true, "2 in [1, nil]": nil, "2 not in [1]": true, "nil in []": false, "2.0 in 1..3": true,
		"events > 50 and p.value < 0.05": true, "1 == 1.0": true, `"a" < "b"`: true,
		`len(sizes) > 2 ? sizes[2] : "none"`: "none", "false and sizes[9] > 1": false,

		`"a" + "b"`: "ab", `"E11.9"[:3]`: "E11", `len("é")`: 1, `upper(trim(" a "))`: "A", `"ab" matches "^a"`: true,
		`"k" + string(2)`: "k2", `join(["a", 1], "-")`: "a-1", "string(nil)": nil,

		`date("2024-02-28") + 2`: "2024-03-01", `date(2024, 3, 1) - "2024-02-01"`: 29, "date(2023, 2, 29)": nil,
		`years_between("2000-02-29", "2001-02-28")`: 0, `years_between("2000-02-29", "2001-03-01")`: 1,
		`years_between("2010-06-01", "2000-06-02")`: -9, `date("9999-12-31") + 1`: nil, `date("0001-01-01") - 1`: nil,

		"1..3": []any{1, 2, 3}, "3..1": []any{}, "sizes[-1]": 4, "(1..5)[1:-2]": []any{2, 3},
		`uniq(sizes + [3, "3"])`: []any{3, 4, "3"},
		"concat(sizes, [0.5])":   []any{3, 4, 0.5}, `sizes + ["a"]`: []any{3, 4, "a"}, "sizes == [3.0, 4]": true,
		"sizes != []": true, "{a: 1}.a": 1, `"a" in {a: 1}`: true, "{a: [1]}": map[string]any{"a": []any{1}},
		"absent ?? [1]": []any{1},
	} {
		actual, err := mustParse(t, source).EvaluateScalar(metrics)
		if err != nil || !cmp.Equal(actual, expected) {
			t.Errorf("%s = %#v, %v; expected %#v", source, actual, err, expected)
		}
	}
}

var rowTests = []struct {
	source    string
	kind      column.Kind
	expected  string
	undefined int
}{
	{`alk.phos + col("Age (years)")`, column.Integer, "7|9|11|13|15", 0},
	{"1", column.Integer, "1|1|1|1|1", 0},
	{"nil", column.Number, "||||", 0},
	{"-bili", column.Number, "-4|-1||0|", 0},
	{"smoker + (age >= 65)", column.Integer, "1|0||2|", 0},
	{"bili > 1", column.Boolean, "true|false||false|", 0},
	{"not (bili > 1)", column.Boolean, "false|true||true|", 0},
	{"bili > 1 or age > 60", column.Boolean, "true|false|true|true|", 0},
	{"smoker and bili > 1", column.Boolean, "true|false||false|false", 0},
	{"smoker == 1", column.Boolean, "true|false||true|false", 0},
	{"bili + 0 in [0, alk.phos - 1, day]", column.Boolean, "false|true||true|", 0},
	{"max(bili, alk.phos)", column.Number, "4|2||4|", 0},
	{"mean([day, alk.phos])", column.Number, "15.5|1|1.5|47|7.5", 0},

	{"4 / bili", column.Number, "1|4|||", 1},
	{"1 / 0", column.Number, "||||", 5},
	{"1 / day + 1 / bili > 0", column.Boolean, "true||||", 3},
	{"min([1 / bili, 9])", column.Number, "0.25|1|||", 1},
	{"bili > 0 ? log2(bili) : nil", column.Number, "2|0|||", 0},
	{"smoker ? log2(bili) : 0", column.Number, "2|0|||0", 1},
	{"log2(bili) ?? -1", column.Number, "2|0|-1|-1|-1", 0},
	{"bili > 0 and 1 / bili < 1", column.Boolean, "true|false||false|", 0},

	{`grade >= "moderate"`, column.Boolean, "false|true|true||true", 0},
	{`"bad" > grade`, column.Boolean, "true|true|false||true", 0},
	{`grade in ["mild", "bad"]`, column.Boolean, "true|false|true||false", 0},
	{`grade ?? "unknown"`, column.Category, "mild|moderate|bad|unknown|moderate", 0},
	{`code == "042"`, column.Boolean, "false|true|false|false|", 0},
	{`code < "25"`, column.Boolean, "false|true|false|true|", 0},
	{`code startsWith "E11" or code endsWith "10"`, column.Boolean, "true|false|true|false|", 0},
	{`"mild or bad" contains grade`, column.Boolean, "true|false|true||false", 0},
	{"code matches `^\\d+$`", column.Boolean, "false|true|false|false|", 0},
	{`lower(replace(code, ".", ""))[:4]`, column.Text, "2501|042|e119|2024|", 0},
	{`grade + "/" + code`, column.Text, "mild/250.10|moderate/042|bad/E11.9||", 0},
	{"float(code)", column.Number, "250.1|42|||", 2},
	{"string(smoker)", column.Text, "true|false||true|false", 0},
	{"category(day, [0, 30])", column.Category, "30|0|0||", 2},
	{`{mild: 1, moderate: 2.5}[grade]`, column.Number, "1|2.5|||2.5", 1},
	{`{0: "entry", 10: nil, 30: "later"}[day]`, column.Category, "later|entry|entry||", 1},
	{"bands(age, [18, 65])", column.Category, "<18|18 to <65|18 to <65|>=65|", 0},
	{`bands(seen, ["2024-03-01"], ["before", "after"])`, column.Category, "before|before|after|before|", 0},

	{`seen >= "2024-02-29"`, column.Boolean, "false|true|true|false|", 0},
	{`seen in ["1970-01-01"]`, column.Boolean, "true|false|false|false|", 0},
	{"(seen + day) - seen", column.Integer, "30|0|0|90|", 0},
	{"year(seen) * 10000 + month(seen) * 100 + day(seen)", column.Integer, "19700101|20240229|20240301|19691231|", 0},
	{`min(seen ?? "2000-01-01", "2020-12-31")`, column.Date, "1970-01-01|2020-12-31|2020-12-31|1969-12-31|2000-01-01", 0},
	{"date(code)", column.Date, "|||2024-02-29|", 3},

	{"visit()", column.Integer, "2|1|1|3|2", 0},
	{"elapsed()", column.Integer, "30|0|0|90|10", 0},
	{"baseline(bili)", column.Number, "|1|||1", 0},
	{"first_observed(bili)", column.Number, "4|1|4|4|1", 0},
	{"last(bili)", column.Number, "0||0|0|", 0},
	{"last_observed(grade)", column.Category, "mild|moderate|mild|mild|moderate", 0},
	{"carry_forward(bili)", column.Number, "4|1||0|1", 0},
	{"day - lag(day)", column.Integer, "30|||60|10", 0},
	{"lead(code, 2)", column.Text, "||2024-02-29||", 0},
	{"lead(1 / day)", column.Number, "0.011111111111111112|0.1|0.03333333333333333||", 0},
	{"baseline(1 / day)", column.Number, "||||", 5},
	{"subject_count()", column.Integer, "3|2|3|3|2", 0},
	{"subject_count(bili)", column.Integer, "2|1|2|2|1", 0},
	{"subject_sum(smoker)", column.Integer, "2|0|2|2|0", 0},
	{"subject_mean(log2(bili))", column.Number, "2|0|2|2|0", 1},
	{"subject_min(seen)", column.Date, "1969-12-31|2024-02-29|1969-12-31|1969-12-31|2024-02-29", 0},
	{"subject_max(grade)", column.Category, "bad|moderate|bad|bad|moderate", 0},
	{"ever(bili > 2)", column.Boolean, "true|false|true|true|false", 0},
}

func TestEvaluateRows(t *testing.T) {
	f := newTestFrame() // shared, so that an expression that modifies a column fails a later test case
	for _, test := range rowTests {
		actual, err := mustParse(t, test.source).EvaluateRows(f)
		if err != nil {
			t.Errorf("%s: %v", test.source, err)
		} else if actual.Kind != test.kind || formatColumn(actual.Column) != test.expected || actual.UndefinedCount != test.undefined || actual.Warnings != nil {
			t.Errorf("%s is %s, %s, with %d undefined and warnings %q; expected %s, %s, with %d",
				test.source, actual.Kind, formatColumn(actual.Column), actual.UndefinedCount, actual.Warnings, test.kind, test.expected, test.undefined)
		}
	}
}

func TestLevelOrder(t *testing.T) {
	for source, expected := range map[string]string{
		`age < 18 ? "young" : age < 65 ? "adult" : "old"`: "young adult old",
		`smoker ? "other" : grade`:                        "mild moderate bad other",
		"category(day)":                                   "0 10 30 90",
		"category(code)":                                  "042 2024-02-29 250.10 E11.9",
		`category(grade, ["bad", "mild"])`:                "bad mild",
	} {
		actual, err := mustParse(t, source).EvaluateRows(newTestFrame())
		if err != nil || actual.Kind != column.Category || strings.Join(actual.Levels, " ") != expected {
			t.Errorf("%s is %s with levels %q, %v; expected %s", source, actual.Kind, actual.Levels, err, expected)
		}
	}
}

func TestUnknownLevelWarns(t *testing.T) {
	for source, expected := range map[string]string{
		`grade == "Mild"`:           "upper and lower case",
		`grade in ["bad", "worse"]`: `"worse" is not a level`,
	} {
		actual, err := mustParse(t, source).EvaluateRows(newTestFrame())
		if err != nil || len(actual.Warnings) != 1 || !strings.Contains(actual.Warnings[0], expected) {
			t.Errorf("%s: warnings %q, %v; expected %q", source, actual.Warnings, err, expected)
		}
	}
}

var errorTests = map[string]string{
	"code == 42":                   "compares text with an integer; codes are text",
	"code in [42]":                 "compares text with an integer",
	"seen > 2020":                  "write a date in quotes",
	`seen > "31/01/2020"`:          `"31/01/2020" is not a date`,
	"seen + 0.5":                   "integer number of days",
	"seen + seen":                  "requires a number of days",
	"year(code)":                   "date(code)",
	`grade > "severe"`:             "cannot be ordered",
	"grade > category(code)":       "different levels",
	"code * 2":                     "float(code)",
	`"visit" + day`:                "string(day)",
	"day and smoker":               "day == 1",
	"not day == 0":                 "not (a == b)",
	`smoker ? 1 : "none"`:          "an integer in one case and text in the other",
	"age in 18..65":                "18 <= age <= 65",
	"max(bili)":                    "subject_max(bili)",
	"min(seen, 1)":                 "value 2 is an integer",
	"subject_count(bili > 1)":      "subject_sum(bili > 1)",
	"alk.phos * 3002399751580331":  "in row 3 of the input",
	"9007199254740993 + 0":         "too large",
	"int(1e300)":                   "too large",
	"bands(age, [65, 18])":         "must be ascending",
	`bands(age, [18], ["a"])`:      "1 label for 2 bands",
	`bands(age, [18], ["a", "a"])`: "duplicate level",
	"bands(age, [bili])":           "same on every row",
	`code matches "("`:             "missing closing )",
	"lag(bili, -1)":                "cannot shift by -1",
	"[1, 2][2]":                    "index 2 is out of range for a list of 2",
	"{mild: 1}.mld":                `did you mean "mild"`,
	"[bili]":                       "each row requires one value",
	"grade == mild":                `unknown column "mild"; if it is meant as text`,
	"bili == NA":                   "write nil",
	"params.x":                     "no value in this context",
}

func TestRowErrors(t *testing.T) {
	for source, expected := range errorTests {
		_, err := mustParse(t, source).EvaluateRows(newTestFrame())
		assertErrorContains(t, source, err, expected)
	}
}

func TestPerSubjectRequirements(t *testing.T) {
	lag, count := mustParse(t, "lag(bili)"), mustParse(t, "subject_count()")
	if actual := []bool{lag.IsPerSubject(), lag.RequiresOrder(), count.IsPerSubject(), count.RequiresOrder()}; !slices.Equal(actual, []bool{true, true, true, false}) {
		t.Errorf("PerSubject and Ordered: %v", actual)
	}
	f := newTestFrame()
	f.Order = &column.Column{Kind: column.Number, Values: []float64{nan, 5, 1, 1, 4}}
	if actual, err := mustParse(t, "visit()").EvaluateRows(f); err != nil || formatColumn(actual.Column) != "|2|1|2|1" || actual.UndefinedCount != 1 {
		t.Errorf("with a missing value and a tie in the order: %s, %d undefined, %v", formatColumn(actual.Column), actual.UndefinedCount, err)
	}
	f.Order = &column.Column{Kind: column.Text}
	_, err := lag.EvaluateRows(f)
	assertErrorContains(t, "text order", err, "rows by text")
	f.Order = nil
	_, err = lag.EvaluateRows(f)
	assertErrorContains(t, "no order", err, "order of a subject's rows")
	f.Subject = nil
	_, err = count.EvaluateRows(f)
	assertErrorContains(t, "no subject", err, "no subject column")
	_, err = count.EvaluateScalar(nil)
	assertErrorContains(t, "no table", err, "rows of a table")
}

func BenchmarkRows(b *testing.B) {
	const n = 10_000_000
	small := newTestFrame()
	rows, subjects := make([]int32, n), make([]int32, n)
	for i := range rows {
		rows[i], subjects[i] = int32(uint32(i)*2654435761>>16%5), int32(i/10)
	}
	columns := map[string]column.Column{}
	for _, name := range []string{"age", "bili", "grade", "day"} {
		columns[name] = *small.Column(name).Take(rows)
	}
	f := newFrame(n, columns)
	f.Subject, f.Order = subjects, new(columns["day"])
	for name, source := range map[string]string{
		"filter":   `age >= 18 and age < 65 and bili > 1 and grade == "bad"`,
		"formula":  "3.78 * log(bili + 1) + age / 10",
		"baseline": "bili - baseline(bili)",
	} {
		e := mustParse(b, source)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := e.EvaluateRows(f); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
