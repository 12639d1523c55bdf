package script

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/phenoloom/phenoloom/internal/charset"
)

// A csvFile is a CSV file written by a script, stored by column as strings.
type csvFile struct {
	names   []string
	columns [][]string
	// unquotedNACells lists the cells that are NA without quotes, which is how R writes a missing value.
	unquotedNACells []cellIndex
}

type cellIndex struct{ column, row int }

// readCSV returns nil if the file does not exist. If header is not nil, the file's header must equal it.
func readCSV(directory fs.FS, path string, header ...string) (*csvFile, error) {
	file, err := directory.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(transform.NewReader(charset.NewReader(file, charset.UTF8), encoding.UTF8Validator))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r, lines := csv.NewReader(bytes.NewReader(content)), slices.Collect(bytes.Lines(content))
	names, err := r.Read()
	if errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s is empty; expected a header line", path)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if header != nil && !slices.Equal(names, header) {
		return nil, fmt.Errorf("the first line of %s must be %s", path, strings.Join(header, ","))
	}
	s := &csvFile{names: names, columns: make([][]string, len(names))}
	for r.ReuseRecord = true; ; {
		record, err := r.Read()
		if errors.Is(err, io.EOF) {
			return s, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for j, cell := range record {
			if line, offset := r.FieldPos(j); cell == "NA" && lines[line-1][offset-1] != '"' {
				s.unquotedNACells = append(s.unquotedNACells, cellIndex{j, len(s.columns[j])})
			}
			s.columns[j] = append(s.columns[j], cell)
		}
	}
}
