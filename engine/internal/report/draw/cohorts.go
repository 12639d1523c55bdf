package draw

import "gonum.org/v1/plot/vg"

// A TreeBox is a node of a cohort diagram. Its parent is the last preceding box with a lower Depth.
type TreeBox struct {
	Depth      int
	Paragraphs []string
}

// NewCohortDrawing lays out boxes, which are in preorder, as an indented tree with an arrow from each parent.
func NewCohortDrawing(boxes []TreeBox) *Drawing {
	const width, indent, padding, maxLines = 330, 26, 7, 1000
	c, style := &canvas{}, pathStyle{stroke: "#444444", width: 0.75}
	var top vg.Length
	var bottoms []vg.Length // of the current box's ancestors
	for _, b := range boxes {
		var lines []string
		for _, paragraph := range b.Paragraphs {
			lines = append(lines, regularText.wrap(paragraph, width-4*padding, maxLines)...)
		}
		corner := vg.Point{X: vg.Length(b.Depth * indent), Y: top}
		box := vg.Rectangle{Max: vg.Point{X: width, Y: measureHeight(regularText, lines) + 2*padding}}.Add(corner)
		middle := centerOf(box).Y
		c.extendBounds(box)
		c.drawPath(path{}.appendRect(box.Min, box.Max), style)
		c.drawText(regularText, vg.Point{X: corner.X + padding, Y: middle}, lines...)
		if b.Depth > 0 {
			elbow, tip := vg.Point{X: corner.X - indent + padding, Y: middle}, vg.Point{X: corner.X, Y: middle}
			c.drawPath(path{}.appendLine(vg.Point{X: elbow.X, Y: bottoms[b.Depth-1]}, elbow).appendLine(elbow, tip), style)
			c.drawPath(path{}.appendArrowhead(tip, 0, 6), pathStyle{fill: style.stroke})
		}
		bottoms, top = append(bottoms[:b.Depth], box.Max.Y), box.Max.Y+padding
	}
	return &Drawing{c, "Cohort flow"}
}
