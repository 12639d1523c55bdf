package statfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// A parseError is the panic value with which a parser rejects a file. The exported functions recover it.
type parseError struct{ error }

// require rejects the file unless condition is true.
func require(condition bool, format string, args ...any) {
	if !condition {
		panic(parseError{fmt.Errorf(format, args...)})
	}
}

func requireNoError(err error) {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errTruncated
	}
	if err != nil {
		panic(parseError{err})
	}
}

var errTruncated = errors.New("it is truncated or corrupt; write or copy it again")

func (f *File) recoverParseError(err *error) {
	switch recovered := recover().(type) {
	case nil:
	case parseError:
		*err = fmt.Errorf("this is %s that cannot be read: %w", f.format.Name, recovered.error)
	default:
		panic(recovered)
	}
}

// A cursor reads a file sequentially, and rejects a read beyond its end before allocating.
type cursor struct {
	file         io.ReaderAt
	size, offset int64
	reader       *bufio.Reader
	order        binary.ByteOrder
}

func newCursor(file io.ReaderAt, size int64) *cursor {
	c := &cursor{file: file, size: size, reader: bufio.NewReaderSize(nil, 64<<10), order: binary.LittleEndian}
	c.seek(0)
	return c
}

func (c *cursor) seek(offset int64) {
	require(offset >= 0 && offset <= c.size, "%w", errTruncated)
	c.offset = offset
	c.reader.Reset(io.NewSectionReader(c.file, offset, c.size-offset))
}

func (c *cursor) remaining() int64 { return c.size - c.offset }

func (c *cursor) readInto(buffer []byte) {
	_, err := io.ReadFull(c.reader, buffer)
	requireNoError(err)
	c.offset += int64(len(buffer))
}

func (c *cursor) read(size int) []byte {
	require(size >= 0 && int64(size) <= c.remaining(), "%w", errTruncated)
	buffer := make([]byte, size)
	c.readInto(buffer)
	return buffer
}

// readUint reads an unsigned integer of up to 8 bytes.
func (c *cursor) readUint(size int) int { return decodeUint(c.read(size), c.order) }

func (c *cursor) readInt32() int { return int(int32(c.readUint(4))) }

func (c *cursor) readRecord(size int) record { return record{c.read(size), c.order} }

// scanFixedRows yields consecutive rows from offset to the end of the file.
func (c *cursor) scanFixedRows(offset int64, rowSize int, yield func([]byte) bool) {
	c.seek(offset)
	for row := make([]byte, rowSize); c.remaining() >= int64(rowSize); {
		if c.readInto(row); !yield(row) {
			return
		}
	}
}

// A record is a byte slice whose fields are accessed by offset, with bounds checks that reject the file.
type record struct {
	bytes []byte
	order binary.ByteOrder
}

func (r record) slice(offset, size int) []byte {
	if offset < 0 || size < 0 || offset > len(r.bytes)-size {
		requireNoError(errTruncated)
	}
	return r.bytes[offset : offset+size]
}

func (r record) uintAt(offset, size int) int { return decodeUint(r.slice(offset, size), r.order) }

func (r record) textAt(offset, size int) string { return string(trimPadding(r.slice(offset, size))) }

// decodeUint returns a negative number if the value does not fit in an int.
func decodeUint(b []byte, order binary.ByteOrder) (value int) {
	for i := range b {
		if order == binary.LittleEndian {
			i = len(b) - 1 - i
		}
		value = value<<8 | int(b[i])
	}
	return value
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
