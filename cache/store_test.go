package cache

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openStore(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	requireNoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// makeContent returns size bytes that depend on i.
func makeContent(i, size int) []byte {
	b := make([]byte, size)
	_, _ = rand.NewChaCha8(makeKey(i)).Read(b)
	return b
}

func makeKey(i int) Key { return Key(Sum(fmt.Append(nil, i))) }

// makeOutput returns the artifact of task i. Every sixteenth is large.
func makeOutput(i int) []byte {
	if i%16 == 0 {
		return makeContent(i, maxInlineSize+1)
	}
	return makeContent(i, 100)
}

// storeTask stores task i as the engine would: its artifact, then a record of it.
func storeTask(s Backend, i int) error {
	d, err := s.Put(makeOutput(i))
	if err != nil {
		return err
	}
	return s.SetRecord(makeKey(i), d[:])
}

// storeTasks stores the tasks from first up to end as one batch.
func storeTasks(t testing.TB, dir string, first, end int) {
	t.Helper()
	s := openStore(t, dir)
	for i := first; i < end; i++ {
		requireNoError(t, storeTask(s, i))
	}
	requireNoError(t, s.Close())
}

// loadTask reads task i back. Any error other than ErrMiss violates the Backend contract.
func loadTask(s Backend, i int) error {
	expected := makeOutput(i)
	record, err := s.Record(makeKey(i))
	if err != nil {
		return err
	}
	if d := Sum(expected); !bytes.Equal(record, d[:]) {
		return fmt.Errorf("task %d has the wrong record", i)
	}
	actual, err := s.Get(Sum(expected))
	if err == nil && !bytes.Equal(actual, expected) {
		return fmt.Errorf("task %d has the wrong artifact", i)
	}
	return err
}

func assertTasksCached(t testing.TB, dir string, first, end int) {
	t.Helper()
	s := openStore(t, dir)
	for i := first; i < end; i++ {
		if err := loadTask(s, i); err != nil {
			t.Fatalf("task %d: %v", i, err)
		}
	}
	requireNoError(t, s.Close())
}

func TestDigestIsBLAKE3(t *testing.T) {
	const empty = "af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262"
	if actual := Sum(nil).String(); actual != empty {
		t.Errorf("Sum(nil) = %s, expected %s", actual, empty)
	}
	b, h := makeContent(1, 100_000), NewHasher()
	_, _ = h.Write(b[:777])
	_, _ = h.Write(b[777:])
	if h.Digest() != Sum(b) {
		t.Error("a Hasher disagrees with Sum")
	}
}

func isExpectedResult(actual []byte, err error, expected []byte, present bool) bool {
	if !present {
		return errors.Is(err, ErrMiss)
	}
	return err == nil && bytes.Equal(actual, expected)
}

func TestReadingCreatesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	s := openStore(t, dir)
	if err := loadTask(s, 1); !errors.Is(err, ErrMiss) {
		t.Errorf("actual %v, expected a miss", err)
	}
	requireNoError(t, s.Close())
	if _, err := os.Stat(dir); err == nil {
		t.Error("the directory was created")
	}
}

func TestDirectoryIsPrivate(t *testing.T) {
	dir := t.TempDir()
	requireNoError(t, os.Chmod(dir, 0o755))
	storeTasks(t, dir, 0, 2)
	info, err := os.Stat(dir)
	requireNoError(t, err)
	if info.Mode().Perm() != 0o700 && runtime.GOOS != "windows" {
		t.Errorf("mode %v", info.Mode())
	}
	if b, _ := os.ReadFile(filepath.Join(dir, ".gitignore")); string(b) != "*\n" {
		t.Errorf(".gitignore contains %q", b)
	}
}

func TestOpenRejectsForeignDirectory(t *testing.T) {
	for file, expected := range map[string]string{
		"thesis.docx":        "is not a Phenoloom cache",
		".gitignore":         "is not a Phenoloom cache",
		"phenoloom-cache-v2": "has format 2",
	} {
		dir := t.TempDir()
		requireNoError(t, os.WriteFile(filepath.Join(dir, file), nil, 0o600))
		if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("with %s: actual %v, expected %q", file, err, expected)
		}
	}
}

func TestManyBatchesLeaveFewTables(t *testing.T) {
	dir := t.TempDir()
	for i := range 30 {
		storeTasks(t, dir, i, i+1)
	}
	tables, _, err := openStore(t, dir).db.listTables()
	requireNoError(t, err)
	if len(tables) > 4 {
		t.Errorf("%d tables", len(tables))
	}
	assertTasksCached(t, dir, 0, 30)
}

func TestLeaseHidesNoLaterWrite(t *testing.T) {
	dir := t.TempDir()
	storeTasks(t, dir, 0, 1)
	s := openStore(t, dir)
	requireNoError(t, loadTask(s, 0))
	storeTasks(t, dir, 1, 2)
	requireNoError(t, loadTask(s, 1))
	requireNoError(t, errors.Join(s.SetRecord(makeKey(0), []byte("later")), s.queue.flush()))
	if actual, err := s.Record(makeKey(0)); string(actual) != "later" {
		t.Errorf("actual %q, %v", actual, err)
	}
}

func TestPendingMemoryIsBounded(t *testing.T) {
	dir := t.TempDir()
	s := openStore(t, dir)
	const n = 2 * maxQueuedBytes / maxInlineSize
	for i := range n {
		requireNoError(t, s.SetRecord(makeKey(i), makeContent(i, maxInlineSize)))
		s.queue.mu.Lock()
		size := s.queue.size
		s.queue.mu.Unlock()
		if size >= maxQueuedBytes {
			t.Fatalf("%d bytes are queued", size)
		}
	}
	requireNoError(t, s.Close())
	s = openStore(t, dir)
	for i := range n {
		if actual, err := s.Record(makeKey(i)); !isExpectedResult(actual, err, makeContent(i, maxInlineSize), true) {
			t.Fatalf("record %d: %d bytes, %v", i, len(actual), err)
		}
	}
}

func TestFailedWriteIsReportedAndStaysReadable(t *testing.T) {
	s := openStore(t, t.TempDir())
	errWrite := errors.New("write failed")
	s.queue.write = func([]*entry) error { return errWrite }
	requireNoError(t, storeTask(s, 1))
	_ = s.queue.flush()
	requireNoError(t, loadTask(s, 1))
	if err := storeTask(s, 2); !errors.Is(err, errWrite) {
		t.Errorf("a later write returned %v", err)
	}
	if err := s.Close(); !errors.Is(err, errWrite) {
		t.Errorf("Close returned %v", err)
	}
}

func TestOpenRejectsSymlink(t *testing.T) {
	dir := t.TempDir()
	storeTasks(t, dir, 0, 1)
	requireNoError(t, os.RemoveAll(filepath.Join(dir, databaseDir)))
	if err := os.Symlink(t.TempDir(), filepath.Join(dir, databaseDir)); err != nil {
		t.Skip(err)
	}
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "is a symbolic link") {
		t.Errorf("actual %v", err)
	}
}

func TestStaleTemporaryFilesAreRemoved(t *testing.T) {
	dir := t.TempDir()
	storeTasks(t, dir, 0, 1)
	old, recent := filepath.Join(dir, tempDir, "old"), filepath.Join(dir, tempDir, "recent")
	requireNoError(t, errors.Join(os.WriteFile(old, nil, 0o600), os.WriteFile(recent, nil, 0o600)))
	requireNoError(t, os.Chtimes(old, time.Time{}, time.Now().Add(-2*maxTempFileAge)))
	storeTasks(t, dir, 1, 2)
	if remaining, _ := filepath.Glob(filepath.Join(dir, tempDir, "*")); len(remaining) != 1 || remaining[0] != recent {
		t.Errorf("remaining %v, expected only the recent file", remaining)
	}
}
