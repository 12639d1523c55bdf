package script

import (
	"embed"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

//go:embed library/phenoloom.R library/phenoloom.py
var library embed.FS

// rowColumn identifies each row in the script's input and output.
const rowColumn = ".row"

// prepareDirectory populates the script's working directory.
func (s *Script) prepareDirectory(env *stages.Env, dir string) error {
	libraries, err := fs.Sub(library, "library")
	if err != nil {
		return err
	}
	in := filepath.Join(dir, "in")
	if err := errors.Join(os.CopyFS(dir, libraries), os.Mkdir(in, 0o700), os.Mkdir(filepath.Join(dir, "out"), 0o700)); err != nil {
		return err
	}
	errs := []error{
		copyFile(filepath.Join(dir, getBaseName(s.Path)), s.Path),
		writeCSV(filepath.Join(in, "params.csv"), s.iterateParamRecords),
		s.writeTable(env, filepath.Join(in, "data"), s.Data),
		s.writeTable(env, filepath.Join(in, "other"), s.Other),
	}
	for i, f := range s.Depends {
		errs = append(errs, copyFile(filepath.Join(dir, s.Names[i]), f))
	}
	return errors.Join(errs...)
}

func createFile(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

func copyFile(path string, f stages.File) error {
	content, err := f.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return createFile(path, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
}

// writeCSV writes records verbatim, without the formula escaping of [data.WriteCSV].
func writeCSV(path string, records iter.Seq[[]string]) error {
	return createFile(path, func(file io.Writer) error {
		w := csv.NewWriter(file)
		for record := range records {
			if err := w.Write(record); err != nil {
				return err
			}
		}
		w.Flush()
		return w.Error()
	})
}

func (s *Script) iterateParamRecords(yield func([]string) bool) {
	more := yield([]string{"name", "value"})
	for _, name := range slices.Sorted(maps.Keys(s.With)) {
		for _, value := range s.With[name] {
			more = more && yield([]string{name, value})
		}
	}
}

// writeTable writes STEM.csv, STEM.bin and STEM.types.csv, unless t is nil.
func (s *Script) writeTable(env *stages.Env, stem string, t *data.Table) error {
	if t == nil {
		return nil
	}
	if t.Column(rowColumn) != nil {
		return fmt.Errorf("the table has a column %q, a name reserved for the script's row numbers; rename it", rowColumn)
	}
	numbers := make([]int, t.Len)
	for i := range numbers {
		numbers[i] = t.RowNumber(i)
	}
	columns := append([]*data.Column{data.Integers(rowColumn, numbers)}, t.All()...)
	return errors.Join(
		createFile(stem+".csv", func(w io.Writer) error { return s.writeCells(env, w, columns) }),
		createFile(stem+binarySuffix, func(w io.Writer) error { return writeBinary(w, columns) }),
		writeCSV(stem+typesSuffix, iterateTypeRecords(columns)),
	)
}

// writeCells writes columns as CSV. It formats chunks of rows in parallel.
func (s *Script) writeCells(env *stages.Env, w io.Writer, columns []*data.Column) error {
	const chunkCount, cellsPerChunk = 16, 1 << 14
	isR, rowCount, chunkRows := s.isR(), columns[0].Len(), 1+cellsPerChunk/len(columns)
	var header []byte
	for _, c := range columns {
		header = append(appendText(header, c.Name, isR), ',')
	}
	header[len(header)-1] = '\n'
	if _, err := w.Write(header); err != nil {
		return err
	}
	chunks := make([][]byte, chunkCount)
	for first := 0; first < rowCount; first += chunkCount * chunkRows {
		err := env.Workers.For(chunkCount, 1, func(k, _ int) {
			b := chunks[k][:0]
			for i := first + k*chunkRows; i < min(first+(k+1)*chunkRows, rowCount); i++ {
				for _, c := range columns {
					b = append(appendCell(b, c.At(i), isR), ',')
				}
				b[len(b)-1] = '\n'
			}
			chunks[k] = b
		})
		if err != nil {
			return err
		}
		for _, chunk := range chunks {
			if _, err := w.Write(chunk); err != nil {
				return err
			}
		}
	}
	return nil
}

func appendCell(b []byte, cell data.Scalar, isR bool) []byte {
	switch {
	case cell.Kind.IsDictionaryEncoded():
		return appendText(b, cell.Text, isR)
	case isR && cell.Kind == data.Number && isNormal(cell.Value):
		// R parses some decimal literals with an error in the last bit, but hexadecimal literals exactly.
		return strconv.AppendFloat(b, cell.Value, 'x', -1, 64)
	}
	return cell.AppendValue(b)
}

// appendText appends a CSV field. For R, the text NA is quoted to distinguish it from a missing value.
func appendText(b []byte, text string, isR bool) []byte {
	first, _ := utf8.DecodeRuneInString(text)
	if strings.ContainsAny(text, ",\"\r\n") || unicode.IsSpace(first) || isR && text == "NA" {
		return append(append(append(b, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
	}
	return append(b, text...)
}

// isNormal reports whether x is not zero, NaN, infinite or subnormal. R parses a hexadecimal subnormal as 0.
func isNormal(x float64) bool { return math.Abs(x) >= 0x1p-1022 && !math.IsInf(x, 0) }

// iterateTypeRecords yields one record per column, and one more for each level of a category.
func iterateTypeRecords(columns []*data.Column) iter.Seq[[]string] {
	records := [][]string{typesHeader}
	for _, c := range columns {
		if records = append(records, []string{c.Name, c.Kind.String(), ""}); c.Kind == data.Category {
			for _, level := range c.Levels {
				records = append(records, []string{c.Name, c.Kind.String(), level})
			}
		}
	}
	return slices.Values(records)
}
