package km

import (
	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// Comparison is a test that groups have the same survival.
type Comparison struct {
	followup.Test
	Observed, Expected []float64   // weighted events per group, summed over strata
	Variance           *num.Matrix // of Observed - Expected
}

// LogRank compares groups within strata, with the hypergeometric variance
// (Mantel 1966). Each time is weighted by the stratum's pooled survival just
// before it, to the power rho (Harrington and Fleming 1982): 0 gives the plain
// test, and 1 that of Peto and Peto.
func LogRank(w parallel.Workers, t *followup.Timeline, groups, strata followup.Factor, rho float64) (*Comparison, error) {
	sets := t.BuildRiskSets(strata)
	c := &Comparison{
		Observed: make([]float64, groups.Levels),
		Expected: make([]float64, groups.Levels),
		Variance: num.NewMatrix(groups.Levels, groups.Levels),
	}
	atRisk := atRiskCounter{sets: sets, group: groups.Codes, byGroup: make([]float64, groups.Levels)}
	for stratum := range len(sets.Strata) - 1 {
		survival := 1.0
		for k := int(sets.Strata[stratum]); k < int(sets.Strata[stratum+1]); k++ {
			if k%1024 == 0 && w.Err() != nil {
				return nil, w.Err()
			}
			atRisk.advance(k)
			lo, mid, _ := sets.Span(k)
			weight, events := num.Pow(survival, rho), float64(mid-lo)
			for _, row := range sets.Rows[lo:mid] {
				c.Observed[groups.Codes[row]] += weight
			}
			c.addExpected(&atRisk, events, weight)
			survival *= (atRisk.total - events) / atRisk.total
		}
	}
	c.computeTest()
	return c, nil
}

// addExpected adds one event time to Expected and to the lower triangle of Variance.
func (c *Comparison) addExpected(atRisk *atRiskCounter, events, weight float64) {
	n := atRisk.total
	num.Axpy(weight*events/n, atRisk.byGroup, c.Expected)
	if n == events {
		return
	}
	scale := weight * weight * events * (n - events) / (n * n * (n - 1))
	for g, count := range atRisk.byGroup {
		num.Axpy(-scale*count, atRisk.byGroup[:g], c.Variance.Row(g)[:g])
	}
}

// computeTest completes Variance, whose rows sum to zero, and sets Test. Deriving the
// diagonal from the other elements gives an exact zero for a group that never shares
// a risk set with another.
func (c *Comparison) computeTest() {
	v := c.Variance
	difference := make([]float64, v.Rows)
	for g := range v.Rows {
		difference[g] = c.Observed[g] - c.Expected[g]
		for h := g + 1; h < v.Rows; h++ {
			v.Set(g, h, v.At(h, g))
		}
		v.Set(g, g, 0-num.Sum(v.Row(g)))
	}
	c.Test = followup.ChiSquare(difference, v, followup.Indices(v.Rows)[1:])
}

// atRiskCounter tracks the numbers at risk over consecutive risk sets.
type atRiskCounter struct {
	sets    *followup.RiskSets
	group   []int32
	nextRun int // the next run to begin
	byGroup []float64
	total   float64
}

// advance moves from set k-1 to set k.
func (h *atRiskCounter) advance(k int) {
	s := h.sets
	if k > 0 {
		for i := s.Bounds[k-1]; i < s.Bounds[k]; i++ {
			h.add(i, -1)
		}
		for _, i := range s.EntriesAfter(k - 1) {
			h.add(i, 1)
		}
	}
	if k != int(s.Runs[h.nextRun]) {
		return
	}
	h.nextRun++
	for i := s.Bounds[k]; i < s.Bounds[s.Runs[h.nextRun]]; i++ {
		if !s.HasDelayedEntry(int(i)) {
			h.add(i, 1)
		}
	}
}

func (h *atRiskCounter) add(position int32, change float64) {
	h.byGroup[h.group[h.sets.Rows[position]]] += change
	h.total += change
}
