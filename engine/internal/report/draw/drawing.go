// Package draw lays out figures and draws them on a [vg.Canvas].
//
// [Drawing.Encode] is the entry point for every file format: [SVG], and PDF and PNG from package
// vgformat. Those two are a separate package because gonum's vg/draw, which vgimg imports, parses
// fonts during initialization. So does gonum's root package plot, whose axes are not used also because
// its ticks are sparse (53000, 57000, 61000) or not round (−2.5, 5, 12.5).
//
// The input must already be masked. A figure's title and caption are not drawn. Panels grow to fit
// their levels and the drawing grows to fit its text, so that labels do not overlap and are not cropped.
// On one machine, the same figure always encodes to the same bytes.
package draw

import (
	"bytes"
	"math"

	"gonum.org/v1/plot/vg"
)

// A Format creates a canvas with a white background for one file format. The title is stored as metadata, if the format has any.
type Format func(size vg.Point, title string) Canvas

// A Canvas is a [vg.Canvas] with the operations that vg lacks.
type Canvas interface {
	vg.CanvasWriterTo
	// SetOptions applies to the next calls of Fill, Stroke and FillString.
	SetOptions(options Options)
	// Clip calls draw with the output restricted to box.
	Clip(box vg.Rectangle, draw func())
}

// Options are the graphics state that [vg.Canvas] cannot set.
type Options struct {
	RoundCaps  bool
	CrispEdges bool    // adjacent filled cells must not show an antialiasing seam
	TextAlign  float64 // fraction of the text's width to the left of its position: 0, 0.5 or 1
}

// A Drawing is a laid-out figure, independent of file format.
type Drawing struct {
	content *canvas
	title   string
}

// Encode returns the drawing as a file in the given format.
func (d *Drawing) Encode(format Format) ([]byte, error) {
	const margin = 8
	size := d.content.bounds.Size()
	size = newPoint(math.Round(float64(size.X))+2*margin, math.Round(float64(size.Y))+2*margin)
	target := format(size, d.title)
	target.Translate(vg.Point{X: margin, Y: size.Y - margin})
	target.Scale(1, -1)
	target.Translate(d.content.bounds.Min.Scale(-1))
	d.content.replay(target)
	var output bytes.Buffer
	_, err := target.WriteTo(&output)
	return output.Bytes(), err
}
