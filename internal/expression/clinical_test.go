package expression

import (
	"math"
	"testing"
)

func TestEGFR(t *testing.T) {
	for source, expected := range map[string]float64{
		"egfr(0.9, 50, false)": 142 * math.Pow(0.9938, 50),
		"egfr(0.6, 50, false)": 142 * math.Pow(0.6/0.9, -0.302) * math.Pow(0.9938, 50),
		"egfr(0.5, 30, true)":  142 * math.Pow(0.5/0.7, -0.241) * math.Pow(0.9938, 30) * 1.012,
		"egfr(2, 70, true)":    142 * math.Pow(2/0.7, -1.2) * math.Pow(0.9938, 70) * 1.012,
		"egfr(0, 70, true)":    nan, "egfr(88, 70, true)": nan, "egfr(1, 17, true)": nan, "egfr(1, 70, nil)": nan,
	} {
		e, err := Parse(source)
		if err != nil {
			t.Fatal(err)
		}
		result, err := e.EvaluateRows(Frame{Len: 1})
		if err != nil {
			t.Fatal(err)
		}
		if actual := result.Values[0]; math.IsNaN(actual) != math.IsNaN(expected) || math.Abs(actual-expected) > 1e-10 {
			t.Errorf("%s = %v, expected %v", source, actual, expected)
		}
	}
}
