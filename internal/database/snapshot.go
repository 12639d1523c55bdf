package database

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/phenoloom/phenoloom/internal/column"
)

// A Snapshot is a result whose rows are sorted by their cells from left to right, so that the server's order has no effect.
type Snapshot struct {
	// Names and Columns include the columns that were not fetched, which have no cells.
	Names    []string
	Columns  []Column
	RowCount int
}

// A Column holds dictionary-encoded text. NULL is empty.
type Column struct {
	// Kind is that of the declared type, or text.
	Kind column.Kind
	// IsString is set if the declared type is a string type.
	IsString bool
	// Levels is sorted: numbers by value, then other text by its bytes.
	Levels []string
	Codes  []int32
}

// WriteTo writes an encoding that identifies the names, types and cells of the fetched columns.
func (s *Snapshot) WriteTo(w io.Writer) (size int64, err error) {
	var buffer []byte
	for i, c := range s.Columns {
		if c.Codes == nil {
			continue
		}
		buffer = fmt.Appendf(buffer[:0], "%q %v %t %d %d\n", s.Names[i], c.Kind, c.IsString, len(c.Levels), len(c.Codes))
		for _, level := range c.Levels {
			buffer = append(binary.AppendUvarint(buffer, uint64(len(level))), level...)
		}
		for _, code := range c.Codes {
			buffer = binary.AppendUvarint(buffer, uint64(code))
		}
		n, err := w.Write(buffer)
		if size += int64(n); err != nil {
			return size, err
		}
	}
	return size, nil
}

type snapshotBuilder struct {
	*Snapshot
	fetched             []*Column
	names               []string // of fetched
	dictionaries        []map[string]int32
	usedBytes, maxBytes int64
}

func newSnapshotBuilder(s *Snapshot, isSelected []bool, maxBytes int64) *snapshotBuilder {
	b := &snapshotBuilder{Snapshot: s, maxBytes: cmp.Or(maxBytes, math.MaxInt64)}
	for i := range s.Columns {
		if isSelected[i] {
			s.Columns[i].Codes = []int32{}
			b.fetched, b.names = append(b.fetched, &s.Columns[i]), append(b.names, s.Names[i])
			b.dictionaries = append(b.dictionaries, map[string]int32{})
		}
	}
	return b
}

func (b *snapshotBuilder) appendRow(cells [][]byte) error {
	// These include spare capacity, and the buffers of sortRows.
	const bytesPerRow, bytesPerCell, bytesPerLevel = 12, 6, 80
	for i, c := range b.fetched {
		code, isKnown := b.dictionaries[i][string(cells[i])]
		if !isKnown {
			level := string(cells[i])
			if !utf8.ValidString(level) {
				return fmt.Errorf("column %q has text that is not valid UTF-8", b.names[i])
			}
			code, c.Levels = int32(len(c.Levels)), append(c.Levels, level)
			b.dictionaries[i][level] = code
			b.usedBytes += bytesPerLevel + int64(len(level))
		}
		c.Codes = append(c.Codes, code)
	}
	b.RowCount++
	if b.usedBytes += bytesPerRow + bytesPerCell*int64(len(cells)); b.usedBytes > b.maxBytes || b.RowCount == math.MaxInt32 {
		return fmt.Errorf("the result exceeds the memory budget of %s; fetch less with `columns` and `where`, or raise --memory", humanize.Bytes(uint64(b.maxBytes)))
	}
	return nil
}

// sortRows is a radix sort with one stable counting pass per column, from right to left.
func (b *snapshotBuilder) sortRows() {
	b.dictionaries = nil
	order, buffer := make([]int32, b.RowCount), make([]int32, b.RowCount)
	for row := range order {
		order[row] = int32(row)
	}
	for _, c := range slices.Backward(b.fetched) {
		c.sortLevels()
		offsets := make([]int32, len(c.Levels)+1)
		for _, code := range c.Codes {
			offsets[code+1]++
		}
		for code := range c.Levels {
			offsets[code+1] += offsets[code]
		}
		for _, row := range order {
			buffer[offsets[c.Codes[row]]] = row
			offsets[c.Codes[row]]++
		}
		order, buffer = buffer, order
	}
	for _, c := range b.fetched {
		for i, row := range order {
			buffer[i] = c.Codes[row]
		}
		c.Codes, buffer = buffer, c.Codes
	}
}

func (c *Column) sortLevels() {
	type entry struct {
		value float64 // +Inf unless text is a number
		text  string
		code  int32
	}
	entries := make([]entry, len(c.Levels))
	for code, level := range c.Levels {
		value, err := strconv.ParseFloat(level, 64)
		if err != nil {
			value = math.Inf(1)
		}
		entries[code] = entry{value, level, int32(code)}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if order := cmp.Compare(a.value, b.value); order != 0 {
			return order
		}
		return strings.Compare(a.text, b.text)
	})
	ranks := make([]int32, len(entries))
	for rank, e := range entries {
		c.Levels[rank], ranks[e.code] = e.text, int32(rank)
	}
	for row, code := range c.Codes {
		c.Codes[row] = ranks[code]
	}
}
