package cache

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

type backendOpener func(t *testing.T, dir string) Backend

func TestBackendConformance(t *testing.T) {
	backends := map[string]backendOpener{
		"Store": func(t *testing.T, dir string) Backend { return openStore(t, dir) },
		"DirectoryStore": func(t *testing.T, dir string) Backend {
			s, err := OpenDirectoryStore(t.Context(), dir, 0)
			requireNoError(t, err)
			return s
		},
	}
	tests := map[string]func(*testing.T, backendOpener){
		"MatchesModel":          testMatchesModel,
		"ConcurrentUse":         testConcurrentUse,
		"CorruptBlobIsMiss":     testCorruptBlobIsMiss,
		"UnreadableBlobIsError": testUnreadableBlobIsError,
		"TempDirsAreDistinct":   testTempDirsAreDistinct,
	}
	for backendName, open := range backends {
		for testName, test := range tests {
			t.Run(backendName+"/"+testName, func(t *testing.T) { test(t, open) })
		}
	}
}

func closeBackend(t *testing.T, s Backend) {
	t.Helper()
	if store, ok := s.(*Store); ok {
		requireNoError(t, store.Close())
	}
}

// testMatchesModel compares random operations with one map of artifacts and one of records.
func testMatchesModel(t *testing.T, open backendOpener) {
	sizes := []int{0, 1, 32, maxInlineSize, maxInlineSize + 1, 5 * maxInlineSize}
	random := rand.New(rand.NewPCG(1, 2))
	dir := t.TempDir()
	s := open(t, dir)
	artifacts, records := map[Digest]bool{}, map[Key][]byte{}
	for step := range 2000 {
		b := makeContent(random.IntN(40), sizes[random.IntN(len(sizes))])
		d := Sum(b)
		k := Key(Sum(makeContent(random.IntN(40), 32))) // also the digest of an artifact
		switch action := random.IntN(100); {
		case action < 15:
			_, err := s.Put(b)
			requireNoError(t, err)
			artifacts[d] = true
		case action < 30:
			requireNoError(t, s.SetRecord(k, b))
			records[k] = b
			if _, isStore := s.(*Store); isStore && len(b) > maxInlineSize {
				artifacts[d] = true // a large record is stored as an artifact
			}
		case action == 30:
			closeBackend(t, s)
			s = open(t, dir)
		}
		if has, err := s.Has(d); err != nil || has != artifacts[d] {
			t.Fatalf("step %d: Has = %v, %v", step, has, err)
		}
		if actual, err := s.Get(d); !isExpectedResult(actual, err, b, artifacts[d]) {
			t.Fatalf("step %d: Get = %d bytes, %v", step, len(actual), err)
		}
		expected, present := records[k]
		if actual, err := s.Record(k); !isExpectedResult(actual, err, expected, present) {
			t.Fatalf("step %d: Record = %d bytes, %v", step, len(actual), err)
		}
	}
}

func testConcurrentUse(t *testing.T, open backendOpener) {
	const workerCount, tasksPerWorker = 4, 100
	dir := t.TempDir()
	s := open(t, dir)
	var wg sync.WaitGroup
	for w := range workerCount {
		wg.Go(func() {
			for i := w * tasksPerWorker; i < (w+1)*tasksPerWorker; i++ {
				err := errors.Join(storeTask(s, i), storeTask(s, 0))
				if store, ok := s.(*Store); ok && i%25 == 0 {
					err = errors.Join(err, store.queue.flush())
				}
				if err = errors.Join(err, loadTask(s, i), loadTask(s, w*tasksPerWorker)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	closeBackend(t, s)
	s = open(t, dir)
	for i := range workerCount * tasksPerWorker {
		requireNoError(t, loadTask(s, i))
	}
}

func testCorruptBlobIsMiss(t *testing.T, open backendOpener) {
	dir, d := t.TempDir(), Sum(makeOutput(0))
	s := open(t, dir)
	requireNoError(t, storeTask(s, 0))
	corruptFile(t, filepath.Join(dir, blobDir, d.String()), flipBit(7))
	if _, err := s.Get(d); !errors.Is(err, ErrMiss) {
		t.Errorf("Get returned %v, expected a miss", err)
	}
	if exists, err := s.Has(d); exists || err != nil {
		t.Errorf("Has = %v, %v, expected the artifact to be deleted", exists, err)
	}
	requireNoError(t, errors.Join(storeTask(s, 0), loadTask(s, 0)))
}

func testUnreadableBlobIsError(t *testing.T, open backendOpener) {
	dir, d := t.TempDir(), Sum(makeOutput(0))
	s, path := open(t, dir), filepath.Join(dir, blobDir, d.String())
	// Reading a directory fails for every user, including root.
	requireNoError(t, errors.Join(storeTask(s, 0), os.Remove(path), os.Mkdir(path, 0o700)))
	if _, err := s.Get(d); err == nil || errors.Is(err, ErrMiss) {
		t.Errorf("Get returned %v, expected an I/O error", err)
	}
	requireNoError(t, os.Remove(path)) // fails if Get deleted it
}

func testTempDirsAreDistinct(t *testing.T, open backendOpener) {
	dir := t.TempDir()
	s := open(t, dir)
	first, firstErr := s.CreateTempDir()
	second, secondErr := s.CreateTempDir()
	requireNoError(t, errors.Join(firstErr, secondErr, os.Remove(first), os.Remove(second)))
	if !strings.HasPrefix(first, dir) {
		t.Errorf("%s is outside %s", first, dir)
	}
}
