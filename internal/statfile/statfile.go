// Package statfile reads the data files of SAS (.sas7bdat and .xpt), Stata (.dta) and SPSS (.sav and .zsav).
//
// Each format stores rows of a fixed size, possibly compressed. Its parser reads the metadata, and provides
// a row scanner and a decoder for each variable. [File.ReadColumns] does the rest for all formats.
package statfile

import (
	"io"
	"math"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/phenoloom/phenoloom/internal/charset"
)

// Limits on a file.
const (
	MaxVariables = 40_000
	MaxRowBytes  = 16 << 20
	MaxRows      = math.MaxInt32
)

// MagicSize is the number of leading bytes that [Detect] requires.
const MagicSize = 32

// A Format is one of the supported file formats.
type Format struct {
	// Name describes the format in messages.
	Name  string
	match func(magic []byte) bool
	parse func(f *File, c *cursor)
}

var formats = []Format{
	{"a SAS data set", isSAS7BDAT, parseSAS7BDAT},
	{"a SAS transport file", isXPORT, parseXPORT},
	{"a Stata file", isDTA, parseDTA},
	{"an SPSS file", isSAV, parseSAV},
}

// Detect returns the format of a file that starts with magic, or nil.
func Detect(magic []byte) *Format {
	for i, format := range formats {
		if len(magic) >= MagicSize && format.match(magic) {
			return &formats[i]
		}
	}
	return nil
}

// A File is an open file whose metadata has been read.
type File struct {
	Variables []Variable
	// RowCount is the number of rows, or an estimate if the file does not declare it.
	RowCount int

	format   *Format
	encoding encoding.Encoding
	rowSize  int
	// isRowCountExact is set if a scan that ends before RowCount rows indicates a truncated file.
	isRowCountExact bool
	// scanRows passes each row to yield, which must not retain it, until that returns false.
	scanRows func(yield func(row []byte) bool)
}

// A Variable is one column of a file.
type Variable struct {
	Name, Label string
	Type        Type

	offset, width int // within a row
	// decodeNumber returns NaN for a missing value, and a Date or DateTime as seconds since 1970.
	decodeNumber func(cell []byte) float64
	// decodeText returns the bytes of a Text cell, in the file's encoding and without padding.
	decodeText func(cell []byte) []byte
	// valueLabels and textLabels map the values of a Number or Text variable to their labels.
	valueLabels map[float64]string
	textLabels  map[string]string
}

// Type is the type of a variable.
type Type uint8

// The types. The formats store no time zone.
const (
	Number Type = iota
	Text
	Date
	DateTime
)

// Open reads the metadata of a file. If override is not nil, it replaces the encoding that the file declares.
func (format *Format) Open(r io.ReaderAt, size int64, override encoding.Encoding) (_ *File, err error) {
	f := &File{format: format, encoding: override, isRowCountExact: true}
	defer f.recoverParseError(&err)
	format.parse(f, newCursor(r, size))
	require(len(f.Variables) > 0, "it has no variables")
	require(f.rowSize > 0 && f.rowSize <= MaxRowBytes, "its rows have %d bytes, and the limit is %d", f.rowSize, MaxRowBytes)
	require(f.RowCount >= 0 && f.RowCount <= MaxRows, "it has %d rows, and the limit is %d", f.RowCount, MaxRows)
	for i := range f.Variables {
		v := &f.Variables[i]
		require(v.offset >= 0 && v.width >= 0 && v.offset <= f.rowSize-v.width, "variable %d lies outside its row", i+1)
		v.Name, v.Label = f.toUTF8(v.Name, "a variable name"), f.toUTF8(v.Label, "the label of "+v.Name)
	}
	return f, nil
}

// setEncoding sets the encoding that a file declares, by its name in the WHATWG Encoding Standard, unless it is overridden.
func (f *File) setEncoding(name string) {
	if f.encoding != nil {
		return
	}
	declared, err := charset.Lookup(name)
	require(err == nil, "it declares the unsupported encoding %q; set `encoding`", name)
	f.encoding = declared
}

// toUTF8 decodes text. A final character that a field's width has truncated is dropped.
func (f *File) toUTF8(text, location string) string {
	decoded, err := f.encoding.NewDecoder().String(text)
	for start := max(len(decoded)-utf8.UTFMax+1, 0); start < len(decoded); start++ {
		if f.encoding == charset.UTF8 && start > 0 && decoded[start] >= 0xc0 && !utf8.FullRuneInString(decoded[start:]) && !isASCII(decoded[:start]) {
			decoded = decoded[:start]
		}
	}
	require(err == nil && utf8.ValidString(decoded), "%s is not valid UTF-8; set `encoding`, for example to windows-1252", location)
	return decoded
}

// isASCII distinguishes Latin-1 text that ends in an accented letter from truncated UTF-8.
func isASCII(text string) bool { return utf8.RuneCountInString(text) == len(text) }

func requireVariableCount(count int) int {
	require(count >= 0 && count <= MaxVariables, "it has %d variables, and the limit is %d", count, MaxVariables)
	return count
}

// trimPadding removes trailing blanks and NUL bytes.
func trimPadding(cell []byte) []byte {
	end := len(cell)
	for end > 0 && (cell[end-1] == ' ' || cell[end-1] == 0) {
		end--
	}
	return cell[:end]
}

const (
	secondsPerDay = 86400
	epoch1960     = -3653 * secondsPerDay // of SAS and Stata, in seconds since 1970
)

// setTimeUnit makes v a Date or DateTime that is stored as a number of units since epoch. Both are in seconds.
func (v *Variable) setTimeUnit(t Type, unit, epoch float64) {
	decode := v.decodeNumber
	v.Type, v.decodeNumber = t, func(cell []byte) float64 { return float64(decode(cell)*unit) + epoch }
}
