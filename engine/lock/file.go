package lock

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/phenoloom/phenoloom/internal/atomicfile"
	"github.com/phenoloom/phenoloom/internal/version"
	"github.com/phenoloom/phenoloom/schema"
)

// maxFileBytes is far above the lock of a study with [schema.MaxSteps] steps.
const maxFileBytes = 64 << 20

// DefaultPath returns the path of a study's lock: study.lock for study.yaml.
func DefaultPath(study string) string {
	if ext := filepath.Ext(study); ext == ".yaml" || ext == ".yml" {
		study = strings.TrimSuffix(study, ext)
	}
	return study + ".lock"
}

// Read reads a lock file.
func Read(path string) (*Lock, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	l, err := Decode(text)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return l, nil
}

func readText(path string) ([]byte, error) {
	if info, err := schema.StatFile(path); err != nil {
		return nil, err
	} else if info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d bytes for a lock", path, maxFileBytes)
	}
	return os.ReadFile(path)
}

// Write writes l to path unless the file is equivalent, and returns the lock that it replaced, if any.
// It never replaces a file that is not a lock or that has a newer format.
func (l *Lock) Write(path string) (replaced *Lock, err error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, l.writeFile(path)
	}
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	old, err := Decode(text)
	switch {
	case err == nil && l.Equivalent(*old):
		return nil, nil
	case errors.Is(err, errNewerFormat), !isLock(text) && len(text) > 0:
		return nil, fmt.Errorf("%s was not overwritten: it %w", path, err)
	}
	return old, l.writeFile(path)
}

// Equivalent reports whether l and old encode to the same bytes. The version field is ignored if l
// was written by a development build.
func (l *Lock) Equivalent(old Lock) bool {
	if l.Phenoloom == version.Development {
		old.Phenoloom = l.Phenoloom
	}
	return bytes.Equal(l.Encode(), old.Encode())
}

func (l *Lock) writeFile(path string) error {
	return atomicfile.WriteFile(context.Background(), path, 0o666, atomicfile.Bytes(l.Encode()))
}
