package spill

import (
	"sync"

	"github.com/phenoloom/phenoloom/internal/column"
)

// A ColumnBuilder assembles a lazy column from batches that have the same name, kind and levels.
type ColumnBuilder struct {
	once   sync.Once
	header column.Column
	values *Sequence[float64]
	codes  *Sequence[int32]
}

// NewColumnBuilder returns a builder that keeps its cells in store.
func NewColumnBuilder(store *Store) *ColumnBuilder {
	return &ColumnBuilder{values: NewSequence[float64](store), codes: NewSequence[int32](store)}
}

// Add copies a batch, which position orders among the others. It is safe for concurrent use.
func (b *ColumnBuilder) Add(position int, batch *column.Column) error {
	b.once.Do(func() { b.header = *batch.Header() })
	if batch.Kind.IsDictionaryEncoded() {
		return b.codes.Add(position, batch.Codes)
	}
	return b.values.Add(position, batch.Values)
}

// Build returns the column, which is valid until the store is closed. It is called once, after the last Add.
func (b *ColumnBuilder) Build() *column.Column {
	if b.header.Kind.IsDictionaryEncoded() {
		return b.header.WithReader(b.codes.Seal(), func(start int, batch *column.Column) error { return b.codes.Read(start, batch.Codes) })
	}
	return b.header.WithReader(b.values.Seal(), func(start int, batch *column.Column) error { return b.values.Read(start, batch.Values) })
}
