package cache

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// A lock file has one digest for an entire sweep, so it does not list the entries that it depends
// on. The run that writes it therefore stores a GC root, which is named by the lock file's digest
// and lists every entry that the run accessed, and a pointer file with the lock file's path.

// A keyPrefix is the first bytes of an entryKey. A collision only makes GC retain both entries.
type keyPrefix uint64

const keyPrefixSize = 8

func (k entryKey) prefix() keyPrefix { return keyPrefix(binary.LittleEndian.Uint64(k[:])) }

// A prefixSet contains the prefixes of the keys that a Store has read or written.
type prefixSet struct {
	mu       sync.Mutex
	prefixes map[keyPrefix]bool
}

func (s *prefixSet) add(key entryKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.prefixes == nil {
		s.prefixes = map[keyPrefix]bool{}
	}
	s.prefixes[key.prefix()] = true
}

// AddGCRoot protects every entry that s has read or written from [CollectGarbage], for as long as
// the file at lockPath has its current content.
func (s *Store) AddGCRoot(lockPath string) error {
	lock, err := digestLockFile(lockPath)
	if err != nil {
		return err
	}
	if err := s.dir.create(); err != nil {
		return s.dir.wrapWriteError(err)
	}
	return s.dir.wrapWriteError(cmp.Or(s.dir.extendRoot(lock, &s.accessed), s.dir.writePointer(lockPath)))
}

// readRoot returns the sorted prefixes that a lock file references, or nil if no run on this cache
// has written it.
func (dir *directory) readRoot(lock Digest) ([]keyPrefix, error) {
	content, err := os.ReadFile(dir.join(rootDir, lock.String()))
	if err != nil {
		return nil, ignoreNotExist(err)
	}
	payload, ok := cutChecksum(Key(lock), content)
	if !ok {
		return nil, errCorrupt
	}
	root := make([]keyPrefix, len(payload)/keyPrefixSize)
	for i := range root {
		root[i] = keyPrefix(binary.LittleEndian.Uint64(payload[i*keyPrefixSize:]))
	}
	return root, nil
}

// extendRoot adds accessed to the root. It retains the existing prefixes, because a run that finds
// a task cached does not access the memoized values from which the task was computed.
func (dir *directory) extendRoot(lock Digest, accessed *prefixSet) error {
	root, err := dir.readRoot(lock)
	if err != nil && !errors.Is(err, errCorrupt) {
		return err
	}
	accessed.mu.Lock()
	defer accessed.mu.Unlock()
	listedCount := 0
	for _, prefix := range root {
		if accessed.prefixes[prefix] {
			listedCount++
		}
	}
	if listedCount == len(accessed.prefixes) {
		return nil
	}
	root = slices.AppendSeq(root, maps.Keys(accessed.prefixes))
	slices.Sort(root)
	var payload []byte
	for _, prefix := range slices.Compact(root) {
		payload = binary.LittleEndian.AppendUint64(payload, uint64(prefix))
	}
	return dir.writeFile(dir.join(rootDir, lock.String()), appendChecksum(Key(lock), payload))
}

// resolveParent returns the absolute path of the directory that contains the cache.
func (dir *directory) resolveParent() (string, error) {
	path, err := filepath.Abs(dir.path)
	return filepath.Dir(path), err
}

// writePointer records the path of a lock file. A path inside the cache's parent directory is stored
// relative to it, so that a project can be moved.
func (dir *directory) writePointer(lockPath string) error {
	parent, err := dir.resolveParent()
	if err != nil {
		return err
	}
	if lockPath, err = filepath.Abs(lockPath); err != nil {
		return err
	}
	if relative, err := filepath.Rel(parent, lockPath); err == nil && filepath.IsLocal(relative) {
		lockPath = relative
	}
	content := []byte(filepath.ToSlash(lockPath))
	pointerPath := dir.join(pointerDir, Sum(content).String())
	if fileEquals(pointerPath, content) {
		return nil
	}
	return dir.writeFile(pointerPath, content)
}

// readPointer returns the absolute path of the lock file that a pointer file names.
func (dir *directory) readPointer(pointer Digest) (string, error) {
	content, err := os.ReadFile(dir.join(pointerDir, pointer.String()))
	if err != nil {
		return "", err
	}
	if Sum(content) != pointer {
		return "", errCorrupt
	}
	path := filepath.FromSlash(string(content))
	if filepath.IsAbs(path) {
		return path, nil
	}
	parent, err := dir.resolveParent()
	return filepath.Join(parent, path), err
}

// digestLockFile normalizes line endings, which git may change. It rejects special and oversized
// files, since path may come from an untrusted cache.
func digestLockFile(path string) (Digest, error) {
	const maxLockFileMiB = 256
	info, err := os.Stat(path)
	if err != nil {
		return Digest{}, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxLockFileMiB<<20 {
		return Digest{}, fmt.Errorf("%s is not a lock file: expected a regular file of at most %d MiB", path, maxLockFileMiB)
	}
	content, err := os.ReadFile(path)
	return Sum(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))), err
}
