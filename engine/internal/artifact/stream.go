package artifact

import (
	"errors"
	"io"
	"weak"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/stages/data"
)

const (
	// minStreamedRows is the row count from which a column is written and read in batches. Its blob is then a file.
	minStreamedRows = 2048
	// maxEagerBytes is the size up to which a table is always in memory, where tasks share it.
	maxEagerBytes = 8 << 20
)

// findStreamingBackend returns nil if a column of rowCount rows is not streamed.
func (s *Store) findStreamingBackend(rowCount int) *cache.Store {
	if local, ok := s.Backend.(*cache.Store); ok && rowCount >= minStreamedRows {
		return local
	}
	return nil
}

// openColumn returns the lazy column in b. The backend verifies the entire blob first.
func (s *Store) openColumn(backend *cache.Store, b Blob, rowCount int) (*data.Column, error) {
	if column := findColumn(&s.lazyColumns, b.Digest); column != nil {
		return column, nil
	}
	column, err := data.OpenColumn(b.Name, blobReader{backend, b.Digest}, b.Size, rowCount, b.IsDictionaryEncoded)
	if err == nil {
		s.lazyColumns.Store(b.Digest, weak.Make(column))
	}
	return column, err
}

// putColumn stores a column in batches, and returns its blob and the lazy column that reads it.
func (s *Session) putColumn(backend *cache.Store, column *data.Column) (Blob, *data.Column, error) {
	b := Blob{Name: column.Name}
	var err error
	b.Digest, err = backend.PutStream(func(w io.Writer) (err error) {
		b.Size, err = data.WriteColumn(s.Workers.Context(), w, column)
		return err
	})
	if err != nil {
		return Blob{}, nil, err
	}
	stored := data.ReopenColumn(column, blobReader{backend, b.Digest}, b.Size)
	s.lazyColumns.Store(b.Digest, weak.Make(stored))
	return b, stored, nil
}

type blobReader struct {
	backend *cache.Store
	digest  cache.Digest
}

func (r blobReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.backend.ReadAt(r.digest, p, offset)
	if errors.Is(err, cache.ErrMiss) {
		err = &MissingBlobError{r.digest}
	}
	return n, err
}
