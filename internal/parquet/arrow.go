package parquet

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
)

// An annotation is what the Arrow and pandas metadata of a file add to the Parquet type of a column.
type annotation struct {
	timeZone     string        // of a timestamp
	durationUnit time.Duration // set if the column is a duration
	period       string        // the frequency of a pandas period, such as M
	isOrdered    bool          // it is a category whose dictionary is in order
}

// Field indices and type codes of Arrow's Message.fbs and Schema.fbs.
const (
	messageHeader = 2
	schemaFields  = 1

	fieldName, fieldTypeCode, fieldType, fieldDictionary, fieldMetadata = 0, 2, 3, 4, 6

	dictionaryIsOrdered         = 2
	keyValueKey, keyValueValue  = 0, 1
	timeUnit, timestampTimeZone = 0, 1
	timestampCode, durationCode = 10, 18
)

// A flatTable is a FlatBuffers table. Its methods panic on a corrupt buffer.
type flatTable struct{ flatbuffers.Table }

func toSlot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

// findField returns the offset of a field from the start of t, or 0 if it is absent.
func (t flatTable) findField(field int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(toSlot(field)))
}

func (t flatTable) getString(field int) string {
	if offset := t.findField(field); offset != 0 {
		return string(t.ByteVector(t.Pos + offset))
	}
	return ""
}

func (t flatTable) getTable(field int) (_ flatTable, isPresent bool) {
	offset := t.findField(field)
	return flatTable{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(t.Pos + offset)}}, offset != 0
}

func (t flatTable) getTables(field int) (tables []flatTable) {
	if offset := t.findField(field); offset != 0 {
		for i := range t.VectorLen(offset) {
			position := t.Indirect(t.Vector(offset) + flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT))
			tables = append(tables, flatTable{flatbuffers.Table{Bytes: t.Bytes, Pos: position}})
		}
	}
	return tables
}

// parseArrowSchema returns the annotation of each column, by name, from a schema in Arrow's IPC format and base64.
func parseArrowSchema(encoded string) (map[string]annotation, error) {
	buffer, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil {
		return nil, err
	}
	buffer = bytes.TrimPrefix(buffer, []byte("\xff\xff\xff\xff"))[4:] // an optional continuation marker, and the length
	schema, _ := flatTable{flatbuffers.Table{Bytes: buffer, Pos: flatbuffers.GetUOffsetT(buffer)}}.getTable(messageHeader)
	annotations := map[string]annotation{}
	for _, field := range schema.getTables(schemaFields) {
		var a annotation
		switch details, _ := field.getTable(fieldType); field.GetByteSlot(toSlot(fieldTypeCode), 0) {
		case timestampCode:
			a.timeZone = details.getString(timestampTimeZone)
		case durationCode:
			a.durationUnit = []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}[details.GetInt16Slot(toSlot(timeUnit), 1)]
		}
		if dictionary, ok := field.getTable(fieldDictionary); ok {
			a.isOrdered = dictionary.GetBoolSlot(toSlot(dictionaryIsOrdered), false)
		}
		metadata := map[string]string{}
		for _, entry := range field.getTables(fieldMetadata) {
			metadata[entry.getString(keyValueKey)] = entry.getString(keyValueValue)
		}
		if metadata["ARROW:extension:name"] == "pandas.period" {
			var period struct{ Freq string }
			if err := json.Unmarshal([]byte(metadata["ARROW:extension:metadata"]), &period); err != nil {
				return nil, fmt.Errorf("period metadata: %w", err)
			}
			a.period = period.Freq
		}
		annotations[field.getString(fieldName)] = a
	}
	return annotations, nil
}
