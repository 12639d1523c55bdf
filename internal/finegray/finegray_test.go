package finegray

import (
	"math"
	"testing"

	"github.com/phenoloom/phenoloom/internal/cox"
	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// simulate draws the design of Fine and Gray (1999), with the coefficients 0.5 and 0, in two strata.
func simulate(r *num.Rand, n int) (p *cox.Problem, competing []bool) {
	p = &cox.Problem{Terms: make([][]float64, 2), Strata: followup.Factor{Levels: 2}}
	var stop []float64
	var event []bool
	for i := range n {
		x, baseline := r.Normal(), 0.3+0.3*float64(i%2)
		incidence := 1 - num.Pow(1-r.Float64(), num.Exp(-0.5*x)) // the baseline incidence at the event
		time, censoring := r.Gamma(1), 3*r.Float64()
		if incidence < baseline {
			time = -num.Log(1 - incidence/baseline)
		}
		p.Terms[0], p.Terms[1], p.Strata.Codes = append(p.Terms[0], x), append(p.Terms[1], r.Normal()), append(p.Strata.Codes, int32(i%2))
		stop, event = append(stop, min(time, censoring)), append(event, time < censoring && incidence < baseline)
		competing = append(competing, time < censoring && incidence >= baseline)
	}
	p.Timeline = followup.NewTimeline(nil, stop, event)
	return p, competing
}

func TestIntervalsCover(t *testing.T) {
	const replicateCount = 500
	r, coverage := num.NewRand(1), [2]float64{}
	for range replicateCount {
		p, competing := simulate(r, 400)
		fit, err := Fit(parallel.Workers{}, p, competing)
		if err != nil {
			t.Fatal(err)
		}
		for j, expected := range []float64{0.5, 0} {
			if math.Abs(fit.Coef[j]-expected) <= 1.96*fit.SE(j) {
				coverage[j] += 1.0 / replicateCount
			}
		}
	}
	t.Logf("coverage with and without an effect = %.3f", coverage)
	if min(coverage[0], coverage[1]) < 0.92 || max(coverage[0], coverage[1]) > 0.98 {
		t.Error("the coverage is outside [0.92, 0.98]")
	}
}
