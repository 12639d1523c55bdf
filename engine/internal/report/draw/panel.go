package draw

import (
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/phenoloom/phenoloom/stages/figure"
)

// A panel is one pair of axes, drawn with its top left corner at the origin.
type panel struct {
	canvas
	title    string
	x, y     *scale
	size     vg.Point
	legend   *legend
	colorMap *colorMap // nil if no layer maps values to colors

	layers          []func() // draw the marks; called after the scales are final
	annotations     []func() // draw over or around the marks; called after the axes are drawn
	hidesAxes       bool     // network or word cloud
	isTiled         bool     // filled with cells, so the axis lines are omitted
	sharesRowLabels bool     // the panel to the left has the same row labels

	minBandSize    vg.Point // minimum size per level
	minSize        vg.Point // minimum size of the panel
	groupSlotCount int      // number of layers grouped within each level
	curveEnds      []curveEnd
	labelBoxes     []vg.Rectangle // bounding boxes of the labels drawn over the marks
	hasFixedHeight bool           // unlabeled rows are scaled to the default height
}

// newPanel registers each layer's ranges and colors. Drawing starts after all panels are registered.
func newPanel(spec figure.Panel, k *legend) *panel {
	p := &panel{title: spec.Title, x: newScale(spec.X), y: newScale(spec.Y), legend: k}
	for _, layer := range spec.Layers {
		switch l := layer.(type) {
		case figure.Scatter:
			p.addScatter(l)
		case figure.Density:
			p.addDensity(l)
		case figure.Traces:
			p.addTraces(l)
		case figure.Curve:
			p.addCurve(l)
		case figure.Bars:
			p.addBars(l)
		case figure.Boxes:
			p.addBoxes(l)
		case figure.Intervals:
			p.addIntervals(l)
		case figure.Heatmap:
			p.addHeatmap(l)
		case figure.Rule:
			p.addRule(l)
		case figure.AtRisk:
			p.addAtRisk(l)
		case figure.WordCloud:
			p.addWordCloud(l)
		case figure.Network:
			p.addNetwork(l)
		}
	}
	return p
}

func (p *panel) project(x, y float64) vg.Point { return vg.Point{X: p.x.project(x), Y: p.y.project(y)} }

// resize sets p.size to defaultSize, adjusted to the number of levels.
func (p *panel) resize(defaultSize vg.Point) {
	const maxWidth, maxHeight = 620, 1400
	p.size = vg.Point{X: max(defaultSize.X, p.minSize.X), Y: max(defaultSize.Y, p.minSize.Y)}
	if p.legend.hasManySeries() {
		p.size.Y = max(p.size.Y, vg.Length(len(p.curveEnds))*smallText.getLineHeight())
	}
	if n := vg.Length(p.x.bandCount); n > 0 {
		p.size.X = min(max(min(p.size.X, n*80), n*max(p.minBandSize.X, 11)), max(maxWidth, p.minSize.X, min(n, 120)*(smallText.getLineHeight()+0.1)))
	}
	if n := vg.Length(p.y.bandCount); n > 0 && !p.hasFixedHeight {
		lines := 1
		for _, level := range p.y.Levels {
			lines = max(lines, len(wrapRowLabel(level)))
		}
		band := max(p.minBandSize.Y, vg.Length(lines)*smallText.getLineHeight()+2)
		p.size.Y = min(max(n*band, min(defaultSize.Y, n*band*1.5)), max(maxHeight, min(n, 400)*band))
	}
}

func (p *panel) hasSameRows(other *panel) bool {
	return len(p.y.Levels) > 0 && slices.Equal(p.y.Levels, other.y.Levels) && p.y.Label == other.y.Label && p.size.Y == other.size.Y
}

func (p *panel) draw() {
	isEmpty := !p.hidesAxes && (p.x.bandCount == 0 && p.x.isEmpty() || p.y.bandCount == 0 && p.y.isEmpty())
	p.x.setLength(p.size.X, false)
	p.y.setLength(p.size.Y, true)
	if !p.hidesAxes && !isEmpty {
		p.drawGrid()
	}
	firstMark := len(p.operations)
	callAll(p.layers)
	if p.x.needsClipping || p.y.needsClipping {
		p.clip(firstMark, vg.Rectangle{Max: p.size})
	}
	if isEmpty {
		p.drawEmptyNotice()
	}
	if !p.hidesAxes {
		p.drawAxes(isEmpty)
	}
	callAll(p.annotations)
	p.drawCurveLabels()

	left, top := vg.Length(0), p.bounds.Min.Y
	if p.hidesAxes {
		left = p.bounds.Min.X
	}
	if p.colorMap != nil && len(p.legend.colorMaps) > 1 {
		p.drawCanvas(p.colorMap.draw(p.size.Y), vg.Point{X: p.bounds.Max.X + 8})
	}
	title := boldText.wrap(p.title, max(p.bounds.Max.X-left, 100), 3)
	p.drawText(boldText, vg.Point{X: left, Y: top - 4 - vg.Length(len(title))*boldText.getLineHeight()/2}, title...)
}

func (p *panel) drawEmptyNotice() {
	p.extendBounds(vg.Rectangle{Max: p.size})
	p.drawText(regularText.alignCenter().withColor(secondaryColor), p.size.Scale(0.5), "Nothing to show")
}

func callAll(functions []func()) {
	for _, function := range functions {
		function()
	}
}

// drawLabel draws lines on an opaque box at the first candidate position that overlaps no other label.
func (p *panel) drawLabel(font textStyle, lines []string, candidates ...vg.Point) {
	for _, at := range candidates {
		box := font.measureBox(at, lines...)
		box = newCenteredRect(centerOf(box), box.Size().X+3, box.Size().Y)
		if isFinitePoint(at) && !slices.ContainsFunc(p.labelBoxes, func(other vg.Rectangle) bool { return intersects(box, other) }) {
			p.labelBoxes = append(p.labelBoxes, box)
			p.drawPath(path{}.appendRect(box.Min, box.Max), pathStyle{fill: backgroundColor, opacity: 0.85})
			p.drawText(font, at, lines...)
			return
		}
	}
}

// drawFootnote draws text below the panel.
func (p *panel) drawFootnote(text string) {
	p.drawText(smallText.alignRight().withColor(secondaryColor), vg.Point{X: p.bounds.Max.X, Y: p.bounds.Max.Y + 8}, text)
}
