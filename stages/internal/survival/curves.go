package survival

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/km"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// pointRow is a row of the curves, at and at_risk tables: one group's curve at one time.
type pointRow struct {
	followup.EventCounts
	Group                      string
	Survival, SE, Lower, Upper float64
}

func (g group) newPointRow(p km.Point) pointRow {
	return pointRow{p.EventCounts, g.label, p.Survival.Value, p.SE, p.Survival.Lower, p.Survival.Upper}
}

func buildCurveTable(groups []group) *data.Table {
	var points []pointRow
	for _, g := range groups {
		points = slices.Grow(points, len(g.Points))
		for _, p := range g.Points {
			points = append(points, g.newPointRow(p))
		}
	}
	return analysis.BuildTable(points, "group time at_risk events censored survival se lower upper")
}

// evaluateAtTimes returns the curves at the times in s.At, as a table and as metrics.
func (s *KaplanMeier) evaluateAtTimes(env *stages.Env, groups []group) (*data.Table, map[string]*float64) {
	if len(s.At) == 0 {
		return nil, nil
	}
	var points []pointRow
	survival := map[string]*float64{}
	for _, g := range groups {
		for _, time := range s.At {
			p := g.At(time)
			if last := g.Points[len(g.Points)-1]; p.AtRisk == 0 && time > last.Time && last.Survival.Value > 0 {
				p.Survival, p.SE = km.Estimate{Value: math.NaN(), Lower: math.NaN(), Upper: math.NaN()}, math.NaN()
			}
			points = append(points, g.newPointRow(p))
			key := g.label + "." + data.Float(time).String()
			survival[key] = stages.Optional(p.Survival.Value)
			env.Rests("survival."+key, g.Rows, p.AtRisk, g.countEventsUntil(time))
		}
	}
	warnPastFollowUp(env, survival)
	return analysis.BuildTable(points, "group time at_risk survival se lower upper"), survival
}

func warnPastFollowUp(env *stages.Env, estimates map[string]*float64) {
	missingCount := 0.0
	for _, estimate := range estimates {
		if estimate == nil {
			missingCount++
		}
	}
	if missingCount > 0 {
		env.Warnf("%v of the %v values under at are after their group's last follow-up, and have no estimate", missingCount, float64(len(estimates)))
	}
}

func (g group) countEventsUntil(time float64) (events int) {
	for i := 0; i < len(g.Points) && g.Points[i].Time <= time; i++ {
		events += g.Points[i].Events
	}
	return events
}

// buildAtRiskTable counts the rows at risk at round times. The first count includes the rows that enter at that time.
func buildAtRiskTable(s *analysis.FollowUp, t *followup.Timeline, labels []string, countAtRisk func(group int, time float64) int) *data.Table {
	first, last := min(0, t.Times[0]), t.Times[len(t.Times)-1]
	if s.Start != "" {
		first = t.Times[0]
	}
	if s.Landmark != nil {
		first = *s.Landmark
	}
	times := chooseTickTimes(first, last, s.Landmark != nil)
	var points []pointRow
	for g, label := range labels {
		for i, time := range times {
			p := pointRow{Group: label, Time: time, AtRisk: countAtRisk(g, time)}
			if j, found := slices.BinarySearch(t.Times, time); i == 0 && found && s.Start != "" {
				p.AtRisk = countAtRisk(g, t.Times[j+1])
			}
			points = append(points, p)
		}
	}
	return analysis.BuildTable(points, "group time at_risk")
}

// chooseTickTimes returns up to eight multiples of 1, 2 or 5 times a power of ten, from the last that is
// not after first. If exact is set, they begin with first itself.
func chooseTickTimes(first, last float64, exact bool) []float64 {
	const intervals = 7
	if first >= last {
		return []float64{first}
	}
	// The step is a ratio of integers, so that its multiples are the nearest floats to their decimal values.
	numerator, denominator := 1.0, 1.0
	for (last-first)*denominator < intervals {
		denominator *= 10
	}
	for i := 0; (last-first)*denominator > intervals*numerator; i++ {
		numerator *= [...]float64{2, 2.5, 2}[i%3]
	}
	var times []float64
	if exact {
		times = append(times, first)
	}
	for k := math.Floor(first * denominator / numerator); k*numerator/denominator <= last && len(times) <= intervals; k++ {
		if time := k * numerator / denominator; !exact || time-first > 0.6*numerator/denominator {
			times = append(times, time)
		}
	}
	return times
}

// summaryRow is a row of the summary table.
type summaryRow struct {
	Group                            string
	N, Events                        int
	Median, MedianLower, MedianUpper float64
	Q1, Q1Lower, Q1Upper             float64
	Q3, Q3Lower, Q3Upper             float64
	Observed, Expected               float64
}

func buildSummaryTable(groups []group) *data.Table {
	return analysis.BuildTable(analysis.Map(groups, func(g group) summaryRow {
		median, q1, q3 := g.Quantile(0.5), g.Quantile(0.25), g.Quantile(0.75)
		return summaryRow{
			g.label, g.Rows, g.Events, median.Value, median.Lower, median.Upper,
			q1.Value, q1.Lower, q1.Upper, q3.Value, q3.Lower, q3.Upper, g.observed, g.expected,
		}
	}), "group n events median median_lower median_upper q1 q1_lower q1_upper q3 q3_lower q3_upper observed expected")
}
