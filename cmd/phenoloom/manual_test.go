package main

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// Blocks in other languages, such as text and mermaid, are not executed.
var runnableBlock = regexp.MustCompile("(?ms)^```(sh|yaml|r|python)\n(.*?)^```$")

// TestManual runs every command and study in the manual. The page docs/methods/mapper.md has the script
// testdata/manual/methods/mapper.txtar, which finds the page's blocks as block1.yaml, block2.sh and so on,
// and must use each of them.
func TestManual(t *testing.T) {
	if testing.Short() {
		t.Skip("the manual runs complete pipelines")
	}
	t.Parallel()
	for page, text := range readManualPages(t) {
		name := strings.TrimPrefix(strings.TrimSuffix(page, ".md"), "docs/")
		if blocks := extractCodeBlocks(text); len(blocks) > 0 {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				runPageScript(t, filepath.Join("testdata/manual", name+".txtar"), blocks)
			})
		}
	}
}

// readManualPages returns the text of each page, by its path from the root of the repository.
func readManualPages(t *testing.T) map[string]string {
	root, pages := os.DirFS("../.."), map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		paths, err := fs.Glob(root, pattern)
		if err != nil {
			t.Fatal(err)
		}
		for _, page := range paths {
			text, err := fs.ReadFile(root, page)
			if err != nil {
				t.Fatal(err)
			}
			pages[page] = string(text)
		}
	}
	return pages
}

var (
	localLink   = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	notInAnchor = regexp.MustCompile(`[^a-z0-9 #\n-]`)
)

func TestLinksInTheManual(t *testing.T) {
	pages := readManualPages(t)
	for page, text := range pages {
		for _, link := range localLink.FindAllStringSubmatch(text, -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = path.Join(path.Dir(page), link[1])
			}
			_, err := os.Stat("../../" + target)
			headings := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(pages[target]), ""), " ", "-")
			if err != nil || anchor != "" && !strings.Contains(headings, "#-"+anchor+"\n") {
				t.Errorf("%s has a broken link: %s", page, link[0])
			}
		}
	}
}

type codeBlock struct{ file, text string }

func extractCodeBlocks(page string) (blocks []codeBlock) {
	for i, match := range runnableBlock.FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, codeBlock{fmt.Sprintf("block%d.%s", i+1, match[1]), match[2]})
	}
	return blocks
}

func runPageScript(t *testing.T, script string, blocks []codeBlock) {
	text, err := os.ReadFile(script)
	if err != nil {
		t.Fatal(err)
	}
	for _, b := range blocks {
		if !regexp.MustCompile(`(?m)^[^#\n]*\b` + b.file).Match(text) {
			t.Errorf("%s does not use %s:\n%s", script, b.file, b.text)
		}
	}
	params := newScriptParams(t)
	setup := params.Setup
	params.Files = []string{script}
	params.Cmds["add-steps"] = addSteps
	params.Setup = func(env *testscript.Env) error {
		if err := setup(env); err != nil {
			return err
		}
		for _, b := range blocks {
			if err := os.WriteFile(filepath.Join(env.WorkDir, b.file), []byte(b.text), 0o600); err != nil {
				return err
			}
		}
		for _, setting := range os.Environ() { // for the pages that build the program
			if strings.HasPrefix(setting, "GO") || strings.HasPrefix(setting, "CGO") || strings.HasPrefix(setting, "HOME=") {
				env.Vars = append(env.Vars, setting)
			}
		}
		env.Setenv("COHORT", filepath.Join(env.Getenv("REPO"), "examples/trajectories/data/pbcseq.csv"))
		env.Setenv("PARTS", filepath.Join(env.Getenv("REPO"), "cmd/phenoloom/testdata/manual/parts"))
		return nil
	}
	testscript.Run(t, params)
}

// addSteps implements "add-steps STUDY FILE…", which appends the steps in the files to a study, creating it if necessary.
func addSteps(ts *testscript.TestScript, _ bool, args []string) {
	study := "version: 1\nsteps:\n"
	if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
		study = ts.ReadFile(args[0])
	}
	for _, file := range args[1:] {
		for line := range strings.Lines(ts.ReadFile(file)) {
			study += "  " + line
		}
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(study), 0o600))
}
