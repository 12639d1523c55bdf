package data_test

import (
	"bytes"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/stages/data"
)

func TestColumnRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := data.Numbers("x", rapid.SliceOf(rapid.OneOf(rapid.Float64(), rapid.Just(math.NaN()))).Draw(t, "values"))
		kind := data.Kind(rapid.IntRange(int(data.Number), int(data.DateTime)).Draw(t, "kind"))
		if kind.IsDictionaryEncoded() {
			c = data.Texts("x", rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.Just("\xff"))).Draw(t, "texts"))
		}
		c.Kind = kind
		actual, err := data.DecodeColumn("x", data.EncodeColumn(c))
		if diff := cmp.Diff(c, actual, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}

func TestEncodingIgnoresNameAndNaNPayload(t *testing.T) {
	a := data.Numbers("a", []float64{math.NaN()})
	b := data.Numbers("b", []float64{math.Float64frombits(0xfff8000000000123)})
	if !bytes.Equal(data.EncodeColumn(a), data.EncodeColumn(b)) {
		t.Error("equal columns have different bytes")
	}
}

func FuzzDecodeColumn(f *testing.F) {
	for _, c := range []*data.Column{
		data.Numbers("", []float64{1.5, math.NaN()}),
		data.Texts("", []string{"a", "", "b"}),
		data.Categories("", []int32{3}, []string{"out of range"}),
	} {
		b := data.EncodeColumn(c)
		f.Add(b)
		f.Add(b[:len(b)-1])
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		c, err := data.DecodeColumn("", b)
		if err != nil {
			return
		}
		decoded, err := data.DecodeColumn("", data.EncodeColumn(c))
		if err != nil {
			t.Fatal(err)
		}
		for i := range c.Len() {
			if expected, actual := c.At(i).String(), decoded.At(i).String(); expected != actual {
				t.Fatalf("row %d is %q before the round trip and %q after", i, expected, actual)
			}
		}
	})
}
