package export

import (
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/stages/data"
)

// rowsPerGroup bounds the memory that writing takes, and that of whoever reads the file.
const rowsPerGroup = 1 << 20

// writeParquet writes columns of equal length with their types, and their text exactly as it is.
func writeParquet(w io.Writer, columns []*data.Column) error {
	schema := orderedGroup{Group: parquet.Group{}}
	options := []parquet.WriterOption{parquet.Compression(&parquet.Zstd), parquet.CreatedBy("phenoloom", formatVersion, "")}
	rows := 0
	for _, c := range columns {
		schema.Group[c.Name], schema.order, rows = parquet.Optional(parquetType(c.Kind)), append(schema.order, c.Name), c.Len()
		if c.Kind == data.Number {
			// Which of 0 and -0 the library's vector code takes for a bound depends on the processor.
			options = append(options, parquet.SkipPageBounds(c.Name), parquet.SkipPageStatistics(c.Name))
		}
	}
	file := parquet.NewWriter(w, append(options, parquet.NewSchema("table", schema))...)
	for first := 0; first < rows; first += rowsPerGroup {
		for i, writer := range file.ColumnWriters() {
			if err := writeChunk(writer, columns[i], i, first, min(first+rowsPerGroup, rows)); err != nil {
				return err
			}
		}
		if err := file.Flush(); err != nil {
			return err
		}
	}
	return file.Close()
}

func writeChunk(w *parquet.ColumnWriter, c *data.Column, position, from, to int) error {
	c, release, err := c.Slice(from, to)
	defer release()
	if err != nil {
		return err
	}
	values := make([]parquet.Value, 0, min(c.Len(), 1024))
	for row := range c.Len() {
		value := parquet.NullValue().Level(0, 0, position)
		if !c.IsMissing(row) {
			value = parquetValue(c.At(row)).Level(0, 1, position)
		}
		if values = append(values, value); len(values) == cap(values) || row == c.Len()-1 {
			if _, err := w.WriteRowValues(values); err != nil {
				return err
			}
			values = values[:0]
		}
	}
	return nil
}

func parquetType(kind data.Kind) parquet.Node {
	switch kind {
	case data.Number:
		return parquet.Leaf(parquet.DoubleType)
	case data.Integer:
		return parquet.Int(64)
	case data.Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case data.Date:
		return parquet.Date()
	case data.DateTime:
		return parquet.TimestampAdjusted(parquet.Millisecond, false)
	}
	return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
}

func parquetValue(cell data.Scalar) parquet.Value {
	switch cell.Kind {
	case data.Number:
		return parquet.DoubleValue(cell.Value)
	case data.Integer:
		return parquet.Int64Value(int64(cell.Value))
	case data.Boolean:
		return parquet.BooleanValue(cell.Value != 0)
	case data.Date:
		return parquet.Int32Value(int32(cell.Value))
	case data.DateTime:
		return parquet.Int64Value(column.DaysToTime(cell.Value).UnixMilli())
	}
	return parquet.ByteArrayValue([]byte(cell.Text))
}

// An orderedGroup keeps the order of the columns, which the library's own group sorts by name.
type orderedGroup struct {
	parquet.Group
	order []string
}

func (g orderedGroup) Fields() []parquet.Field {
	sorted, fields := g.Group.Fields(), make([]parquet.Field, len(g.order))
	for i, name := range g.order {
		at, _ := slices.BinarySearchFunc(sorted, name, func(f parquet.Field, name string) int { return strings.Compare(f.Name(), name) })
		fields[i] = sorted[at]
	}
	return fields
}
