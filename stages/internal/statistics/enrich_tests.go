package statistics

import (
	"cmp"
	"slices"

	"github.com/phenoloom/phenoloom/internal/hypothesis"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

var alternatives = map[string]hypothesis.Alternative{"two-sided": hypothesis.TwoSided, "greater": hypothesis.Greater, "less": hypothesis.Less}

// association is the test of one feature in one group of one cohort.
type association struct {
	*feature
	*fisherResult
	cohort, group int
	adjusted      float64
	replications  int
}

// fisherResult holds the statistics of a 2 × 2 table: the group and the rest, with and without the feature.
type fisherResult struct {
	table                        hypothesis.Fourfold
	p, log10, odds, lower, upper float64
}

// runTests returns the tests of each cohort, by group and then by feature.
func (s *Enrich) runTests(env *stages.Env, g *grid, features []*feature) ([][]*association, error) {
	cells := make([][]*association, g.members.Len())
	smallGroupCount := 0
	for cell := range cells {
		if n := len(g.members.Rows(cell)); n > 0 && n < s.MinSize {
			smallGroupCount++
		}
	}
	if smallGroupCount > 0 {
		env.Warnf("in %v cases a group has fewer than min_size subjects in a cohort, and is not tested there", float64(smallGroupCount))
	}
	err := env.Workers.For(len(cells), 1, func(cell, _ int) {
		if len(g.members.Rows(cell)) >= s.MinSize {
			cells[cell] = s.testCell(env, g, cell, features)
		}
	})
	var tests [][]*association
	for groups := range slices.Chunk(cells, len(g.groups)) {
		family := slices.Concat(groups...)
		adjustPValues(s.Correction, family, func(a *association) float64 { return a.p }, func(a **association, p float64) { (*a).adjusted = p })
		tests = append(tests, family)
	}
	return tests, err
}

// testCell tests one group against the rest of its cohort, for each feature that occurs in the cohort.
func (s *Enrich) testCell(env *stages.Env, g *grid, cell int, features []*feature) []*association {
	cohort, group := cell/len(g.groups), cell%len(g.groups)
	lo, hi := cell-group, cell-group+len(g.groups)
	results := map[hypothesis.Fourfold]*fisherResult{} // rare codes repeat a few tables many times
	tests := make([]*association, 0, len(features))
	for _, f := range features {
		presentCount, observedCount := sumCounts(f.presentCounts[lo:hi]), sumCounts(f.observedCounts[lo:hi])
		if presentCount == 0 || f.observedCounts[cell] == 0 || f.observedCounts[cell] == observedCount {
			continue
		}
		t := hypothesis.Fourfold{A: f.presentCounts[cell], B: f.observedCounts[cell] - f.presentCounts[cell], C: presentCount - f.presentCounts[cell]}
		t.D = observedCount - presentCount - t.B
		v := results[t]
		if v == nil {
			if env.Workers.Err() != nil {
				return nil
			}
			v = s.runFisherTest(t)
			results[t] = v
		}
		tests = append(tests, &association{feature: f, fisherResult: v, cohort: cohort, group: group})
	}
	return tests
}

func (s *Enrich) runFisherTest(t hypothesis.Fourfold) *fisherResult {
	v := &fisherResult{table: t, odds: t.OddsRatio()}
	v.p, v.log10 = t.Fisher(alternatives[s.Alternative])
	v.lower, v.upper = t.ConfidenceInterval(s.Confidence, alternatives[s.Alternative])
	return v
}

func (s *Enrich) isSignificant(a *association) bool { return a.adjusted <= s.Alpha }

// selectFindings returns the significant tests of the primary cohort, and counts their replications.
func (s *Enrich) selectFindings(tests [][]*association, r *EnrichResult) []*association {
	type findingKey struct {
		*feature
		group      int
		isEnriched bool
	}
	newFindingKey := func(a *association) findingKey { return findingKey{a.feature, a.group, a.odds > 1} }
	replicationCounts := map[findingKey]int{}
	for _, a := range slices.Concat(tests[1:]...) {
		if s.isSignificant(a) {
			replicationCounts[newFindingKey(a)]++
		}
	}
	var findings []*association
	for _, a := range tests[0] {
		if !s.isSignificant(a) || a.isDefining {
			continue
		}
		if a.replications = replicationCounts[newFindingKey(a)]; a.replications >= s.Replications {
			r.Replicated++
		}
		findings = append(findings, a)
	}
	slices.SortStableFunc(findings, func(a, b *association) int { return cmp.Or(a.group-b.group, cmp.Compare(a.log10, b.log10)) })
	return findings
}

// associationRow holds the columns of the tests, findings and population tables that Present reads.
type associationRow struct {
	Cohort, Group, Feature, Description      string
	Count, N, RestCount, RestN               int
	Percent, OddsRatio, Lower, Upper, Log10P float64
	Significant, Replicated                  bool
}

// newAssociationBuilder adds the columns one at a time, because there can be maxCodeTests rows.
func (s *Enrich) newAssociationBuilder(g *grid, tests []*association) *analysis.TableBuilder[*association] {
	t := analysis.NewTableBuilder(tests)
	t.Columns = append(t.Columns,
		data.Categories("cohort", analysis.Map(tests, func(a *association) int32 { return int32(a.cohort) }), g.cohorts),
		data.Categories("group", analysis.Map(tests, func(a *association) int32 { return int32(a.group) }), g.groups),
		data.Texts("feature", analysis.Map(tests, func(a *association) string { return a.name })),
		data.Texts("description", analysis.Map(tests, func(a *association) string { return a.description })))
	t.AddIntegers("count", func(a *association) int { return a.table.A })
	t.AddIntegers("n", func(a *association) int { return a.table.A + a.table.B })
	t.AddNumbers("percent", func(a *association) float64 { return computePercent(a.table.A, a.table.A+a.table.B) })
	t.AddIntegers("rest_count", func(a *association) int { return a.table.C })
	t.AddIntegers("rest_n", func(a *association) int { return a.table.C + a.table.D })
	t.AddNumbers("rest_percent", func(a *association) float64 { return computePercent(a.table.C, a.table.C+a.table.D) })
	t.AddNumbers("odds_ratio", func(a *association) float64 { return a.odds })
	t.AddNumbers("lower", func(a *association) float64 { return a.lower })
	t.AddNumbers("upper", func(a *association) float64 { return a.upper })
	t.AddNumbers("p", func(a *association) float64 { return a.p })
	t.AddNumbers("log10_p", func(a *association) float64 { return a.log10 })
	t.AddNumbers("p_adjusted", func(a *association) float64 { return a.adjusted })
	t.AddBooleans("significant", s.isSignificant)
	return t
}

func (s *Enrich) buildFindingTable(g *grid, findings []*association) *data.Table {
	t := s.newAssociationBuilder(g, findings)
	t.AddIntegers("replications", func(a *association) int { return a.replications })
	t.AddBooleans("replicated", func(a *association) bool { return a.replications >= s.Replications })
	return t.Build()
}
