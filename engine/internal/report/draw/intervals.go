package draw

import (
	"math"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/phenoloom/phenoloom/stages/figure"
)

// addIntervals draws each interval in its level's row. Without levels, layers are stacked from the top.
func (p *panel) addIntervals(v figure.Intervals) {
	g := glyphLine
	if len(v.Estimate) > 0 {
		g |= glyphDot
	}
	s := p.legend.registerSeries(v.Series, g)
	p.includeIntervals(v)

	var row func(i int) vg.Length
	if first := p.y.bandCount; len(p.y.Levels) == 0 {
		p.y.bandCount += len(v.Lower)
		p.hasFixedHeight = len(v.Labels) == 0 && p.y.bandCount > 20
		row = func(i int) vg.Length { return p.y.project(float64(first + i)) }
	} else {
		l := p.addGroupSlot(p.y, 7)
		if len(v.Labels) > 0 {
			p.minBandSize.Y = max(p.minBandSize.Y, vg.Length(p.groupSlotCount)*smallText.getLineHeight()/0.74)
		}
		p.y.bandCount = max(first, len(v.Lower))
		row = func(i int) vg.Length { y, _ := l.locateLevel(i); return y }
	}
	p.layers = append(p.layers, func() { p.drawIntervals(v, s.color, row) })
	if len(v.Labels) > 0 {
		p.annotations = append(p.annotations, func() { p.drawLabelColumns(v, row) })
	}
}

// includeIntervals extends the X range to the intervals, except those far wider than the median width of the intervals that have estimates.
func (p *panel) includeIntervals(v figure.Intervals) {
	width := func(i int) float64 { return p.x.transform(v.Upper[i]) - p.x.transform(v.Lower[i]) }
	var widths []float64
	for i := range v.Estimate {
		if w := width(i); isFinite(w) && w > 0 {
			widths = append(widths, w)
		}
	}
	maxWidth := 20 * median(widths)
	if p.x.Log {
		maxWidth = max(3, 2*median(widths)) // in decades; not relative only, since per-unit ratios have much narrower intervals than others
	}
	for i := range v.Lower {
		if width(i) > maxWidth {
			continue
		}
		p.x.include(v.Lower[i], v.Upper[i])
		if len(v.Estimate) > 0 {
			p.x.include(v.Estimate[i])
		}
	}
}

// drawIntervals draws an arrowhead where an interval exceeds the axis range. An estimate without an interval, such as a reference level, is hollow.
func (p *panel) drawIntervals(v figure.Intervals, color string, row func(i int) vg.Length) {
	var lines, arrows, filled, hollow path
	for i := range v.Lower {
		from, to := vg.Point{X: p.x.projectClamped(v.Lower[i]), Y: row(i)}, vg.Point{X: p.x.projectClamped(v.Upper[i]), Y: row(i)}
		if v.Lower[i] < p.x.low {
			arrows, from.X = arrows.appendArrowhead(from, math.Pi, 6), from.X+4
		}
		if v.Upper[i] > p.x.high {
			arrows, to.X = arrows.appendArrowhead(to, 0, 6), to.X-4
		}
		lines = lines.appendLine(from, to)
		if len(v.Estimate) == 0 || p.x.isOutOfRange(v.Estimate[i]) {
			continue
		}
		if at := (vg.Point{X: p.x.project(v.Estimate[i]), Y: row(i)}); isFinitePoint(from) {
			filled = filled.appendCircle(at, 2.6)
		} else {
			hollow = hollow.appendCircle(at, 2.3)
		}
	}
	width := vg.Length(1.2)
	if len(v.Estimate) == 0 {
		width = max(0.3, min(0.6*p.y.getBandWidth(), 2.4))
	}
	p.drawPath(lines, pathStyle{stroke: color, width: width})
	p.drawPath(append(arrows, filled...), pathStyle{fill: color})
	p.drawPath(hollow, pathStyle{fill: backgroundColor, stroke: color, width: 0.9})
}

func (p *panel) drawLabelColumns(v figure.Intervals, row func(i int) vg.Length) {
	cells := [][]string{strings.Split(v.Header, "\t")}
	for _, label := range v.Labels {
		cells = append(cells, strings.Split(label.String(), "\t"))
	}
	headerStyle := textStyle{size: smallText.size, bold: true}
	for column, left := 0, p.size.X+10; ; column++ {
		columnWidth := vg.Length(-1)
		for i, line := range cells {
			if column >= len(line) {
				continue
			}
			font, y := headerStyle, vg.Length(-7)
			if i > 0 {
				font, y = smallText, row(i-1)
			}
			p.drawText(font, vg.Point{X: left, Y: y}, line[column])
			columnWidth = max(columnWidth, font.measureWidth(line[column]))
		}
		if columnWidth < 0 {
			return
		}
		left += columnWidth + 12
	}
}
