package cache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// ErrNoCache reports a directory in which no run has stored anything.
var ErrNoCache = errors.New("there is no cache")

// EntryStats is a number of records and artifacts, and their total size.
type EntryStats struct {
	Items int   `json:"items"`
	Bytes int64 `json:"bytes"`
}

func (t *EntryStats) add(size int64) { t.Items, t.Bytes = t.Items+1, t.Bytes+size }

// A deletionPlan lists what to delete from a cache. It is complete before anything is deleted.
type deletionPlan struct {
	files           []string // relative to the cache directory
	rebuildDatabase bool
	keep            func(*entry) bool // selects the entries of the rebuilt database
}

func (s *Store) applyDeletionPlan(ctx context.Context, plan *deletionPlan) error {
	// Files are deleted first, which frees space for the rebuilt database.
	for _, file := range plan.files {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := os.RemoveAll(s.dir.join(file)); err != nil {
			return s.dir.wrapWriteError(err)
		}
	}
	if !plan.rebuildDatabase {
		return nil
	}
	return s.dir.wrapWriteError(s.db.withLock(func() error { return s.db.rebuild(plan.keep) }))
}

// withExistingStore opens the cache in dir, which must exist, for the duration of fn.
func withExistingStore(dir string, fn func(*Store) error) error {
	s, err := Open(dir)
	if err != nil {
		return err
	}
	defer s.Close() // nothing is queued
	if _, err := os.Stat(s.dir.markerPath()); err != nil {
		return fmt.Errorf("%w in %s", ErrNoCache, dir)
	}
	return fn(s)
}

// visitEntries calls visit for each entry in the database's valid tables. It returns the paths of
// the database's corrupt files, relative to the cache directory.
func (s *Store) visitEntries(ctx context.Context, visit func(*entry)) (corrupt []string, err error) {
	var entries []*entry
	err = s.db.withLock(func() (err error) {
		entries, corrupt, err = s.db.readEntries()
		return err
	})
	for _, e := range entries {
		visit(e)
	}
	for i, name := range corrupt {
		corrupt[i] = filepath.Join(databaseDir, name)
	}
	return corrupt, errors.Join(err, ctx.Err())
}

// A digestFile is a file whose name is a digest.
type digestFile struct {
	path   string // relative to the cache directory
	digest Digest
	size   int64
}

// listDigestFiles lists a subdirectory. It omits files with other names, which the cache did not write.
func (dir *directory) listDigestFiles(subdirectory string) ([]digestFile, error) {
	infos, err := listDirectory(dir.join(subdirectory))
	files := make([]digestFile, 0, len(infos))
	for _, info := range infos {
		if d, ok := ParseDigest(info.Name()); ok && info.Mode().IsRegular() {
			files = append(files, digestFile{filepath.Join(subdirectory, info.Name()), d, info.Size()})
		}
	}
	return files, err
}

// measureSize returns the total size in bytes of the cache's files.
func (dir *directory) measureSize() (int64, error) {
	var total int64
	for _, subdirectory := range []string{blobDir, databaseDir, pointerDir, rootDir, tempDir} {
		files, err := listDirectory(dir.join(subdirectory))
		if err != nil {
			return 0, err
		}
		for _, file := range files {
			total += file.Size()
		}
	}
	return total, nil
}
