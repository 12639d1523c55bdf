package cache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A project is a directory with a cache and lock files.
type project struct {
	*testing.T
	dir string
}

func (p project) path(name string) string { return filepath.Join(p.dir, name) }
func (p project) cacheDir() string        { return p.path("cache") }

func (p project) writeFile(name, content string) {
	requireNoError(p, os.WriteFile(p.path(name), []byte(content), 0o600))
}

// runTasks loads or computes the tasks from first up to end, and writes a lock.
func (p project) runTasks(first, end int, name, lock string) {
	p.Helper()
	s := openStore(p, p.cacheDir())
	for i := first; i < end; i++ {
		if loadTask(s, i) != nil {
			requireNoError(p, storeTask(s, i))
		}
	}
	p.writeFile(name, lock)
	requireNoError(p, errors.Join(s.AddGCRoot(p.path(name)), s.Close()))
}

// assertCollects checks that garbage collection matches MeasureUsage, and retains only the first keptCount of 100 tasks.
func (p project) assertCollects(keptCount int, locks ...string) {
	p.Helper()
	before, err := MeasureUsage(p.Context(), p.cacheDir(), locks)
	requireNoError(p, err)
	after, err := CollectGarbage(p.Context(), p.cacheDir(), locks, func() { p.Error("gc had to wait") })
	requireNoError(p, err)
	if before.Referenced != after.Referenced || before.Unreferenced != after.Unreferenced || after.Referenced.Items != 2*keptCount {
		p.Errorf("expected %+v, actual %+v", before, after)
	}
	if before.Size-after.Size < before.Unreferenced.Bytes {
		p.Errorf("the size went from %d to %d, with %d removed", before.Size, after.Size, before.Unreferenced.Bytes)
	}
	s := openStore(p, p.cacheDir())
	for i := range 100 {
		_, err := s.Record(makeKey(i))
		has, _ := s.Has(Sum(makeOutput(i)))
		if expected := i < keptCount; has != expected || (err == nil) != expected {
			p.Fatalf("task %d: artifact %v, record %v", i, has, err)
		}
	}
	requireNoError(p, s.Close())
}

func TestCollectKeepsReferencedEntries(t *testing.T) {
	p := project{t, t.TempDir()}
	p.runTasks(0, 40, "a.lock", "old\n")
	p.runTasks(20, 60, "a.lock", "new\n")
	p.runTasks(50, 80, "b.lock", "other\n")
	storeTasks(t, p.cacheDir(), 80, 100) // a run that was killed
	p.writeFile("copy.lock", "old\n")
	p.assertCollects(80, p.path("copy.lock"))

	p.writeFile("a.lock", "old\r\n") // as git checks out an earlier commit on Windows
	requireNoError(t, os.Remove(p.path("b.lock")))
	p.assertCollects(40)

	p.runTasks(0, 1, "a.lock", "old\n") // a rerun accesses fewer entries than the first run did
	moved := project{t, filepath.Join(t.TempDir(), "moved")}
	requireNoError(t, os.Rename(p.dir, moved.dir))
	moved.assertCollects(40)

	moved.writeFile("a.lock", "unknown\n")
	moved.assertCollects(0)
}

func TestCollectWaitsForARun(t *testing.T) {
	p := project{t, t.TempDir()}
	storeTasks(t, p.cacheDir(), 0, 100)
	run := openStore(t, p.cacheDir())
	requireNoError(t, loadTask(run, 0))

	ctx, cancel := context.WithCancel(t.Context())
	if _, err := CollectGarbage(ctx, p.cacheDir(), nil, cancel); !errors.Is(err, context.Canceled) {
		t.Fatalf("actual %v, expected gc to wait", err)
	}
	_, err := CollectGarbage(t.Context(), p.cacheDir(), nil, func() {
		p.writeFile("a.lock", "a")
		requireNoError(t, errors.Join(loadTask(run, 1), run.AddGCRoot(p.path("a.lock")), run.Close()))
	})
	requireNoError(t, err)
	p.assertCollects(2)
}

func TestVerifyFindsCorruptionOfAnyFile(t *testing.T) {
	valid := project{t, t.TempDir()}
	valid.runTasks(0, 17, "a.lock", "a")
	files, err := filepath.Glob(filepath.Join(valid.cacheDir(), "*", "*[0-9a-f][0-9a-f]*"))
	requireNoError(t, err)
	if len(files) != 5 {
		t.Fatalf("expected two blobs, a table, a pointer and a root, not %q", files)
	}
	for _, file := range files {
		p := project{t, t.TempDir()}
		requireNoError(t, os.CopyFS(p.dir, os.DirFS(valid.dir)))
		name, _ := filepath.Rel(valid.cacheDir(), file)
		corruptFile(t, filepath.Join(p.cacheDir(), name), flipBit(20))
		if strings.HasPrefix(name, rootDir) || strings.HasPrefix(name, pointerDir) {
			if _, err := CollectGarbage(t.Context(), p.cacheDir(), nil, nil); err == nil {
				t.Errorf("gc succeeded with %s corrupt", name)
			}
		}
		for i, expected := range [][]string{{name}, {name}, {}} {
			report, err := Verify(t.Context(), p.cacheDir(), i > 0)
			if requireNoError(t, err); !slices.Equal(report.Corrupt, expected) {
				t.Errorf("check %d found %q, expected %q", i, report.Corrupt, expected)
			}
		}
		p.runTasks(0, 17, "a.lock", "a")
		p.assertCollects(17)
	}
}

func TestVerifyDeletesInvalidEntryFromValidTable(t *testing.T) {
	dir := t.TempDir()
	storeTasks(t, dir, 0, 4)
	s := openStore(t, dir)
	requireNoError(t, s.db.write([]*entry{{key: artifactKey(Sum(makeOutput(2))), value: makeOutput(1)}, {key: recordKey(makeKey(3)), value: makeOutput(1)}}))
	for _, expected := range []int{2, 0} {
		report, err := Verify(t.Context(), dir, true)
		if requireNoError(t, err); len(report.Corrupt) != expected || report.Valid.Items != 6 {
			t.Errorf("found %+v, expected %d corrupt", report, expected)
		}
	}
	assertTasksCached(t, dir, 0, 2)
}
