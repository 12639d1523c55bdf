package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/typeinfer"
)

// delimiters lists the candidates in order of preference. The comma is last because
// it is the most likely to occur inside cells.
var delimiters = []byte{'\t', ';', '|', ','}

// sampleRecords is the number of records used to detect the layout.
const sampleRecords = 50

// A record is one sampled row.
type record struct {
	cells []string // trimmed of whitespace
	line  int
	next  position // the start of the following record
}

// A position is a byte offset and a line number in the decoded stream.
type position struct{ offset, line int }

// A sample is the start of a file, parsed with one delimiter.
type sample struct {
	delimiter  byte
	records    []record // non-blank records, starting with the header
	titleCount int      // the number of records skipped above the header
	err        error    // the parse error that ended the sample, if any
}

// readHead returns the complete lines in the first maxHeadBytes of the file, and an estimate of its total line count.
func readHead(in Input, encoding string) (head []byte, lines int64, err error) {
	s, err := in.openStream(encoding)
	if err != nil {
		return nil, 0, err
	}
	defer s.Close()
	if head, err = io.ReadAll(io.LimitReader(s, maxHeadBytes)); err != nil {
		return nil, 0, err
	}
	if len(head) < maxHeadBytes {
		head = append(head, '\n')
	}
	head = head[:bytes.LastIndexByte(head, '\n')+1]
	if len(head) == 0 {
		return nil, 0, fmt.Errorf("line 1 is longer than %d MiB, which is the limit for a header", maxHeadBytes>>20)
	}
	lines = int64(bytes.Count(head, newline)) * in.Size / max(s.countConsumedBytes(), 1)
	return head, lines, checkText(head, 1)
}

// parseSample parses head starting at headerLine. If headerLine is 0, the header is detected.
func parseSample(head []byte, d dialect, headerLine int) sample {
	split := newSplitter(slices.Clip(head), 1, d)
	for split.hasMore() && split.line < headerLine {
		split.pos = split.findLineEnd() + 1
		split.line++
	}
	s := sample{delimiter: d.delimiter}
	var spans []typeinfer.Span
	var rows [][]string
	commentCount := 0
	for split.hasMore() && len(s.records) < commentCount+sampleRecords {
		r := record{line: split.line}
		if spans, s.err = split.readRecord(spans[:0]); s.err != nil {
			break
		}
		if isBlank(split.text, spans) {
			continue
		}
		r.cells, r.next = make([]string, len(spans)), position{split.pos, split.line}
		for i, span := range spans {
			r.cells[i] = string(bytes.TrimSpace(span.Slice(split.text)))
		}
		if commentCount == len(rows) && typeinfer.IsComment(r.cells) {
			commentCount++
		}
		s.records, rows = append(s.records, r), append(rows, r.cells)
	}
	if headerLine == 0 {
		s.titleCount = typeinfer.CountTitles(rows)
		s.records = s.records[s.titleCount:]
	}
	return s
}

func (r record) trimNames() []string { return typeinfer.TrimTrailingEmpty(r.cells) }

// inferWidth returns the most frequent cell count and the number of sampled rows that have it.
// It exceeds the number of names if rows have a trailing delimiter.
func (s sample) inferWidth() (width, rows int) {
	names := len(s.records[0].trimNames())
	counts := map[int]int{}
	for _, r := range s.records[1:] {
		if len(r.cells) >= names && len(r.trimNames()) <= names {
			counts[len(r.cells)]++
		}
	}
	width = len(s.records[0].cells)
	for _, r := range s.records[1:] {
		if counts[len(r.cells)] > counts[width] {
			width = len(r.cells)
		}
	}
	return width, counts[width]
}

// detectDelimiter parses head with each candidate delimiter and returns the best sample. It prefers
// samples whose first row and most other rows match the header's width, then the earliest header.
func detectDelimiter(head []byte, quotes Quotes, headerLine int) sample {
	var candidates []sample
	for _, d := range delimiters {
		if s := parseSample(head, dialect{d, quotes}, headerLine); len(s.records) > 0 && len(s.records[0].cells) > 1 {
			candidates = append(candidates, s)
		}
	}
	if len(candidates) == 0 {
		return parseSample(head, dialect{',', quotes}, headerLine)
	}
	rankRagged := func(s sample) int {
		width, rows := s.inferWidth()
		if len(s.records) > 1 && (len(s.records[1].cells) != width || 2*rows < len(s.records)-1) {
			return 1
		}
		return 0
	}
	return slices.MinFunc(candidates, func(a, b sample) int {
		return cmp.Or(rankRagged(a)-rankRagged(b), a.records[0].line-b.records[0].line)
	})
}

// parseHeader parses the sample's first record as the column names.
func (s sample) parseHeader(o Options) (zero typeinfer.Header, _ error) {
	switch {
	case len(s.records) == 0 && s.err != nil:
		return zero, s.err
	case len(s.records) == 0 && o.Header > 0:
		return zero, fmt.Errorf("`header` is %d, but the start of the file has no record at or after that line", o.Header)
	case len(s.records) == 0:
		return zero, errors.New("the file is empty; expected a header line and at least one row")
	}
	return typeinfer.ParseHeader(s.records[0].cells, s.records[0].line, s.titleCount, o.Header > 0)
}

// findOtherDelimiter returns another candidate delimiter that occurs in a single-column header, or 0.
func (s sample) findOtherDelimiter() byte {
	if names := s.records[0].cells; len(names) == 1 {
		for _, d := range delimiters {
			if d != s.delimiter && strings.IndexByte(names[0], d) >= 0 {
				return d
			}
		}
	}
	return 0
}
