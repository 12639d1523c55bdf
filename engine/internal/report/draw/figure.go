package draw

import (
	"cmp"
	"fmt"

	"gonum.org/v1/plot/vg"

	"github.com/phenoloom/phenoloom/stages/figure"
)

const (
	gutter      vg.Length = 16  // between panels, and before the legend
	maxRowWidth vg.Length = 760 // of a row of panels
)

// NewDrawing lays out f. It returns an error only if a layer is inconsistent, which is a bug in the stage.
func NewDrawing(f figure.Figure) (*Drawing, error) {
	k := &legend{title: f.Legend}
	panels := make([]*panel, len(f.Panels))
	for i, spec := range f.Panels {
		for _, layer := range spec.Layers {
			if err := validateLayer(layer); err != nil {
				return nil, fmt.Errorf("figure %s, panel %d: %w", f.Name, i+1, err)
			}
		}
		panels[i] = newPanel(spec, k)
	}
	if f.SameAxes {
		for _, p := range panels {
			for _, other := range panels {
				p.x.include(other.x.low, other.x.high)
				p.y.include(other.y.low, other.y.high)
			}
		}
	}

	columns, size := chooseGrid(len(panels))
	var maxPanelWidth vg.Length
	for _, p := range panels {
		p.resize(size)
		maxPanelWidth = max(maxPanelWidth, p.size.X)
	}
	columns = max(1, min(cmp.Or(f.Columns, columns), int(maxRowWidth/(maxPanelWidth+gutter))))
	for i, p := range panels {
		p.sharesRowLabels = i%columns > 0 && p.hasSameRows(panels[i-1])
		p.draw()
	}
	page, height := arrangePanels(panels, columns)
	page.drawCanvas(k.draw(height), vg.Point{X: page.bounds.Max.X + gutter})
	return &Drawing{page, f.Title}, nil
}

// chooseGrid returns the default column count and panel size for n panels.
func chooseGrid(n int) (columns int, size vg.Point) {
	switch {
	case n <= 1:
		return 1, newPoint(310, 220)
	case n == 2 || n == 4:
		return 2, newPoint(205, 165)
	case n == 3:
		return 3, newPoint(185, 155)
	case n <= 9:
		return 3, newPoint(145, 120)
	}
	return 4, newPoint(112, 92)
}

// arrangePanels lays the panels out in a grid with aligned axes and the first panel's corner at the origin.
// It also returns the y coordinate of the lowest X axis.
func arrangePanels(panels []*panel, columns int) (page *canvas, height vg.Length) {
	byColumn, byRow := make([]vg.Rectangle, columns), make([]vg.Rectangle, len(panels))
	for i, p := range panels {
		byColumn[i%columns] = union(byColumn[i%columns], p.bounds)
		byRow[i/columns] = union(byRow[i/columns], p.bounds)
	}
	page = &canvas{}
	var at vg.Point
	for i, p := range panels {
		if row, column := i/columns, i%columns; column > 0 {
			at.X += byColumn[column-1].Max.X + gutter - byColumn[column].Min.X
		} else if row > 0 {
			at = vg.Point{Y: at.Y + byRow[row-1].Max.Y + gutter - byRow[row].Min.Y}
		}
		page.drawCanvas(&p.canvas, at)
		height = max(height, at.Y+p.size.Y)
	}
	return page, height
}
