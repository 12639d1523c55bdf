package cache

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/phenoloom/phenoloom/internal/atomicfile"
)

// PutFile streams an artifact of any size from r into a file. Nothing is stored if r fails.
func (s *Store) PutFile(r io.Reader) (Digest, error) {
	return s.PutStream(func(w io.Writer) error {
		_, err := io.Copy(w, r)
		return err
	})
}

// PutStream is like [Store.PutFile] for the bytes that write produces.
func (s *Store) PutStream(write func(io.Writer) error) (Digest, error) {
	if err := s.dir.create(); err != nil {
		return Digest{}, s.dir.wrapWriteError(err)
	}
	hasher := NewHasher()
	tempPath, err := s.dir.writeTemp(func(w io.Writer) error { return write(io.MultiWriter(hasher, w)) })
	d := hasher.Digest()
	if err == nil {
		err = s.dir.commit(tempPath, s.FilePath(d))
	}
	if err == nil {
		s.verifications.Store(d, func() error { return nil })
	}
	return d, s.dir.wrapWriteError(err)
}

// ReadAt fills p from the given offset of an artifact above 4 KiB, or returns [ErrMiss].
// The first call verifies the entire artifact, unless this Store wrote it.
func (s *Store) ReadAt(d Digest, p []byte, offset int64) (n int, err error) {
	verify, found := s.verifications.Load(d)
	if !found {
		verify, _ = s.verifications.LoadOrStore(d, sync.OnceValue(func() error { return s.verifyBlob(d) }))
	}
	if err := verify.(func() error)(); err != nil {
		s.verifications.Delete(d)
		return 0, err
	}
	err = s.accessBlob(d, func(file *os.File) (err error) {
		n, err = file.ReadAt(p, offset)
		return err
	})
	return n, err
}

func (s *Store) verifyBlob(d Digest) error {
	s.accessed.add(artifactKey(d))
	hasher := NewHasher()
	err := s.accessBlob(d, func(file *os.File) error {
		_, err := io.Copy(hasher, file)
		return err
	})
	if err != nil || hasher.Digest() == d {
		return err
	}
	return s.deleteCorruptBlob(d)
}

// accessBlob calls read with the open file of an artifact, so that a reader of many artifacts holds no descriptors.
func (s *Store) accessBlob(d Digest, read func(*os.File) error) error {
	file, err := os.Open(s.dir.blobPath(d))
	if err == nil {
		defer file.Close()
		err = read(file)
	}
	return s.wrapReadError(err)
}

func (s *Store) wrapReadError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return ErrMiss
	}
	return fmt.Errorf("cannot read the cache %s: %w", s.dir.path, err)
}

// FilePath returns the path of an artifact stored by [Store.PutFile]. The caller must verify the
// file's content.
func (s *Store) FilePath(d Digest) string {
	s.accessed.add(artifactKey(d))
	return s.dir.blobPath(d)
}

func (dir *directory) blobPath(d Digest) string { return dir.join(blobDir, d.String()) }

// readBlob reads and verifies the file of a large artifact.
func (s *Store) readBlob(d Digest) ([]byte, error) {
	content, err := os.ReadFile(s.dir.blobPath(d))
	if err != nil {
		return nil, s.wrapReadError(err)
	} else if Sum(content) != d {
		return nil, s.deleteCorruptBlob(d)
	}
	return content, nil
}

func (s *Store) deleteCorruptBlob(d Digest) error {
	if err := ignoreNotExist(os.Remove(s.dir.blobPath(d))); err != nil {
		return s.dir.wrapWriteError(err)
	}
	return s.reportCorruption("artifact", d)
}

// putBlob stores content, whose digest is d, unless a valid copy exists.
func (dir *directory) putBlob(d Digest, content []byte) error {
	path := dir.blobPath(d)
	if err := dir.create(); err != nil || fileEquals(path, content) {
		return dir.wrapWriteError(err)
	}
	// On Windows the rename fails while another process reads the identical copy that it just wrote.
	if err := dir.writeFile(path, content); err != nil && !fileEquals(path, content) {
		return dir.wrapWriteError(err)
	}
	return nil
}

// writeFile replaces the file at path atomically. It does not sync: a file torn by a power failure
// fails its checksum.
func (dir *directory) writeFile(path string, content []byte) error {
	tempPath, err := dir.writeTemp(atomicfile.Bytes(content))
	if err != nil {
		return err
	}
	return dir.commit(tempPath, path)
}

func fileEquals(path string, content []byte) bool {
	stored, err := os.ReadFile(path)
	return err == nil && bytes.Equal(stored, content)
}

func fileExists(path string) (bool, error) {
	_, err := os.Stat(path)
	return err == nil, ignoreNotExist(err)
}
