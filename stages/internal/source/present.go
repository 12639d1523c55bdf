package source

import "github.com/phenoloom/phenoloom/stages/figure"

// Present implements [stages.Presenter]. Ranges and levels are row-level values, so the report omits them.
func (s *Read) Present(r *ReadResult) figure.Section {
	flow := &figure.Flow{Units: []string{"rows"}, Remaining: [][]int{{r.Rows}}}
	method := figure.Textf("The data contained %v rows and %d columns.", figure.NewCount(r.Rows), r.Columns)
	if r.Subjects != nil {
		flow = &figure.Flow{Units: []string{"subjects", "rows"}, Remaining: [][]int{{*r.Subjects}, {r.Rows}}}
		method = figure.Textf("The data contained %v rows from %v subjects.", figure.NewCount(r.Rows), figure.NewCount(*r.Subjects))
	}
	table := figure.Table{
		Name: "columns", Title: "Columns of the data", Reference: true,
		Header: []figure.Text{figure.NewText("Column"), figure.NewText("Type"), figure.NewText("Missing, n (%)")},
	}
	names, types := r.Profile.Column("column"), r.Profile.Column("type")
	for i, missing := range r.Profile.Column("missing").Values {
		table.Rows = append(table.Rows, []figure.Text{
			figure.NewText(names.At(i).Text), figure.NewText(types.At(i).Text), figure.FormatCountPercent(int(missing), r.Rows),
		})
	}
	return figure.Section{Method: method, Flow: flow, Tables: []figure.Table{table}}
}
