package main

import (
	"flag"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/engine/lock"
	"github.com/phenoloom/phenoloom/examples"
)

var locks = flag.Bool("locks", false, "verify every example against its lock, or with -update rewrite the locks")

var pipelinePattern = regexp.MustCompile(`(?m)^pipeline:`)

// TestExampleLocks runs init and then verify for every study of every example.
func TestExampleLocks(t *testing.T) {
	if !*locks {
		t.Skip("it computes every example, so it needs -locks")
	}
	for _, example := range examples.All() {
		files, err := examples.Files(example.Name)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range files {
			if !f.HasSteps() || pipelinePattern.Match(f.Content) {
				continue
			}
			t.Run(example.Name+"/"+f.Path, func(t *testing.T) {
				if !*update && slices.ContainsFunc(files, examples.File.IsScript) {
					t.Skip("script results are not guaranteed to be reproducible; testdata/script verifies them if the interpreter is installed")
				}
				dir := t.TempDir()
				study := filepath.Join(dir, f.Path)
				mustRun(t, "init", example.Name, dir)
				if *update {
					mustRun(t, "run", study, "--allow-scripts")
					copyFile(t, lock.DefaultPath(study), lock.DefaultPath(filepath.Join("../../examples", example.Name, f.Path)))
				} else {
					mustRun(t, "verify", study)
				}
			})
		}
	}
}

func TestSmallLock(t *testing.T) {
	const study = "testdata/small/study.yaml"
	if testing.Short() {
		t.Skip("it runs three pipelines")
	}
	if dir := t.TempDir(); *update {
		mustRun(t, "run", study, "--out", dir+"/results", "--cache", dir+"/cache")
	} else {
		mustRun(t, "verify", study, "--scratch", dir)
	}
}
