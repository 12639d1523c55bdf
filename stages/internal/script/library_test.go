package script

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// findPandasInterpreter returns a Python interpreter that has pandas. Debian's package serves only the system's.
func findPandasInterpreter(t *testing.T) string {
	for _, program := range []string{"python3", "/usr/bin/python3"} {
		if exec.CommandContext(t.Context(), program, "-c", "import pandas").Run() == nil {
			return program
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatal("no python3 has pandas")
	}
	t.Skip("no python3 has pandas")
	return ""
}

func TestPandasAndNumPy(t *testing.T) {
	expected := newEdgeCaseTable()
	s := newScript(t, "a.py", `import numpy, pandas
from phenoloom import *
write_table(pandas.DataFrame(read_table()).set_index("id"))
write_table([
    {"high": numpy.True_, "n": numpy.int32(7), "x": numpy.float32(0.5), "at": numpy.datetime64("2024-01-31T06:00", "ns"), "word": numpy.str_("a")},
    {"high": pandas.NA, "n": pandas.NA, "x": numpy.nan, "at": pandas.NaT, "word": numpy.nan},
], "extra")
metric("none", pandas.NA)
count_people("all", numpy.int64(12))`, expected)
	s.Command = []string{findPandasInterpreter(t)}
	actual := mustRun(t, s)
	if diff := cmp.Diff(formatColumns(expected), formatColumns(actual.Table)); diff != "" {
		t.Error(diff)
	}
	expectedExtra := []formattedColumn{
		{"high", "boolean", nil, []string{"true", ""}}, {"n", "integer", nil, []string{"7", ""}}, {"x", "number", nil, []string{"0.5", ""}},
		{"at", "datetime", nil, []string{"2024-01-31 06:00:00", ""}}, {"word", "text", nil, []string{"a", ""}},
	}
	if diff := cmp.Diff(expectedExtra, formatColumns(actual.Extra)); diff != "" || actual.Metric["none"] != nil || actual.Count["all"] != 12 {
		t.Error(diff, actual.Metric, actual.Count)
	}
}

func TestChangedWorkingDirectory(t *testing.T) {
	for name, text := range map[string]string{
		"a.py": "import os\nfrom phenoloom import *\nos.chdir('in')",
		"a.R":  "source('phenoloom.R')\nsetwd('in')",
	} {
		actual := mustRun(t, newScript(t, name, text+"\nwrite_table(read_table())\nmetric('m', 2)", stagetest.ParseTable(t, "x\n1\n2", "")))
		if actual.Table.Len != 2 || *actual.Metric["m"] != 2 {
			t.Errorf("%s: got %+v", name, actual)
		}
	}
}

func TestUnquotedNAFromRIsMissing(t *testing.T) {
	s := newScript(t, "a.R", `write.csv(data.frame(.row = 1:3, note = c("two\nlines", NA, "NA"), g = c(NA, "u", "v")), "out/table.csv", row.names = FALSE)`,
		data.NewTable(data.Categories("g", []int32{0, 0, 1}, []string{"u", "v"})))
	expected := []formattedColumn{{"note", "text", nil, []string{"two\nlines", "", "NA"}}, {"g", "category", []string{"u", "v"}, []string{"", "u", "v"}}}
	if diff := cmp.Diff(expected, formatColumns(mustRun(t, s).Table)); diff != "" {
		t.Error(diff)
	}
}

func TestWriteTableErrors(t *testing.T) {
	const python, r = "from phenoloom import *\n", "source('phenoloom.R')\n"
	for _, c := range []struct{ name, text, expected string }{
		{"a.py", python + "write_table([{'n': 2**53 + 1}])", "beyond 2**53"},
		{"a.py", python + "write_table([{'g': 'c'}], levels={'g': ['a']})", "not one of its levels"},
		{"a.R", r + "write_table(data.frame(a = 1, a = 'x', check.names = FALSE))", `duplicate column name "a"`},
		{"a.R", r + "write_table(data.frame(d = .Date(Inf)))", "out of range for the type date"},
		{"a.sh", "head -c 30 in/data.bin >out/table.bin; cp in/data.types.csv out/table.types.csv", "unexpected EOF"},
	} {
		_, err := newScript(t, c.name, c.text, stagetest.ParseTable(t, "x\n1\n2", "")).Run(stagetest.NewEnv(t))
		if err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%s: got %v, expected %s", c.text, err, c.expected)
		}
	}
}
