package incidence

import (
	"math"
	"testing"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// simulateCurves draws two groups with the event hazard 0.3, the given competing hazards and uniform censoring.
func simulateCurves(random *num.Rand, competingHazards [2]float64) []Curve {
	const rowCount = 400
	times, event, competing := make([]float64, rowCount), make([]bool, rowCount), make([]bool, rowCount)
	groups := followup.Factor{Codes: make([]int32, rowCount), Levels: 2}
	for i := range times {
		hazard := 0.3 + competingHazards[i%2]
		eventTime, censoringTime := -num.Log(1-random.Float64())/hazard, 4*random.Float64()
		groups.Codes[i], times[i] = int32(i%2), min(eventTime, censoringTime)
		if eventTime < censoringTime {
			event[i] = random.Float64() < 0.3/hazard
			competing[i] = !event[i]
		}
	}
	return EstimateCurves(followup.NewTimeline(nil, times, event), competing, groups, 0.95)
}

const replicateCount = 500

func TestIntervalsCoverTrueIncidence(t *testing.T) {
	competingHazards := [2]float64{0.1, 1}
	var coveredCounts [2]int
	for replicate := range replicateCount {
		for g, curve := range simulateCurves(num.NewRand(uint64(replicate)), competingHazards) {
			hazard := 0.3 + competingHazards[g]
			if p, expected := curve.At(2), 0.3/hazard*(1-math.Exp(-2*hazard)); p.Lower <= expected && expected <= p.Upper {
				coveredCounts[g]++
			}
		}
	}
	for g, count := range coveredCounts {
		coverage := float64(count) / replicateCount
		if t.Logf("group %d: coverage %.3f", g, coverage); coverage < 0.92 || coverage > 0.98 {
			t.Error("expected 0.92 to 0.98")
		}
	}
}

func TestGrayRejectionRate(t *testing.T) {
	for _, c := range []struct {
		competingHazards [2]float64
		minRate, maxRate float64
	}{{[2]float64{0.5, 0.5}, 0.02, 0.08}, {[2]float64{0.1, 1}, 0.8, 1}} {
		rejectedCount := 0
		for replicate := range replicateCount {
			test, err := CompareCurves(parallel.Workers{}, simulateCurves(num.NewRand(uint64(replicate)), c.competingHazards))
			if err != nil {
				t.Fatal(err)
			}
			if test.P < 0.05 {
				rejectedCount++
			}
		}
		rate := float64(rejectedCount) / replicateCount
		if t.Logf("competing hazards %v: rejection rate %.3f", c.competingHazards, rate); rate < c.minRate || rate > c.maxRate {
			t.Errorf("expected %v to %v", c.minRate, c.maxRate)
		}
	}
}
