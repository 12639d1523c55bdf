package statfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// The SAS transport format, versions 5 and 8, is a sequence of 80-byte records.
// See SAS's technical paper TS-140, and its counterpart for version 8.
const (
	xportRecordSize = 80
	xportPrefix     = "HEADER RECORD*******"
)

func isXPORT(magic []byte) bool { return bytes.HasPrefix(magic, []byte(xportPrefix+"LIB")) }

// readXPORTHeader returns the name of a header record, and the text of its numeric fields.
func readXPORTHeader(c *cursor) (name, fields string) {
	header := c.readRecord(xportRecordSize)
	require(bytes.HasPrefix(header.bytes, []byte(xportPrefix)), "expected a header record at byte %d", c.offset-xportRecordSize)
	return header.textAt(20, 8), string(header.slice(48, 32))
}

func parseDigits(field string) int {
	n, err := strconv.Atoi(strings.TrimSpace(field))
	require(err == nil && n >= 0, "%w", errTruncated)
	return n
}

func parseXPORT(f *File, c *cursor) {
	c.order = binary.BigEndian
	f.setEncoding("utf-8") // the format declares none
	library, _ := readXPORTHeader(c)
	c.seek(3 * xportRecordSize)
	_, fields := readXPORTHeader(c)
	descriptorSize := parseDigits(fields[26:30])
	c.seek(7 * xportRecordSize)
	_, fields = readXPORTHeader(c)
	var displayFormats []string
	for range requireVariableCount(parseDigits(fields[4:10])) {
		descriptor := c.readRecord(descriptorSize)
		v := Variable{Name: descriptor.textAt(8, 8), Label: descriptor.textAt(16, 40), offset: f.rowSize, width: descriptor.uintAt(4, 2)}
		if library != "LIBRARY" {
			v.Name = cmp.Or(descriptor.textAt(88, 32), v.Name)
		}
		if descriptor.uintAt(0, 2) == 2 {
			v.Type, v.decodeText = Text, trimPadding
		} else {
			require(v.width >= 2 && v.width <= 8, "the numeric variable %s has %d bytes", v.Name, v.width)
			v.decodeNumber = decodeIBMFloat
		}
		f.Variables, f.rowSize, displayFormats = append(f.Variables, v), f.rowSize+v.width, append(displayFormats, descriptor.textAt(56, 8))
	}
	for {
		c.seek(int64(roundUp(int(c.offset), xportRecordSize)))
		name, fields := readXPORTHeader(c)
		if strings.HasPrefix(name, "OBS") {
			break
		}
		require(name == "LABELV8" || name == "LABELV9", "it has the unknown section %q", name)
		readXPORTLabels(f, c, parseDigits(fields[:5]), name == "LABELV9", displayFormats)
	}
	for i, format := range displayFormats {
		f.Variables[i].applySASFormat(format)
	}
	require(f.rowSize > 0 && f.rowSize <= MaxRowBytes, "its rows have %d bytes, and the limit is %d", f.rowSize, MaxRowBytes)
	start := c.offset
	f.RowCount = countXPORTRows(c, f.rowSize)
	f.scanRows = func(yield func([]byte) bool) {
		rejectSecondMember(c, start)
		c.scanFixedRows(start, f.rowSize, yield)
	}
}

// readXPORTLabels reads the labels of more than 40 bytes and, if hasFormats is set, the format names of more than 8.
func readXPORTLabels(f *File, c *cursor, count int, hasFormats bool, displayFormats []string) {
	for range count {
		index, nameSize, labelSize := c.readUint(2)-1, c.readUint(2), c.readUint(2)
		require(index >= 0 && index < len(f.Variables), "%w", errTruncated)
		var formatSize, informatSize int
		if hasFormats {
			formatSize, informatSize = c.readUint(2), c.readUint(2)
		}
		texts := c.readRecord(nameSize + labelSize + formatSize + informatSize)
		f.Variables[index].Label = texts.textAt(nameSize, labelSize)
		displayFormats[index] = cmp.Or(texts.textAt(nameSize+labelSize, formatSize), displayFormats[index])
	}
}

// countXPORTRows derives the row count from the size of the file, whose last record is padded with blanks.
func countXPORTRows(c *cursor, rowSize int) int {
	size := int(c.remaining())
	require(size%xportRecordSize == 0, "%w", errTruncated)
	c.seek(c.size - int64(min(size, xportRecordSize-1)))
	tail := c.read(int(c.remaining()))
	unpaddedSize := size - len(tail) + len(bytes.TrimRight(tail, " "))
	require(roundUp(unpaddedSize, rowSize) <= size, "%w", errTruncated)
	return roundUp(unpaddedSize, rowSize) / rowSize
}

// rejectSecondMember rejects a file with several data sets, whose headers would be read as rows.
func rejectSecondMember(c *cursor, start int64) {
	c.scanFixedRows(start, xportRecordSize, func(r []byte) bool {
		if bytes.HasPrefix(r, []byte(xportPrefix+"MEMB")) {
			require(false, "it contains several data sets; export each to a file of its own")
		}
		return true
	})
}

// decodeIBMFloat decodes a possibly truncated IBM hexadecimal floating-point number: a sign bit,
// a power of 16 with a bias of 64, and a 56-bit fraction. Without a fraction, it is 0 or a missing value.
func decodeIBMFloat(cell []byte) float64 {
	var padded [8]byte
	copy(padded[1:], cell[1:])
	fraction := binary.BigEndian.Uint64(padded[:])
	if first := cell[0]; fraction == 0 && (first == '.' || first == '_' || 'A' <= first && first <= 'Z') {
		return math.NaN()
	}
	// Excess bits are truncated, as SAS does.
	excessBits := max(bits.Len64(fraction)-53, 0)
	value := math.Ldexp(float64(fraction>>excessBits), 4*(int(cell[0]&0x7f)-64)-56+excessBits)
	if cell[0]&0x80 != 0 {
		return -value
	}
	return value
}
