package vgformat

import (
	"bytes"
	"image"
	"image/color"
	"io"
	"math"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"

	"github.com/phenoloom/phenoloom/engine/internal/report/draw"
)

// A pdfCanvas draws with fpdf, as vgpdf does. vgpdf itself is limited to the code page 1252, which has
// no minus sign, and gives no access to clipping, line caps or the document's dates.
type pdfCanvas struct {
	document *fpdf.Fpdf
	size     vg.Point
	options  draw.Options
}

// PDF is the [draw.Format] for PDF with embedded fonts. Its creation and modification dates are the Unix epoch.
func PDF(size vg.Point, title string) draw.Canvas {
	document := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: size.X.Points(), Ht: size.Y.Points()}})
	document.SetCatalogSort(true)
	document.SetCreationDate(time.Unix(0, 0).UTC())
	document.SetModificationDate(time.Unix(0, 0).UTC())
	document.SetTitle(restrictToBMP(title), true)
	// fpdf writes to the font data when it builds the subset.
	document.AddUTF8FontFromBytes("sans", "", bytes.Clone(liberationsansregular.TTF))
	document.AddUTF8FontFromBytes("sans", "B", bytes.Clone(liberationsansbold.TTF))
	document.AddPage()
	document.SetLineJoinStyle("round")
	document.TransformBegin()
	return &pdfCanvas{document: document, size: size}
}

func (c *pdfCanvas) Size() (x, y vg.Length)       { return c.size.X, c.size.Y }
func (c *pdfCanvas) SetLineWidth(width vg.Length) { c.document.SetLineWidth(width.Points()) }
func (c *pdfCanvas) Push()                        { c.document.TransformBegin() }
func (c *pdfCanvas) Pop()                         { c.document.TransformEnd() }
func (c *pdfCanvas) Scale(x, y float64)           { c.document.Transform(fpdf.TransformMatrix{A: x, D: y}) }
func (c *pdfCanvas) Stroke(p vg.Path)             { c.drawPath(p, "D") }

// DrawImage is not supported: drawings contain only paths and text.
func (*pdfCanvas) DrawImage(vg.Rectangle, image.Image) {
	panic("vgformat: PDF canvas does not support images")
}

func (c *pdfCanvas) Translate(offset vg.Point) {
	c.document.Transform(fpdf.TransformMatrix{A: 1, D: 1, E: offset.X.Points(), F: offset.Y.Points()})
}

func (c *pdfCanvas) Rotate(angle float64) {
	sin, cos := math.Sincos(angle)
	c.document.Transform(fpdf.TransformMatrix{A: cos, B: sin, C: -sin, D: cos})
}

func (c *pdfCanvas) SetOptions(options draw.Options) {
	if c.options = options; options.RoundCaps {
		c.document.SetLineCapStyle("round")
	} else {
		c.document.SetLineCapStyle("butt")
	}
}

func (c *pdfCanvas) SetLineDash(pattern []vg.Length, offset vg.Length) {
	var lengths []float64
	for _, length := range pattern {
		lengths = append(lengths, length.Points())
	}
	c.document.SetDashPattern(lengths, offset.Points())
}

func (c *pdfCanvas) SetColor(value color.Color) {
	rgba := color.NRGBAModel.Convert(value).(color.NRGBA)
	r, g, b := int(rgba.R), int(rgba.G), int(rgba.B)
	c.document.SetDrawColor(r, g, b)
	c.document.SetFillColor(r, g, b)
	c.document.SetTextColor(r, g, b)
	c.document.SetAlpha(float64(rgba.A)/255, "Normal")
}

func (c *pdfCanvas) Clip(box vg.Rectangle, draw func()) {
	left, top := c.convertPoint(vg.Point{X: box.Min.X, Y: box.Max.Y})
	c.document.ClipRect(left, top, box.Size().X.Points(), box.Size().Y.Points(), false)
	draw()
	c.document.ClipEnd()
}

func (c *pdfCanvas) Fill(p vg.Path) {
	if c.drawPath(p, "F"); c.options.CrispEdges {
		coverSeams(c, p)
	}
}

func (c *pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	style := ""
	if face.Font.Weight == xfont.WeightBold {
		style = "B"
	}
	measure := func(run textRun) vg.Length {
		c.document.SetFont("sans", style, run.face.Font.Size.Points())
		return vg.Length(c.document.GetStringWidth(run.text))
	}
	drawAligned(face, at, text, c.options.TextAlign, measure, func(run textRun, at vg.Point) {
		c.document.SetFont("sans", style, run.face.Font.Size.Points())
		x, y := c.convertPoint(at)
		c.document.Text(x, y, run.text)
	})
}

func (c *pdfCanvas) WriteTo(w io.Writer) (int64, error) {
	c.document.TransformEnd()
	var output bytes.Buffer
	if err := c.document.Output(&output); err != nil {
		return 0, err
	}
	return output.WriteTo(w)
}

// convertPoint returns p in fpdf's coordinates, in which y increases downward.
func (c *pdfCanvas) convertPoint(p vg.Point) (x, y float64) {
	return p.X.Points(), (c.size.Y - p.Y).Points()
}

func (c *pdfCanvas) drawPath(p vg.Path, operator string) {
	for _, component := range p {
		switch x, y := c.convertPoint(component.Pos); component.Type {
		case vg.MoveComp:
			c.document.MoveTo(x, y)
		case vg.LineComp:
			c.document.LineTo(x, y)
		case vg.CurveComp:
			x1, y1 := c.convertPoint(component.Control[0])
			x2, y2 := c.convertPoint(component.Control[len(component.Control)-1])
			if x0, y0 := c.document.GetXY(); len(component.Control) == 1 { // PDF has only cubic curves
				x1, y1, x2, y2 = (x0+2*x1)/3, (y0+2*y1)/3, (x+2*x2)/3, (y+2*y2)/3
			}
			c.document.CurveBezierCubicTo(x1, y1, x2, y2, x, y)
		case vg.ArcComp:
			radius, start := component.Radius.Points(), component.Start*180/math.Pi
			c.document.ArcTo(x, y, radius, radius, 0, start, start+component.Angle*180/math.Pi)
		case vg.CloseComp:
			c.document.ClosePath()
		}
	}
	c.document.DrawPath(operator)
}
