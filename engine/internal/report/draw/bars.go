package draw

import (
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/phenoloom/phenoloom/stages/figure"
)

// A groupSlot is one layer's position within each level's band in a grouped bar, box or interval plot.
type groupSlot struct {
	*panel
	index          int
	levels, values *scale
}

// addGroupSlot allocates the next slot along the levels axis, for marks of the given minimum thickness.
func (p *panel) addGroupSlot(levels *scale, thickness vg.Length) groupSlot {
	l := groupSlot{p, p.groupSlotCount, levels, p.y}
	p.groupSlotCount++
	minBandWidth := vg.Length(p.groupSlotCount)*thickness + 4
	if levels == p.y {
		l.values, p.minBandSize.Y = p.x, max(p.minBandSize.Y, minBandWidth)
	} else {
		p.minBandSize.X = max(p.minBandSize.X, minBandWidth)
	}
	return l
}

// getCategoryAxis returns the axis along which bars and boxes are arranged.
func (p *panel) getCategoryAxis() *scale {
	if len(p.y.Levels) > 0 && len(p.x.Levels) == 0 {
		return p.y
	}
	return p.x
}

// toPoint converts positions on the category axis and the value axis to panel coordinates.
func (l groupSlot) toPoint(category, value vg.Length) vg.Point {
	if l.levels == l.y {
		return vg.Point{X: value, Y: category}
	}
	return vg.Point{X: category, Y: value}
}

// subdivide returns the center and width of the slot within a band of the given center and width.
func (l groupSlot) subdivide(middle, width vg.Length) (vg.Length, vg.Length) {
	slotWidth := width / vg.Length(l.groupSlotCount)
	return middle - width/2 + slotWidth*(vg.Length(l.index)+0.5), slotWidth
}

// locateLevel returns the center and width of the slot at level i.
func (l groupSlot) locateLevel(i int) (middle, width vg.Length) {
	return l.subdivide(l.levels.project(float64(i)), min(0.74*l.levels.getBandWidth(), 34*vg.Length(l.groupSlotCount)))
}

func (p *panel) addBars(b figure.Bars) {
	s, l := p.legend.registerSeries(b.Series, glyphSwatch), p.addGroupSlot(p.getCategoryAxis(), 7)
	l.values.startsAtZero = true
	l.values.include(b.Values...)
	if !l.values.isEmpty() {
		l.values.include(0)
	}
	locateBar := l.locateLevel
	if len(b.At) == 0 {
		l.levels.bandCount = max(l.levels.bandCount, len(b.Values))
	} else {
		edges := computeBarEdges(l.levels, b.At)
		for i := range b.At {
			l.levels.include(edges(i))
		}
		locateBar = func(i int) (middle, width vg.Length) {
			low, high := edges(i)
			from, to := l.levels.project(low), l.levels.project(high)
			return l.subdivide((from+to)/2, 0.9*(to-from))
		}
	}
	p.layers = append(p.layers, func() {
		var bars path
		for i, v := range b.Values {
			middle, width := locateBar(i)
			bars = bars.appendRect(l.toPoint(middle-width/2, l.values.projectClamped(0)), l.toPoint(middle+width/2, l.values.projectClamped(v)))
		}
		p.drawPath(bars, pathStyle{fill: s.color})
	})
}

// computeBarEdges returns a function that gives the edges of bar i. The bar width is the minimum spacing of at.
func computeBarEdges(s *scale, at []float64) func(i int) (low, high float64) {
	sorted, width := slices.Sorted(slices.Values(at)), math.Inf(1)
	for i := 1; i < len(sorted); i++ {
		if d := s.transform(sorted[i]) - s.transform(sorted[i-1]); d > 0 {
			width = min(width, d)
		}
	}
	if math.IsInf(width, 0) {
		width = 1
	}
	return func(i int) (low, high float64) {
		return s.invertTransform(s.transform(at[i]) - width/2), s.invertTransform(s.transform(at[i]) + width/2)
	}
}

func (p *panel) addBoxes(b figure.Boxes) {
	s, l := p.legend.registerSeries(b.Series, glyphSwatch), p.addGroupSlot(p.getCategoryAxis(), 12)
	l.levels.bandCount = max(l.levels.bandCount, len(b.Boxes))
	for _, box := range b.Boxes {
		l.values.include(box.Low, box.Lower, box.Median, box.Upper, box.High)
	}
	p.layers = append(p.layers, func() {
		var whiskers, bodies, medians path
		for i, box := range b.Boxes {
			middle, width := l.locateLevel(i)
			at := func(across vg.Length, v float64) vg.Point {
				return l.toPoint(middle+across*width, l.values.projectClamped(v))
			}
			whiskers = whiskers.appendLine(at(0, box.Low), at(0, box.Lower)).appendLine(at(-0.2, box.Low), at(0.2, box.Low)).
				appendLine(at(0, box.High), at(0, box.Upper)).appendLine(at(-0.2, box.High), at(0.2, box.High))
			bodies = bodies.appendRect(at(-0.42, box.Lower), at(0.42, box.Upper))
			medians = medians.appendLine(at(-0.42, box.Median), at(0.42, box.Median))
		}
		edge := darkenForText(s.color)
		p.drawPath(whiskers, pathStyle{stroke: edge, width: 0.8})
		p.drawPath(bodies, pathStyle{fill: mixColors(s.color, backgroundColor, 0.55), stroke: edge, width: 0.8})
		p.drawPath(medians, pathStyle{stroke: mixColors(edge, foregroundColor, 0.4), width: 1.6})
	})
}
