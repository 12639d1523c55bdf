// Package parquet reads Parquet files. Only the selected columns are decoded.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/phenoloom/phenoloom/internal/typeinfer"
)

// These limits bound the memory and time spent on a corrupt or malicious file.
const (
	maxBytes     = 32 << 30 // of decompressed cell text
	maxPageBytes = 1 << 30
	maxRows      = math.MaxInt32
)

var errTooLarge = fmt.Errorf("the file exceeds the limit of %d rows or %d GiB after decompression, or has very long strings; "+
	"split it, or list fewer `columns`", maxRows, maxBytes>>30)

// A File is an open Parquet file.
type File struct {
	Names    []string
	RowCount int

	file        *parquet.File
	annotations map[string]annotation // by stored name
	index       *rangeIndex           // if set, it is the last column
}

// Open reads the file's metadata.
func Open(r io.ReaderAt, size int64) (_ *File, err error) {
	defer recoverAsError(&err)
	file, err := parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, newCorruptionError(err)
	}
	f := &File{file: file}
	for _, group := range file.Metadata().RowGroups {
		if group.NumRows < 0 || group.NumRows > int64(maxRows-f.RowCount) {
			return nil, errTooLarge
		}
		f.RowCount += int(group.NumRows)
	}
	seen := map[string]bool{}
	for _, column := range file.Root().Columns() {
		name := strings.TrimSpace(column.Name())
		if name == "" || seen[name] {
			return nil, fmt.Errorf("column %d has an empty or duplicate name %q; write the file with distinct names", len(f.Names)+1, name)
		}
		f.Names, seen[name] = append(f.Names, name), true
	}
	switch {
	case len(f.Names) == 0:
		return nil, errors.New("the file has no columns")
	case len(f.Names) > typeinfer.MaxColumns:
		return nil, fmt.Errorf("the file has %d columns, and the limit is %d", len(f.Names), typeinfer.MaxColumns)
	}
	return f, f.readMetadata()
}

// IsTextColumn reports whether the column at index has a string type.
func (f *File) IsTextColumn(index int) bool {
	stored := f.file.Root().Columns()
	return index < len(stored) && stored[index].Leaf() && isText(stored[index].Type())
}

func newCorruptionError(err error) error {
	return fmt.Errorf("the Parquet file is corrupt, truncated or encrypted (%w); write or copy it again", err)
}

// recoverAsError converts a panic to an error, since parquet-go does not validate all lengths in a file.
func recoverAsError(err *error) {
	if p := recover(); p != nil {
		*err = newCorruptionError(fmt.Errorf("%v", p))
	}
}
