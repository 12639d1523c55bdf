package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/phenoloom/phenoloom/stages/data"
)

// sanitize replaces the control characters in user-supplied text, which a terminal would interpret.
func sanitize(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// formatTable formats the first rows rows of a table, with numbers rounded. If rows is 0, it formats all.
func formatTable(columns []*data.Column, rows int) string {
	if len(columns) == 0 {
		return ""
	}
	total := columns[0].Len()
	if rows <= 0 || rows > total {
		rows = total
	}
	lines := make([]string, rows+1)
	for _, c := range columns {
		cells, width := []string{c.Name}, 0
		for i := range rows {
			cells = append(cells, formatCell(c.At(i)))
		}
		for i, cell := range cells {
			cells[i] = strings.Join(strings.Fields(sanitize(cell)), " ")
			width = max(width, runewidth.StringWidth(cells[i]))
		}
		pad := runewidth.FillLeft
		if c.Kind.IsDictionaryEncoded() {
			pad = runewidth.FillRight
		}
		for i, cell := range cells {
			lines[i] += "  " + pad(cell, width)
		}
	}
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	if rows < total {
		fmt.Fprintf(&b, "  … and %d more rows\n", total-rows)
	}
	return b.String()
}

func formatCell(cell data.Scalar) string {
	magnitude := math.Abs(cell.Value)
	switch {
	case cell.Kind != data.Number || cell.IsMissing() || magnitude == math.Trunc(magnitude):
		return cell.String()
	case magnitude >= 1000:
		return strconv.FormatFloat(cell.Value, 'f', 1, 64)
	}
	return strconv.FormatFloat(cell.Value, 'g', 4, 64)
}

// pluralize returns "1 step" or "3 steps".
func pluralize(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
