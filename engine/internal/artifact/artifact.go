// Package artifact converts between values and content-addressed blobs in a cache backend.
package artifact

import (
	"slices"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// An Artifact describes a stored value. A table is stored by column, so that a task keys and loads
// only the columns that it reads, and an unchanged column is stored once.
type Artifact struct {
	_ struct{} `cbor:",toarray"`
	// Body holds a value that is not a table.
	Body Blob

	RowCount             int
	Index, Subject       Blob
	HasDuplicateSubjects bool
	Columns              []Blob
}

// A Blob identifies stored bytes. The zero Blob identifies nothing.
type Blob struct {
	_                   struct{} `cbor:",toarray"`
	Name                string
	Digest              cache.Digest
	Size                int64
	IsDictionaryEncoded bool
}

// IsStored reports whether b is not the zero Blob.
func (b Blob) IsStored() bool { return b.Size > 0 }

// IsTable reports whether a is non-nil and describes a table.
func (a *Artifact) IsTable() bool { return a != nil && !a.Body.IsStored() }

// Column returns the named column, or the zero Blob. The subject is not a column, and a may be nil.
func (a *Artifact) Column(name string) Blob {
	if a != nil {
		if i := a.ColumnIndex(name); i >= 0 {
			return a.Columns[i]
		}
	}
	return Blob{}
}

// ColumnIndex returns the index of the named column, or -1.
func (a *Artifact) ColumnIndex(name string) int {
	return slices.IndexFunc(a.Columns, func(b Blob) bool { return b.Name == name })
}

// ColumnNames returns the names of the columns, in order.
func (a *Artifact) ColumnNames() []string {
	names := make([]string, len(a.Columns))
	for i, b := range a.Columns {
		names[i] = b.Name
	}
	return names
}

// Blobs yields the stored blobs of a, which may be nil.
func (a *Artifact) Blobs(yield func(Blob) bool) {
	if a == nil {
		return
	}
	for _, group := range [][]Blob{{a.Body, a.Index, a.Subject}, a.Columns} {
		for _, b := range group {
			if b.IsStored() && !yield(b) {
				return
			}
		}
	}
}

// An Entry is the value that the cache stores under a task's key.
type Entry struct {
	_                 struct{} `cbor:",toarray"`
	Outputs           []*Artifact
	Metrics           []stages.Metric
	Warnings          []figure.Text
	FitFailure        figure.Text
	ObservationDigest []byte
}

// keyVersion is incremented when the encoding of entries or artifacts changes, which invalidates all keys.
const keyVersion = "2"

// NewKey returns the cache key of v within a namespace.
func NewKey[T any](namespace string, v T) cache.Key {
	return cache.Key(cache.Sum(append([]byte(keyVersion+" "+namespace+"\x00"), MustEncode(v)...)))
}

// MustEncode is [data.Encode] for the engine's own types, which always encode.
func MustEncode[T any](v T) []byte {
	encoded, err := data.Encode(v)
	if err != nil {
		panic(err)
	}
	return encoded
}
