package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/engine/lock"
)

// TestFormatsStillOpen reads the files that earlier releases wrote. A released directory of testdata/formats never changes.
func TestFormatsStillOpen(t *testing.T) {
	fixtures, _ := filepath.Glob("testdata/formats/[0-9]*") // the pattern is valid
	if len(fixtures) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, fixture := range fixtures {
		if _, err := os.Stat(filepath.Join(fixture, "study.lock")); err != nil && *update {
			writeFixture(t, fixture)
		}
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			resolvePath := copyFixture(t, fixture)

			// A run must still compute the file and table digests that the lock records.
			copyFile(t, resolvePath("study.lock"), resolvePath("old.lock"))
			mustRun(t, "run", resolvePath("study.yaml"), "--out", resolvePath("fresh"))
			var diff diffJSON
			if err := json.Unmarshal([]byte(mustRun(t, "diff", "--json", resolvePath("old.lock"), resolvePath("fresh"))), &diff); err != nil {
				t.Fatal(err)
			}
			for _, d := range diff.Steps {
				pinned := func(c lock.Change) bool { return c.Kind == lock.FileKind || c.Name == "table" }
				if slices.ContainsFunc(slices.Concat(d.InputChanges, d.ResultChanges), pinned) {
					t.Errorf("the digest computation has changed, which requires a new lock.Format:\n%s", formatDifference(d))
				}
			}

			if report := mustRun(t, "cache", "check", "--cache", resolvePath("cache")); strings.HasPrefix(report, "Valid: 0 ") {
				t.Errorf("the cache was read as empty: %s", report)
			}
			summary := mustRun(t, "run", resolvePath("study.yaml"), "--cache", resolvePath("cache"), "--out", resolvePath("cached"))
			if strings.Contains(summary, " 0 cached") {
				t.Errorf("the cache was not hit: %s", summary)
			}
			mustRun(t, "run", resolvePath("apply.yaml"), "--out", resolvePath("applied"))
			for _, path := range []string{"fresh/scaled/scaled.csv", "cached/scaled/scaled.csv", "applied/scaled/applied.csv"} {
				if table, err := os.ReadFile(resolvePath(path)); err != nil || !strings.Contains(string(table), "\na2,-0.5,0,") {
					t.Errorf("%s lacks the scaled values of a2: %v\n%s", path, err, table)
				}
			}
		})
	}
}

func copyFixture(t *testing.T, fixture string) (resolvePath func(name string) string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(fixture)); err != nil {
		t.Fatal(err)
	}
	return func(name string) string { return filepath.Join(dir, name) }
}

// writeFixture adds the lock, the model and the cache to a directory that has the studies and their data.
func writeFixture(t *testing.T, fixture string) {
	t.Helper()
	resolvePath, cache := copyFixture(t, fixture), filepath.Join(fixture, "cache")
	mustRun(t, "run", resolvePath("study.yaml"))
	copyFile(t, resolvePath("study.lock"), filepath.Join(fixture, "study.lock"))
	copyFile(t, resolvePath("results/scaled/model.json"), filepath.Join(fixture, "model.json"))
	if err := errors.Join(os.Remove(resolvePath(".phenoloom/.gitignore")), os.RemoveAll(cache), os.CopyFS(cache, os.DirFS(resolvePath(".phenoloom")))); err != nil {
		t.Fatal(err)
	}
}
