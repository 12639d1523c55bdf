// Package atomicfile writes a file under a temporary name and then renames it, so that readers see
// either the old content or the new. It does not call fsync.
package atomicfile

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteFile atomically replaces the file at path with the output of write.
func WriteFile(ctx context.Context, path string, mode fs.FileMode, write func(io.Writer) error) error {
	w := Writer{TempDir: filepath.Dir(path), Mode: mode}
	tempPath, err := w.WriteTemp(ctx, write)
	if err == nil {
		err = w.Commit(tempPath, path)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == tempPath {
		err = pathErr.Err
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// Bytes returns a write function that outputs content.
func Bytes(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

// A Writer performs the two steps of an atomic write separately. It creates no directories.
type Writer struct {
	Root    *os.Root // if not nil, all paths are resolved inside Root
	TempDir string   // must be on the same file system as the destination
	Mode    fs.FileMode
}

// WriteTemp writes the output of write to a new file in TempDir and returns its path.
// On error, including cancellation of ctx, it removes the file.
func (w Writer) WriteTemp(ctx context.Context, write func(io.Writer) error) (tempPath string, err error) {
	openFile, remove := os.OpenFile, os.Remove
	if w.Root != nil {
		openFile, remove = w.Root.OpenFile, w.Root.Remove
	}
	tempPath = filepath.Join(w.TempDir, ".phenoloom-"+rand.Text())
	file, err := openFile(tempPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, w.Mode)
	if err != nil {
		return tempPath, err
	}
	err = write(contextWriter{ctx, file})
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		_ = remove(tempPath)
	}
	return tempPath, err
}

// Commit renames tempPath to path. On error it removes tempPath.
func (w Writer) Commit(tempPath, path string) error {
	rename, remove := os.Rename, os.Remove
	if w.Root != nil {
		rename, remove = w.Root.Rename, w.Root.Remove
	}
	err := rename(tempPath, path)
	if err != nil {
		_ = remove(tempPath)
	}
	return ExplainInUse(err)
}

// A contextWriter fails once ctx is done.
type contextWriter struct {
	ctx context.Context
	w   io.Writer
}

func (c contextWriter) Write(b []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.w.Write(b)
}
