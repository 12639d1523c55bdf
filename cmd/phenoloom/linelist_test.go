package main

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

var lineList = flag.String("line-list", "", "the absolute `path` of the COVID-19 line list of 11 May 2020, as docs/pipelines/pathways.md describes it")

// TestLineList checks the pathways-published example against the results that its page reports for the paper's cycle.
func TestLineList(t *testing.T) {
	if *lineList == "" {
		t.Skip("the list is not part of the project, so it needs -line-list")
	}
	dir := t.TempDir()
	mustRun(t, "init", "pathways-published", dir)
	run := func() { mustRun(t, "run", filepath.Join(dir, "study.yaml"), "--set", "line_list="+*lineList) }
	assertFileMatches := func(file, pattern string) {
		t.Helper()
		if text, err := os.ReadFile(filepath.Join(dir, "results", file)); !regexp.MustCompile(pattern).Match(text) {
			t.Errorf("%s lacks %s: %v\n%s", file, pattern, err, text)
		}
	}
	run()
	assertFileMatches("pathways.concepts/metrics.json", `"matched_terms": 1647,\s+"unmatched_terms": 121,`)
	assertFileMatches("pathways/bars.csv", `\n1,0.2,0.3333\d+,1,0.895\n`)
	assertFileMatches("pathways/cycles.csv", `\n1,1,R05\+R09.3\+R50.9,[^,]+,[^,]+,0.2,16,`)

	if err := os.WriteFile(filepath.Join(dir, "data", "curation.txt"), []byte("reject: expectoration"), 0o600); err != nil {
		t.Fatal(err)
	}
	run()
	assertFileMatches("pathways/bars.csv", `\n1,0.2380\d+,0.35,1,0.87\n`)
}
