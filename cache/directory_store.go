package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/phenoloom/phenoloom/internal/atomicfile"
)

// A DirectoryStore is a [Backend] that stores each artifact and record as a file, for processes on
// several hosts that share a directory. A [Store] is unsuitable for that, because its database
// relies on memory maps and file locks.
type DirectoryStore struct {
	ctx context.Context
	dir string
	// visibilityTimeout is how long a complete file may take to appear on a network file system.
	visibilityTimeout time.Duration
}

const recordDir = "records"

// OpenDirectoryStore returns the store in dir. Get stops polling when ctx is done.
func OpenDirectoryStore(ctx context.Context, dir string, visibilityTimeout time.Duration) (*DirectoryStore, error) {
	for _, subdirectory := range []string{blobDir, recordDir, tempDir} {
		if err := os.MkdirAll(filepath.Join(dir, subdirectory), 0o700); err != nil {
			return nil, err
		}
	}
	return &DirectoryStore{ctx, dir, visibilityTimeout}, nil
}

func (s *DirectoryStore) path(subdirectory string, id fmt.Stringer) string {
	return filepath.Join(s.dir, subdirectory, id.String())
}

// WriteFile atomically writes the file at path, which must be on the store's file system.
func (s *DirectoryStore) WriteFile(path string, content []byte, mode fs.FileMode) error {
	writer := atomicfile.Writer{TempDir: filepath.Join(s.dir, tempDir), Mode: mode}
	tempPath, err := writer.WriteTemp(context.Background(), atomicfile.Bytes(content))
	if err != nil {
		return err
	}
	return writer.Commit(tempPath, path)
}

// Put implements [Backend].
func (s *DirectoryStore) Put(content []byte) (Digest, error) {
	d := Sum(content)
	if exists, err := s.Has(d); exists || err != nil {
		return d, err
	}
	return d, s.WriteFile(s.path(blobDir, d), content, 0o600)
}

// Has implements [Backend]. It does not wait.
func (s *DirectoryStore) Has(d Digest) (bool, error) { return fileExists(s.path(blobDir, d)) }

// Get polls for the artifact with digest d until visibilityTimeout elapses. On timeout it deletes
// any partial file, so that a later Put rewrites it, and returns [ErrMiss]. If the last attempt
// failed with an I/O error, it returns that error and deletes nothing.
func (s *DirectoryStore) Get(d Digest) ([]byte, error) {
	const maxPollInterval = 2 * time.Second
	path, deadline := s.path(blobDir, d), time.Now().Add(s.visibilityTimeout)
	for interval := 10 * time.Millisecond; ; interval = min(2*interval, maxPollInterval) {
		content, err := os.ReadFile(path)
		if err == nil && Sum(content) == d {
			return content, nil
		}
		if !time.Now().Before(deadline) {
			if err == nil {
				_ = os.Remove(path) // another host may have removed it
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			return nil, fmt.Errorf("%w: artifact %.12s is missing or does not match its checksum after %s", ErrMiss, d, s.visibilityTimeout)
		}
		select {
		case <-s.ctx.Done():
			return nil, s.ctx.Err()
		case <-time.After(min(interval, s.visibilityTimeout)):
		}
	}
}

// SetRecord implements [Backend].
func (s *DirectoryStore) SetRecord(k Key, record []byte) error {
	return s.WriteFile(s.path(recordDir, k), appendChecksum(k, slices.Clip(record)), 0o600)
}

// Record implements [Backend]. It does not wait. A read error is also [ErrMiss], because such errors
// are transient on a network file system and callers poll.
func (s *DirectoryStore) Record(k Key) ([]byte, error) {
	content, err := os.ReadFile(s.path(recordDir, k))
	if record, ok := cutChecksum(k, content); err == nil && ok {
		return record, nil
	}
	return nil, ErrMiss
}

// CreateTempDir implements [Backend].
func (s *DirectoryStore) CreateTempDir() (string, error) {
	return createTaskDir(filepath.Join(s.dir, tempDir))
}

// DeleteRecord deletes the record under k, if there is one.
func (s *DirectoryStore) DeleteRecord(k Key) error { return os.RemoveAll(s.path(recordDir, k)) }

// ListKeys returns the keys of all records. Use it to poll for many records: one listing costs a
// file server less than a lookup for each, and a client may cache a failed lookup.
func (s *DirectoryStore) ListKeys() (map[Key]bool, error) {
	entries, err := os.ReadDir(filepath.Join(s.dir, recordDir))
	keys := make(map[Key]bool, len(entries))
	for _, e := range entries {
		if d, ok := ParseDigest(e.Name()); ok {
			keys[Key(d)] = true
		}
	}
	return keys, err
}
