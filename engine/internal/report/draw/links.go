package draw

import (
	"math"

	"gonum.org/v1/plot/vg"

	"github.com/phenoloom/phenoloom/stages/figure"
)

const loopRadius = 10

// drawLinks draws the background links and then the others. It returns the functions that draw their labels, to be called after the nodes are drawn.
func (d *diagram) drawLinks() (labels []func()) {
	present := map[[2]int]bool{}
	for _, l := range d.Links {
		present[[2]int{l.From, l.To}] = true
	}
	for _, isBackground := range []bool{true, false} {
		var unlabeled path
		for _, l := range d.Links {
			switch {
			case l.IsBackground != isBackground:
			case l.From == l.To:
				labels = append(labels, d.drawLoop(l))
			case d.Directed || l.Label != "" || l.Weight > 0:
				labels = append(labels, d.drawLink(l, d.Directed && present[[2]int{l.To, l.From}]))
			default:
				unlabeled = unlabeled.appendLine(d.centers[l.From], d.centers[l.To])
			}
		}
		d.drawPath(unlabeled, d.getLinkStyle(figure.Link{IsBackground: isBackground}))
	}
	return labels
}

func (d *diagram) getLinkStyle(l figure.Link) pathStyle {
	s := pathStyle{stroke: "#737373", width: 1.2}
	if l.Weight > 0 {
		s.width = vg.Length(0.6 + 3.2*min(l.Weight, 1))
	}
	if !d.Ring {
		s.width *= vg.Length(clamp(8/math.Sqrt(float64(len(d.Nodes))), 0.3, 0.8))
		if density := clamp(float64(len(d.Links))/float64(len(d.Nodes))/4, 0, 1); !d.Directed {
			s.stroke, s.width = mixColors(s.stroke, backgroundColor, 0.4*density), s.width*vg.Length(1-0.5*density)
		}
	}
	if l.IsBackground {
		s.stroke, s.width = mixColors(s.stroke, backgroundColor, 0.62), 0.7*s.width
	}
	return s
}

func getArrowheadLength(s pathStyle) vg.Length { return 4 + 1.8*s.width }

// drawLink draws a link between the boundaries of two nodes. isCurved separates it from a link in the opposite direction.
func (d *diagram) drawLink(l figure.Link, isCurved bool) (label func()) {
	s, from, to := d.getLinkStyle(l), d.centers[l.From], d.centers[l.To]
	control := from.Add(to).Scale(0.5)
	if isCurved {
		control = control.Add(newPolarPoint(min(24, norm(to.Sub(from))/4), angleOf(to.Sub(from))-math.Pi/2))
	}
	if n, indexDistance := len(d.Nodes), max(l.From-l.To, l.To-l.From); d.Ring && n > 6 && indexDistance != 1 && indexDistance != n-1 {
		control = control.Add(d.size.Scale(0.5).Sub(control).Scale(0.35)) // bend toward the center to avoid the nodes in between
	}
	from = from.Add(newPolarPoint(d.radii[l.From], angleOf(control.Sub(from))))
	endAngle := angleOf(to.Sub(control))
	to = to.Sub(newPolarPoint(d.radii[l.To], endAngle))
	if d.Directed {
		d.drawPath(path{}.appendArrowhead(to.Sub(newPolarPoint(1, endAngle)), endAngle, getArrowheadLength(s)), pathStyle{fill: s.stroke})
		to = to.Sub(newPolarPoint(0.85*getArrowheadLength(s), endAngle))
	}
	d.drawPath(path{}.appendShape([]vg.Point{from}, vg.PathComp{Type: vg.CurveComp, Pos: to, Control: []vg.Point{control}}), s)
	return func() {
		if l.Label == "" {
			return
		}
		var candidates []vg.Point
		for _, t := range []vg.Length{0.5, 0.38, 0.62, 0.27, 0.73, 0.17, 0.83} {
			candidates = append(candidates, from.Scale((1-t)*(1-t)).Add(control.Scale(2*t*(1-t))).Add(to.Scale(t*t)))
		}
		d.drawLabel(smallText.alignCenter(), smallText.wrap(l.Label, 80, 2), candidates...)
	}
}

// drawLoop draws a self-loop as a circular arc on the outer side of its node.
func (d *diagram) drawLoop(l figure.Link) (label func()) {
	d.hasLoop[l.From] = true
	s, r, angle := d.getLinkStyle(l), d.radii[l.From], d.outwardAngles[l.From]
	distance := r + 0.6*loopRadius
	middle := d.centers[l.From].Add(newPolarPoint(distance, angle))
	// The loop intersects the node's boundary at this angle on either side of its apex, by the law of cosines.
	halfAngle := math.Acos(clamp(float64((r*r-distance*distance-loopRadius*loopRadius)/(2*distance*loopRadius)), -1, 1))
	sweep := 2 * halfAngle
	if d.Directed {
		sweep -= float64(0.8 * getArrowheadLength(s) / loopRadius)
		tip, base := middle.Add(newPolarPoint(loopRadius, angle+halfAngle)), middle.Add(newPolarPoint(loopRadius, angle-halfAngle+sweep))
		d.drawPath(path{}.appendArrowhead(tip, angleOf(tip.Sub(base)), getArrowheadLength(s)), pathStyle{fill: s.stroke})
	}
	d.drawPath(path{}.appendArc(middle, loopRadius, angle-halfAngle, sweep), s)
	apex := middle.Add(newPolarPoint(loopRadius, angle))
	d.extendBounds(newCenteredRect(middle, 2*loopRadius+s.width, 2*loopRadius+s.width))
	return func() {
		lines := smallText.wrap(l.Label, 80, 2)
		d.drawText(smallText.alignCenter(), offsetLabel(apex.Add(newPolarPoint(s.width/2+3, angle)), angle, lines), lines...)
	}
}
