package outdir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/cache"
)

// A tree maps the paths of files to their content.
type tree map[string]string

type fataler interface {
	Helper()
	Fatal(...any)
}

func requireNoError(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (tr tree) files() []File {
	var files []File
	for _, name := range slices.Sorted(maps.Keys(tr)) {
		files = append(files, newStaticFile(name, []byte(tr[name])))
	}
	return files
}

func (tr tree) sync(dir string) error {
	return Sync(context.Background(), dir, "study.yaml", tr.files(), 2)
}

// writeAsUser writes the tree without Sync.
func (tr tree) writeAsUser(t fataler, dir string) {
	t.Helper()
	for name, content := range tr {
		path := filepath.Join(dir, name)
		requireNoError(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
	}
}

// readTree reads dir. An empty directory is a path that ends in a slash.
func readTree(t fataler, dir string) tree {
	t.Helper()
	found, fsys := tree{}, os.DirFS(dir)
	requireNoError(t, fs.WalkDir(fsys, ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if !e.IsDir() {
			b, err := fs.ReadFile(fsys, name)
			found[name] = string(b)
			return err
		}
		entries, err := fs.ReadDir(fsys, name)
		if len(entries) == 0 {
			found[name+"/"] = ""
		}
		return err
	}))
	return found
}

func readVisibleFiles(t fataler, dir string) tree {
	t.Helper()
	found := readTree(t, dir)
	maps.DeleteFunc(found, func(name, _ string) bool { return name[0] == '.' })
	return found
}

func assertTreeEqual(t fataler, expected, actual tree) {
	t.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Fatal("-expected +actual:\n" + diff)
	}
}

func assertErrorContains(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(filepath.ToSlash(err.Error()), text) {
		t.Errorf("actual %v, expected an error with %q", err, text)
	}
}

func assertMode(t *testing.T, path string, expected fs.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	requireNoError(t, err)
	if actual := info.Mode().Perm(); actual != expected && runtime.GOOS != "windows" {
		t.Errorf("%s has mode %v, expected %v", path, actual, expected)
	}
}

func TestDirectoryDependsOnlyOnLastRun(t *testing.T) {
	names := rapid.SampledFrom([]string{"a", "a/b", "a/b/c", "a/d e", "f/g", "h"})
	trees := rapid.Map(rapid.MapOf(names, rapid.SampledFrom([]string{"", "1", "2"})), func(m map[string]string) tree { return m }).
		Filter(func(tr tree) bool { return checkPaths(tr.files()) == nil })
	reusedDir := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		tr, newDir := trees.Draw(r, "files"), t.TempDir()
		requireNoError(r, errors.Join(tr.sync(reusedDir), tr.sync(newDir)))
		assertTreeEqual(r, tr, readVisibleFiles(r, reusedDir))
		assertTreeEqual(r, readTree(r, newDir), readTree(r, reusedDir))
	})
}

func TestNewDirectoryIsPrivate(t *testing.T) {
	empty := t.TempDir()
	requireNoError(t, os.Chmod(empty, 0o755))
	for _, dir := range []string{empty, filepath.Join(t.TempDir(), "new", "results")} {
		requireNoError(t, tree{"a/b": "1"}.sync(dir))
		assertMode(t, dir, 0o700)
		assertMode(t, filepath.Join(dir, "a"), 0o700)
		assertMode(t, filepath.Join(dir, "a/b"), 0o600)
		if actual := readTree(t, dir)[ignoreFile]; actual != "*\n" {
			t.Errorf(".gitignore contains %q", actual)
		}
	}
}

func TestSharedDirectoryIgnoresOnlyManagedFiles(t *testing.T) {
	dir := t.TempDir()
	requireNoError(t, os.Chmod(dir, 0o755))
	tree{"notes": "mine"}.writeAsUser(t, dir)
	requireNoError(t, errors.Join(tree{"old": "1"}.sync(dir), tree{"a/[b]": "1"}.sync(dir)))
	assertMode(t, dir, 0o755)
	const expected = "/.gitignore\n/a/\\[b]\n"
	if actual := readTree(t, dir)[ignoreFile]; actual != expected {
		t.Errorf(".gitignore contains %q, expected %q", actual, expected)
	}

	tree{ignoreFile: "*.tmp\n"}.writeAsUser(t, dir)
	requireNoError(t, tree{"c/d/e": "1"}.sync(dir))
	found := readTree(t, dir)
	for name, expected := range (tree{ignoreFile: "*.tmp\n", "c/" + ignoreFile: "/.gitignore\n/d/e\n", stateDir + "/" + ignoreFile: "*\n"}) {
		if found[name] != expected {
			t.Errorf("%s contains %q, expected %q", name, found[name], expected)
		}
	}
}

func TestPatientDataIsAlwaysGitIgnored(t *testing.T) {
	for rules, isIgnored := range map[string]bool{
		"": false, "*.tmp\n": false, "#*\n": false, "*\n!*.html\n": false, "page.html/\n": false, "/a/page.html\n": false,
		"*\n": true, "*.html\r\n": true, "!a\n/page.html\n": true,
	} {
		dir := t.TempDir()
		tree{ignoreFile: rules}.writeAsUser(t, dir)
		files := tree{"page.html": "1"}.files()
		err := Sync(t.Context(), dir, "study.yaml", files, 1)
		if isRejected := err != nil && strings.Contains(err.Error(), "add the line /page.html"); isRejected == isIgnored {
			t.Errorf("with rules %q: actual %v", rules, err)
		}
		files[0].Aggregate = true
		requireNoError(t, Sync(t.Context(), dir, "study.yaml", files, 1))
	}
}

// With git as the oracle: for any user rules, either Sync fails or git ignores every result.
func TestGitIgnoresResultsWithAnyUserRules(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	repo := t.TempDir()
	git := func(args ...string) string {
		out, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", repo}, args...)...).Output()
		requireNoError(t, err)
		return string(out)
	}
	git("init")
	rules, writtenCount := []string{"none", "*.tmp\n", "*\n", "*.csv\n", "!*.csv\n", "*\n!*/\n!*.csv\n"}, 0
	for i, outer := range rules {
		for j, inner := range rules {
			dir, userFiles := filepath.Join(repo, fmt.Sprint(i, "-", j)), tree{ignoreFile: outer, "step/" + ignoreFile: inner}
			maps.DeleteFunc(userFiles, func(_, text string) bool { return text == "none" })
			userFiles.writeAsUser(t, dir)
			if err := (tree{"step/rows.csv": "1", "step/n=1/rows.csv": "2"}).sync(dir); err == nil {
				writtenCount++
			} else if inner == "none" {
				t.Errorf("with rules %q a .gitignore in the step's directory could have ignored its files: %v", outer, err)
			} else {
				assertErrorContains(t, err, "add the line /rows.csv")
			}
		}
	}
	untracked := git("ls-files", "--others", "--exclude-standard")
	if writtenCount == 0 || !strings.Contains(untracked, ignoreFile) || strings.Contains(untracked, ".csv") || strings.Contains(untracked, stateDir) {
		t.Errorf("with %d directories written, git lists:\n%s", writtenCount, untracked)
	}
}

func TestUserFilesArePreserved(t *testing.T) {
	tests := []struct {
		name                          string
		first, user, second, expected tree
		expectedError                 string
	}{
		{name: "next to a stale file", first: tree{"a/b": "1"}, user: tree{"a/c": "x"}, expected: tree{"a/c": "x"}},
		{name: "stale and edited", first: tree{"a": "1"}, user: tree{"a": "x"}, expected: tree{"a": "x"}},
		{name: "already up to date", first: tree{"a": "1"}, user: tree{"a": "2", "b": "3"}, second: tree{"a": "2", "b": "3"}, expected: tree{"a": "2", "b": "3"}},
		{name: "edited", first: tree{"a": "1", "b": "1"}, user: tree{"a": "x"}, second: tree{"a": "2", "b": "2"}, expected: tree{"a": "x", "b": "1"}, expectedError: "/a was changed"},
		{name: "edited, same source", first: tree{"a": "1"}, user: tree{"a": "x"}, second: tree{"a": "1"}, expected: tree{"a": "x"}, expectedError: "/a was changed"},
		{name: "never managed", user: tree{"a": "x"}, second: tree{"a": "1"}, expected: tree{"a": "x"}, expectedError: "/a was not written"},
		{name: "file for a directory", user: tree{"a": "x"}, second: tree{"a/b/c": "1"}, expected: tree{"a": "x"}, expectedError: "/a was not written"},
		{name: "directory for a file", user: tree{"a/b": "x"}, second: tree{"a": "1"}, expected: tree{"a/b": "x"}, expectedError: "/a was not written"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			requireNoError(t, test.first.sync(dir))
			test.user.writeAsUser(t, dir)
			for range 2 {
				if err := test.second.sync(dir); test.expectedError == "" {
					requireNoError(t, err)
				} else {
					assertErrorContains(t, err, test.expectedError)
				}
				assertTreeEqual(t, test.expected, readVisibleFiles(t, dir))
			}
		})
	}
}

func TestEditThatKeepsSizeAndTimeIsNotDestroyed(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a")
	requireNoError(t, tree{"a": "1"}.sync(dir))
	info, err := os.Stat(path)
	requireNoError(t, err)
	tree{"a": "x"}.writeAsUser(t, dir)
	requireNoError(t, os.Chtimes(path, time.Time{}, info.ModTime()))

	assertErrorContains(t, tree{"a": "2"}.sync(dir), "was changed")
	requireNoError(t, tree{}.sync(dir))
	assertTreeEqual(t, tree{"a": "x"}, readVisibleFiles(t, dir))
}

func TestRendersOnlyWhatChanged(t *testing.T) {
	dir, renderCount := t.TempDir(), 0
	path := filepath.Join(dir, "a")
	file := File{Path: "a", Source: cache.Digest{1}, Write: func(w io.Writer) error {
		renderCount++
		_, err := io.WriteString(w, "1")
		return err
	}}
	steps := []struct {
		name     string
		change   func()
		expected int
	}{
		{"at first", func() {}, 1},
		{"again", func() {}, 0},
		{"touched", func() { requireNoError(t, os.Chtimes(path, time.Time{}, time.Unix(1e9, 0))) }, 0},
		{"deleted", func() { requireNoError(t, os.Remove(path)) }, 1},
		{"new source", func() { file.Source = cache.Digest{2} }, 1},
		{"no source", func() { file.Source = cache.Digest{} }, 1},
		{"still no source", func() {}, 1},
	}
	for _, step := range steps {
		renderCount = 0
		step.change()
		requireNoError(t, Sync(t.Context(), dir, "study.yaml", []File{file}, 1))
		if renderCount != step.expected {
			t.Errorf("%s: %d renders, expected %d", step.name, renderCount, step.expected)
		}
	}
}

func TestFailedRenderChangesNothing(t *testing.T) {
	errRender := errors.New("render failed")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	writes := []struct {
		expected error
		write    func(io.Writer) error
	}{
		{errRender, func(io.Writer) error { return errRender }},
		{context.Canceled, func(w io.Writer) error {
			cancel()
			_, err := io.WriteString(w, "1")
			return err
		}},
	}
	dir := t.TempDir()
	requireNoError(t, tree{"a": "1", "stale": "1"}.sync(dir))
	before := readTree(t, dir)
	for _, w := range writes {
		files := append(tree{"a": "2"}.files(), File{Path: "b", Write: w.write})
		if err := Sync(ctx, dir, "study.yaml", files, 1); !errors.Is(err, w.expected) {
			t.Errorf("actual %v, expected %v", err, w.expected)
		}
		assertTreeEqual(t, before, readTree(t, dir))
	}
}

func TestInvalidPathsAreRejected(t *testing.T) {
	for _, name := range []string{"", ".", "../a", "/a", "a//b", "a\nb", `a\b`, ignoreFile, manifestFile} {
		assertErrorContains(t, tree{name: "1"}.sync(t.TempDir()), "invalid result path")
	}
	assertErrorContains(t, tree{"a": "1", "a/b": "1"}.sync(t.TempDir()), "both a result and the directory")
	assertErrorContains(t, Sync(t.Context(), t.TempDir(), "study.yaml", []File{{Path: "a"}, {Path: "a"}}, 1), "duplicate result path")
}

func TestSymlinksCannotEscapeDirectory(t *testing.T) {
	for link, target := range map[string]string{"a": ".", "a/b": "b", stateDir: ".", lockFile: "new", manifestFile: "b", tempDir: ".", ignoreFile: "new"} {
		t.Run(link, func(t *testing.T) {
			dir, outside := t.TempDir(), t.TempDir()
			tree{"b": "1"}.writeAsUser(t, outside)
			requireNoError(t, tree{"a/b": "1"}.sync(dir))
			requireNoError(t, os.RemoveAll(filepath.Join(dir, link)))
			if err := os.Symlink(filepath.Join(outside, target), filepath.Join(dir, link)); err != nil {
				t.Skip(err)
			}
			expectSuccess := link == tempDir || link == ignoreFile
			if err := (tree{"a/b": "2"}).sync(dir); (err == nil) != expectSuccess {
				t.Errorf("actual %v", err)
			}
			_ = tree{}.sync(dir) // may also fail
			assertTreeEqual(t, tree{"b": "1"}, readTree(t, outside))
		})
	}
}

func TestManifestPathsCannotEscapeDirectory(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "results")
	requireNoError(t, tree{"a": "1"}.sync(dir))
	tampered := manifest{}
	for _, name := range []string{"../b", filepath.Join(parent, "b")} {
		tampered.add(entry{path: name, content: cache.Sum([]byte("1")), size: 1})
	}
	tree{"b": "1", "results/" + manifestFile: string(tampered.encode()) + "invalid line"}.writeAsUser(t, parent)

	requireNoError(t, tree{"a": "1"}.sync(dir))
	if readTree(t, parent)["b"] != "1" {
		t.Error("a file outside was removed")
	}
}

func TestNewerFormatIsRejected(t *testing.T) {
	dir := t.TempDir()
	tree{manifestFile: "phenoloom results 2\n"}.writeAsUser(t, dir)
	assertErrorContains(t, tree{}.sync(dir), "has format 2")
}

func BenchmarkUpToDate(b *testing.B) {
	small := tree{}
	for _, step := range "abcdefghij" {
		small[string(step)+"/table.csv"], small[string(step)+"/metrics.json"] = "1", "2"
	}
	for name, tr := range map[string]tree{"20 files": small, "200 MB": {"a/table.csv": strings.Repeat("1", 200e6)}} {
		b.Run(name, func(b *testing.B) {
			dir, files := b.TempDir(), tr.files()
			requireNoError(b, Sync(b.Context(), dir, "study.yaml", files, 2))
			for b.Loop() {
				requireNoError(b, Sync(b.Context(), dir, "study.yaml", files, 2))
			}
		})
	}
}
