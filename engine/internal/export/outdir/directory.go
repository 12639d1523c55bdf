package outdir

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/internal/atomicfile"
	"github.com/phenoloom/phenoloom/internal/filelock"
)

const (
	stateDir     = ".phenoloom-results"
	manifestFile = stateDir + "/manifest"
	lockFile     = stateDir + "/lock"
	tempDir      = stateDir + "/tmp"
)

const (
	lockPollInterval = 5 * time.Millisecond
	lockTimeout      = 2 * time.Minute
)

var errLockTimeout = fmt.Errorf("lock timeout: another run has been writing to it for %s; wait for that run, or choose another directory with --out", lockTimeout)

// An outputDirectory is an output directory that this process has locked. All access goes through
// root, which no path or symbolic link can escape.
type outputDirectory struct {
	study         string // the path of the running study from the directory
	root          *os.Root
	lock          *flock.Flock
	writer        atomicfile.Writer
	manifest      manifest
	savedManifest []byte // the manifest as it is on disk
}

// openDirectory creates dir if necessary, and waits for its lock.
func openDirectory(ctx context.Context, dir string) (*outputDirectory, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	lock, err := acquireLock(ctx, root)
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	d := &outputDirectory{root: root, lock: lock, writer: atomicfile.Writer{Root: root, TempDir: tempDir, Mode: 0o600}}
	if err := d.loadState(); err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

func acquireLock(ctx context.Context, root *os.Root) (*flock.Flock, error) {
	if err := root.Mkdir(stateDir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if info, err := root.Lstat(stateDir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s in it is not a directory: move or delete it", stateDir)
	}
	// flock bypasses root, so it may open only a file that root has created.
	file, err := root.OpenFile(lockFile, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, lockTimeout, errLockTimeout)
	defer cancel()
	lock := flock.New(filepath.Join(root.Name(), lockFile), flock.SetFlag(os.O_RDWR))
	return lock, filelock.Wait(ctx, lock.TryLockContext, lockPollInterval)
}

// loadState reads the manifest, and removes the temporary files of a killed run.
func (d *outputDirectory) loadState() (err error) {
	if err := d.root.RemoveAll(tempDir); err != nil {
		return err
	}
	d.savedManifest, err = d.root.ReadFile(manifestFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if d.manifest, err = parseManifest(d.savedManifest); err != nil {
		return err
	}
	if err := d.ignoreStateDir(); err != nil {
		return err
	}
	return d.makePrivateIfEmpty()
}

func (d *outputDirectory) close() {
	_ = d.root.RemoveAll(tempDir) // the next run tries again
	_ = d.lock.Close()
	_ = d.root.Close()
}

// displayPath returns the path of a file as messages show it.
func (d *outputDirectory) displayPath(name string) string { return filepath.Join(d.root.Name(), name) }

// saveManifest replaces the manifest on disk if m differs from it.
func (d *outputDirectory) saveManifest(m manifest) error {
	text := m.encode()
	if bytes.Equal(text, d.savedManifest) {
		return nil
	}
	if err := d.writeFile(manifestFile, text); err != nil {
		return fmt.Errorf("cannot write %s: %w", d.displayPath(manifestFile), err)
	}
	d.savedManifest = text
	return nil
}

// writeFile replaces a file atomically.
func (d *outputDirectory) writeFile(name string, content []byte) error {
	r, err := d.renderTemp(context.Background(), newStaticFile(name, content))
	if err != nil {
		return err
	}
	return d.commitTemp(r.tempPath, name)
}

// newStaticFile returns a File with the given content.
func newStaticFile(name string, content []byte) File {
	return File{Path: name, Source: cache.Sum(content), Write: atomicfile.Bytes(content)}
}

// renderTemp writes file under a temporary name.
func (d *outputDirectory) renderTemp(ctx context.Context, file File) (result, error) {
	if err := d.root.MkdirAll(tempDir, 0o700); err != nil {
		return result{}, err
	}
	m := &digestWriter{hash: cache.NewHasher()}
	tempPath, err := d.writer.WriteTemp(ctx, func(out io.Writer) error {
		w := bufio.NewWriterSize(io.MultiWriter(out, m), 64<<10)
		if err := file.Write(w); err != nil {
			return err
		}
		return w.Flush()
	})
	if err != nil {
		return result{}, err
	}
	e := entry{study: file.study, path: file.Path, source: file.Source, content: m.hash.Digest(), size: m.size}
	d.setModTimeTag(tempPath, e.content)
	return result{entry: e, tempPath: tempPath}, nil
}

func (d *outputDirectory) commitTemp(tempPath, name string) error {
	if err := d.root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	return d.writer.Commit(tempPath, name)
}

// A digestWriter hashes and counts the bytes written to it.
type digestWriter struct {
	hash *cache.Hasher
	size int64
}

func (m *digestWriter) Write(b []byte) (int, error) {
	m.size += int64(len(b))
	return m.hash.Write(b)
}
