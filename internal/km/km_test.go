package km

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// sample holds rows with delayed entry, in three groups and two strata.
type sample struct {
	start, stop    []float64
	event          []bool
	groups, strata followup.Factor
}

func drawSample(t *rapid.T) sample {
	rng := num.NewRand(rapid.Uint64().Draw(t, "seed"))
	s := sample{groups: followup.Factor{Levels: 3}, strata: followup.Factor{Levels: 2}}
	for range 1 + rng.IntN(60) {
		start := float64(rng.IntN(10))
		s.start, s.stop = append(s.start, start), append(s.stop, start+float64(1+rng.IntN(8)))
		s.event = append(s.event, rng.IntN(3) > 0)
		s.groups.Codes, s.strata.Codes = append(s.groups.Codes, int32(rng.IntN(3))), append(s.strata.Codes, int32(rng.IntN(2)))
	}
	return s
}

// countAtTime returns the numbers at risk and of events at time, in group and stratum; -1 matches any.
func (s sample) countAtTime(time float64, group, stratum int32) (atRisk, events float64) {
	for i := range s.stop {
		if group >= 0 && s.groups.Codes[i] != group || stratum >= 0 && s.strata.Codes[i] != stratum {
			continue
		}
		if s.start[i] < time && time <= s.stop[i] {
			atRisk++
		}
		if s.event[i] && s.stop[i] == time {
			events++
		}
	}
	return atRisk, events
}

func TestCurvesMatchDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSample(t)
		options := IntervalOptions{Level: 0.9, LogLog: rapid.Bool().Draw(t, "log-log")}
		for g, curve := range EstimateCurves(followup.NewTimeline(s.start, s.stop, s.event), s.groups, options) {
			survival := 1.0
			for time := 0.0; time < 19; time += 0.5 {
				atRisk, events := s.countAtTime(time, int32(g), -1)
				survival *= 1 - events/max(atRisk, 1)
				p := curve.At(time)
				if e := p.Survival; p.AtRisk != int(atRisk) || math.Abs(e.Value-survival) > 1e-12 ||
					e.Value > 0 && (e.Lower < 0 || e.Lower > e.Value || e.Value > e.Upper || e.Upper > 1) {
					t.Fatalf("group %d: got %+v, expected %v at risk and survival %v", g, p, atRisk, survival)
				}
			}
		}
	})
}

// computeNaiveLogRank returns observed minus expected for groups 0 and 1, and their covariance.
func (s sample) computeNaiveLogRank(rho float64) (difference [2]float64, variance [2][2]float64) {
	for stratum := range int32(2) {
		survival := 1.0
		for time := 1.0; time < 19; time++ {
			n, d := s.countAtTime(time, -1, stratum)
			if d == 0 {
				continue
			}
			weight := math.Pow(survival, rho)
			survival *= 1 - d/n
			for g := range int32(2) {
				ng, dg := s.countAtTime(time, g, stratum)
				difference[g] += weight * (dg - d*ng/n)
				scale := weight * weight * d * (n - d) / max(n-1, 1) * ng / n
				variance[g][g] += scale
				for h := range int32(2) {
					nh, _ := s.countAtTime(time, h, stratum)
					variance[g][h] -= scale * nh / n
				}
			}
		}
	}
	return difference, variance
}

func TestLogRankMatchesDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, rho := drawSample(t), float64(rapid.IntRange(0, 1).Draw(t, "rho"))
		actual, err := LogRank(parallel.Workers{}, followup.NewTimeline(s.start, s.stop, s.event), s.groups, s.strata, rho)
		if err != nil {
			t.Fatal(err)
		}
		u, v := s.computeNaiveLogRank(rho)
		for g := range 2 {
			if math.Abs(actual.Observed[g]-actual.Expected[g]-u[g]) > 1e-10 ||
				math.Abs(actual.Variance.At(g, 0)-v[g][0])+math.Abs(actual.Variance.At(g, 1)-v[g][1]) > 1e-10 {
				t.Fatalf("got %+v, expected %v and %v", actual, u, v)
			}
		}
		if det := v[0][0]*v[1][1] - v[0][1]*v[0][1]; det > 1e-6 {
			expected := (u[0]*u[0]*v[1][1] - 2*u[0]*u[1]*v[0][1] + u[1]*u[1]*v[0][0]) / det
			if actual.DF != 2 || math.Abs(actual.Statistic-expected) > 1e-7 {
				t.Fatalf("got %+v, expected %v", actual.Test, expected)
			}
		}
	})
}
