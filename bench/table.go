package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
)

// formatTable returns the results as Markdown, aligned for a terminal too.
func formatTable(results []result) string {
	header := []string{"Row", "Ours", "Peer", "Peer's", "Ratio", "Target", "Met", "Peak memory", "Quality (ours / peer's)"}
	lines := [][]string{header, strings.Fields(strings.Repeat("--- ", len(header)))}
	for _, r := range results {
		lines = append(lines, r.formatCells())
	}
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 1, ' ', 0)
	for _, cells := range lines {
		_, _ = fmt.Fprintf(w, "| %s\t|\n", strings.Join(cells, "\t| ")) // a Builder cannot fail
	}
	_ = w.Flush()
	return text.String()
}

func (r result) formatCells() []string {
	target := strconv.FormatFloat(r.targetSpeedup, 'g', 3, 64) + "×"
	if limit := r.memoryLimit(); limit > 0 {
		target += fmt.Sprintf(", %.0f MB", limit)
	}
	if r.targetSpeedup == 0 {
		_, target, _ = strings.Cut(target, ", ")
	}
	quality := fmt.Sprintf("%s %.10g", r.quality, roundToThreeDecimals(r.ours.quality))
	peer, peerTime, ratio, met := "-", "-", "-", "-"
	if r.peer != nil {
		peer, peerTime = r.peer.name, formatThreeDigits(r.peer.seconds)+" s"
		ratio, met = formatThreeDigits(r.speedup())+"×", "no"
		if r.meetsTarget() {
			met = "yes"
		}
		quality += fmt.Sprintf(" / %.10g", roundToThreeDecimals(r.peer.quality))
	}
	memory := fmt.Sprintf("%.0f MB", r.ours.memoryMB)
	return []string{r.name, formatThreeDigits(r.ours.seconds) + " s", peer, peerTime, ratio, target, met, memory, quality}
}

func (r result) speedup() float64 { return r.peer.seconds / r.ours.seconds }

// meetsTarget reports whether time and memory meet their targets. Quality is not checked.
func (r result) meetsTarget() bool {
	return r.speedup() >= r.targetSpeedup && (r.memoryLimit() == 0 || r.ours.memoryMB <= r.memoryLimit())
}

// memoryLimit returns the peer's peak memory if that is known, and otherwise the row's target.
func (r result) memoryLimit() float64 {
	if r.peer != nil && r.peer.memoryMB > 0 {
		return r.peer.memoryMB
	}
	return r.memoryMB
}

// formatThreeDigits formats a positive number to three significant digits, or as an integer.
func formatThreeDigits(x float64) string {
	if x >= 99.95 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%#.3g", x)
}

// roundToThreeDecimals keeps three decimals.
func roundToThreeDecimals(x float64) float64 { return math.Round(x*1000) / 1000 }
