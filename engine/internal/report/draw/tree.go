package draw

import (
	"gonum.org/v1/plot/vg"

	"github.com/phenoloom/phenoloom/stages/figure"
)

const (
	treeBoxWidth, treeColumnGap = 96, 46
	treePadding, treeMaxLines   = 5, 6
)

// A treeDiagram is a tree laid out from left to right, with one row per leaf.
type treeDiagram struct {
	*panel
	color    func(node int) string
	children [][]figure.Link
	labels   [][]string
	height   vg.Length // of a row
}

func (p *panel) drawTree(n figure.Network, color func(node int) string) {
	d := &treeDiagram{panel: p, color: color, children: make([][]figure.Link, len(n.Nodes))}
	for _, link := range n.Links {
		if link.From < link.To { // a parent precedes its children, which excludes cycles
			d.children[link.From] = append(d.children[link.From], link)
		}
	}
	for _, node := range n.Nodes {
		lines := smallText.wrap(node.Label.String(), treeBoxWidth-2*treePadding, treeMaxLines)
		d.labels, d.height = append(d.labels, lines), max(d.height, measureHeight(smallText, lines)+4*treePadding)
	}
	p.size = vg.Point{}
	d.drawSubtree(0, 0)
}

// drawSubtree draws node, at the horizontal position left, and its descendants. It returns the node's vertical center.
func (d *treeDiagram) drawSubtree(node int, left vg.Length) (middle vg.Length) {
	line := pathStyle{stroke: "#737373", width: 0.9}
	links, right := d.children[node], left+treeBoxWidth
	childMiddles := make([]vg.Length, len(links))
	for i, link := range links {
		childMiddles[i] = d.drawSubtree(link.To, right+treeColumnGap)
		middle += childMiddles[i] / vg.Length(len(links))
	}
	fill, junction := "#f2f2f2", right+treeColumnGap/4
	if len(links) == 0 {
		fill, middle = d.color(node), d.size.Y+d.height/2
		d.size = vg.Point{X: max(d.size.X, right), Y: d.size.Y + d.height}
	}
	for i, link := range links {
		corner := vg.Point{X: junction, Y: childMiddles[i]}
		d.drawPath(path{}.appendLine(vg.Point{X: right, Y: middle}, vg.Point{X: junction, Y: middle}).
			appendLine(vg.Point{X: junction, Y: middle}, corner).appendLine(corner, vg.Point{X: right + treeColumnGap, Y: corner.Y}), line)
		d.drawText(smallText, corner.Add(vg.Point{X: treePadding, Y: -treePadding - 1}), link.Label)
	}
	box := newCenteredRect(vg.Point{X: left + treeBoxWidth/2, Y: middle}, treeBoxWidth, measureHeight(smallText, d.labels[node])+2*treePadding)
	d.extendBounds(box)
	d.drawPath(path{}.appendRect(box.Min, box.Max), pathStyle{fill: fill, stroke: line.stroke, width: line.width})
	d.drawText(smallText.alignCenter().withColor(getContrastColor(fill)), centerOf(box), d.labels[node]...)
	return middle
}
