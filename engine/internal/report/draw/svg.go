package draw

import (
	"fmt"
	"html"
	"image"
	"image/color"
	"io"
	"math"
	"strconv"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// An svgCanvas writes SVG with coordinates rounded to 0.1 pt. Unlike vgsvg it writes a title, an ARIA
// role, text anchors, fallback fonts and clipping, and it accepts any string as text.
type svgCanvas struct {
	svgState
	stack      []svgState
	size       vg.Point
	output     []byte
	filledPath *vg.PathComp // first component of the last element, if that is a filled path
}

type svgState struct {
	Options
	origin, xAxis, yAxis vg.Point // affine transform to SVG coordinates
	color                color.NRGBA
	lineWidth            vg.Length
	dashAttributes       string
}

// SVG is the [Format] for SVG. The output has no script, style sheet, id or reference, so it can be inlined in HTML.
func SVG(size vg.Point, title string) Canvas {
	c := &svgCanvas{size: size, origin: vg.Point{Y: size.Y}, xAxis: vg.Point{X: 1}, yAxis: vg.Point{Y: -1}}
	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0[1]fpt" height="%.0[2]fpt" viewBox="0 0 %.0[1]f %.0[2]f" role="img" `+
		`font-family="Arial, Helvetica, 'Liberation Sans', sans-serif" stroke-linejoin="round" fill="none">`+
		"\n<title>%s</title>\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n", size.X, size.Y, escapeXML(title))
	vg.Initialize(c)
	return c
}

func (c *svgCanvas) Size() (x, y vg.Length)       { return c.size.X, c.size.Y }
func (c *svgCanvas) SetOptions(options Options)   { c.Options = options }
func (c *svgCanvas) SetLineWidth(width vg.Length) { c.lineWidth = width }
func (c *svgCanvas) SetColor(value color.Color) {
	c.color = color.NRGBAModel.Convert(value).(color.NRGBA)
}
func (c *svgCanvas) Translate(offset vg.Point) { c.origin = c.transformPoint(offset) }
func (c *svgCanvas) Push()                     { c.stack = append(c.stack, c.svgState) }
func (c *svgCanvas) Pop()                      { c.svgState, c.stack = c.stack[len(c.stack)-1], c.stack[:len(c.stack)-1] }

// DrawImage is not supported: an embedded image would need a reference.
func (*svgCanvas) DrawImage(vg.Rectangle, image.Image) {
	panic("draw: SVG canvas does not support images")
}

// Scale transforms positions only. Line widths, radii and font sizes are not scaled.
func (c *svgCanvas) Scale(x, y float64) {
	c.xAxis, c.yAxis = c.xAxis.Scale(vg.Length(x)), c.yAxis.Scale(vg.Length(y))
}

func (c *svgCanvas) Rotate(angle float64) {
	sin, cos := math.Sincos(angle)
	c.xAxis, c.yAxis = c.transformPoint(newPoint(cos, sin)).Sub(c.origin), c.transformPoint(newPoint(-sin, cos)).Sub(c.origin)
}

func (c *svgCanvas) SetLineDash(pattern []vg.Length, offset vg.Length) {
	if c.dashAttributes = ""; len(pattern) > 0 {
		c.dashAttributes = fmt.Sprintf(` stroke-dasharray="%s" stroke-dashoffset="%g"`, strings.Trim(fmt.Sprint(pattern), "[]"), offset)
	}
}

// Clip uses a nested viewport, because a clipPath would need an id.
func (c *svgCanvas) Clip(box vg.Rectangle, draw func()) {
	box = computeBounds([]vg.Point{c.transformPoint(box.Min), c.transformPoint(box.Max)})
	c.printf(`<svg x="%.1[1]f" y="%.1[2]f" width="%.1[3]f" height="%.1[4]f" viewBox="%.1[1]f %.1[2]f %.1[3]f %.1[4]f" overflow="hidden">`+"\n",
		box.Min.X, box.Min.Y, box.Size().X, box.Size().Y)
	draw()
	c.printf("</svg>\n")
}

func (c *svgCanvas) Fill(p vg.Path) {
	if len(p) > 0 {
		c.startPath(p)
		c.writePaint("fill")
		c.writeIf(c.CrispEdges, ` shape-rendering="crispEdges"`)
		c.printf("/>\n")
		c.filledPath = &p[0]
	}
}

// Stroke adds its attributes to the previous element if that is the fill of the same path.
func (c *svgCanvas) Stroke(p vg.Path) {
	if len(p) == 0 {
		return
	}
	if c.filledPath == &p[0] {
		c.output = c.output[:len(c.output)-len("/>\n")]
	} else {
		c.startPath(p)
	}
	c.writePaint("stroke")
	c.writeIf(c.RoundCaps, ` stroke-linecap="round"`)
	c.printf(" stroke-width=\"%.3g\"%s/>\n", c.lineWidth, c.dashAttributes)
}

func (c *svgCanvas) FillString(face font.Face, at vg.Point, text string) {
	at = c.transformPoint(at)
	c.printf(`<text x="%.1f" y="%.1f" font-size="%.3g"`, at.X, at.Y, face.Font.Size)
	c.writePaint("fill")
	c.writeIf(c.TextAlign == 0.5, ` text-anchor="middle"`)
	c.writeIf(c.TextAlign == 1, ` text-anchor="end"`)
	c.writeIf(face.Font.Weight == xfont.WeightBold, ` font-weight="bold"`)
	if angle := angleOf(c.xAxis); angle != 0 {
		c.printf(` transform="rotate(%.4g %.1f %.1f)"`, angle*180/math.Pi, at.X, at.Y)
	}
	c.printf(">%s</text>\n", escapeXML(text))
}

func (c *svgCanvas) WriteTo(w io.Writer) (int64, error) {
	n, err := w.Write(append(c.output, "</svg>\n"...))
	return int64(n), err
}

func (c *svgCanvas) transformPoint(p vg.Point) vg.Point {
	return c.origin.Add(c.xAxis.Scale(p.X)).Add(c.yAxis.Scale(p.Y))
}

func (c *svgCanvas) printf(format string, args ...any) {
	c.output, c.filledPath = fmt.Appendf(c.output, format, args...), nil
}

func (c *svgCanvas) writeIf(condition bool, text string) {
	if condition {
		c.output = append(c.output, text...)
	}
}

// writePaint writes the current color as the attribute "fill" or "stroke".
func (c *svgCanvas) writePaint(attribute string) {
	c.printf(` %s="#%x"`, attribute, []byte{c.color.R, c.color.G, c.color.B})
	if c.color.A < 255 {
		c.printf(` %s-opacity="%.2g"`, attribute, float64(c.color.A)/255)
	}
}

// startPath opens a path element and writes its data. An arc must begin at the current point.
func (c *svgCanvas) startPath(p vg.Path) {
	c.printf(`<path d="`)
	for i, component := range p {
		at := c.transformPoint(component.Pos)
		switch component.Type {
		case vg.MoveComp:
			c.writeCommand('M', at.X, at.Y)
		case vg.LineComp:
			if i > 0 && p[i-1].Type == vg.MoveComp && component.Pos == p[i-1].Pos.Add(vg.Point{X: dotLength}) {
				c.output = append(c.output, "h.01"...)
			} else {
				c.writeCommand('L', at.X, at.Y)
			}
		case vg.CurveComp:
			var values []vg.Length
			for _, control := range component.Control {
				values = append(values, c.transformPoint(control).X, c.transformPoint(control).Y)
			}
			c.writeCommand("QC"[len(component.Control)-1], append(values, at.X, at.Y)...)
		case vg.ArcComp:
			c.writeArc(component)
		case vg.CloseComp:
			c.writeCommand('z')
		}
	}
	c.output = append(c.output, '"')
}

// writeArc writes two halves, because one SVG arc cannot be a full circle. The radius is rounded
// first and the coordinates are relative, so that the halves of a circle meet exactly.
func (c *svgCanvas) writeArc(arc vg.PathComp) {
	radius, sweepFlag := vg.Length(math.Round(float64(arc.Radius)*10)/10), vg.Length(0)
	if isMirrored := c.xAxis.X*c.yAxis.Y < c.xAxis.Y*c.yAxis.X; isMirrored != (arc.Angle > 0) {
		sweepFlag = 1
	}
	for _, start := range []float64{arc.Start, arc.Start + arc.Angle/2} {
		chord := c.transformPoint(newPolarPoint(radius, start+arc.Angle/2)).Sub(c.transformPoint(newPolarPoint(radius, start)))
		c.writeCommand('a', radius, radius, 0, 0, sweepFlag, chord.X, chord.Y)
	}
}

func (c *svgCanvas) writeCommand(name byte, values ...vg.Length) {
	output := c.output
	output = append(output, name)
	for i, v := range values {
		if i > 0 {
			output = append(output, ' ')
		}
		tenths := int64(math.Round(float64(v) * 10))
		if tenths < 0 {
			output, tenths = append(output, '-'), -tenths
		}
		if output = strconv.AppendInt(output, tenths/10, 10); tenths%10 != 0 {
			output = append(output, '.', byte('0'+tenths%10))
		}
	}
	c.output = output
}

// escapeXML makes any string valid as XML and HTML character data.
func escapeXML(text string) string { return html.EscapeString(strings.Map(sanitizeRune, text)) }
