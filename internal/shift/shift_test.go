package shift

import (
	"math"
	"testing"

	"github.com/phenoloom/phenoloom/internal/num"
)

type sampler func(*num.Rand) float64

func newLogNormal(median, sigma float64) sampler {
	return func(r *num.Rand) float64 { return median * math.Exp(sigma*r.Normal()) }
}

func drawSample(draw sampler, r *num.Rand, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = draw(r)
	}
	return values
}

// countSeverities compares replicateCount pairs of a training sample and a cohort.
func countSeverities(training, cohort sampler, trainingSize, cohortSize, replicateCount int) (counts [3]int) {
	r := num.NewRand(1)
	for range replicateCount {
		d := SummarizeNumbers("x", drawSample(training, r, trainingSize))
		counts[d.CompareNumbers(drawSample(cohort, r, cohortSize), cohortSize).Severity]++
	}
	return counts
}

func TestSamePopulationIsNeverGross(t *testing.T) {
	populations := map[string]sampler{
		"normal":        (*num.Rand).Normal,
		"skewed":        newLogNormal(10, 1.5),
		"heavy tails":   func(r *num.Rand) float64 { return r.Normal() / r.Normal() },
		"bimodal":       func(r *num.Rand) float64 { return r.Normal() + 8*float64(r.IntN(2)) },
		"zero-inflated": func(r *num.Rand) float64 { return max(0, r.Normal()) },
		"integer score": func(r *num.Rand) float64 { return float64(1 + r.IntN(3) + r.IntN(3)) },
	}
	const replicateCount = 500
	for name, draw := range populations {
		for _, sizes := range [][2]int{{30, 10}, {300, 10}, {300, 100}, {500, 500}} {
			counts := countSeverities(draw, draw, sizes[0], sizes[1], replicateCount)
			t.Logf("%s, sizes %v: negligible, mild and gross = %v", name, sizes, counts)
			if counts[Gross] > 0 || counts[Mild] > replicateCount/10 {
				t.Errorf("%s, sizes %v: %d gross and %d mild shifts in %d replicates", name, sizes, counts[Gross], counts[Mild], replicateCount)
			}
		}
	}
}

func TestSeverityOfKnownShifts(t *testing.T) {
	for _, c := range []struct {
		name          string
		sigma, factor float64
		expected      Severity
	}{
		{"creatinine in µmol/L", 0.4, 88.4, Gross},
		{"haemoglobin in g/dL", 0.15, 0.1, Gross},
		{"bilirubin in µmol/L", 1, 17.1, Gross},
		{"cholesterol in mmol/L", 0.25, 1 / 38.7, Gross},
		{"one standard deviation", 0.4, 1.5, Mild},
		{"tripled marker", 1, 3, Mild},
	} {
		counts := countSeverities(newLogNormal(1, c.sigma), newLogNormal(c.factor, c.sigma), 300, 200, 100)
		if counts[c.expected] < 98 {
			t.Errorf("%s: negligible, mild and gross = %v, expected severity %d", c.name, counts, c.expected)
		}
	}
}

func TestLevelsOmitRareOnesAndDetectShift(t *testing.T) {
	d := SummarizeLevels("site", map[string]int{"north": 139, "south": 58, "east": 3})
	if len(d.Percentages) != 2 || d.Percentages["north"] != 70 || d.Percentages["south"] != 30 {
		t.Errorf("percentages = %v, expected north 70 and south 30", d.Percentages)
	}
	if severity := d.CompareLevels(map[string]int{"north": 66, "south": 34}, 100).Severity; severity != Negligible {
		t.Errorf("severity of similar proportions = %d", severity)
	}
	if severity := d.CompareLevels(map[string]int{"N": 66, "S": 34}, 100).Severity; severity != Mild {
		t.Errorf("severity of other levels = %d", severity)
	}
}
