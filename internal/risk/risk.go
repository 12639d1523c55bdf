// Package risk estimates the proportion of subjects with an event by a time horizon, and compares two such risks.
package risk

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/hypothesis"
	"github.com/phenoloom/phenoloom/internal/incidence"
	"github.com/phenoloom/phenoloom/internal/num"
)

// An Outcome is a subject's status at the time horizon.
type Outcome uint8

// The outcomes, in their sort order at tied times.
const (
	Event     Outcome = iota
	Competing         // had another event, which precludes this one
	Censored          // lost to follow-up before the horizon
	EventFree         // known to be event-free at the horizon
)

// A Sample lists its subjects' outcomes in order of time.
type Sample []Outcome

// Count returns the number of subjects with an outcome.
func (s Sample) Count(o Outcome) (n int) {
	for _, outcome := range s {
		if outcome == o {
			n++
		}
	}
	return n
}

// An Estimate is a risk with its effective sample size: the uncensored sample size with the same variance.
type Estimate struct{ Risk, Size float64 }

// Estimate returns the proportion with the event or, with censoring, one minus the Kaplan–Meier estimate
// with Greenwood's variance, or with competing events the Aalen–Johansen estimate.
// Both fields are NaN if the sample is empty or its follow-up ends too early.
func (s Sample) Estimate() Estimate {
	n := float64(len(s))
	switch {
	case len(s) == 0 || s[len(s)-1] == Censored:
		return Estimate{math.NaN(), math.NaN()}
	case !slices.Contains(s, Censored):
		return Estimate{float64(s.Count(Event)) / n, n}
	case slices.Contains(s, Competing):
		return s.estimateIncidence()
	}
	survival, greenwood := 1.0, 0.0
	for i, o := range s {
		if atRisk := n - float64(i); o == Event {
			survival = float64(survival * ((atRisk - 1) / atRisk))
			greenwood += 1 / (atRisk * (atRisk - 1))
		}
	}
	if survival == 0 || survival == 1 { // there is no variance to match
		return Estimate{1 - survival, n - float64(s.Count(Censored))}
	}
	return Estimate{1 - survival, (1 - survival) / (survival * greenwood)}
}

func (s Sample) estimateIncidence() Estimate {
	e := incidence.NewEstimator()
	for i, o := range s {
		switch o {
		case Event:
			e.AddTime(len(s)-i, 1, 0)
		case Competing:
			e.AddTime(len(s)-i, 0, 1)
		}
	}
	if e.Variance == 0 {
		return Estimate{e.Incidence, float64(len(s) - s.Count(Censored))}
	}
	return Estimate{e.Incidence, e.Incidence * (1 - e.Incidence) / e.Variance}
}

// ConfidenceInterval returns Wilson's score interval.
func (e Estimate) ConfidenceInterval(confidence float64) (lower, upper float64) {
	z := num.NormalQuantile((1 + confidence) / 2)
	shrinkage := z * z / e.Size
	bound := func(p float64) float64 { // the lesser root, in a form that is exactly 0 at p = 0
		return p * p / (p + float64(shrinkage/2) + math.Sqrt(float64(shrinkage*p*(1-p))+float64(shrinkage*shrinkage/4)))
	}
	return bound(e.Risk), 1 - bound(1-e.Risk)
}

// BuildTable returns the event and non-event counts of two estimates. Without censoring these are the observed
// counts; with censoring they are effective counts, rounded.
func BuildTable(a, b Estimate) hypothesis.Fourfold {
	round := func(x float64) int { return int(math.Round(x)) }
	return hypothesis.Fourfold{A: round(a.Risk * a.Size), B: round((1 - a.Risk) * a.Size), C: round(b.Risk * b.Size), D: round((1 - b.Risk) * b.Size)}
}

// OddsRatio returns the odds of one risk over those of another. It is NaN if both are 0, or both 1.
func OddsRatio(a, b float64) float64 { return a * (1 - b) / (b * (1 - a)) }

// Resample returns the risk in one bootstrap resample of s. If the resample's follow-up ends before the
// horizon, it is the risk at the last event.
func (s Sample) Resample(random *num.Rand) float64 {
	firstEventFree := slices.Index(s, EventFree)
	if firstEventFree < 0 {
		firstEventFree = len(s)
	}
	drawCounts := make([]int32, firstEventFree+1) // event-free subjects are counted in the last element
	for range s {
		drawCounts[min(random.IntN(len(s)), firstEventFree)]++
	}
	e, atRisk, hasCompeting := incidence.NewEstimator(), len(s), false
	for i, count := range drawCounts[:firstEventFree] {
		switch {
		case count == 0:
		case s[i] == Event:
			e.AddTime(atRisk, int(count), 0)
		case s[i] == Competing:
			e.AddTime(atRisk, 0, int(count))
			hasCompeting = true
		}
		atRisk -= int(count)
	}
	if hasCompeting {
		return e.Incidence
	}
	return 1 - e.Survival // exactly 1 if every subject has the event
}

// OddsRatioInterval returns the percentile bootstrap interval of the odds ratio from paired resamples of two risks.
// A pair with an undefined ratio counts toward both tails.
func OddsRatioInterval(a, b []float64, confidence float64) (lower, upper float64) {
	var ratios []float64
	for i := range a {
		if ratio := OddsRatio(a[i], b[i]); !math.IsNaN(ratio) {
			ratios = append(ratios, ratio)
		}
	}
	slices.Sort(ratios)
	lowerIndex := int(math.Round((1-confidence)/2*float64(len(a)+1))) - 1 - (len(a) - len(ratios))
	if lowerIndex < 0 {
		return 0, math.Inf(1)
	}
	return ratios[lowerIndex], ratios[len(ratios)-1-lowerIndex]
}
