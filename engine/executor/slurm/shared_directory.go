package slurm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/executor"
	"github.com/phenoloom/phenoloom/internal/filelock"
)

// The shared directory contains a marker file, a lock file, and workDir, which a complete run deletes.
const (
	markerFile  = "phenoloom-slurm-v1"
	workDir     = "work" // contains the directory store and the following directories
	journalDir  = "arrays"
	logDir      = "logs"
	programsDir = "programs"
)

// A sharedDirectory is the driver's locked handle on the shared directory.
type sharedDirectory struct {
	*cache.DirectoryStore
	workPath string
	lock     *flock.Flock
}

func openSharedDirectory(ctx context.Context, p *Profile) (*sharedDirectory, error) {
	dir, err := filepath.Abs(p.Dir)
	if err != nil {
		return nil, err
	}
	if strings.Contains(dir, `\`) {
		return nil, fmt.Errorf("shared directory %s contains a backslash, which Slurm does not allow in a log path; choose another directory with --shared", dir)
	}
	entries, _ := os.ReadDir(dir) // it may not exist yet
	if _, err := os.Stat(filepath.Join(dir, markerFile)); err != nil && len(entries) > 0 {
		return nil, fmt.Errorf("shared directory %s is not empty; choose a new or empty directory with --shared", dir)
	}
	f := &sharedDirectory{workPath: filepath.Join(dir, workDir), lock: flock.New(filepath.Join(dir, "lock"))}
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700), os.WriteFile(filepath.Join(dir, markerFile), nil, 0o600),
		os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)); err != nil {
		return nil, err
	}
	if locked, err := f.lock.TryLock(); err != nil && !filelock.IsUnsupported(err) {
		return nil, fmt.Errorf("cannot lock the shared directory %s: %w", dir, err)
	} else if err == nil && !locked {
		return nil, fmt.Errorf("another run is using %s; wait for it, or choose another directory with --shared", dir)
	}
	for _, subdirectory := range []string{journalDir, logDir, programsDir} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(f.workPath, subdirectory), 0o700))
	}
	if err == nil {
		f.DirectoryStore, err = cache.OpenDirectoryStore(ctx, f.workPath, secondsToDuration(p.LatencySeconds))
	}
	if err != nil {
		return nil, errors.Join(err, f.lock.Close())
	}
	return f, nil
}

// An array lists the tasks of one submission, grouped by element.
type array struct {
	// Program is the digest of the driver's executable. A worker's executable must have the same digest.
	Program cache.Digest
	// Nonce distinguishes a retry from the previous submission.
	Nonce    string
	Elements [][]executor.TaskRef

	digest cache.Digest // of the fields above, as stored in the directory store
}

// name is the array's job name.
func (a *array) name() string { return fmt.Sprintf("phenoloom-%.16s", a.digest) }

// failureKey is the key under which a worker of this array stores the error of task.
func (a *array) failureKey(task cache.Key) cache.Key {
	return cache.Key(cache.Sum(append(a.digest[:], task[:]...)))
}

func decodeArray(content []byte) (*array, error) {
	a := &array{digest: cache.Sum(content)}
	return a, json.Unmarshal(content, a)
}

// addJournalEntry stores a for its workers and for a later driver.
func (f *sharedDirectory) addJournalEntry(a *array) error {
	content, err := json.Marshal(a)
	if err == nil {
		a.digest, err = f.Put(content)
	}
	if err != nil {
		return err
	}
	return f.WriteFile(filepath.Join(f.workPath, journalDir, a.name()), content, 0o600)
}

func (f *sharedDirectory) removeJournalEntry(a *array) error {
	return os.RemoveAll(filepath.Join(f.workPath, journalDir, a.name()))
}

// readJournal returns the arrays that earlier drivers recorded.
func (f *sharedDirectory) readJournal() ([]*array, error) {
	journal := os.DirFS(filepath.Join(f.workPath, journalDir))
	names, err := fs.Glob(journal, "*")
	var arrays []*array
	for _, name := range names {
		content, _ := fs.ReadFile(journal, name)
		// Skipping a corrupt entry only causes a second submission.
		if a, err := decodeArray(content); err == nil && a.name() == name {
			arrays = append(arrays, a)
		}
	}
	return arrays, err
}

func (f *sharedDirectory) logPath(e element) string {
	return filepath.Join(f.workPath, logDir, e.jobName+"."+strconv.Itoa(e.index)+".log")
}

// installExecutable copies the running executable to the shared directory, so that jobs do not depend on the original.
func (f *sharedDirectory) installExecutable() (string, error) {
	self, err := identifyExecutable()
	if err != nil {
		return "", err
	}
	path := filepath.Join(f.workPath, programsDir, fmt.Sprintf("%.16s", self.digest), "phenoloom")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	content, err := os.ReadFile(self.path)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return "", err
	}
	return path, f.WriteFile(path, content, 0o700)
}

type executable struct {
	path   string
	digest cache.Digest
}

var identifyExecutable = sync.OnceValues(func() (e executable, err error) {
	if e.path, err = os.Executable(); err != nil {
		return e, err
	}
	file, err := os.Open(e.path)
	if err != nil {
		return e, err
	}
	defer file.Close()
	h := cache.NewHasher()
	_, err = io.Copy(h, file)
	e.digest = h.Digest()
	return e, err
})
