package parquet

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/typeinfer"
)

// A rangeIndex is a pandas index of evenly spaced integers, which is stored only as metadata.
type rangeIndex struct {
	Kind, Name        string
	Start, Stop, Step int64
}

// readMetadata sets f.annotations, and appends a named range index to the columns.
func (f *File) readMetadata() (err error) {
	f.annotations = map[string]annotation{}
	if encoded, ok := f.file.Lookup("ARROW:schema"); ok {
		if f.annotations, err = parseArrowSchema(encoded); err != nil {
			return newCorruptionError(err)
		}
	}
	var pandas struct {
		IndexColumns []json.RawMessage `json:"index_columns"`
		Columns      []struct {
			FieldName string `json:"field_name"`
			NumpyType string `json:"numpy_type"`
			Metadata  struct {
				TimeZone string
				Ordered  bool
			}
		}
	}
	encoded, _ := f.file.Lookup("pandas")
	_ = json.Unmarshal([]byte(encoded), &pandas) // it is optional, and fields of unexpected types are skipped
	for _, c := range pandas.Columns {           // fastparquet writes no Arrow schema
		a := f.annotations[c.FieldName]
		a.timeZone, a.isOrdered = cmp.Or(a.timeZone, c.Metadata.TimeZone), a.isOrdered || c.Metadata.Ordered
		if strings.HasPrefix(c.NumpyType, "timedelta") {
			a.durationUnit = cmp.Or(a.durationUnit, time.Microsecond)
		}
		f.annotations[c.FieldName] = a
	}
	for _, description := range pandas.IndexColumns {
		var index rangeIndex
		if json.Unmarshal(description, &index) != nil || index.Kind != "range" || index.Name == "" || index.Step == 0 || slices.Contains(f.Names, index.Name) {
			continue
		}
		// A program that filters the rows may copy the metadata unchanged.
		if last := index.Start + index.Step*int64(f.RowCount-1); (index.Stop-last)*index.Step > 0 && (index.Stop-last-index.Step)*index.Step <= 0 {
			f.index, f.Names = &index, append(f.Names, index.Name)
			break
		}
	}
	return nil
}

// newAnnotatedFormatter returns the formatter of a column that its Parquet type does not fully describe, or nil.
func (f *File) newAnnotatedFormatter(stored *parquet.Column, rule *typeinfer.Rule) (formatter, error) {
	if !stored.Leaf() || stored.Repeated() {
		return nil, nil
	}
	a, t := f.annotations[stored.Name()], stored.Type()
	timestamp, _ := getLogicalType(t).(*format.TimestampType)
	appendDays := func(text []byte, count float64, unit time.Duration) []byte {
		return rule.AppendNumber(text, count/float64(24*time.Hour/unit), 64)
	}
	switch converted := t.ConvertedType(); {
	case converted != nil && *converted == deprecated.Interval:
		return func(text []byte, v parquet.Value) []byte {
			b := v.ByteArray()
			months, days, milliseconds := int32(binary.LittleEndian.Uint32(b)), int32(binary.LittleEndian.Uint32(b[4:])), int32(binary.LittleEndian.Uint32(b[8:]))
			if months != 0 { // a month has no fixed number of days, so this is not a number
				return fmt.Appendf(text, "P%dM%dDT%gS", months, days, float64(milliseconds)/1000)
			}
			return appendDays(text, float64(int64(days)*secondsPerDay*1000+int64(milliseconds)), time.Millisecond)
		}, nil
	case a.durationUnit != 0 && t.Kind() == parquet.Int64:
		return func(text []byte, v parquet.Value) []byte { return appendDays(text, float64(v.Int64()), a.durationUnit) }, nil
	case a.period != "":
		return newPeriodFormatter(a.period)
	case a.timeZone != "" && (timestamp != nil && timestamp.IsAdjustedToUTC || t.Kind() == parquet.Int96):
		zone, err := typeinfer.LoadTimeZone(a.timeZone)
		return func(text []byte, v parquet.Value) []byte {
			if timestamp == nil {
				return typeinfer.AppendInstant(text, int96ToTime(v).In(zone))
			}
			return typeinfer.AppendInstant(text, toTime(v, timestamp.Unit).In(zone))
		}, err
	}
	return nil, nil
}

// newPeriodFormatter formats a pandas period, which is a count since 1970, as its first day.
func newPeriodFormatter(frequency string) (formatter, error) {
	months := map[string]int{"M": 1, "Q-DEC": 3, "Y-DEC": 12, "A-DEC": 12}[frequency]
	days := map[string]int{"D": 1}[frequency]
	if months+days == 0 {
		return nil, fmt.Errorf("periods of frequency %s are not supported", frequency)
	}
	return func(text []byte, v parquet.Value) []byte {
		count := int(toInt64(v))
		return typeinfer.AppendTime(text, time.Unix(0, 0).UTC().AddDate(0, months*count, days*count))
	}, nil
}

// applyLevelOrder sets the levels of an ordered category from its dictionaries, unless rule declares another type or its own levels.
func (f *File) applyLevelOrder(stored *parquet.Column, rule *typeinfer.Rule) (err error) {
	defer recoverAsError(&err)
	isDeclared := rule.Subject || len(rule.Levels) > 0 || rule.Kind != "" && rule.Kind != typeinfer.Category
	if isDeclared || !f.annotations[stored.Name()].isOrdered || !stored.Leaf() || !isText(stored.Type()) {
		return nil
	}
	var levels column.Dictionary
	for _, group := range f.file.RowGroups() {
		pages := group.ColumnChunks()[stored.Index()].Pages()
		page, err := pages.ReadPage()
		if err == nil {
			dictionary := page.Dictionary()
			if dictionary == nil && page.NumNulls() < page.NumValues() {
				return errors.Join(fmt.Errorf("column %q is an ordered category, but the file does not store the order; list its `levels`", rule.Name), pages.Close())
			}
			for i := 0; dictionary != nil && i < dictionary.Len(); i++ {
				if level := strings.TrimSpace(dictionary.Index(int32(i)).String()); level != "" && !slices.Contains(rule.Missing, level) {
					levels.Add(level)
				}
			}
			parquet.Release(page)
		}
		if closeErr := pages.Close(); err != nil && !errors.Is(err, io.EOF) || closeErr != nil {
			return newCorruptionError(errors.Join(err, closeErr))
		}
	}
	rule.Levels = levels.Levels
	return nil
}

// addIndexValues passes the values of a range index to the sink, up to endRow.
func (d *chunkDecoder) addIndexValues(index *rangeIndex, endRow int) (err error) {
	const batchRows = 1 << 16
	for ; d.row < endRow && err == nil; d.row += batchRows {
		rowCount := min(batchRows, endRow-d.row)
		bits, codes := resize(&d.bits, rowCount), resize(&d.codes, rowCount)
		for i := range bits {
			bits[i] = uint64(index.Start + index.Step*int64(d.row+i))
		}
		d.sink.EncodeValues(bits, func(text []byte, bits uint64) []byte { return strconv.AppendInt(text, int64(bits), 10) }, codes)
		err = d.sink.AddCodes(d.row, codes)
	}
	return err
}
