package statistics

import (
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// This file adds the source population to a cohort's tables. The difference between the two describes the
// excluded subjects, so their count is part of the support of each population cell.

// describedColumns returns s.Columns without the grouping columns.
func (s *Describe) describedColumns() []string {
	return slices.DeleteFunc(slices.Clone(s.Columns), func(name string) bool { return slices.Contains(s.groupingColumns(s.By), name) })
}

func (s *Describe) checkPopulation(c *stages.Check) {
	if c.Input("population") == nil {
		return
	}
	if c.Read("columns", "population", s.describedColumns()...); s.Cohort != "" {
		c.Errorf("population", "population and cohort are mutually exclusive; remove one")
	}
}

func (s *Describe) describePopulation(env *stages.Env) (*data.Table, error) {
	if s.Population == nil {
		return nil, nil
	}
	populationStep := Describe{Subjects: s.Subjects, Columns: s.describedColumns(), Summary: s.Summary, Test: s.Test}
	populationStep.Data = s.Population
	r, err := populationStep.Run(env)
	if err != nil {
		return nil, fmt.Errorf("population: %w", err)
	}
	return r.Summary, nil
}

// addPopulationColumn appends the population column to t. Lines are matched by label within each variable.
func addPopulationColumn(t *figure.Table, summary, population summaryRows) {
	if len(population) == 0 {
		return
	}
	countExcluded := func(all, included int) int { return max(all-included, included-all) }
	t.Header = append(t.Header, figure.Textf("Population (n = %v)",
		figure.Textf("%v", figure.NewCount(population[0].size())).WithSupport(figure.NewCount(countExcluded(population[0].size(), summary[0].size())))))
	row := 0
	for _, rows := range summary.GroupBy(summaryRow.variable) {
		all, overall := population.Where(summaryRow.variable, rows[0].Variable), rows.Where(summaryRow.group, "")
		parts := []int{countExcluded(all[0].N, overall[0].N), countExcluded(all[0].Missing, overall[0].Missing)}
		for _, level := range all.Filter(func(r summaryRow) bool { return r.Level != "" }) {
			parts = append(parts, countExcluded(level.count(), sumCounts(analysis.Map(overall.Where(summaryRow.level, level.Level), summaryRow.count))))
		}
		lines := buildVariableLines(all)
		for _, line := range buildVariableLines(rows) {
			var cell figure.Text
			i := slices.IndexFunc(lines, func(other []figure.Text) bool { return other[0].String() == line[0].String() })
			if i >= 0 && !lines[i][1].IsZero() {
				cell = figure.Textf("%v", lines[i][1]).WithSupport(figure.NewCount(minPositivePart(figure.Count{Parts: parts})))
			}
			t.Rows[row] = append(t.Rows[row], cell)
			row++
		}
	}
}

func buildPopulationTable(codes *data.Codes) *data.Table {
	t := analysis.NewTableBuilder(followup.Indices(len(codes.Names)))
	t.Columns = append(t.Columns, data.Texts("feature", codes.Names))
	t.AddIntegers("count", func(code int32) int { return len(codes.Members[code]) })
	t.AddIntegers("n", func(int32) int { return codes.Len })
	t.AddNumbers("percent", func(code int32) float64 { return computePercent(len(codes.Members[code]), codes.Len) })
	return t.Build()
}

// addPrevalenceColumn appends to t the population prevalence of the features of m that are codes.
func addPrevalenceColumn(t *figure.Table, m featureMatrix, population associationRows) {
	if len(population) == 0 {
		return
	}
	t.Header = append(t.Header, figure.NewText("Population"))
	for i, row := range m.rows {
		cell, test := figure.NewText("–"), row[0]
		for _, all := range population.Where(associationRow.feature, test.Feature) {
			excluded := figure.NewCountOfTotal(all.Count-test.cohortCount(), all.N-test.N-test.RestN)
			cell = figure.Textf("%v", figure.Textf("%.1f", all.Percent).WithSupport(all.groupCount())).WithSupport(excluded)
		}
		t.Rows[i] = append(t.Rows[i], cell)
	}
}
