// Package incidence estimates the cumulative incidence of an event under competing risks (Aalen and Johansen 1978,
// "An empirical transition matrix for non-homogeneous Markov chains based on censored observations"), and compares groups by Gray's test.
package incidence

import (
	"math"
	"sort"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/km"
	"github.com/phenoloom/phenoloom/internal/num"
)

// An Estimator accumulates the Aalen–Johansen estimate over ascending times. Its variance is the delta
// method's, which equals Greenwood's if there is no competing event.
type Estimator struct {
	Survival, Incidence, Variance float64 // Survival is the probability of neither event; Variance is that of Incidence
	survivalVariance, covariance  float64
}

// NewEstimator returns the state before the first event.
func NewEstimator() Estimator { return Estimator{Survival: 1} }

// AddTime advances e past one time with the given numbers at risk, with the event and with a competing event.
func (e *Estimator) AddTime(atRisk, eventCount, competingCount int) {
	n := float64(atRisk)
	hazard, remaining := float64(eventCount)/n, float64(atRisk-eventCount-competingCount)/n
	scale := e.Survival * e.Survival / n
	propagated := e.covariance + float64(hazard*e.survivalVariance)
	e.Variance = max(e.Variance+float64(hazard*(e.covariance+propagated))+float64(scale*hazard*(1-hazard)), 0)
	e.covariance = remaining * (propagated - float64(scale*hazard))
	e.survivalVariance = remaining * (float64(remaining*e.survivalVariance) + float64(scale*(1-remaining)))
	e.Incidence = min(e.Incidence+float64(e.Survival*hazard), 1)
	e.Survival *= remaining
}

// A Point is a curve at one time, after the events of that time.
type Point struct {
	followup.EventCounts
	Competing                  int
	Estimate, SE, Lower, Upper float64
}

// A Curve is the cumulative incidence in one group.
type Curve struct {
	Rows, Events, Competing int
	Points                  []Point // one for each time at which a row stops

	timeline *followup.Timeline
	counts   km.Curve
	survival float64 // at the last point
}

// EstimateCurves estimates the curve of each group. competing flags the rows that end in a competing event. The
// pointwise intervals have the coverage confidence, and are symmetric in log(-log F).
func EstimateCurves(t *followup.Timeline, competing []bool, groups followup.Factor, confidence float64) []Curve {
	z, byStop := num.NormalQuantile((1+confidence)/2), groups.Split(t.ByStop)
	var curves []Curve
	for g, counts := range km.EstimateCurves(t, groups, km.IntervalOptions{Level: confidence}) {
		c := Curve{Rows: counts.Rows, Events: counts.Events, Points: make([]Point, len(counts.Points)), timeline: t, counts: counts}
		estimator, rows := NewEstimator(), byStop.Rows(g)
		for i := range c.Points {
			p := &c.Points[i]
			p.EventCounts = counts.Points[i].EventCounts
			for _, row := range rows[:p.Events+p.Censored] {
				if competing[row] {
					p.Competing++
				}
			}
			rows = rows[p.Events+p.Censored:]
			p.Censored, c.Competing = p.Censored-p.Competing, c.Competing+p.Competing
			estimator.AddTime(p.AtRisk, p.Events, p.Competing)
			p.setEstimate(estimator, z)
		}
		c.survival = estimator.Survival
		curves = append(curves, c)
	}
	return curves
}

func (p *Point) setEstimate(e Estimator, z float64) {
	p.Estimate, p.SE = e.Incidence, math.Sqrt(e.Variance)
	switch {
	case p.Estimate == 0:
	case p.Estimate > 1-followup.Tolerance && e.Survival == 0: // every row had the event
		p.Estimate, p.SE, p.Lower, p.Upper = 1, 0, math.NaN(), math.NaN()
	default:
		logF := num.Log(p.Estimate)
		factor := num.Exp(-z * p.SE / (p.Estimate * logF))
		p.Lower, p.Upper = num.Exp(logF*factor), num.Exp(logF/factor)
	}
}

// At returns the curve at any time, with the number at risk then; the other counts are zero.
// After the last follow-up the estimate is NaN, unless the last rows at risk all had an event.
func (c *Curve) At(time float64) Point {
	var point Point
	tied := c.timeline.Snap(time)
	if i := sort.Search(len(c.Points), func(i int) bool { return c.Points[i].Time > tied }); i > 0 {
		point = c.Points[i-1]
		if i == len(c.Points) && tied > point.Time && c.survival > 0 {
			point.Estimate, point.SE, point.Lower, point.Upper = math.NaN(), math.NaN(), math.NaN(), math.NaN()
		}
	}
	point.EventCounts, point.Competing = c.counts.At(time).EventCounts, 0
	return point
}
