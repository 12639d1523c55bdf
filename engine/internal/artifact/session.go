package artifact

import (
	"errors"
	"reflect"
	"slices"
	"sync"
	"weak"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/stages/data"
)

// A Session is one task's access to a [Store]. The columns that it loads or saves stay in memory,
// where other sessions share them, for as long as it is reachable.
type Session struct {
	*Store
	Workers parallel.Workers
	// LoadsLazily makes LoadTable return lazy columns for a large table that is not in memory.
	LoadsLazily bool

	mu          sync.Mutex
	blobOf      map[*data.Column]Blob // avoids encoding a loaded column again
	loadedBytes int64
	saved       []*data.Column
}

// NewSession returns a session that encodes and decodes columns on workers.
func (s *Store) NewSession(workers parallel.Workers) *Session {
	return &Session{Store: s, Workers: workers, blobOf: map[*data.Column]Blob{}}
}

// Load returns the entire value of a, which has the given Go type, in a session of its own.
func (s *Store) Load(a *Artifact, goType reflect.Type) (data.Value, error) {
	return s.NewSession(parallel.Workers{}).Load(a, goType)
}

// LoadedBytes returns the encoded size of all that the session has loaded.
func (s *Session) LoadedBytes() int64 { return s.loadedBytes }

// SavedColumns returns the columns that the session has encoded.
func (s *Session) SavedColumns() []*data.Column { return s.saved }

// Reset releases all that the session has loaded and saved.
func (s *Session) Reset() { s.blobOf, s.saved, s.loadedBytes = map[*data.Column]Blob{}, nil, 0 }

func findColumn(columns *sync.Map, digest cache.Digest) *data.Column {
	if pointer, ok := columns.Load(digest); ok {
		return pointer.(weak.Pointer[data.Column]).Value()
	}
	return nil
}

// LoadColumn returns the column in b, in memory.
func (s *Session) LoadColumn(b Blob) (*data.Column, error) { return s.loadColumn(b, 0, false) }

// loadColumn returns the column in b. rowCount is 0 if it is unknown.
func (s *Session) loadColumn(b Blob, rowCount int, mayBeLazy bool) (column *data.Column, err error) {
	if column = findColumn(&s.decodedColumns, b.Digest); column == nil {
		if column, err = s.readColumn(b, rowCount, mayBeLazy); err != nil {
			return nil, err
		}
	}
	renamed := column.WithName(b.Name)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.blobOf[column], s.blobOf[renamed], s.loadedBytes = b, b, s.loadedBytes+b.Size
	return renamed, nil
}

func (s *Session) readColumn(b Blob, rowCount int, mayBeLazy bool) (column *data.Column, err error) {
	if backend := s.findStreamingBackend(rowCount); backend != nil {
		if column, err = s.openColumn(backend, b, rowCount); err != nil || mayBeLazy {
			return column, err
		}
		column, err = column.Load(s.Workers)
	} else {
		var content []byte
		if content, err = s.GetBlob(b); err == nil {
			column, err = data.DecodeColumn(b.Name, content)
		}
	}
	if err == nil {
		s.decodedColumns.Store(b.Digest, weak.Make(column))
	}
	return column, err
}

// listTableBlobs returns the blobs of the index, the subject and those of the named columns that a has.
func listTableBlobs(a *Artifact, names []string) []Blob {
	blobs := []Blob{a.Index, a.Subject}
	for _, name := range names {
		if b := a.Column(name); b.IsStored() {
			blobs = append(blobs, b)
		}
	}
	return blobs
}

// TableBytes returns the encoded size of the table that [Session.LoadTable] returns.
func (a *Artifact) TableBytes(names []string) (size int64) {
	for _, b := range listTableBlobs(a, names) {
		size += b.Size
	}
	return size
}

// LoadTable returns the table in a with those of the named columns that it has, in the order of names.
func (s *Session) LoadTable(a *Artifact, names []string) (*data.Table, error) {
	blobs, isLazy := listTableBlobs(a, names), s.LoadsLazily && a.TableBytes(names) > maxEagerBytes
	columns := make([]*data.Column, len(blobs))
	err := s.forEachColumn(len(blobs), a.RowCount, func(i int) (err error) {
		if blobs[i].IsStored() {
			columns[i], err = s.loadColumn(blobs[i], a.RowCount, isLazy || i == 0)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	table := &data.Table{Len: a.RowCount, Subject: columns[1], Columns: columns[2:]}
	if columns[0] == nil {
		return table, nil
	}
	table.Index = make([]int32, a.RowCount)
	return table, columns[0].Scan(s.Workers, func(start int, batch *data.Column) error {
		for i, position := range batch.Values {
			table.Index[start+i] = int32(position)
		}
		return nil
	})
}

// forEachColumn calls process with each column index, in parallel unless the table is small.
func (s *Session) forEachColumn(columnCount, rowCount int, process func(i int) error) error {
	const cellsPerChunk = 50_000
	errs := make([]error, columnCount)
	err := s.Workers.For(columnCount, 1+cellsPerChunk/(rowCount+1), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			errs[i] = process(i)
		}
	})
	return errors.Join(err, errors.Join(errs...))
}

// Load returns the entire value of a, which has the given Go type.
func (s *Session) Load(a *Artifact, goType reflect.Type) (data.Value, error) {
	if a.IsTable() {
		return s.LoadTable(a, a.ColumnNames())
	}
	content, err := s.GetBlob(a.Body)
	if err != nil {
		return nil, err
	}
	s.loadedBytes += a.Body.Size
	value := reflect.New(goType.Elem()).Interface().(data.Value)
	return value, data.Decode(content, value)
}

func (s *Session) saveColumn(column *data.Column) (_ Blob, err error) {
	s.mu.Lock()
	b, loaded := s.blobOf[column]
	s.mu.Unlock()
	if loaded {
		return b, nil
	}
	var stored *data.Column // lazy, if the column is streamed
	if backend := s.findStreamingBackend(column.Len()); backend != nil {
		b, stored, err = s.putColumn(backend, column)
	} else if column, err = column.Load(s.Workers); err == nil {
		b, err = s.PutBlob(column.Name, data.EncodeColumn(column))
	}
	if err != nil {
		return Blob{}, err
	}
	if b.IsDictionaryEncoded = column.Kind.IsDictionaryEncoded(); column.Lazy == nil {
		stored = column
		s.decodedColumns.Store(b.Digest, weak.Make(column))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.saved = append(s.saved, stored)
	return b, nil
}

// Save stores a value.
func (s *Session) Save(value data.Value) (*Artifact, error) {
	table, isTable := value.(*data.Table)
	if !isTable {
		content, err := data.Encode(value)
		if err != nil {
			return nil, err
		}
		body, err := s.PutBlob("", content)
		return &Artifact{Body: body}, err
	}
	err := table.Validate()
	if size := table.LazyBytes(); err == nil && size > 0 && size <= maxEagerBytes {
		table, err = table.Load(s.Workers)
	}
	if err != nil {
		return nil, err
	}
	columns := slices.Concat([]*data.Column{nil, table.Subject}, table.Columns)
	if table.Index != nil {
		columns[0] = table.RowNumbers("", -1)
	}
	blobs := make([]Blob, len(columns))
	err = s.forEachColumn(len(columns), table.Len, func(i int) (err error) {
		if columns[i] != nil {
			blobs[i], err = s.saveColumn(columns[i])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	hasDuplicates, err := table.HasDuplicateSubjects(s.Workers)
	return &Artifact{RowCount: table.Len, Index: blobs[0], Subject: blobs[1], HasDuplicateSubjects: hasDuplicates, Columns: blobs[2:]}, err
}
