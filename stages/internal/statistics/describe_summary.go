package statistics

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// summaryRow is a row of the summary table: a variable, or one of its levels, in one group.
type summaryRow struct {
	Cohort, Variable, Level, Group, Summary string
	N, Missing                              int
	Count, Percent                          float64 // NaN without a level
	Mean, SD, Median, Q1, Q3, P5, P95       float64 // NaN with a level
}

// buildSummaryTable returns a row for each cohort, variable, level and group, in that order. The entire
// cohort precedes its groups.
func (s *Describe) buildSummaryTable(env *stages.Env, g *grid, variables []*variable) (*data.Table, error) {
	parts := make([][]summaryRow, len(g.cohorts)*len(variables))
	err := env.Workers.For(len(parts), 1, func(i, _ int) {
		cohort, v := i/len(variables), variables[i%len(variables)]
		byGroup := [][]summaryRow{v.summarizeRows(g.cohorts[cohort], "", g.cohortRows(cohort))}
		if len(s.By) > 0 {
			for group, name := range g.groups {
				byGroup = append(byGroup, v.summarizeRows(g.cohorts[cohort], name, g.rows(cohort, group)))
			}
		}
		for level := range byGroup[0] {
			parts[i] = append(parts[i], analysis.Map(byGroup, func(d []summaryRow) summaryRow { return d[level] })...)
		}
	})
	t := analysis.BuildTable(slices.Concat(parts...), "cohort variable level group summary n missing count percent mean sd median q1 q3 p5 p95")
	t.Column("count").Kind = data.Integer // a float64 field, because it can be missing
	return t, err
}

// summarizeRows returns a summaryRow for each level, or a single one if v has no levels.
func (v *variable) summarizeRows(cohort, group string, rows []int32) []summaryRow {
	var sorted []float64
	var counts []int
	if v.summary == summaryCount {
		counts = v.countLevels(rows)
	} else {
		sorted = selectObserved(v.values, rows)
		slices.Sort(sorted)
	}
	n := len(sorted) + sumCounts(counts)
	summaries := slices.Repeat([]summaryRow{{
		Cohort: cohort, Variable: v.name, Group: group, Summary: v.summary, N: n, Missing: len(rows) - n, Count: math.NaN(), Percent: math.NaN(),
		Mean: num.Mean(sorted), SD: math.Sqrt(num.Variance(sorted)), Median: num.Quantile(sorted, 0.5),
		Q1: num.Quantile(sorted, 0.25), Q3: num.Quantile(sorted, 0.75), P5: num.Quantile(sorted, 0.05), P95: num.Quantile(sorted, 0.95),
	}}, max(1, len(counts)))
	for level, count := range counts {
		summaries[level].Level, summaries[level].Count, summaries[level].Percent = v.levels[level], float64(count), computePercent(count, n)
	}
	return summaries
}
