package draw

import "gonum.org/v1/plot/vg"

// NewFlowDrawing lays out a CONSORT-style flow diagram. The boxes for sizes form the left column, and
// the box with the paragraphs exclusions[i] branches to the right between sizes[i] and sizes[i+1].
func NewFlowDrawing(sizes []string, exclusions [][]string) *Drawing {
	const sizeWidth, exclusionLeft, exclusionWidth, padding, maxLines = 180, 205, 250, 7, 1000
	c, style := &canvas{}, pathStyle{stroke: "#444444", width: 0.75}
	drawBox := func(font textStyle, corner vg.Point, width vg.Length, paragraphs ...string) vg.Length {
		var lines []string
		for _, paragraph := range paragraphs {
			lines = append(lines, font.wrap(paragraph, width-padding, maxLines)...)
		}
		box := vg.Rectangle{Max: vg.Point{X: width, Y: measureHeight(font, lines) + 2*padding}}.Add(corner)
		c.extendBounds(box)
		c.drawPath(path{}.appendRect(box.Min, box.Max), style)
		c.drawText(font, vg.Point{X: corner.X + padding + vg.Length(font.align)*(width-2*padding), Y: centerOf(box).Y}, lines...)
		return box.Max.Y
	}
	drawArrow := func(from, to vg.Point) {
		angle := angleOf(to.Sub(from))
		c.drawPath(path{}.appendLine(from, to.Sub(newPolarPoint(4, angle))), style)
		c.drawPath(path{}.appendArrowhead(to, angle, 6), pathStyle{fill: style.stroke})
	}
	top := drawBox(regularText.alignCenter(), vg.Point{}, sizeWidth, sizes[0])
	for i, paragraphs := range exclusions {
		bottom := drawBox(regularText, vg.Point{X: exclusionLeft, Y: top + padding}, exclusionWidth, paragraphs...) + padding
		drawArrow(vg.Point{X: sizeWidth / 2, Y: top}, vg.Point{X: sizeWidth / 2, Y: bottom})
		drawArrow(vg.Point{X: sizeWidth / 2, Y: (top + bottom) / 2}, vg.Point{X: exclusionLeft, Y: (top + bottom) / 2})
		top = drawBox(regularText.alignCenter(), vg.Point{Y: bottom}, sizeWidth, sizes[i+1])
	}
	return &Drawing{c, "Cohort flow"}
}
