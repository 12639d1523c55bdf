package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

// savedStudy has the first steps of an example, and runs on the first rows of its data.
const savedStudy = `version: 1
params:
  labs: [bili, albumin, alk.phos, ast, platelet, protime]
steps:
  visits:
    stage: read
    path: visits.csv
    subject: id
    outcomes: [futime, status]
  women: {stage: filter, data: visits, where: sex == "f" and age > 40}
  filled: {stage: impute, data: women, columns: $(params.labs)}
  means: {stage: aggregate, data: filled, mean: $(params.labs), max: futime}
`

func runSavedStudy(t *testing.T, study, visits string) string {
	t.Helper()
	dir, a := t.TempDir(), newApp()
	a.stdout, a.stderr = io.Discard, io.Discard
	root := a.newRootCommand()
	root.SetArgs([]string{"run", filepath.Join(dir, "study.yaml")})
	err := errors.Join(
		os.WriteFile(filepath.Join(dir, "study.yaml"), []byte(study), 0o600),
		os.WriteFile(filepath.Join(dir, "visits.csv"), []byte(visits), 0o600),
		root.ExecuteContext(t.Context()))
	result, readErr := os.ReadFile(filepath.Join(dir, "results", "means", "table.csv"))
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	return string(result)
}

func TestFileDialectsGiveSameResult(t *testing.T) {
	content, err := os.ReadFile("../../examples/trajectories/data/pbcseq.csv")
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.SplitAfter(string(content), "\n")
	names, rows := lines[0], strings.Join(lines[1:100], "")
	visits := names + rows
	toUTF16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text) // any text can be encoded
		return encoded
	}
	replaceAll := func(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

	expected := runSavedStudy(t, savedStudy, visits)
	for name, files := range map[string][2]string{
		"semicolons and decimal commas": {savedStudy, replaceAll(names, ",", ";") + replaceAll(rows, ",", ";", ".", ",")},
		"tabs":                          {savedStudy, replaceAll(visits, ",", "\t")},
		"byte-order marks":              {"\ufeff" + savedStudy, "\ufeff" + visits},
		"Windows line ends":             {replaceAll(savedStudy, "\n", "\r\n"), replaceAll(visits, "\n", "\r\n")},
		"UTF-16":                        {toUTF16(savedStudy), toUTF16(visits)},
		"a declared encoding":           {replaceAll(savedStudy, "subject: id", "subject: id\n    encoding: windows-1252"), "Z\xfcrich\n" + visits},
		"blank rows":                    {replaceAll(savedStudy, "\n", "\n\n"), replaceAll(visits, "\n", "\n\n")},
		"a title":                       {"# Liver study\n---\n" + savedStudy, "Liver study, 1984\n\n" + visits},
		"stray spaces":                  {replaceAll(savedStudy, "\n", "  \n", ",", " , "), replaceAll(visits, ",", " , ")},
		"capitals in the file":          {savedStudy, strings.ToUpper(names) + rows},
		"capitals in some names":        {savedStudy, regexp.MustCompile(`\b[a-f]`).ReplaceAllStringFunc(names, strings.ToUpper) + rows},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(expected, runSavedStudy(t, files[0], files[1])); diff != "" {
				t.Error(diff)
			}
		})
	}
}
