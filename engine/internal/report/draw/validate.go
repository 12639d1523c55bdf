package draw

import (
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/stages/figure"
)

// validateLayer returns an error if the layer's slices differ in length or an index in it is out of range.
func validateLayer(layer figure.Layer) error {
	ok := true
	switch l := layer.(type) {
	case figure.Scatter:
		ok = len(l.X) == len(l.Y) && areLengthsValid(len(l.X), len(l.Group), len(l.Value)) && areCodesValid(l.Group, l.Levels)
	case figure.Density:
		ok = hasSameShape(l.Group, l.Counts) && hasSameShape(l.Value, l.Counts) && areCodesValid(slices.Concat(l.Group...), l.Levels)
	case figure.Traces:
		ok = len(l.X) == len(l.Y) && hasSameShape(l.Y, l.X)
	case figure.Curve:
		ok = len(l.X) == len(l.Y) && len(l.Lower) == len(l.Upper) && areLengthsValid(len(l.X), len(l.Lower))
	case figure.Bars:
		ok = areLengthsValid(len(l.Values), len(l.At))
	case figure.Intervals:
		ok = len(l.Lower) == len(l.Upper) && areLengthsValid(len(l.Lower), len(l.Estimate), len(l.Labels))
	case figure.Heatmap:
		ok = hasSameShape(l.Labels, l.Values) && !slices.ContainsFunc(l.Marked, func(cell [2]int) bool {
			return !areIndicesValid(len(l.Values), cell[0]) || !areIndicesValid(len(l.Values[cell[0]]), cell[1])
		})
	case figure.AtRisk:
		ok = len(l.Series) == len(l.Counts) && !slices.ContainsFunc(l.Counts, func(row []int) bool { return len(row) != len(l.Times) })
	case figure.WordCloud:
		ok = len(l.Words) == len(l.Weights) && areLengthsValid(len(l.Words), len(l.Series))
	case figure.Network:
		n := len(l.Nodes)
		ok = !slices.ContainsFunc(l.Links, func(link figure.Link) bool { return !areIndicesValid(n, link.From, link.To) }) &&
			!slices.ContainsFunc(l.Routes, func(r figure.Route) bool { return !areIndicesValid(n, r.Nodes...) }) &&
			!slices.ContainsFunc(l.Colorings, func(c figure.Coloring) bool {
				return !areLengthsValid(n, len(c.Values), len(c.Group)) || !areCodesValid(c.Group, c.Levels)
			})
	}
	if !ok {
		return fmt.Errorf("layer %T has slices of different lengths or an index out of range", layer)
	}
	return nil
}

// areLengthsValid reports whether each length is n or 0.
func areLengthsValid(n int, lengths ...int) bool {
	return !slices.ContainsFunc(lengths, func(length int) bool { return length != 0 && length != n })
}

func areIndicesValid(n int, indices ...int) bool {
	return !slices.ContainsFunc(indices, func(i int) bool { return i < 0 || i >= n })
}

// areCodesValid reports whether each code is an index into levels or is negative (missing).
func areCodesValid(codes []int32, levels []string) bool {
	return len(codes) == 0 || int(slices.Max(codes)) < len(levels)
}

// hasSameShape reports whether a is empty or has the shape of b.
func hasSameShape[A, B any](a [][]A, b [][]B) bool {
	return len(a) == 0 || slices.EqualFunc(a, b, func(x []A, y []B) bool { return len(x) == len(y) })
}
