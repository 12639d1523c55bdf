package draw

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot/vg"

	"github.com/phenoloom/phenoloom/stages/figure"
)

var curveGlyphs = map[figure.CurveStyle]glyph{
	figure.Line: glyphLine, figure.Steps: glyphLine, figure.LineAndDots: glyphLine | glyphDot, figure.Dots: glyphDot, figure.Dashed: glyphDashed,
}

// A curveEnd is the last valid point of a series, where its direct label is anchored.
type curveEnd struct {
	*series
	x, y float64
}

func (p *panel) addCurve(c figure.Curve) {
	g := curveGlyphs[c.Style]
	s := p.legend.registerSeries(c.Series, 0)
	if slices.ContainsFunc(c.Y, p.y.isInDomain) { // a fully suppressed curve keeps its color but has no legend entry
		s.glyph |= g
	}
	p.x.include(c.X...)
	for _, values := range [][]float64{c.Y, c.Lower, c.Upper} {
		p.y.include(values...)
	}
	for i := len(c.X) - 1; i >= 0 && g != glyphDot && c.Series != ""; i-- {
		if p.x.isInDomain(c.X[i]) && p.y.isInDomain(c.Y[i]) {
			p.curveEnds = append(slices.DeleteFunc(p.curveEnds, func(e curveEnd) bool { return e.series == s }), curveEnd{s, c.X[i], c.Y[i]})
			break
		}
	}
	if len(c.Lower) > 0 {
		p.layers = slices.Insert(p.layers, 0, func() { p.drawIntervalBand(c, s.color) }) // bands are drawn below all lines
	}
	p.layers = append(p.layers, func() {
		line := pathStyle{stroke: s.color, width: 1.4, round: true}
		if g == glyphDashed {
			line = pathStyle{stroke: s.color, width: 0.9, dashed: true}
		}
		if g != glyphDot {
			p.drawPath(p.buildPolyline(c.X, c.Y, c.Style == figure.Steps), line)
		}
		if c.Ticks != nil {
			p.drawPath(p.buildCensorTicks(c), pathStyle{stroke: s.color, width: 0.6})
		}
		if g&glyphDot != 0 {
			p.drawPoints(c.X, c.Y, func(int) string { return s.color }, 0)
		}
	})
}

// buildCensorTicks returns a vertical tick at each censored point, skipping those within minSpacing of the previous one.
func (p *panel) buildCensorTicks(c figure.Curve) (ticks path) {
	const halfLength, minSpacing = 2.5, 0.5
	next := vg.Length(math.Inf(-1))
	for i, marked := range c.Ticks {
		if marked && p.x.isInDomain(c.X[i]) && p.y.isInDomain(c.Y[i]) && p.x.project(c.X[i]) >= next {
			at := vg.Point{X: p.x.project(c.X[i]), Y: p.y.project(c.Y[i])}
			ticks, next = ticks.appendLine(at.Sub(newPoint(0, halfLength)), at.Add(newPoint(0, halfLength))), at.X+minSpacing
		}
	}
	return ticks
}

func (p *panel) buildPolyline(x, y []float64, steps bool) (line path) {
	for _, r := range findRuns(len(x), func(i int) bool { return p.x.isInDomain(x[i]) && p.y.isInDomain(y[i]) }) {
		if points := p.buildVertices(x, r, steps, func(i int) vg.Length { return p.y.project(y[i]) }); len(points) == 1 {
			line = line.appendDot(points[0])
		} else {
			line = line.appendLine(points...)
		}
	}
	return line
}

// drawIntervalBand draws the band between c.Lower and c.Upper, or error bars if the style is Dots.
func (p *panel) drawIntervalBand(c figure.Curve, color string) {
	var shape path
	if c.Style == figure.Dots {
		for i, x := range c.X {
			shape = shape.appendLine(vg.Point{X: p.x.project(x), Y: p.y.projectClamped(c.Lower[i])}, vg.Point{X: p.x.project(x), Y: p.y.projectClamped(c.Upper[i])})
		}
		p.drawPath(shape, pathStyle{stroke: color, width: 1})
		return
	}
	isPresent := func(i int) bool { return p.x.isInDomain(c.X[i]) && !math.IsNaN(c.Lower[i]) && !math.IsNaN(c.Upper[i]) }
	for _, r := range findRuns(len(c.X), isPresent) {
		upper := p.buildVertices(c.X, r, c.Style == figure.Steps, func(i int) vg.Length { return p.y.projectBound(c.Upper[i]) })
		lower := p.buildVertices(c.X, r, c.Style == figure.Steps, func(i int) vg.Length { return p.y.projectBound(c.Lower[i]) })
		slices.Reverse(lower)
		shape = shape.appendPolygon(append(upper, lower...)...)
	}
	p.drawPath(shape, pathStyle{fill: color, opacity: clamp(0.6/float64(len(p.curveEnds)+1), 0.06, 0.18)})
}

// findRuns returns the half-open index ranges in which isPresent is true.
func findRuns(n int, isPresent func(i int) bool) (ranges [][2]int) {
	for i := 0; i < n; i++ {
		start := i
		for i < n && isPresent(i) {
			i++
		}
		if i > start {
			ranges = append(ranges, [2]int{start, i})
		}
	}
	return ranges
}

// buildVertices returns the vertices of one run. A step extends to the next x, even if the y there is missing.
func (p *panel) buildVertices(x []float64, run [2]int, steps bool, y func(i int) vg.Length) []vg.Point {
	var line decimatedLine
	for i := run[0]; i < run[1]; i++ {
		at := vg.Point{X: p.x.project(x[i]), Y: y(i)}
		line.add(at)
		if steps && i+1 < len(x) && p.x.isInDomain(x[i+1]) {
			line.add(vg.Point{X: p.x.project(x[i+1]), Y: at.Y})
		}
	}
	return slices.Compact(line.points)
}

// A decimatedLine keeps the first, minimum, maximum and last point of each sub-pixel column (M4 aggregation).
type decimatedLine struct {
	points []vg.Point
	column int // index in points of the current column's first point
}

func (t *decimatedLine) add(at vg.Point) {
	const columnWidth = 0.3
	switch column := t.points[t.column:]; {
	case len(column) > 0 && math.Abs(float64(at.X-column[0].X)) > columnWidth:
		t.column = len(t.points)
	case len(column) == 4:
		low, high := &column[1], &column[2]
		if low.Y > high.Y {
			low, high = high, low
		}
		low.Y, high.Y, column[3] = min(low.Y, column[3].Y), max(high.Y, column[3].Y), at
		return
	}
	t.points = append(t.points, at)
}

// drawCurveLabels labels each curve at its end, instead of in the legend, if there are too many colors to distinguish.
func (p *panel) drawCurveLabels() {
	if !p.legend.hasManySeries() || len(p.curveEnds) <= 8 {
		return
	}
	slices.SortStableFunc(p.curveEnds, func(a, b curveEnd) int { return cmp.Compare(p.y.projectClamped(a.y), p.y.projectClamped(b.y)) })
	heights := make([]vg.Length, len(p.curveEnds))
	minY := vg.Length(0)
	for i, e := range p.curveEnds {
		heights[i] = max(p.y.projectClamped(e.y), minY)
		minY = heights[i] + smallText.getLineHeight()
	}
	maxY := p.size.Y
	for i, e := range slices.Backward(p.curveEnds) {
		at := vg.Point{X: p.size.X + 10, Y: min(heights[i], maxY)}
		maxY = at.Y - smallText.getLineHeight()
		end := vg.Point{X: p.x.projectClamped(e.x), Y: p.y.projectClamped(e.y)}
		p.drawPath(path{}.appendLine(end, vg.Point{X: p.size.X - 4, Y: end.Y}, at.Sub(newPoint(2, 0))), pathStyle{stroke: "#bfbfbf", width: 0.3})
		p.drawText(smallText.withColor(darkenForText(e.color)), at, smallText.wrap(e.name, 160, 1)...)
		e.glyph = 0
	}
	p.drawText(boldText, vg.Point{X: p.size.X + 10, Y: -12}, boldText.wrap(p.legend.title, 160, 1)...)
}

func (p *panel) addTraces(t figure.Traces) {
	const maxTraceCount = 1000 // bounds overplotting
	s := p.legend.registerSeries(t.Series, glyphLine)
	for i := range t.X {
		p.x.include(t.X[i]...)
		p.y.include(t.Y[i]...)
	}
	n := min(len(t.X), maxTraceCount)
	p.layers = append(p.layers, func() {
		weight := 5 / math.Sqrt(float64(n)) // width and opacity decrease with the number of lines
		lineStyle := pathStyle{stroke: mixColors(s.color, backgroundColor, 0.25), width: vg.Length(clamp(weight, 0.5, 1.5)), round: true, opacity: clamp(weight/2, 0.08, 1)}
		for k := range n {
			i := k * len(t.X) / n
			p.drawPath(p.buildPolyline(t.X[i], t.Y[i], false), lineStyle)
		}
	})
	if n < len(t.X) {
		p.annotations = append(p.annotations, func() { p.drawFootnote(fmt.Sprintf("%d of %d lines are drawn", n, len(t.X))) })
	}
}

// addAtRisk adds the table below the X axis and moves the ticks to t.Times. A negative count
// is suppressed and is drawn as "*".
func (p *panel) addAtRisk(t figure.AtRisk) {
	p.x.include(t.Times...)
	p.x.fixedTicks = t.Times
	cells, maxWidth := make([][]string, len(t.Counts)), vg.Length(0)
	for i, counts := range t.Counts {
		for _, n := range counts {
			cell := strconv.Itoa(n)
			if n < 0 {
				cell = "*"
			}
			cells[i] = append(cells[i], cell)
		}
		maxWidth = max(maxWidth, smallText.measureWidth(cells[i]...))
	}
	p.minSize.X = max(p.minSize.X, vg.Length(len(t.Times))*(maxWidth+6))
	p.annotations = append(p.annotations, func() {
		right, y := -4-max(4, maxWidth/2), p.bounds.Max.Y+8
		headerStyle := textStyle{size: smallText.size, bold: true}
		p.drawText(headerStyle, vg.Point{X: right - min(150, max(smallText.measureWidth(t.Series...), 24)), Y: y}, "Number at risk")
		for i, name := range t.Series {
			y += smallText.getLineHeight() + 2
			p.drawText(smallText.alignRight().withColor(darkenForText(p.legend.registerSeries(name, 0).color)), vg.Point{X: right, Y: y}, smallText.wrap(name, 150, 1)...)
			for j, time := range t.Times {
				if !p.x.isOutOfRange(time) {
					p.drawText(smallText.alignCenter(), vg.Point{X: p.x.project(time), Y: y}, cells[i][j])
				}
			}
		}
	})
}
