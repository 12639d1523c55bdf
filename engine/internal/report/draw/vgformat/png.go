// Package vgformat provides the PDF and PNG formats for [draw.Drawing.Encode].
//
// Both use Liberation Sans, and draw a character that it lacks, such as a CJK ideograph, as a placeholder.
package vgformat

import (
	"image"
	"math"
	"sync"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"git.sr.ht/~sbinet/gg"
	xfont "golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/phenoloom/phenoloom/engine/internal/report/draw"
)

const (
	// DPI is the resolution of a PNG image.
	DPI = 300
	// seamWidth is the width of the stroke that covers antialiasing seams between adjacent cells.
	seamWidth = 0.3
)

var loadBoldFont = sync.OnceValues(func() (*opentype.Font, error) { return opentype.Parse(liberationsansbold.TTF) })

// A pngCanvas adds line caps, text alignment and clipping to vgimg.
type pngCanvas struct {
	vgimg.PngCanvas
	context *gg.Context
	options draw.Options
}

// PNG is the [draw.Format] for PNG at 300 dpi.
func PNG(size vg.Point, _ string) draw.Canvas {
	pixels := image.NewRGBA(image.Rect(0, 0, int(math.Round(size.X.Dots(DPI))), int(math.Round(size.Y.Dots(DPI)))))
	context := gg.NewContextForRGBA(pixels)
	context.InvertY()
	return &pngCanvas{Canvas: vgimg.NewWith(vgimg.UseImageWithContext(pixels, context), vgimg.UseDPI(DPI)), context: context}
}

func (c *pngCanvas) SetOptions(options draw.Options) {
	c.options = options
	if c.context.SetLineCapButt(); options.RoundCaps {
		c.context.SetLineCapRound()
	}
}

func (c *pngCanvas) Clip(box vg.Rectangle, draw func()) {
	c.context.DrawRectangle(box.Min.X.Dots(DPI), box.Min.Y.Dots(DPI), box.Size().X.Dots(DPI), box.Size().Y.Dots(DPI))
	c.context.Clip()
	draw()
	c.context.ResetClip()
}

func (c *pngCanvas) Fill(p vg.Path) {
	if c.Canvas.Fill(p); c.options.CrispEdges {
		coverSeams(c, p)
	}
}

func (c *pngCanvas) FillString(face font.Face, at vg.Point, text string) {
	if face.Font.Weight == xfont.WeightBold {
		face.Face, _ = loadBoldFont() // the font is compiled in
	}
	measure := func(run textRun) vg.Length { return run.face.Width(run.text) }
	drawAligned(face, at, text, c.options.TextAlign, measure, func(run textRun, at vg.Point) { c.Canvas.FillString(run.face, at, run.text) })
}

func coverSeams(c vg.Canvas, p vg.Path) {
	c.SetLineWidth(seamWidth)
	c.SetLineDash(nil, 0)
	c.Stroke(p)
}
