package report

import (
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/engine/internal/report/draw"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// A Flow is a masked [figure.Flow].
type Flow struct {
	Units      []string   `cbor:"Units"`
	Conditions []string   `cbor:"Conditions"`
	Remaining  [][]string `cbor:"Left"`
	Excluded   [][]string `cbor:"Excluded"` // indexed by unit, then condition
	// Reasons describes, for each condition, whom it excludes.
	Reasons []string `cbor:"Reasons"`
	// Figure is the diagram. It is set only if there are conditions.
	Figure Figure `cbor:"Figure"`
}

func (l labeler) renderFlow(f *figure.Flow) *Flow {
	flow := &Flow{Units: f.Units, Conditions: l.mask.MaskNames(f.Conditions)}
	flow.Reasons = mapSlice(flow.Conditions, l.newResolver("").DescribeExclusion)
	for _, sizes := range f.Remaining {
		remaining, excluded := l.mask.MaskFlow(sizes)
		flow.Remaining, flow.Excluded = append(flow.Remaining, remaining), append(flow.Excluded, excluded)
	}
	return flow
}

// FormatSize formats the cohort size after the first index conditions, as in "312 subjects, 1945 rows".
func (f *Flow) FormatSize(index int) string { return f.formatCounts(f.Remaining, index) }

// FormatExcluded formats the counts excluded by the condition with the given index.
func (f *Flow) FormatExcluded(condition int) string { return f.formatCounts(f.Excluded, condition) }

// FormatSizeAfter formats the cohort size after the condition with the given index.
func (f *Flow) FormatSizeAfter(condition int) string { return f.FormatSize(condition + 1) }

func (f *Flow) formatCounts(counts [][]string, index int) string {
	parts := make([]string, len(f.Units))
	for u, unit := range f.Units {
		parts[u] = counts[u][index] + " " + unit
	}
	return strings.Join(parts, ", ")
}

func (f *Flow) buildTable() Table {
	t := Table{Header: []string{"Condition"}}
	for _, unit := range f.Units {
		t.Header = append(t.Header, capitalize(unit)+" excluded", capitalize(unit)+" left")
	}
	for i, condition := range slices.Concat([]string{"At the start"}, f.Conditions) {
		row := []string{condition}
		for u := range f.Units {
			row = append(row, slices.Concat([]string{""}, f.Excluded[u])[i], f.Remaining[u][i])
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// newDrawing returns the flow diagram.
func (f *Flow) newDrawing() *draw.Drawing {
	sizes, exclusions := []string{f.FormatSize(0)}, [][]string{}
	for i, reason := range f.Reasons {
		sizes, exclusions = append(sizes, f.FormatSizeAfter(i)), append(exclusions, []string{"Excluded: " + f.FormatExcluded(i), reason})
	}
	return draw.NewFlowDrawing(sizes, exclusions)
}
