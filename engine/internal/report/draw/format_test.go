package draw_test

import (
	"bytes"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/engine/internal/report/draw"
	"github.com/phenoloom/phenoloom/engine/internal/report/draw/vgformat"
	"github.com/phenoloom/phenoloom/stages/figure"
)

func encodeFigure(t *testing.T, f figure.Figure, format draw.Format) []byte {
	t.Helper()
	drawing, err := draw.NewDrawing(f)
	if err != nil {
		t.Fatal(err)
	}
	content, err := drawing.Encode(format)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestPDFAndPNGAreDeterministic(t *testing.T) {
	// These figures use every canvas operation. With -gallery, all figures are written.
	subset := []string{"transitions", "zoomed", "long-names", "sweep"}
	for extension, format := range map[string]draw.Format{".pdf": vgformat.PDF, ".png": vgformat.PNG} {
		for _, f := range draw.BuildGallery() {
			if slices.Contains(subset, f.Name) && !bytes.Equal(encodeFigure(t, f, format), encodeFigure(t, f, format)) {
				t.Errorf("%s%s: a second encoding differs from the first", f.Name, extension)
			}
			if *draw.GalleryDir != "" {
				if err := os.WriteFile(filepath.Join(*draw.GalleryDir, f.Name+extension), encodeFigure(t, f, format), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
}

func TestPDFHasFixedDatesAndEmbeddedFont(t *testing.T) {
	const label = "−1 発熱 😀 (\\\x00\xff"
	f := figure.Figure{Title: label, Panels: []figure.Panel{{Title: label, X: figure.Axis{Label: label}}}}
	content := encodeFigure(t, f, vgformat.PDF)
	for _, expected := range []string{"%PDF-", "/CreationDate (D:19700101000000", "/ModDate (D:19700101000000", "/FontFile2", "/Title", "%%EOF"} {
		if !bytes.Contains(content, []byte(expected)) {
			t.Errorf("PDF does not contain %q", expected)
		}
	}
}

func TestPNGShowsPointAtPanelCenter(t *testing.T) {
	point := figure.Curve{X: []float64{1}, Y: []float64{1}, Style: figure.Dots}
	pixels, err := png.Decode(bytes.NewReader(encodeFigure(t, figure.Figure{Panels: []figure.Panel{{Layers: []figure.Layer{point}}}}, vgformat.PNG)))
	if err != nil {
		t.Fatal(err)
	}
	// The point is a disc of 4.6 pt in the neutral color, which covers about 290 pixels at 300 dpi.
	size, pixelCount := pixels.Bounds().Size(), 0
	for y := size.Y * 2 / 5; y < size.Y*3/5; y++ {
		for x := size.X * 2 / 5; x < size.X*3/5; x++ {
			if pixels.At(x, y) == (color.RGBA{R: 0x4d, G: 0x5c, B: 0x6b, A: 0xff}) {
				pixelCount++
			}
		}
	}
	if pixelCount < 220 || pixelCount > 300 {
		t.Errorf("%d pixels near the center have the point's color, expected 220 to 300", pixelCount)
	}
}
