package draw

import (
	"cmp"
	"math"

	"gonum.org/v1/plot/vg"
)

// A canvas records drawing operations. Its bounds contain the origin and all text, so that a part
// of a figure can be drawn first and positioned afterward.
type canvas struct {
	operations []func(Canvas)
	bounds     vg.Rectangle
}

func (c *canvas) record(operation func(Canvas)) { c.operations = append(c.operations, operation) }

func (c *canvas) replay(target Canvas) {
	for _, operation := range c.operations {
		operation(target)
	}
}

func (c *canvas) extendBounds(box vg.Rectangle) { c.bounds = union(c.bounds, box) }

// drawCanvas draws child with its origin at the given point.
func (c *canvas) drawCanvas(child *canvas, at vg.Point) {
	if len(child.operations) == 0 {
		return
	}
	c.extendBounds(child.bounds.Add(at))
	c.record(func(target Canvas) {
		target.Push()
		target.Translate(at)
		child.replay(target)
		target.Pop()
	})
}

// clip restricts the operations recorded from index first onward to box.
func (c *canvas) clip(first int, box vg.Rectangle) {
	clipped := canvas{operations: c.operations[first:]}
	c.operations = c.operations[:first:first]
	c.record(func(target Canvas) { target.Clip(box, func() { clipped.replay(target) }) })
}

// A pathStyle specifies how a path is filled and stroked. An empty color disables that operation, and an opacity of 0 means opaque.
type pathStyle struct {
	fill, stroke         string
	width                vg.Length
	opacity              float64
	dashed, round, crisp bool
}

func (c *canvas) drawPath(p path, s pathStyle) {
	if len(p) == 0 {
		return
	}
	c.record(func(target Canvas) {
		target.SetOptions(Options{RoundCaps: s.round, CrispEdges: s.crisp})
		if s.fill != "" {
			target.SetColor(parseColor(s.fill, cmp.Or(s.opacity, 1)))
			target.Fill(vg.Path(p))
		}
		if s.stroke != "" {
			var dashes []vg.Length
			if s.dashed {
				dashes = []vg.Length{4, 3}
			}
			target.SetColor(parseColor(s.stroke, cmp.Or(s.opacity, 1)))
			target.SetLineWidth(s.width)
			target.SetLineDash(dashes, 0)
			target.Stroke(vg.Path(p))
		}
	})
}

// A path is a [vg.Path] whose methods skip any shape that has a non-finite coordinate.
type path vg.Path

func (p path) appendLine(points ...vg.Point) path {
	start, kind := len(p), vg.MoveComp
	for _, at := range points {
		if !isFinitePoint(at) {
			return p[:start]
		}
		p, kind = append(p, vg.PathComp{Type: kind, Pos: at}), vg.LineComp
	}
	return p
}

// appendShape appends a line through points followed by rest, or nothing if the line is skipped.
func (p path) appendShape(points []vg.Point, rest vg.PathComp) path {
	if extended := p.appendLine(points...); len(extended) > len(p) {
		return append(extended, rest)
	}
	return p
}

func (p path) appendPolygon(points ...vg.Point) path {
	return p.appendShape(points, vg.PathComp{Type: vg.CloseComp})
}

// dotLength is just long enough that a rasterizer does not discard the segment at 300 dpi.
const dotLength = 0.04

// appendDot appends a segment that round caps render as a disc. In SVG it takes a third of the bytes of a circle.
func (p path) appendDot(at vg.Point) path { return p.appendLine(at, at.Add(vg.Point{X: dotLength})) }

func (p path) appendRect(a, b vg.Point) path {
	return p.appendPolygon(a, vg.Point{X: b.X, Y: a.Y}, b, vg.Point{X: a.X, Y: b.Y})
}

func (p path) appendArc(center vg.Point, radius vg.Length, start, angle float64) path {
	arc := vg.PathComp{Type: vg.ArcComp, Pos: center, Radius: radius, Start: start, Angle: angle}
	return p.appendShape([]vg.Point{center.Add(newPolarPoint(radius, start))}, arc)
}

func (p path) appendCircle(center vg.Point, radius vg.Length) path {
	return p.appendArc(center, radius, 0, 2*math.Pi)
}

func (p path) appendArrowhead(tip vg.Point, angle float64, length vg.Length) path {
	return p.appendPolygon(tip, tip.Sub(newPolarPoint(length, angle-0.4)), tip.Sub(newPolarPoint(length, angle+0.4)))
}

// A pathBatch groups shapes into one path per color, in order of first use.
type pathBatch struct {
	colors []string
	paths  map[string]*path
}

func (b *pathBatch) getPath(color string) *path {
	if b.paths == nil {
		b.paths = map[string]*path{}
	}
	if b.paths[color] == nil {
		b.colors, b.paths[color] = append(b.colors, color), new(path)
	}
	return b.paths[color]
}

func (b *pathBatch) addCell(color string, from, to vg.Point) {
	p := b.getPath(color)
	*p = p.appendRect(from, to)
}

func (b *pathBatch) fillCells(c *canvas) {
	for _, color := range b.colors {
		c.drawPath(*b.paths[color], pathStyle{fill: color, crisp: true})
	}
}
