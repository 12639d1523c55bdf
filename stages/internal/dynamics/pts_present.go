package dynamics

import (
	"fmt"

	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// Present implements [stages.Presenter], with figures 2 and 6 of the paper.
func (s *PTS) Present(r *PTSResult) figure.Section {
	const fewSeries, manySeries = 10, 1000
	role, paths := r.Points.Column("role"), r.Series.Paths
	points := figure.Scatter{X: r.Points.Column("mds1").Values, Y: r.Points.Column("mds2").Values, Group: role.Codes, Levels: roleNames}
	if r.Starts+r.Ends == r.Points.Len {
		points.Levels = roleNames[:noRole]
	}
	few, many := paths[:min(fewSeries, len(paths))], paths[:min(manySeries, len(paths))]
	return figure.Section{
		Method: figure.Textf("We built %d pseudo time series. Each was the path from a random row where %s to a random row where %s "+
			"through the minimum spanning tree of a random sample of %d rows, under the %s distance.",
			s.Resamples, s.Start, s.End, s.Size, s.Metric),
		Citations: []string{figure.Dagliati2020},
		Figures: []figure.Figure{{
			Name: "pseudo-time-series", Title: "Pseudo time series", Legend: "Role",
			Caption: figure.Textf("Multidimensional scaling of the %s distance between rows. A series has %v rows on average.",
				s.Metric, figure.Number(r.MeanLength)),
			Panels: []figure.Panel{
				newMDSPanel("All rows", points),
				newMDSPanel(fmt.Sprintf("%d series", len(few)), points, buildTraces(r.Points, few)),
				newMDSPanel(fmt.Sprintf("%d series", len(many)), points, buildTraces(r.Points, many)),
			},
		}, buildConstructionFigure(r)},
	}
}

// buildConstructionFigure shows how the first series is constructed.
func buildConstructionFigure(r *PTSResult) figure.Figure {
	const maxDrawnPoints = 100 // the most points for which the complete graph is legible
	var pairs, edges [][]int32
	for i, parent := range r.Example.Column("parent").Values {
		if i > 0 {
			edges = append(edges, []int32{int32(i), int32(parent) - 1})
		}
		for j := 0; j < i && i < maxDrawnPoints; j++ {
			pairs = append(pairs, []int32{int32(i), int32(j)})
		}
	}
	x, y := r.Example.Column("mds1").Values, r.Example.Column("mds2").Values
	sample := figure.Scatter{X: x[2:], Y: y[2:]}
	ends := figure.Scatter{X: x[:2], Y: y[:2], Group: []int32{0, 1}, Levels: roleNames[:noRole]} // drawn above the other points
	return figure.Figure{
		Name: "construction", Title: "How a pseudo time series is built",
		Caption: figure.NewText("One sample of rows. Distances are measured between the features, and not in this projection."),
		Panels: []figure.Panel{
			newMDSPanel("Weighted graph", buildTraces(r.Example, pairs), sample, ends),
			newMDSPanel("Minimum spanning tree", sample, buildTraces(r.Example, edges), ends),
			newMDSPanel("Path from start to end", sample, buildTraces(r.Points, r.Series.Paths[:1]), ends),
		},
	}
}

func newMDSPanel(title string, layers ...figure.Layer) figure.Panel {
	return figure.Panel{Title: title, X: figure.Axis{Label: "MDS 1"}, Y: figure.Axis{Label: "MDS 2"}, Layers: layers}
}

func buildTraces(points *data.Table, paths [][]int32) figure.Traces {
	var t figure.Traces
	for _, path := range paths {
		t.X, t.Y = append(t.X, points.Column("mds1").Take(path).Values), append(t.Y, points.Column("mds2").Take(path).Values)
	}
	return t
}
