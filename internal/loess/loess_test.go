package loess_test

import (
	"math"
	"testing"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/loess"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// The values are R 4.5.3's predict(loess(bili ~ day, span, degree, surface = "direct")) at days 0, 900 and 4000.
func TestMatchesR(t *testing.T) {
	visits := stagetest.ReadTable(t, "../../examples/trajectories/data/pbcseq.csv", "id")
	byTime, _ := followup.Sort(visits.Column("day").Values)
	visits = visits.Take(byTime)
	for _, c := range []struct {
		degree   int
		span     float64
		expected [3]float64
	}{
		{0, 0.3, [3]float64{3.19502825375662, 4.11637200185702, 4.11034051749754}},
		{1, 0.3, [3]float64{3.22182502494862, 4.10130085004536, 4.25575861316970}},
		{1, 0.75, [3]float64{3.08553477331356, 3.88129514209861, 4.21764446517930}},
		{2, 0.75, [3]float64{3.05425868094548, 4.20395484297399, 4.25448195815725}},
	} {
		s := loess.Smoother{
			Times: visits.Column("day").Values, Values: visits.Column("bili").Values, Subjects: visits.Subject.Codes, Span: c.span, Degree: c.degree,
		}
		for i, day := range []float64{0, 900, 4000} {
			if actual := s.At(day).Value; math.Abs(actual/c.expected[i]-1) > 1e-9 {
				t.Errorf("degree %d, span %v, day %v: got %v, expected %v", c.degree, c.span, day, actual, c.expected[i])
			}
		}
	}
}

// Between-subject variance dominates, so a band that treated visits as independent would be much too narrow.
func TestCoverageWithRepeatedMeasures(t *testing.T) {
	const cohorts, subjects, visits = 1000, 30, 10
	random, covered := num.NewRand(1), 0
	for range cohorts {
		intercepts := make([]float64, subjects)
		for i := range intercepts {
			intercepts[i] = 3 * random.Normal()
		}
		s := loess.Smoother{Span: 0.5, Degree: 1}
		for visit := range visits {
			for subject, level := range intercepts {
				s.Times, s.Subjects = append(s.Times, float64(visit)), append(s.Subjects, int32(subject))
				s.Values = append(s.Values, 2*float64(visit)+level+random.Normal())
			}
		}
		if p := s.At(4); math.Abs(p.Value-8) <= p.Margin(0.95) {
			covered++
		}
	}
	if covered < 929 || covered > 971 { // three standard errors
		t.Errorf("%d of %d 95%% confidence intervals cover the true value", covered, cohorts)
	}
}
