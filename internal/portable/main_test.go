package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// extractSampleModule extracts the sample module, and returns the findings that its comments expect.
func extractSampleModule(t *testing.T) (dir string, expected []finding) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/sample.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files, err := txtar.FS(archive)
	if err != nil {
		t.Fatal(err)
	}
	dir = t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		for i, text := range strings.Split(string(file.Data), "\n") {
			if _, message, ok := strings.Cut(text, "// expected: "); ok {
				expected = append(expected, finding{file.Name, i + 1, message})
			}
		}
	}
	return dir, expected
}

func TestReportsExactlyTheAnnotatedLines(t *testing.T) {
	dir, expected := extractSampleModule(t)
	// The second run takes the compiler's listing from the build cache.
	for range 2 {
		actual, err := checkPackages(dir, []string{"./..."})
		if err != nil {
			t.Fatal(err)
		}
		for _, expectedFinding := range expected {
			i := slices.IndexFunc(actual, func(candidate finding) bool {
				return candidate.file == expectedFinding.file && candidate.line == expectedFinding.line && strings.Contains(candidate.message, expectedFinding.message)
			})
			if i < 0 {
				t.Errorf("missed %v", expectedFinding)
				continue
			}
			actual = slices.Delete(actual, i, i+1)
		}
		if len(actual) > 0 {
			t.Errorf("also reported %v", actual)
		}
	}
}

func TestFailsOnLoadErrors(t *testing.T) {
	dir, _ := extractSampleModule(t)
	if err := os.WriteFile(filepath.Join(dir, "good", "broken_arm64.go"), []byte("package good\nvar _ = undefined"), 0o644); err != nil {
		t.Fatal(err)
	}
	for pattern, expected := range map[string]string{"./good": "undefined", "./bench/...": "no packages", "./absent": "absent"} {
		if _, err := checkPackages(dir, []string{pattern}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected an error with %q", pattern, err, expected)
		}
	}
}
