package risk

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/num"
)

func newUncensoredSample(events, n int) Sample {
	return slices.Concat(slices.Repeat(Sample{Event}, events), slices.Repeat(Sample{EventFree}, n-events))
}

// Newcombe (1998), Statistics in Medicine 17:857, Table II, method 3.
func TestIntervalMatchesWilson(t *testing.T) {
	for _, c := range []struct {
		events, n    int
		lower, upper float64
	}{{81, 263, 0.2553, 0.3662}, {15, 148, 0.0624, 0.1605}, {0, 20, 0, 0.1611}, {1, 29, 0.0061, 0.1718}} {
		lower, upper := newUncensoredSample(c.events, c.n).Estimate().ConfidenceInterval(0.95)
		if math.Abs(lower-c.lower) > 5e-5 || math.Abs(upper-c.upper) > 5e-5 {
			t.Errorf("%d of %d: got %v to %v, expected %v to %v", c.events, c.n, lower, upper, c.lower, c.upper)
		}
	}
}

func TestCensoredRiskMatchesKaplanMeier(t *testing.T) {
	actual := Sample{Event, Censored, Event, EventFree, EventFree}.Estimate()
	const survival, greenwood = 4.0 / 5 * 2 / 3, 1.0/20 + 1.0/6
	variance := actual.Risk * (1 - actual.Risk) / actual.Size
	if math.Abs(actual.Risk-(1-survival)) > 1e-15 || math.Abs(variance-survival*survival*greenwood) > 1e-15 {
		t.Errorf("got %+v", actual)
	}
	if short := (Sample{Event, Censored}).Estimate(); !math.IsNaN(short.Risk) {
		t.Errorf("risk = %v, expected NaN when no subject is followed to the horizon", short.Risk)
	}
}

func TestIntervalContainsEstimate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ended := rapid.SliceOf(rapid.SampledFrom([]Outcome{Event, Censored})).Draw(t, "ended")
		s := slices.Concat(ended, newUncensoredSample(0, rapid.IntRange(1, 30).Draw(t, "event-free")))
		e := s.Estimate()
		if lower, upper := e.ConfidenceInterval(0.95); !(0 <= lower && lower <= e.Risk && e.Risk < upper && upper <= 1 && e.Size <= float64(len(s))+1e-9) {
			t.Fatalf("got %+v, from %v to %v", e, lower, upper)
		}
	})
}

// With counts this large, Woolf's normal interval of the log odds ratio is accurate.
func TestBootstrapIntervalApproximatesWoolf(t *testing.T) {
	random := num.NewRand(1)
	var resampled [2][]float64
	for i, s := range []Sample{newUncensoredSample(150, 400), newUncensoredSample(100, 500)} {
		for range 4000 {
			resampled[i] = append(resampled[i], s.Resample(random))
		}
	}
	lower, upper := OddsRatioInterval(resampled[0], resampled[1], 0.95)
	center, margin := math.Log(150.0/250/(100.0/400)), 1.96*math.Sqrt(1.0/150+1.0/250+1.0/100+1.0/400)
	if math.Abs(math.Log(lower)-center+margin) > 0.02 || math.Abs(math.Log(upper)-center-margin) > 0.02 {
		t.Errorf("got %v to %v, expected about %v to %v", lower, upper, math.Exp(center-margin), math.Exp(center+margin))
	}
}
