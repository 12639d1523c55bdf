package typeinfer

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/internal/column"
)

// buildSequence returns the integers from low to high, each repeated, followed by extra.
func buildSequence(low, high, repeats int, extra ...float64) (values []float64) {
	for v := low; v <= high; v++ {
		values = append(values, slices.Repeat([]float64{float64(v)}, repeats)...)
	}
	return append(values, extra...)
}

func TestNumericPlaceholders(t *testing.T) {
	for _, c := range []struct {
		name             string
		values, expected []float64
	}{
		{"x", buildSequence(20, 90, 1, 999), []float64{999}},
		{"x", buildSequence(20, 200, 1, 997, 998, 9999, -99, -9999), []float64{-9999, -99, 997, 998, 9999}},
		{"x", buildSequence(1, 12, 3, 77, 99), []float64{77, 99}},
		{"x", buildSequence(500, 2000, 1, slices.Repeat([]float64{999}, 20)...), []float64{999}},
		{"x", buildSequence(40, 89, 2, 300, 300, 300), []float64{300}},
		{"age_years", buildSequence(0, 89, 1, 301, 304), []float64{301, 304}},
		{"icu_los", buildSequence(0, 30, 9, -1), []float64{-1}},
		{"x", buildSequence(100, 180, 1, -1), []float64{-1}},
		{"x", buildSequence(1, 5, 20, -8, -9), []float64{-9, -8}},
		{"x", buildSequence(1, 5, 20, 7, 9), []float64{7, 9}},
		{"x", buildSequence(0, 1, 20, 9), []float64{9}},

		{"age", buildSequence(40, 60, 1, 88), nil},
		{"age_days", buildSequence(1, 100, 1, 400), nil},
		{"spo2", buildSequence(88, 99, 5), nil},
		{"gleason", buildSequence(6, 9, 5), nil},
		{"admissions", buildSequence(0, 3, 20, 8), nil},
		{"direction", buildSequence(-1, 1, 20), nil},
		{"day", buildSequence(1, 28, 5, -1, -1, -1, -1, -1), nil},
		{"week", buildSequence(0, 2, 10, slices.Repeat([]float64{12}, 10)...), nil},
		{"days_to_event", buildSequence(1, 30, 1, slices.Repeat([]float64{365}, 90)...), nil},
		{"site_id", buildSequence(1, 9, 3, 999), nil},
	} {
		if actual := findColumnPlaceholders(&column.Column{Name: c.name, Values: c.values}); !slices.Equal(actual, c.expected) {
			t.Errorf("%s %v: actual %v, expected %v", c.name, c.values[len(c.values)-3:], actual, c.expected)
		}
	}
}

func TestDatePlaceholders(t *testing.T) {
	for date, expected := range map[string]bool{
		"9999-12-31": true, "0001-01-01": true, "1753-01-01": true, "1899-12-30": true, "1970-01-01": true, "2099-12-31": true, "2999-06-15": true,
		"1931-05-17": false, "2020-01-01": false,
	} {
		days, _, _ := column.ParseTime(date)
		if actual := findColumnPlaceholders(&column.Column{Kind: column.Date, Values: buildSequence(18000, 18200, 1, days)}); slices.Contains(actual, days) != expected {
			t.Errorf("%s: actual %v", date, actual)
		}
	}
}

// TestPlaceholderErrorRates draws clinical variables without placeholders, and then replaces 2% of their values with 9999.
func TestPlaceholderErrorRates(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	generators := []func() float64{
		func() float64 { return math.Round(62 + 12*r.NormFloat64()) },
		func() float64 { return math.Round(2 + 3*r.NormFloat64()) },
		func() float64 { return math.Round(math.Exp(3 + r.NormFloat64())) },
		func() float64 { return math.Round(10*math.Exp(r.NormFloat64())) / 10 },
		func() float64 { return math.Floor(r.ExpFloat64()) },
		func() float64 { return math.Floor(4 * r.ExpFloat64()) },
		func() float64 { return math.Min(365, math.Ceil(200*r.ExpFloat64())) },
	}
	const columnCount = 4200
	falsePositives, falseNegatives := 0, 0
	for i := range columnCount {
		c := &column.Column{Name: "x", Values: make([]float64, []int{20, 100, 1000}[i%3])}
		for row := range c.Values {
			c.Values[row] = generators[i%len(generators)]()
		}
		if findColumnPlaceholders(c) != nil {
			falsePositives++
		}
		for row := 0; row < len(c.Values); row += 50 {
			c.Values[row] = 9999
		}
		if !slices.Contains(findColumnPlaceholders(c), 9999) {
			falseNegatives++
		}
	}
	t.Logf("%d false positives and %d false negatives in %d columns", falsePositives, falseNegatives, columnCount)
	if 100*falsePositives > columnCount || falseNegatives > 0 {
		t.Error("expected under 1% false positives, and no false negative")
	}
}

func BenchmarkFindPlaceholders(b *testing.B) {
	c := &column.Column{Values: make([]float64, 1e6)}
	for row := range c.Values {
		c.Values[row] = rand.NormFloat64()
	}
	for b.Loop() {
		findColumnPlaceholders(c)
	}
}

func findColumnPlaceholders(c *column.Column) []float64 {
	scan := func(visit func([]float64, []int)) error { visit(c.Values, nil); return nil }
	d, _ := countTails(c.Name, scan) // scan cannot fail
	found, _ := findPlaceholders(c.Kind, d, scan)
	return found
}
