package homology

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/jaccard"
	"github.com/phenoloom/phenoloom/internal/rips"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

func buildBarTable(bars []rips.Bar, survival []float64) *data.Table {
	builder := analysis.NewTableBuilder(bars)
	builder.AddIntegers("dimension", func(b rips.Bar) int { return b.Dimension })
	builder.AddNumbers("birth", func(b rips.Bar) float64 { return b.Birth })
	builder.AddNumbers("death", func(b rips.Bar) float64 { return b.Death })
	cycle, fraction := newMissingColumn("cycle", data.Integer, len(bars)), newMissingColumn("survival", data.Number, len(bars))
	first := slices.IndexFunc(bars, func(b rips.Bar) bool { return b.Dimension == 1 })
	for i := range survival {
		cycle.Values[first+i], fraction.Values[first+i] = float64(i+1), survival[i]
	}
	builder.Columns = append(builder.Columns, cycle, fraction)
	return builder.Build()
}

func newMissingColumn(name string, kind data.Kind, rows int) *data.Column {
	return &data.Column{Name: name, Kind: kind, Values: slices.Repeat([]float64{math.NaN()}, rows)}
}

// A cycleEdge is one edge of a cycle.
type cycleEdge struct {
	cycle, loop int
	from, to    int32
}

func (p *pointSet) buildCycleTable(f *rips.Filtration, cycles []rips.Cycle) *data.Table {
	var edges []cycleEdge
	for c, cycle := range cycles {
		for l, loop := range cycle {
			start := p.findLoopStart(loop)
			for i := range loop {
				edges = append(edges, cycleEdge{c + 1, l + 1, loop[(start+i)%len(loop)], loop[(start+i+1)%len(loop)]})
			}
		}
	}
	builder := analysis.NewTableBuilder(edges)
	addText := func(name string, cell func(cycleEdge) string) {
		builder.Columns = append(builder.Columns, data.Texts(name, analysis.Map(edges, cell)))
	}
	addCount := func(name string, cell func(cycleEdge) int) {
		if p.patterns == nil {
			builder.Columns = append(builder.Columns, newMissingColumn(name, data.Integer, len(edges)))
		} else {
			builder.AddIntegers(name, cell)
		}
	}
	builder.AddIntegers("cycle", func(s cycleEdge) int { return s.cycle })
	builder.AddIntegers("loop", func(s cycleEdge) int { return s.loop })
	addText("point", func(s cycleEdge) string { return p.ids[s.from] })
	addText("name", func(s cycleEdge) string { return p.names[s.from] })
	addText("next", func(s cycleEdge) string { return p.ids[s.to] })
	builder.AddNumbers("distance", func(s cycleEdge) float64 { return f.EdgeLength(s.from, s.to) })
	addCount("patients", func(s cycleEdge) int { return len(p.patterns[s.from].Members) })
	addCount("shared", func(s cycleEdge) int {
		return jaccard.CountIntersection(p.patterns[s.from].Members, p.patterns[s.to].Members)
	})
	addCount("margin", func(s cycleEdge) int { return p.computeMargin(s.from) })
	return builder.Build()
}

// findLoopStart returns the index at which to start listing loop: its most frequent pattern, or its first row.
func (p *pointSet) findLoopStart(loop []int32) int {
	if p.patterns == nil {
		return slices.Index(loop, slices.Min(loop))
	}
	sizes := analysis.Map(loop, func(point int32) int { return len(p.patterns[point].Members) })
	return slices.Index(sizes, slices.Max(sizes))
}

func (p *pointSet) buildGroupTable(groups [][]int32) *data.Table {
	var numbers []int
	var ids, names []string
	for g, group := range groups {
		for _, point := range group {
			numbers, ids, names = append(numbers, g+1), append(ids, p.ids[point]), append(names, p.names[point])
		}
	}
	return data.NewTable(data.Integers("group", numbers), data.Texts("point", ids), data.Texts("name", names))
}
