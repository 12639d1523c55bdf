// Package charset decodes the text files that the module reads: data, studies, curation files and script output.
package charset

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// UTF8 passes bytes through unchanged. [unicode.UTF8] would replace invalid bytes, which callers must report.
var UTF8 = encoding.Nop

// Lookup returns the encoding with a WHATWG name, or UTF-8 if name is empty.
func Lookup(name string) (encoding.Encoding, error) {
	declared, err := htmlindex.Get(cmp.Or(name, "utf-8"))
	switch {
	case err != nil:
		return nil, fmt.Errorf("unknown `encoding` %q; common values are utf-8, windows-1252, utf-16le and shift_jis", name)
	case declared == unicode.UTF8:
		return UTF8, nil
	}
	return declared, nil
}

// NewReader decodes r from the declared encoding to UTF-8. A byte-order mark overrides declared, and is removed.
func NewReader(r io.Reader, declared encoding.Encoding) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(declared.NewDecoder()))
}

// IsText reports whether decoded is valid UTF-8 without a NUL byte.
// A NUL byte indicates a binary file, or UTF-16 without a byte-order mark.
func IsText(decoded []byte) bool { return utf8.Valid(decoded) && bytes.IndexByte(decoded, 0) < 0 }
