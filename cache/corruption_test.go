package cache

import (
	"bytes"
	"errors"
	"flag"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

var flipCount = flag.Int("flips", 2, "random bits to flip in each file of the cache")

// A corruption changes the content of a file; nil deletes the file.
type corruption func([]byte) []byte

// flipBit inverts a bit, counted from the end if negative.
func flipBit(bit int) corruption {
	return func(b []byte) []byte {
		bits := 8 * len(b)
		i := (bit%bits + bits) % bits
		b[i/8] ^= 1 << (i % 8)
		return b
	}
}

func corruptFile(t *testing.T, path string, h corruption) {
	t.Helper()
	b, err := os.ReadFile(path)
	requireNoError(t, err)
	if b = h(b); b == nil {
		requireNoError(t, os.Remove(path))
	} else {
		requireNoError(t, os.WriteFile(path, b, 0o600))
	}
}

// recomputeMisses simulates a run: it recomputes the tasks that are not cached.
func recomputeMisses(t *testing.T, dir string, n int) {
	t.Helper()
	s := openStore(t, dir)
	for i := range n {
		err := loadTask(s, i)
		if errors.Is(err, ErrMiss) {
			err = storeTask(s, i)
		}
		requireNoError(t, err)
	}
	requireNoError(t, s.Close())
}

func TestRecoversFromCorruptionOfAnyFile(t *testing.T) {
	const n = 60
	valid := t.TempDir()
	storeTasks(t, valid, 0, n)

	corruptions := []corruption{
		func([]byte) []byte { return nil },
		func(b []byte) []byte { return b[:0] },
		func(b []byte) []byte { return b[:len(b)/2] },
		flipBit(-25), // the length of a table's checksum, on which Badger panics
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range *flipCount {
		corruptions = append(corruptions, flipBit(random.Int()))
	}
	files, err := fs.Glob(os.DirFS(valid), databaseDir+"/*")
	requireNoError(t, err)
	for _, file := range append(files, ".gitignore", blobDir+"/"+Sum(makeOutput(0)).String()) {
		t.Run(file, func(t *testing.T) {
			for _, h := range corruptions {
				dir := t.TempDir()
				requireNoError(t, os.CopyFS(dir, os.DirFS(valid)))
				corruptFile(t, filepath.Join(dir, file), h)
				recomputeMisses(t, dir, n)
				assertTasksCached(t, dir, 0, n)
			}
		})
	}
}

func TestRecoversFromCorruptionDuringRun(t *testing.T) {
	const n = 100
	detectors := map[string]func(*Store){
		"by a read": func(s *Store) {
			for i := range n {
				if err := loadTask(s, i); !errors.Is(err, ErrMiss) {
					requireNoError(t, err)
				}
			}
		},
		"by a compaction": func(s *Store) {
			for i := range 9 {
				requireNoError(t, errors.Join(storeTask(s, n+i), s.queue.flush()))
			}
		},
	}
	for name, detect := range detectors {
		dir := t.TempDir()
		storeTasks(t, dir, 0, n)
		s := openStore(t, dir)
		requireNoError(t, errors.Join(loadTask(s, 1), storeTask(s, n), s.queue.flush()))
		corruptFile(t, filepath.Join(dir, databaseDir, "000001.sst"), func(b []byte) []byte {
			n := recordKey(makeKey(1))
			b[bytes.Index(b, n[8:])] ^= 0x40
			return b
		})
		detect(s)
		if _, err := s.Record(makeKey(1)); !errors.Is(err, ErrMiss) {
			t.Errorf("%s: actual %v, expected a miss for the corrupt table", name, err)
		}
		requireNoError(t, errors.Join(loadTask(s, n), s.Close())) // stored in another table
		recomputeMisses(t, dir, n)
		assertTasksCached(t, dir, 0, n)
	}
}

// Reading a mapped file past its end raises SIGBUS, as a failing disk does.
func TestTableTruncatedDuringLeaseIsMiss(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a mapped file cannot be truncated")
	}
	const n = 60
	dir := t.TempDir()
	storeTasks(t, dir, 0, n)
	s := openStore(t, dir)
	requireNoError(t, loadTask(s, 1))
	requireNoError(t, os.Truncate(filepath.Join(dir, databaseDir, "000001.sst"), 0))
	if err := loadTask(s, 2); !errors.Is(err, ErrMiss) {
		t.Errorf("actual %v, expected a miss", err)
	}
	requireNoError(t, s.Close())
	recomputeMisses(t, dir, n)
	assertTasksCached(t, dir, 0, n)
}

func TestPartialFilesFromCrashLoseNoEntries(t *testing.T) {
	dir := t.TempDir()
	storeTasks(t, dir, 0, 20)
	for name, size := range map[string]int{"00001.mem": 0, "000009.vlog": 0, "000002.sst": 4096, "000003.sst": 0} {
		requireNoError(t, os.WriteFile(filepath.Join(dir, databaseDir, name), make([]byte, size), 0o600))
	}
	assertTasksCached(t, dir, 0, 20)
}

func TestCorruptArtifactIsDeletedAndRewritten(t *testing.T) {
	for _, size := range []int{100, maxInlineSize + 1} {
		s, b := openStore(t, t.TempDir()), makeContent(1, size)
		d, err := s.Put(b)
		requireNoError(t, errors.Join(err, s.queue.flush()))
		if size > maxInlineSize {
			corruptFile(t, s.dir.blobPath(d), flipBit(7))
		} else {
			requireNoError(t, s.db.write([]*entry{{key: artifactKey(d), value: makeContent(2, size)}}))
		}

		if _, err := s.Get(d); !errors.Is(err, ErrMiss) || !strings.Contains(err.Error(), "checksum") {
			t.Errorf("size %d: Get returned %v", size, err)
		}
		for range 2 {
			if has, err := s.Has(d); has || err != nil {
				t.Errorf("size %d: Has = %v, %v", size, has, err)
			}
			requireNoError(t, s.queue.flush())
		}
		_, err = s.Put(b)
		requireNoError(t, errors.Join(err, s.queue.flush()))
		if actual, err := s.Get(d); !isExpectedResult(actual, err, b, true) {
			t.Errorf("size %d: not repaired: %v", size, err)
		}
	}
}

func TestPutRepairsUndetectedCorruption(t *testing.T) {
	dir := t.TempDir()
	storeTasks(t, dir, 0, 1)
	corruptFile(t, filepath.Join(dir, blobDir, Sum(makeOutput(0)).String()), flipBit(7))
	storeTasks(t, dir, 0, 1)
	assertTasksCached(t, dir, 0, 1)
}

func TestRecordUnderAnotherKeyIsAMiss(t *testing.T) {
	s := openStore(t, t.TempDir())
	requireNoError(t, storeTask(s, 1))
	value, err := s.lookup(recordKey(makeKey(1)))
	requireNoError(t, err)
	requireNoError(t, s.db.write([]*entry{{key: recordKey(makeKey(2)), value: value}}))
	if _, err := s.Record(makeKey(2)); !errors.Is(err, ErrMiss) {
		t.Errorf("actual %v, expected a miss", err)
	}
}

// FuzzTable checks that a read returns the correct bytes or ErrMiss for any content of a table file.
func FuzzTable(f *testing.F) {
	const path = databaseDir + "/000001.sst"
	dir := f.TempDir()
	storeTasks(f, dir, 1, 4)
	valid, err := os.ReadFile(filepath.Join(dir, path))
	requireNoError(f, err)
	f.Add(valid)
	f.Fuzz(func(t *testing.T, table []byte) {
		requireNoError(t, os.WriteFile(filepath.Join(dir, path), table, 0o600))
		s := openStore(t, dir)
		for i := 1; i < 4; i++ {
			if err := loadTask(s, i); !errors.Is(err, ErrMiss) {
				requireNoError(t, err)
			}
		}
	})
}
