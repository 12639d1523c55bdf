package homology

import (
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/stages/figure"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// A cycle is a bar of dimension 1, with the rows of the cycles table that belong to it.
type cycle struct {
	bar
	number int
	loops  [][]loopVertex
}

// A loopVertex is a point of a loop, with its outgoing edge.
type loopVertex struct {
	name                     string
	distance                 float64
	patients, shared, margin int
}

func (v reportView) collectCycles() []cycle {
	var cycles []cycle
	for i, b := range v.selectBars(1) {
		cycles = append(cycles, cycle{bar: b, number: i + 1})
	}
	for i := range v.Cycles.Len {
		integerAt := func(column string) int { return int(v.Cycles.Column(column).Values[i]) }
		c, vertex := &cycles[integerAt("cycle")-1], loopVertex{distance: v.Cycles.Column("distance").Values[i]}
		if v.hasPatterns { // the names of rows are never published
			vertex.name, vertex.patients, vertex.shared, vertex.margin = v.Cycles.Column("name").At(i).String(), integerAt("patients"), integerAt("shared"), integerAt("margin")
		}
		if integerAt("loop") > len(c.loops) {
			c.loops = append(c.loops, nil)
		}
		c.loops[len(c.loops)-1] = append(c.loops[len(c.loops)-1], vertex)
	}
	return cycles
}

// formatLabel formats a pattern's name and patient count. The count is suppressed if its difference from the
// count of a subpattern is small.
func (c loopVertex) formatLabel() figure.Text {
	patients := figure.Textf("%v", figure.NewCount(c.patients)).WithSupport(figure.NewCount(c.margin))
	return figure.Textf("%s (%v)", c.name, patients)
}

// computeSupport returns the smallest count that can be derived from the distance between two patterns.
func (c loopVertex) computeSupport(next loopVertex) int {
	return minPositive(c.shared, c.patients-c.shared, next.patients-c.shared, c.margin, next.margin)
}

func (c cycle) pointCount() int { return len(slices.Concat(c.loops...)) }

func (c cycle) formatPatterns() figure.Text {
	return joinTexts("; ", analysis.Map(c.loops, func(loop []loopVertex) figure.Text {
		return joinTexts(" – ", analysis.Map(loop, func(vertex loopVertex) figure.Text { return figure.Textf("“%s”", vertex.name) }))
	}))
}

// joinTexts concatenates parts as separate segments, so that masking applies to each name individually.
func joinTexts(separator string, parts []figure.Text) figure.Text {
	result := parts[0]
	for _, part := range parts[1:] {
		result = figure.Textf("%v"+separator+"%v", result, part)
	}
	return result
}

// formatPersistence formats the cycle's persistence interval and bootstrap survival.
func (c cycle) formatPersistence() figure.Text {
	interval := figure.Textf("from %v to %v", figure.Number(c.birth), figure.Number(c.death))
	if math.IsInf(c.death, 1) {
		interval = figure.Textf("from %v to beyond the threshold", figure.Number(c.birth))
	}
	if math.IsNaN(c.survival) {
		return interval
	}
	return figure.Textf("%v, and survives %.0f%% of resamples of the patients", interval, 100*c.survival)
}

func (v reportView) describeFinding(cycles []cycle) figure.Text {
	return figure.Textf("The most persistent cycle of patterns lasts %v. It consists of %v.", cycles[0].formatPersistence(), cycles[0].formatPatterns())
}

// buildCycleFigure returns false if the cycle has too many points to draw legibly.
func (v reportView) buildCycleFigure(c cycle) (f figure.Figure, drawn bool) {
	const maxPoints = 24
	if c.pointCount() > maxPoints {
		return f, false
	}
	legend := "Each point is a row, and each edge is labelled with its length."
	if v.hasPatterns {
		legend = "Each pattern is labelled with its number of patients in brackets, and each edge with the Jaccard distance between the patient sets of its endpoints."
	}
	f = figure.Figure{
		Name: fmt.Sprintf("cycle-%d", c.number), Title: fmt.Sprintf("Cycle %d", c.number), Finding: v.hasPatterns && c.number == 1,
		Caption: figure.Textf("The cycle lasts %v. %v", c.formatPersistence(), figure.Textf(legend)),
	}
	for _, loop := range c.loops {
		ring := figure.Network{Ring: true, Nodes: make([]figure.Node, len(loop))}
		for i, vertex := range loop {
			next := (i + 1) % len(loop)
			if ring.Nodes[i].Label = figure.Textf("%d", i+1); v.hasPatterns {
				ring.Nodes[i].Label = vertex.formatLabel()
			}
			ring.Links = append(ring.Links, figure.Link{From: i, To: next, Label: figure.Number(vertex.distance).String(), Support: vertex.computeSupport(loop[next])})
		}
		f.Panels = append(f.Panels, figure.NewSinglePanel(ring)...)
	}
	return f, true
}

func (v reportView) buildCycleTable(cycles []cycle) figure.Table {
	const maxRows = 50
	t := figure.Table{Name: "cycle-list", Title: "Cycles by descending persistence", Header: toTexts("Cycle", "Birth", "Death", "Points")}
	if len(cycles) > maxRows {
		t.Caption, cycles = figure.Textf("The first %d of %d.", maxRows, len(cycles)), cycles[:maxRows]
	}
	if v.Survival != nil {
		t.Header = append(t.Header, figure.NewText("Resamples survived"))
	}
	if v.hasPatterns {
		t.Header = append(t.Header, figure.NewText("Patterns"))
	}
	for _, c := range cycles {
		row := []figure.Text{figure.Textf("%d", c.number), formatNumber(c.birth), formatNumber(c.death), figure.Textf("%d", c.pointCount())}
		if v.Survival != nil {
			row = append(row, figure.Textf("%.0f%%", 100*c.survival))
		}
		if v.hasPatterns {
			row = append(row, c.formatPatterns())
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
