package spill

import (
	"math"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestSequenceReturnsItsCells(t *testing.T) {
	directory := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		special := rapid.SampledFrom([]float64{math.NaN(), math.Copysign(0, -1), 0.5, 32767, 32768, -32767, -32768, 1e300, math.Inf(1)})
		integer := rapid.Map(rapid.IntRange(-5, 5), func(n int) float64 { return float64(n) })
		segments := rapid.SliceOf(rapid.SliceOf(rapid.OneOf(integer, integer, integer, special))).Draw(t, "segments")
		makeTempDir := func() (string, error) { return os.MkdirTemp(directory, "") } //nolint:usetesting // directory is a t.TempDir
		store := NewStore(rapid.Int64Range(0, 200).Draw(t, "memory"), makeTempDir, nil)
		sequence := NewSequence[float64](store)
		for i, cells := range slices.Backward(segments) {
			if err := sequence.Add(i, cells); err != nil {
				t.Fatal(err)
			}
		}
		expected := slices.Concat(segments...)
		start := rapid.IntRange(0, sequence.Seal()).Draw(t, "start")
		actual := make([]float64, rapid.IntRange(0, len(expected)-start).Draw(t, "length"))
		if err := sequence.Read(start, actual); err != nil {
			t.Fatal(err)
		}
		if !slices.EqualFunc(expected[start:][:len(actual)], actual, func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) {
			t.Fatalf("actual %v from index %d of %v", actual, start, expected)
		}
		if err := store.Close(); err != nil {
			t.Fatal(err)
		}
	})
	if entries, err := os.ReadDir(directory); err != nil || len(entries) > 0 {
		t.Errorf("temporary files remain: %v, %v", entries, err)
	}
}
