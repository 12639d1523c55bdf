package draw

import (
	"math"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/phenoloom/phenoloom/stages/figure"
)

const tickLength = 3

var axisLineStyle = pathStyle{stroke: foregroundColor, width: 0.6}

// drawGrid draws grid lines at the ticks of the numeric axis, or of the Y axis if both are numeric.
func (p *panel) drawGrid() {
	var lines path
	switch {
	case p.y.bandCount == 0:
		for _, t := range p.y.computeTicks(false) {
			lines = lines.appendLine(vg.Point{Y: t.position}, vg.Point{X: p.size.X, Y: t.position})
		}
	case p.x.bandCount == 0:
		for _, t := range p.x.computeTicks(true) {
			lines = lines.appendLine(vg.Point{X: t.position}, vg.Point{X: t.position, Y: p.size.Y})
		}
	}
	p.drawPath(lines, pathStyle{stroke: gridColor, width: 0.5})
}

// drawAxes draws both axes. It omits the numeric ticks if isEmpty is set.
func (p *panel) drawAxes(isEmpty bool) {
	p.extendBounds(vg.Rectangle{Max: p.size})
	lines := path{}.appendLine(vg.Point{}, vg.Point{Y: p.size.Y}, p.size)
	if p.y.bandCount == 0 && !isEmpty {
		for _, t := range p.y.computeTicks(false) {
			lines = lines.appendLine(vg.Point{X: -tickLength, Y: t.position}, vg.Point{Y: t.position})
			p.drawText(smallText.alignRight(), vg.Point{X: -tickLength - 2, Y: t.position}, t.label)
		}
	}
	if !p.sharesRowLabels {
		p.drawRowLabels()
		label := regularText.wrap(p.y.Label, max(p.size.Y, 110), 3)
		p.drawText(regularText.alignCenter().withRotation(90), vg.Point{X: p.bounds.Min.X - 4 - measureHeight(regularText, label)/2, Y: p.size.Y / 2}, label...)
	}

	var below canvas // a separate canvas, so that the label's offset depends only on the tick labels
	if p.x.bandCount == 0 && !isEmpty {
		for _, t := range p.x.computeTicks(true) {
			lines = lines.appendLine(vg.Point{X: t.position, Y: p.size.Y}, vg.Point{X: t.position, Y: p.size.Y + tickLength})
			below.drawText(smallText.alignCenter(), vg.Point{X: t.position, Y: tickLength + 6.5}, t.label)
		}
	}
	drawColumnLabels(&below, p.x)
	label := regularText.wrap(p.x.Label, max(p.size.X, 140), 3)
	below.drawText(regularText.alignCenter(), vg.Point{X: p.size.X / 2, Y: below.bounds.Max.Y + 4 + measureHeight(regularText, label)/2}, label...)
	p.drawCanvas(&below, vg.Point{Y: p.size.Y})
	if !p.isTiled {
		p.drawPath(lines, axisLineStyle)
	}
}

func measureHeight(p textStyle, lines []string) vg.Length {
	return vg.Length(len(lines)) * p.getLineHeight()
}

func wrapRowLabel(level string) []string { return smallText.wrap(level, 200, 2) }

// computeLabelStride returns the number of levels between labels that each need the given spacing.
func (s *scale) computeLabelStride(spacing vg.Length) int {
	return max(1, int(math.Ceil(float64(spacing/s.getBandWidth()))))
}

func (p *panel) drawRowLabels() {
	stride := p.y.computeLabelStride(smallText.getLineHeight())
	for i := 0; i < len(p.y.Levels); i += stride {
		name := wrapRowLabel(p.y.Levels[i])
		if measureHeight(smallText, name) > p.y.getBandWidth() {
			name = smallText.wrap(p.y.Levels[i], 200, 1)
		}
		p.drawText(smallText.alignRight(), vg.Point{X: -5, Y: p.y.project(float64(i))}, name...)
	}
}

// drawColumnLabels draws the levels of x horizontally if each fits its band without a word break, and otherwise rotated.
func drawColumnLabels(c *canvas, x *scale) {
	names, fitsHorizontally := make([][]string, len(x.Levels)), true
	for i, level := range x.Levels {
		names[i] = smallText.wrap(level, x.getBandWidth()-3, 3)
		fitsHorizontally = fitsHorizontally && strings.Join(names[i], " ") == strings.Join(strings.Fields(level), " ")
	}
	if fitsHorizontally {
		for i, name := range names {
			c.drawText(smallText.alignCenter(), vg.Point{X: x.project(float64(i)), Y: 4 + measureHeight(smallText, name)/2}, name...)
		}
		return
	}
	angle, lines := 45.0, 1
	switch {
	case x.getBandWidth() < 1.35*smallText.getLineHeight():
		angle = 90
	case x.getBandWidth() > 3*smallText.getLineHeight():
		lines = 2
	}
	for i := 0; i < len(names); i += x.computeLabelStride(smallText.getLineHeight()) {
		name := smallText.wrap(x.Levels[i], 220/vg.Length(lines)+20, lines)
		c.drawText(smallText.alignRight().withRotation(angle), vg.Point{X: x.project(float64(i)), Y: 2 + 3*vg.Length(len(name))}, name...)
	}
}

func (p *panel) addRule(r figure.Rule) {
	axis := p.y
	if r.Vertical {
		axis = p.x
	}
	axis.include(r.At)
	p.layers = append(p.layers, func() {
		line := path{}.appendLine(vg.Point{Y: axis.project(r.At)}, vg.Point{X: p.size.X, Y: axis.project(r.At)})
		if r.Vertical {
			line = path{}.appendLine(vg.Point{X: axis.project(r.At)}, vg.Point{X: axis.project(r.At), Y: p.size.Y})
		}
		p.drawPath(line, pathStyle{stroke: secondaryColor, width: 0.7, dashed: true})
	})
	p.annotations = append(p.annotations, func() {
		if r.Label == "" || axis.isOutOfRange(r.At) {
			return
		}
		label, at, font := smallText.wrap(r.Label, 150, 1), axis.project(r.At), smallText.withColor(secondaryColor)
		if r.Vertical {
			p.drawLabel(font.alignCenter(), label, vg.Point{X: at, Y: -6}, vg.Point{X: at, Y: -16})
		} else {
			p.drawLabel(font.alignRight(), label, vg.Point{X: p.size.X - 2, Y: at - 6}, vg.Point{X: p.size.X - 2, Y: at + 6})
		}
	})
}
