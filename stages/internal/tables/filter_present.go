package tables

import (
	"strings"

	"github.com/phenoloom/phenoloom/stages/figure"
)

// Present implements [stages.Presenter].
func (s *Filter) Present(r *FilterResult) figure.Section {
	flow := &figure.Flow{}
	var format []string
	var conditions []any
	for _, condition := range s.Where {
		flow.Conditions = append(flow.Conditions, condition.String())
		format, conditions = append(format, "%s"), append(conditions, condition)
	}
	for _, unit := range []string{"subjects", "rows"} {
		if c := r.Flow.Column(unit); c != nil {
			remaining := make([]int, c.Len())
			for i, n := range c.Values {
				remaining[i] = int(n)
			}
			flow.Units, flow.Remaining = append(flow.Units, unit), append(flow.Remaining, remaining)
		}
	}
	unknownNote := map[string]string{
		"drop": " Rows for which a condition was unknown because of missing values were excluded.",
		"keep": " Rows for which a condition was unknown because of missing values were also kept.",
	}[s.Unknown]
	if r.RowsUnknown == 0 {
		unknownNote = ""
	}
	method := figure.Textf("Rows were kept if %v.%s", figure.Textf(strings.Join(format, ", and "), conditions...), unknownNote)
	return figure.Section{Method: method, Flow: flow}
}
