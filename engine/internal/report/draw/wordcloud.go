package draw

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/phenoloom/phenoloom/stages/figure"
)

// addWordCloud positions the words in descending order of weight, each at the first free position on a spiral. Area is proportional to weight.
func (p *panel) addWordCloud(w figure.WordCloud) {
	const maxWordCount = 120
	p.hidesAxes = true
	var order []int
	p.legend.registerSorted(w.Series)
	colors := slices.Repeat([]string{NeutralColor}, len(w.Words))
	for i, weight := range w.Weights {
		if weight > 0 {
			order = append(order, i)
			if len(w.Series) > 0 {
				colors[i] = darkenForText(p.legend.registerSeries(w.Series[i], glyphSwatch).color)
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(w.Weights[b], w.Weights[a]) })
	p.layers = append(p.layers, func() {
		if order == nil {
			p.drawEmptyNotice()
			return
		}
		weight := func(i int) float64 { return min(w.Weights[i], math.MaxFloat64) }
		var cloud canvas
		var occupied []vg.Rectangle
		for _, i := range order[:min(len(order), maxWordCount)] {
			size := max(7, (8+p.size.X/18)*vg.Length(math.Sqrt(weight(i)/weight(order[0]))))
			font := textStyle{size: size, color: colors[i]}.alignCenter()
			lines := font.wrap(w.Words[i], min(16*size, 0.8*p.size.X), 3)
			box := findFreePosition(occupied, font.measureWidth(lines...)+2+size/4, measureHeight(font, lines))
			occupied = append(occupied, box)
			cloud.drawText(font, centerOf(box), lines...)
		}
		p.size = cloud.bounds.Size()
		p.drawCanvas(&cloud, cloud.bounds.Min.Scale(-1))
		if len(order) > maxWordCount {
			p.drawFootnote(fmt.Sprintf("The top %d of %d words by weight", maxWordCount, len(order)))
		}
	})
}

func findFreePosition(occupied []vg.Rectangle, width, height vg.Length) vg.Rectangle {
	const step, pitch, aspect = 4, 0.5, 1.6
	lastCollision := 0 // the last colliding box is tested first, since it is the most likely to collide again
	for angle := float64(len(occupied)); ; {
		radius := pitch * (angle - float64(len(occupied)))
		at := newPolarPoint(vg.Length(radius), angle)
		box := newCenteredRect(vg.Point{X: aspect * at.X, Y: at.Y}, width, height)
		if len(occupied) == 0 || !intersects(box, occupied[lastCollision]) {
			if lastCollision = slices.IndexFunc(occupied, func(other vg.Rectangle) bool { return intersects(box, other) }); lastCollision < 0 {
				return box
			}
		}
		angle += step / (step + radius)
	}
}
