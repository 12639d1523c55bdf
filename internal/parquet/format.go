package parquet

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"

	"github.com/phenoloom/phenoloom/internal/typeinfer"
)

// A formatter appends the text form of a non-null value.
type formatter func(text []byte, v parquet.Value) []byte

const (
	secondsPerDay = 24 * 60 * 60
	julianEpoch   = 2_440_588 // the Julian day of 1970-01-01
	maxScale      = 76        // the precision of 256-bit decimals
)

func getLogicalType(t parquet.Type) format.LogicalTypeValue {
	if logical := t.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

func isText(t parquet.Type) bool {
	switch getLogicalType(t).(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return true
	case nil: // older writers omit the string annotation
		return t.ConvertedType() == nil && (t.Kind() == parquet.ByteArray || t.Kind() == parquet.FixedLenByteArray)
	}
	return false
}

// newFormatter returns nil if column is not a scalar number, date or string.
func newFormatter(column *parquet.Column, rule *typeinfer.Rule) formatter {
	if !column.Leaf() || column.Repeated() {
		return nil
	}
	t := column.Type()
	if isText(t) {
		return func(text []byte, v parquet.Value) []byte { return append(text, v.ByteArray()...) }
	}
	switch logical := getLogicalType(t).(type) {
	case nil, *format.NullType:
		return newPhysicalFormatter(t.Kind(), rule)
	case *format.IntType:
		if logical.IsSigned {
			return newPhysicalFormatter(t.Kind(), rule)
		}
		return appendUnsigned
	case *format.DecimalType:
		return newDecimalFormatter(int(logical.Scale), rule)
	case *format.Float16Type:
		return func(text []byte, v parquet.Value) []byte {
			return rule.AppendNumber(text, float64(float16.Frombits(binary.LittleEndian.Uint16(v.ByteArray())).Float32()), 64)
		}
	case *format.DateType:
		return func(text []byte, v parquet.Value) []byte {
			return typeinfer.AppendTime(text, time.Unix(int64(v.Int32())*secondsPerDay, 0))
		}
	case *format.TimestampType:
		if logical.IsAdjustedToUTC {
			return func(text []byte, v parquet.Value) []byte {
				return typeinfer.AppendInstant(text, toTime(v, logical.Unit).UTC())
			}
		}
		return func(text []byte, v parquet.Value) []byte { return typeinfer.AppendTime(text, toTime(v, logical.Unit)) }
	case *format.TimeType:
		return func(text []byte, v parquet.Value) []byte {
			return toTime(v, logical.Unit).UTC().AppendFormat(text, "15:04:05.999999999")
		}
	case *format.UUIDType:
		return func(text []byte, v parquet.Value) []byte {
			b := v.ByteArray()
			return fmt.Appendf(text, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		}
	}
	return nil
}

func newPhysicalFormatter(kind parquet.Kind, rule *typeinfer.Rule) formatter {
	switch kind {
	case parquet.Boolean:
		return func(text []byte, v parquet.Value) []byte { return strconv.AppendBool(text, v.Boolean()) }
	case parquet.Float:
		return func(text []byte, v parquet.Value) []byte { return rule.AppendNumber(text, float64(v.Float()), 32) }
	case parquet.Double:
		return func(text []byte, v parquet.Value) []byte { return rule.AppendNumber(text, v.Double(), 64) }
	case parquet.Int96:
		return func(text []byte, v parquet.Value) []byte { return typeinfer.AppendTime(text, int96ToTime(v)) }
	}
	return func(text []byte, v parquet.Value) []byte { return strconv.AppendInt(text, toInt64(v), 10) }
}

// int96ToTime converts a timestamp of Spark and Hive: nanoseconds, then a Julian day.
func int96ToTime(v parquet.Value) time.Time {
	parts := v.Int96()
	return time.Unix((int64(parts[2])-julianEpoch)*secondsPerDay, parts.Int64())
}

func toInt64(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func appendUnsigned(text []byte, v parquet.Value) []byte {
	if v.Kind() == parquet.Int32 {
		return strconv.AppendUint(text, uint64(v.Uint32()), 10)
	}
	return strconv.AppendUint(text, v.Uint64(), 10)
}

func toTime(v parquet.Value, unit format.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli(toInt64(v))
	case *format.MicroSeconds:
		return time.UnixMicro(toInt64(v))
	}
	return time.Unix(0, toInt64(v))
}

// newDecimalFormatter drops trailing fractional zeros, so that an id stored as NUMBER(38, 10) is an integer.
func newDecimalFormatter(scale int, rule *typeinfer.Rule) formatter {
	if scale < 0 || scale > maxScale {
		return nil
	}
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return func(text []byte, v parquet.Value) []byte {
		exact := new(big.Rat).SetFrac(decodeUnscaled(v), divisor)
		decimalDigits, _ := exact.FloatPrec()
		return rule.AppendDecimal(text, []byte(exact.FloatString(decimalDigits)))
	}
}

// decodeUnscaled returns the unscaled value of a decimal, stored as an integer or as big-endian two's complement bytes.
func decodeUnscaled(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(toInt64(v))
	}
	b := v.ByteArray()
	n := new(big.Int).SetBytes(b)
	if len(b) > 0 && b[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	return n
}
