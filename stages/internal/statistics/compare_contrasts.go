package statistics

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/hypothesis"
	"github.com/phenoloom/phenoloom/internal/risk"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// contrastRow is a row of the contrasts table: one group compared between two cohorts.
type contrastRow struct {
	Cohort, Versus, Group, Limits, Test   string
	OddsRatio, Lower, Upper, P, PAdjusted float64
}

const (
	effectiveFisher = "fisher-effective"
	// minBootstrapCount is the cell count below which the bootstrap is unreliable: with no events, all resamples are equal.
	minBootstrapCount = 5
)

// buildContrastTable compares each cohort with each earlier one. The tests between two cohorts are one family.
func (s *Compare) buildContrastTable(env *stages.Env, arms [][]*arm) (*data.Table, error) {
	if s.Random() {
		if err := s.resampleArms(env, slices.Concat(arms...)); err != nil {
			return nil, err
		}
	}
	var contrasts []contrastRow
	for earlier := range arms {
		for _, later := range arms[earlier+1:] {
			var family []contrastRow
			for i, a := range later {
				if s.isEligible(a) && s.isEligible(arms[earlier][i]) {
					family = append(family, s.compareArms(a, arms[earlier][i]))
				}
			}
			adjustPValues(s.Correction, family, func(c contrastRow) float64 { return c.P }, func(c *contrastRow, p float64) { c.PAdjusted = p })
			contrasts = append(contrasts, family...)
		}
	}
	return analysis.BuildTable(contrasts, "cohort versus group odds_ratio lower upper limits test p p_adjusted"), nil
}

// resampleArms draws bootstrap resamples within each eligible arm.
func (s *Compare) resampleArms(env *stages.Env, arms []*arm) error {
	for i, a := range arms {
		if !s.isEligible(a) {
			continue
		}
		random := env.Rand().Split(uint64(i))
		a.resampled = make([]float64, s.Resamples)
		err := env.Workers.For(s.Resamples, 50, func(lo, hi int) {
			for draw := lo; draw < hi; draw++ {
				a.resampled[draw] = a.Resample(random.Split(uint64(draw)))
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Compare) compareArms(a, versus *arm) contrastRow {
	c := contrastRow{
		Cohort: a.cohort, Versus: versus.cohort, Group: a.group, Limits: s.IntervalMethod, Test: "fisher", OddsRatio: risk.OddsRatio(a.Risk, versus.Risk),
	}
	if a.Count(risk.Censored)+versus.Count(risk.Censored) > 0 {
		c.Test = effectiveFisher
	}
	t := risk.BuildTable(a.Estimate, versus.Estimate)
	c.P, _ = t.Fisher(hypothesis.TwoSided)
	if s.Random() && min(t.A, t.B, t.C, t.D) >= minBootstrapCount {
		c.Lower, c.Upper = risk.OddsRatioInterval(a.resampled, versus.resampled, s.Confidence)
	} else {
		c.Limits = "exact"
		c.Lower, c.Upper = t.ConfidenceInterval(s.Confidence, hypothesis.TwoSided)
	}
	return c
}
