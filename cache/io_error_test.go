package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/dgraph-io/badger/v4"
	"github.com/rs/zerolog"
)

// digestDatabaseFiles returns the digest of each file of the database.
func digestDatabaseFiles(t *testing.T, dir string) map[string]Digest {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, databaseDir, "*"))
	requireNoError(t, err)
	digests := map[string]Digest{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		requireNoError(t, err)
		digests[path] = Sum(content)
	}
	return digests
}

func TestIOErrorDeletesNothing(t *testing.T) {
	const taskCount = 20
	dir := t.TempDir()
	storeTasks(t, dir, 0, taskCount)
	expected := digestDatabaseFiles(t, dir)
	failReads := func(suffix string) func(*database) {
		return func(d *database) {
			d.readFile = func(path string) ([]byte, error) {
				if strings.HasSuffix(path, suffix) {
					return nil, &fs.PathError{Op: "read", Path: path, Err: syscall.EIO}
				}
				return os.ReadFile(path)
			}
		}
	}
	for name, injectError := range map[string]func(*database){
		"manifest": failReads(badger.ManifestFilename),
		"table":    failReads(tableExtension),
		"badger.Open": func(d *database) {
			d.openBadger = func(badger.Options) (*badger.DB, error) { return nil, syscall.EIO }
		},
	} {
		s := openStore(t, dir)
		injectError(s.db)
		readErr := loadTask(s, 1)
		rebuildErr := s.db.rebuild(func(*entry) bool { return true })
		writeErr := errors.Join(storeTask(s, taskCount+1), s.Close())
		for _, err := range []error{readErr, rebuildErr, writeErr} {
			if !errors.Is(err, syscall.EIO) || errors.Is(err, ErrMiss) {
				t.Errorf("%s: actual %v, expected EIO", name, err)
			}
		}
		if actual := digestDatabaseFiles(t, dir); !maps.Equal(actual, expected) {
			t.Fatalf("%s: database files are %v, expected %v", name, actual, expected)
		}
	}
	assertTasksCached(t, dir, 0, taskCount)
}

func TestOpenFileLimitDeletesNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("requires ulimit")
	}
	const taskCount = 20
	dir := t.TempDir()
	storeTasks(t, dir, 0, taskCount/2)
	storeTasks(t, dir, taskCount/2, taskCount)
	for limit := 8; ; limit++ {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -n "$1" && exec "$2" "$3"`, "sh", strconv.Itoa(limit), os.Args[0], dir)
		cmd.Env = append(os.Environ(), fmt.Sprintf("%s=once %d", roleVariable, taskCount))
		output, err := cmd.CombinedOutput()
		assertTasksCached(t, dir, 0, taskCount)
		if err == nil {
			break
		}
		if text := string(output); !strings.Contains(text, "too many open files") || strings.Contains(text, ErrMiss.Error()) {
			t.Fatalf("limit %d: %v\n%s", limit, err, output)
		}
	}
	assertTasksCached(t, dir, 0, taskCount+1)
}

func TestCorruptManifestLosesNoEntriesAndIsLogged(t *testing.T) {
	dir := t.TempDir()
	storeTasks(t, dir, 0, 20)
	corruptFile(t, filepath.Join(dir, databaseDir, badger.ManifestFilename), flipBit(-1))
	var log strings.Builder
	s := openStore(t, dir)
	s.SetLogger(zerolog.New(&log))
	requireNoError(t, errors.Join(loadTask(s, 1), s.Close()))
	if !strings.Contains(log.String(), `"level":"warn","files":["MANIFEST"]`) {
		t.Errorf("log is %q, expected a warning that names the manifest", &log)
	}
	assertTasksCached(t, dir, 0, 20)
}

func TestInterruptedRebuildIsCompleted(t *testing.T) {
	dir := t.TempDir()
	storeTasks(t, dir, 0, 20)
	requireNoError(t, os.Rename(filepath.Join(dir, databaseDir), filepath.Join(dir, rebuiltDir)))
	assertTasksCached(t, dir, 0, 20)
}
