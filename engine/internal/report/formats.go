package report

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/phenoloom/phenoloom/engine/internal/report/draw"
	"github.com/phenoloom/phenoloom/engine/internal/report/draw/vgformat"
)

// Formats lists the file extensions, without a dot, in which a report is written.
type Formats struct{ Documents, Figures []string }

func (f Formats) hasWord() bool { return slices.Contains(f.Documents, "docx") }

// encodeImage encodes the drawing of target in the formats that f requires besides SVG, and releases the drawing.
func (f Formats) encodeImage(target *Figure) error {
	var pdfErr, pngErr error
	if slices.Contains(f.Figures, "pdf") {
		target.PDF, pdfErr = target.drawing.Encode(vgformat.PDF)
	}
	if slices.Contains(f.Figures, "png") || f.hasWord() {
		target.PNG, pngErr = target.drawing.Encode(vgformat.PNG)
	}
	target.drawing = nil
	return cmp.Or(pdfErr, pngErr)
}

func (f Formats) encodeImages(figures []Figure) error {
	for i := range figures {
		if err := f.encodeImage(&figures[i]); err != nil {
			return err
		}
	}
	return nil
}

// listFiles returns the figure's file in each format of f. A path is only an extension, with its dot.
func (f Formats) listFiles(figure Figure) (files []File) {
	for _, file := range []File{{".svg", figure.SVG}, {".pdf", figure.PDF}, {".png", figure.PNG}} {
		if slices.Contains(f.Figures, file.Path[1:]) || len(f.Figures) == 0 && file.Path == ".svg" {
			files = append(files, file)
		}
	}
	return files
}

// newFlowFigure returns the figure of a cohort flow diagram.
func newFlowFigure(drawing *draw.Drawing) Figure {
	svg, _ := drawing.Encode(draw.SVG) // SVG encoding cannot fail
	return Figure{Name: "cohort-flow", Title: "Cohort flow", SVG: svg, drawing: drawing}
}

// buildDocuments returns the files that describe the whole study: the page, the Word document and the cohort flow diagram.
func (s *Study) buildDocuments() ([]File, error) {
	p := newPage(s)
	if p.CohortFigure != nil {
		if err := s.Formats.encodeImage(&p.CohortFigure.Item); err != nil {
			return nil, err
		}
	}
	var html bytes.Buffer
	if err := loadPageTemplate().Execute(&html, p); err != nil {
		return nil, err
	}
	files := []File{{PageName, html.Bytes()}}
	if p.CohortFigure != nil && len(s.Formats.Figures) > 0 {
		for _, file := range s.Formats.listFiles(p.CohortFigure.Item) {
			files = append(files, File{p.CohortFigure.Item.Name + file.Path, file.Content})
		}
	}
	if !s.Formats.hasWord() {
		return files, nil
	}
	word, err := encodeWord(p)
	return append(files, File{"report.docx", word}), err
}
