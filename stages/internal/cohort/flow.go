package cohort

import (
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// A flow records the number of subjects that remain after each criterion. Its first entry is the initial count.
type flow struct {
	conditions        []string
	subjects, dropped []int
}

func (f *flow) add(condition string, subjectCount int) {
	dropped := 0
	if n := len(f.subjects); n > 0 {
		dropped = f.subjects[n-1] - subjectCount
	}
	f.conditions, f.subjects, f.dropped = append(f.conditions, condition), append(f.subjects, subjectCount), append(f.dropped, dropped)
}

func (f *flow) buildTable() *data.Table {
	return data.NewTable(data.Texts("condition", f.conditions), data.Integers("subjects", f.subjects), data.Integers("subjects_dropped", f.dropped))
}

// presentFlow returns the diagram of a table that buildTable returned.
func presentFlow(t *data.Table) *figure.Flow {
	diagram := &figure.Flow{Units: []string{"subjects"}, Remaining: make([][]int, 1)}
	for i, count := range t.Column("subjects").Values {
		if diagram.Remaining[0] = append(diagram.Remaining[0], int(count)); i > 0 {
			diagram.Conditions = append(diagram.Conditions, t.Column("condition").At(i).Text)
		}
	}
	return diagram
}
