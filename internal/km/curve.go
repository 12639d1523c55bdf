// Package km estimates survival curves (Kaplan and Meier 1958, "Nonparametric
// estimation from incomplete observations") and compares them by log-rank tests.
//
// A quantity that does not exist, such as a median that is never reached, is NaN.
package km

import (
	"math"
	"sort"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/num"
)

// IntervalOptions configures the pointwise confidence intervals.
type IntervalOptions struct {
	Level  float64 // coverage, such as 0.95
	LogLog bool    // symmetric in log(-log S) rather than in log S
}

// Estimate is a value with its confidence interval.
type Estimate struct{ Value, Lower, Upper float64 }

// Point is a curve at one time, after the events of that time.
type Point struct {
	followup.EventCounts
	Survival Estimate
	SE       float64 // Greenwood's standard error of the survival
}

// Curve is the survival of one group.
type Curve struct {
	Rows, Events int
	Points       []Point // one for each time at which a row stops

	timeline        *followup.Timeline
	byStart, byStop []int32
}

// EstimateCurves estimates the survival curve of each group.
func EstimateCurves(t *followup.Timeline, groups followup.Factor, options IntervalOptions) []Curve {
	byStart, byStop := groups.Split(t.ByStart), groups.Split(t.ByStop)
	curves := make([]Curve, byStop.Len())
	for g := range curves {
		curves[g] = Curve{timeline: t, byStart: byStart.Rows(g), byStop: byStop.Rows(g)}
		curves[g].computePoints(options)
	}
	return curves
}

// initialPoint is the value of a curve before its first event.
var initialPoint = Point{Survival: Estimate{1, 1, 1}}

func (c *Curve) computePoints(options IntervalOptions) {
	z := num.NormalQuantile((1 + options.Level) / 2)
	eventCounts, timeCount := c.timeline.CountEvents(c.byStart, c.byStop), 0
	for range eventCounts {
		timeCount++
	}
	c.Rows, c.Points = len(c.byStop), make([]Point, 0, timeCount)
	point, variance := initialPoint, 0.0 // the variance is that of log S
	for counts := range eventCounts {
		point.EventCounts = counts
		if counts.Events > 0 {
			c.Events += counts.Events
			n, d := float64(counts.AtRisk), float64(counts.Events)
			variance += d / (n * (n - d))
			s, se := point.Survival.Value*((n-d)/n), math.Sqrt(variance)
			point.Survival, point.SE = options.computeInterval(s, float64(z*se)), s*se
		}
		c.Points = append(c.Points, point)
	}
}

// computeInterval returns the confidence interval of a survival probability s < 1,
// where margin is the margin of error of log s.
func (l IntervalOptions) computeInterval(s, margin float64) Estimate {
	switch {
	case s == 0:
		return Estimate{0, math.NaN(), math.NaN()}
	case l.LogLog:
		logS := num.Log(s)
		factor := num.Exp(-margin / logS)
		return Estimate{s, num.Exp(logS * factor), num.Exp(logS / factor)}
	default:
		factor := num.Exp(margin)
		return Estimate{s, s / factor, min(s*factor, 1)}
	}
}

// At returns the curve at any time, with the number at risk then; Events and
// Censored are left zero. After the last follow-up it keeps its last value.
func (c *Curve) At(time float64) Point {
	t := c.timeline
	tied := t.Snap(time)
	point := initialPoint
	if i := sort.Search(len(c.Points), func(i int) bool { return c.Points[i].Time > tied }); i > 0 {
		point = c.Points[i-1]
	}
	countFrom := func(rows, ranks []int32) int {
		return len(rows) - sort.Search(len(rows), func(i int) bool { return t.Times[ranks[rows[i]]] >= tied })
	}
	point.EventCounts = followup.EventCounts{Time: time, AtRisk: countFrom(c.byStop, t.Stop) - countFrom(c.byStart, t.Start)}
	return point
}

// Quantile returns the time at which survival falls to 1-p. Its confidence interval is
// bounded by the times at which the confidence band does (Brookmeyer and Crowley 1982).
func (c *Curve) Quantile(p float64) Estimate {
	return Estimate{
		Value: c.findCrossing(1-p, func(e Estimate) float64 { return e.Value }),
		Lower: c.findCrossing(1-p, func(e Estimate) float64 { return e.Lower }),
		Upper: c.findCrossing(1-p, func(e Estimate) float64 { return e.Upper }),
	}
}

// findCrossing returns the first time at which the given component of the curve falls to level.
// If it equals level over an interval and then falls further, the result is the interval's midpoint.
func (c *Curve) findCrossing(level float64, component func(Estimate) float64) float64 {
	const tolerance = 1e-9
	reached := math.NaN()
	for _, p := range c.Points {
		y := component(p.Survival)
		if math.IsNaN(reached) && y <= level+tolerance {
			reached = p.Time
		}
		if y < level-tolerance {
			return (reached + p.Time) / 2
		}
	}
	return reached
}
