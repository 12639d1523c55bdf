package progression

import (
	"fmt"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/stages/figure"
)

// Present implements [stages.Presenter], with figure 1 of the paper.
func (s *Series) Present(r *SeriesResult) figure.Section {
	columnNames, totalSubjects := strings.Join(s.Columns, " or "), r.Subjects+r.ShortSeriesCount+r.Unmeasured
	flow := &figure.Flow{Units: []string{"subjects"}, Conditions: []string{"a measurement of " + columnNames}, Remaining: [][]int{{totalSubjects, r.Subjects + r.ShortSeriesCount}}}
	limit := ""
	if s.Periods > 0 {
		limit = fmt.Sprintf(", for up to %d %ss", s.Periods, s.Period)
	}
	method := figure.Textf("Measurements of %s were reduced to a median for each %s since the subject's first%s.", strings.Join(s.Columns, " and "), s.Period, limit)
	if s.MinYears > 1 {
		condition := fmt.Sprintf("data in at least %d different years", s.MinYears)
		flow.Conditions, flow.Remaining[0] = append(flow.Conditions, condition), append(flow.Remaining[0], r.Subjects)
		method = figure.Textf("%v We kept the %v subjects with %s.", method, figure.NewCountOfTotal(r.Subjects, totalSubjects), condition)
	}

	numbers, subjects := r.Coverage.Column("number"), r.Coverage.Column("subjects")
	panel := func(unit string, lo, hi int) figure.Panel {
		return figure.Panel{
			X: figure.Axis{Label: unit + " with data", IntegerTicks: true}, Y: figure.Axis{Label: "Subjects", IntegerTicks: true},
			Layers: []figure.Layer{figure.Bars{At: numbers.Values[lo:hi], Values: subjects.Values[lo:hi], Support: toIntegers(subjects)[lo:hi]}},
		}
	}
	split := slices.Index(r.Coverage.Column("measure").Codes, 1)
	years, periods := panel("Years", 0, split), panel(strings.ToUpper(s.Period[:1])+s.Period[1:]+"s", split, r.Coverage.Len)
	if s.MinYears > 1 {
		years.Layers = append(years.Layers, figure.Rule{Vertical: true, At: float64(s.MinYears) - 0.5, Label: "kept"})
	}
	return figure.Section{Method: method, Flow: flow, Figures: []figure.Figure{{
		Name: "coverage", Title: "Data coverage per subject", Panels: []figure.Panel{years, periods},
		Caption: figure.Textf("All %v subjects, by the number of years and of %ss in which they have a measurement of %s.", figure.NewCount(totalSubjects), s.Period, columnNames),
	}}}
}
