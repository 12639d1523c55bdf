package survival

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/cox"
	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/mle"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// coxNotes holds the stored note column for each status other than Estimated.
var coxNotes = statusNotes{
	mle.Redundant:        "not estimable: it adds nothing to the strata and the terms before it",
	mle.DivergesPositive: "not estimable: the hazard ratio tends to infinity, as when a group's events all come before the reference's",
	mle.DivergesNegative: "not estimable: the hazard ratio tends to 0, as when a group has no events",
	mle.Undetermined:     "not estimable: other terms separate the outcomes, and leave it no information",
}

func (s *Coxph) buildResult(env *stages.Env, x *predictors, fit *cox.Result, robust bool) *CoxphResult {
	c, pairs := x.cohort, fit.Concordance
	m := &fittedModel{
		predictors: x, estimates: &fit.Estimates, notes: coxNotes, confidence: s.Confidence,
		residualDF: max(c.Events-fit.CountParameters(), 1),
	}
	rows := m.computeCoefficients()
	r := &CoxphResult{
		Coefficients: buildCoefficientTable(rows, "hr"), Tests: buildModelTestTable(fit, robust),
		Model: s.buildModel(m, fit), Levels: x.buildLevelTable(), TermResults: m.buildTermResults(env, rows),

		Counts: c.Counts, Iterations: fit.Iterations, RobustSE: robust,
		Loglik: fit.Loglik, NullLoglik: fit.NullLoglik, AIC: 2 * (float64(fit.CountParameters()) - fit.Loglik),
		LRP: stages.Optional(fit.LikelihoodRatio.P), WaldP: stages.Optional(fit.Wald.P), ScoreP: stages.Optional(fit.Score.P),
		Concordance: stages.Optional(pairs.C), ConcordanceSE: stages.Optional(pairs.SE),
		Pairs: map[string]float64{
			"concordant": pairs.Concordant, "discordant": pairs.Discordant,
			"tied_predictor": pairs.TiedPredictor, "tied_time": pairs.TiedTime, "tied_both": pairs.TiedBoth,
		},
		HR: map[string]*float64{}, P: map[string]*float64{}, Lower: map[string]*float64{}, Upper: map[string]*float64{},
	}
	if fit.Proportional != nil {
		r.Proportionality, r.ProportionalityP = buildProportionalityTable(x, fit), stages.Optional(fit.Proportional[len(x.Terms)].P)
	}
	if robust {
		r.RobustScoreP = stages.Optional(fit.RobustScore.P)
	}
	recordTermMetrics(env, joinLevels(rows, r.Levels), "hr", r.HR, r.Lower, r.Upper, r.P)
	r.Terms, r.NotEstimable = m.reportEstimability(env, rows, c.Events)
	if fit.ClampedRowCount > 0 && r.Terms > 0 {
		env.Warnf("the relative hazard of %d rows was clamped to avoid overflow; check for outliers or missing-value codes", fit.ClampedRowCount)
	}
	return r
}

// testRow is a row of the tests table, identified by Test, or of the proportionality table, identified by Covariate.
type testRow struct {
	Test, Covariate string
	ChiSq, P        float64
	DF              int
}

func newTestRow(name string, t followup.Test) testRow {
	return testRow{name, name, t.Statistic, t.P, t.DF}
}

func buildModelTestTable(fit *cox.Result, robust bool) *data.Table {
	tests := []testRow{newTestRow("likelihood ratio", fit.LikelihoodRatio), newTestRow("wald", fit.Wald), newTestRow("score", fit.Score)}
	if robust {
		tests = append(tests, newTestRow("robust score", fit.RobustScore))
	}
	tests = slices.DeleteFunc(tests, func(t testRow) bool { return t.Test != "wald" && math.IsNaN(fit.LikelihoodRatio.P) })
	return analysis.BuildTable(tests, "test chisq df p")
}

func buildProportionalityTable(x *predictors, fit *cox.Result) *data.Table {
	var tests []testRow
	for term := range x.Terms {
		tests = append(tests, newTestRow(x.FormatTerm(term), fit.Proportional[term]))
	}
	return analysis.BuildTable(append(tests, newTestRow("GLOBAL", fit.Proportional[len(x.Terms)])), "covariate chisq df p")
}
