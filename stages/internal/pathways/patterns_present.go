package pathways

import (
	"cmp"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// maxReportRows is the maximum number of rows of a table in the report. The outputs have every row.
const maxReportRows = 25

// Present implements [stages.Presenter].
func (s *Patterns) Present(r *PatternsResult) figure.Section {
	rule := figure.Textf("at least %v standard deviations from its mean over all permutations of each concept among the patients", s.MinZ)
	if s.MaxP < 1 {
		rule = figure.Textf("%v, with a p-value of at most %v", rule, s.MaxP)
	}
	section := figure.Section{
		Method: figure.Textf("We formed the %d combinations of up to %d concepts that at least %d patients shared, and kept the %d "+
			"whose joint cumulant lay %v. The %d single concepts were kept without a test.",
			r.Tested, s.MaxOrder, s.MinCount, r.Kept-r.Concepts, rule, r.Concepts),
		Citations: []string{figure.Karisani2021},
	}
	if r.Kept > r.Concepts {
		section.Tables = append(section.Tables, s.buildCumulantTable(r.Tests))
	}
	section.Tables = append(section.Tables, s.buildRedescriptionTable(r.Redescriptions))
	return section
}

func (s *Patterns) buildCumulantTable(tests *data.Table) figure.Table {
	z := tests.Column("z").Values
	rows := analysis.FindIndices(tests.Len, func(i int) bool { return integerAt(tests, "kept", i) == 1 && integerAt(tests, "order", i) > 1 })
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(math.Abs(z[b]), math.Abs(z[a])) })
	source := figure.NewText("from the normal approximation of z")
	if s.Permutations > 0 {
		source = figure.Textf("from %d permutations", s.Permutations)
	}
	t := figure.Table{
		Name: "strongest", Title: "The patterns with the strongest cumulants",
		Caption: figure.Textf("A cumulant is positive if the concepts occur together more often than their lower-order combinations explain. "+
			"Rare concepts can reach a large z by chance. The p-values are %v, and are not corrected for the number of tests.", source),
		Header: buildHeader("Pattern", "Codes", "Patients", "Cumulant", "z", "p"),
	}
	for _, i := range rows[:min(len(rows), maxReportRows)] {
		patients := figure.NewCountOfTotal(integerAt(tests, "patients", i), integerAt(tests, "among", i))
		t.Rows = append(t.Rows, []figure.Text{
			textAt(tests, "name", i), textAt(tests, "pattern", i), figure.Textf("%v", patients),
			figure.Textf("%v", figure.Number(tests.Column("cumulant").Values[i])).WithSupport(patients),
			figure.Textf("%.1f", z[i]).WithSupport(patients),
			figure.Textf("%v", figure.PValue(tests.Column("p").Values[i])).WithSupport(patients),
		})
	}
	return t
}

func (s *Patterns) buildRedescriptionTable(pairs *data.Table) figure.Table {
	prefix := figure.NewText("The")
	if pairs.Len > maxReportRows {
		prefix = figure.Textf("The nearest %d of the %d", maxReportRows, pairs.Len)
	}
	t := figure.Table{
		Name: "nearest", Title: "Redescriptions: patterns with nearly the same patients",
		Caption: figure.Textf("%v pairs within a Jaccard distance of %v. At 0, two patterns have the same patients.", prefix, s.MaxDistance),
		Header:  buildHeader("Pattern", "Redescription", "Patients in both", "Jaccard distance"),
	}
	for i := range min(pairs.Len, maxReportRows) {
		both := figure.NewCountOfTotal(integerAt(pairs, "both", i), integerAt(pairs, "either", i))
		t.Rows = append(t.Rows, []figure.Text{
			textAt(pairs, "first_name", i), textAt(pairs, "second_name", i),
			figure.Textf("%v", both), figure.Textf("%.2f", pairs.Column("distance").Values[i]).WithSupport(both),
		})
	}
	return t
}

func buildHeader(names ...string) []figure.Text { return analysis.Map(names, figure.NewText) }

func textAt(t *data.Table, column string, row int) figure.Text {
	return figure.NewText(t.Column(column).At(row).String())
}

func integerAt(t *data.Table, column string, row int) int { return int(t.Column(column).Values[row]) }
