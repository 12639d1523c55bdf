package main

import (
	"archive/zip"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"
)

// assertExitCode implements "assert-exit CODE PROGRAM ARGS…", which runs a program and checks its exit code.
func assertExitCode(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exited.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, expected %s", code, args[0])
	}
}

// replaceInFile implements "replace FILE OLD NEW". OLD must occur in the file.
func replaceInFile(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not contain %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
}

// assertSameTree implements "assert-same-tree A B", which checks that two directories have identical files.
func assertSameTree(ts *testscript.TestScript, negated bool, args []string) {
	var trees [2]map[string]string
	for i, dir := range args {
		var err error
		trees[i], err = readTree(ts.MkAbs(dir))
		ts.Check(err)
	}
	if diff := cmp.Diff(trees[0], trees[1]); (diff != "") != negated {
		ts.Fatalf("comparing %s with %s:\n%s", args[0], args[1], diff)
	}
}

// readTree returns the content of every file under dir, by path.
func readTree(dir string) (map[string]string, error) {
	tree, root := map[string]string{}, os.DirFS(dir)
	return tree, fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(root, path)
		tree[path] = string(content)
		return err
	})
}

var resultPath = regexp.MustCompile("`([^`\\s]*results/[^`\\s]+)`")

// assertDocumentedFiles implements "assert-documented PAGE", which checks that every file that a Markdown page
// names as `results/…` or `DIR/results/…` exists and is not empty.
func assertDocumentedFiles(ts *testscript.TestScript, _ bool, args []string) {
	matches := resultPath.FindAllStringSubmatch(ts.ReadFile(args[0]), -1)
	if len(matches) == 0 {
		ts.Fatalf("%s names no file under results", args[0])
	}
	var missing []string
	for _, match := range matches {
		if info, err := os.Stat(ts.MkAbs(match[1])); err != nil || info.Size() == 0 {
			missing = append(missing, match[1])
		}
	}
	if len(missing) > 0 {
		ts.Fatalf("%s names files that are missing or empty: %s", args[0], strings.Join(missing, ", "))
	}
}

// convertToCRLF implements "convert-crlf FILE", which converts the line endings as git may on Windows.
func convertToCRLF(ts *testscript.TestScript, negated bool, args []string) {
	replaceInFile(ts, negated, []string{args[0], "\n", "\r\n"})
}

// extractZip implements "unzip ARCHIVE DIR".
func extractZip(ts *testscript.TestScript, _ bool, args []string) {
	archive, err := zip.OpenReader(ts.MkAbs(args[0]))
	ts.Check(err)
	defer archive.Close()
	ts.Check(os.CopyFS(ts.MkAbs(args[1]), archive))
}

// assertNoMatch implements "assert-no-match DIR PATTERN", which checks that no file name or content under DIR matches.
func assertNoMatch(ts *testscript.TestScript, _ bool, args []string) {
	tree, err := readTree(ts.MkAbs(args[0]))
	ts.Check(err)
	pattern := regexp.MustCompile(args[1])
	for path, content := range tree {
		if found := pattern.FindString(path + "\n" + content); found != "" {
			ts.Fatalf("%s contains %q", path, found)
		}
	}
}

// evaluateCondition implements [ci], and [lacks:PROGRAM], which in CI is an error instead of true.
func evaluateCondition(name string) (bool, error) {
	inCI := os.Getenv("CI") == "true"
	program, hasProgram := strings.CutPrefix(name, "lacks:")
	switch {
	case name == "ci":
		return inCI, nil
	case !hasProgram:
		return false, errors.New("unknown condition")
	}
	_, err := exec.LookPath(program)
	if inCI {
		return false, err
	}
	return err != nil, nil
}
