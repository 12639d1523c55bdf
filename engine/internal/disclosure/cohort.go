package disclosure

import (
	"slices"

	"github.com/phenoloom/phenoloom/engine/internal/runrecord"
	"github.com/phenoloom/phenoloom/internal/shift"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// addCohortContent adds what the engine has recorded about the subjects of t.
func addCohortContent(section *figure.Section, t *runrecord.Task) {
	if len(t.Shifts) > 0 {
		section.Tables = append(section.Tables, buildShiftTable(t.Shifts))
	}
	switch own := section.Flow; {
	case t.Flow == nil:
	case own == nil:
		section.Flow = t.Flow
	case slices.Contains(own.Units, t.Flow.Units[0]): // the stage's conditions follow the join of its tables
		sizes := own.Remaining[slices.Index(own.Units, t.Flow.Units[0])]
		section.Flow = &figure.Flow{
			Units: t.Flow.Units, Conditions: slices.Concat(t.Flow.Conditions, own.Conditions),
			Remaining: [][]int{slices.Concat(t.Flow.Remaining[0], sizes[1:])},
		}
	}
}

func buildShiftTable(differences []shift.Difference) figure.Table {
	table := figure.Table{
		Name: "shift", Title: "Shift from the training cohort", Finding: true,
		Caption: figure.NewText("The columns whose distribution differs from that on which the model was fitted. The standardized difference " +
			"is that of the medians, on the log scale for positive values, or the largest of a common level's proportion."),
		Header: []figure.Text{figure.NewText("Column"), figure.NewText("Standardized difference"), figure.NewText("Ratio of medians")},
	}
	for _, d := range differences {
		support, ratio := figure.NewCount(d.SubjectCount), figure.NewText("")
		if d.Ratio > 0 {
			ratio = figure.Textf("%.2f", d.Ratio).WithSupport(support)
		}
		table.Rows = append(table.Rows, []figure.Text{figure.NewText(d.Column), figure.Textf("%.1f", d.Standardized).WithSupport(support), ratio})
	}
	return table
}
