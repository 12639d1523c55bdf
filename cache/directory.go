package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/phenoloom/phenoloom/internal/atomicfile"
)

// The format version is part of the name of an empty marker file, which can be neither partially
// written nor corrupt.
const (
	markerPrefix  = "phenoloom-cache-v"
	formatVersion = 1
)

const (
	blobDir     = "blobs"
	databaseDir = "db"
	rebuiltDir  = "db.new" // a complete replacement for databaseDir
	pointerDir  = "locks"
	rootDir     = "roots"
	tempDir     = "tmp"
)

// maxTempFileAge is the age at which a temporary file is assumed to belong to a killed process.
const maxTempFileAge = time.Hour

// A directory is the cache's root directory.
type directory struct {
	path      string
	create    func() error // calls initialize once
	usageLock usageLock
	// diskSpace is locked exclusively while Badger writes and shared by file writes, so that this
	// process cannot consume the space that it has reserved for Badger.
	diskSpace sync.RWMutex
}

func openDirectory(path string) (*directory, error) {
	dir := &directory{path: path}
	dir.create = sync.OnceValue(dir.initialize)

	entries, err := os.ReadDir(path)
	if ignoreNotExist(err) != nil {
		return nil, fmt.Errorf("cannot open the cache: %w", err)
	}
	for _, e := range entries {
		suffix, isMarker := strings.CutPrefix(e.Name(), markerPrefix)
		if version, _ := strconv.Atoi(suffix); isMarker && version > formatVersion {
			return nil, fmt.Errorf("the cache in %s has format %d, and this Phenoloom reads format %d: upgrade Phenoloom, or choose another directory with --cache",
				path, version, formatVersion)
		}
	}
	// The listing may have missed a marker that another process was creating.
	if _, err := os.Stat(dir.markerPath()); err != nil && len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty and is not a Phenoloom cache: choose a new or empty directory with --cache", path)
	}
	// A cache may come with an untrusted study, and files in its subdirectories get deleted.
	if i := slices.IndexFunc(entries, isSymlink); i >= 0 {
		return nil, fmt.Errorf("%s is a symbolic link, which a cache must not contain: delete it, or choose another directory with --cache", dir.join(entries[i].Name()))
	}
	return dir, nil
}

func isSymlink(e fs.DirEntry) bool { return e.Type()&fs.ModeSymlink != 0 }

func (dir *directory) join(elements ...string) string {
	return filepath.Join(dir.path, filepath.Join(elements...))
}

func (dir *directory) markerPath() string {
	return dir.join(markerPrefix + strconv.Itoa(formatVersion))
}

// initialize creates the directory, its marker and its .gitignore if they are missing. The marker
// is written first, so that a crash leaves either an empty directory or a cache.
func (dir *directory) initialize() error {
	if err := os.MkdirAll(dir.path, 0o700); err != nil {
		return err
	}
	if _, err := os.Stat(dir.markerPath()); err != nil {
		if err := errors.Join(os.Chmod(dir.path, 0o700), os.WriteFile(dir.markerPath(), nil, 0o600)); err != nil {
			return err
		}
	}
	if path, ignoreAll := dir.join(".gitignore"), []byte("*\n"); !fileEquals(path, ignoreAll) {
		if err := os.WriteFile(path, ignoreAll, 0o600); err != nil {
			return err
		}
	}
	tempFiles, _ := listDirectory(dir.join(tempDir)) // a failed cleanup only wastes space
	for _, info := range tempFiles {
		if time.Since(info.ModTime()) > maxTempFileAge {
			_ = os.Remove(dir.join(tempDir, info.Name()))
		}
	}
	return dir.acquireUsageLock()
}

// writeTemp writes a temporary file, which commit then renames.
func (dir *directory) writeTemp(write func(io.Writer) error) (tempPath string, err error) {
	writer := atomicfile.Writer{TempDir: dir.join(tempDir), Mode: 0o600}
	if err := os.MkdirAll(writer.TempDir, 0o700); err != nil {
		return "", err
	}
	return writer.WriteTemp(context.Background(), func(w io.Writer) error {
		return write(lockedWriter{dir.diskSpace.RLocker(), w})
	})
}

func (dir *directory) commit(tempPath, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return errors.Join(err, os.Remove(tempPath))
	}
	return atomicfile.Writer{}.Commit(tempPath, path)
}

// A lockedWriter holds lock during each Write.
type lockedWriter struct {
	lock sync.Locker
	w    io.Writer
}

func (l lockedWriter) Write(b []byte) (int, error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.w.Write(b)
}

func createTaskDir(parent string) (string, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "task-")
}

// listDirectory describes the files in path, which need not exist. It omits files that another
// process removes concurrently.
func listDirectory(path string) ([]fs.FileInfo, error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, ignoreNotExist(err)
	}
	files := make([]fs.FileInfo, 0, len(entries))
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			files = append(files, info)
		} else if ignoreNotExist(err) != nil {
			return nil, err
		}
	}
	return files, nil
}

func ignoreNotExist(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// IsDiskFull reports whether err is caused by a full disk or an exceeded quota.
func IsDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// wrapWriteError adds the cache's path and a hint to err. It returns nil if err is nil.
func (dir *directory) wrapWriteError(err error) error {
	switch {
	case err == nil:
		return nil
	case IsDiskFull(err):
		return fmt.Errorf("the disk that contains the cache %s is full: free some space, or choose another directory with --cache (%w)", dir.path, err)
	default:
		return fmt.Errorf("cannot write to the cache %s: %w", dir.path, err)
	}
}
