package topology

import (
	"strconv"
	"strings"

	"github.com/phenoloom/phenoloom/stages/figure"
)

// Present implements [stages.Presenter].
func (s *Lens) Present(*LensResult) figure.Section {
	return figure.Section{Method: figure.Textf("Each row was projected onto the lenses %s, from %d features under the %s distance.",
		strings.Join(s.Functions, " and "), len(s.Columns), s.Metric)}
}

// Present implements [stages.Presenter].
func (s *Mapper) Present(r *MapperResult) figure.Section {
	network := figure.NewNetwork(r.Graph.CountSubjects(r.Graph.Members), r.Graph.Edges)
	if r.Labels != nil {
		network.ColorBy("Most frequent "+string(s.Label), r.Labels.Column("label"))
	}
	for _, c := range r.Nodes.Columns {
		if lens, ok := strings.CutSuffix(c.Name, meanSuffix); ok {
			network.ColorBy("Mean "+lens, c)
		}
	}
	if r.Components > 1 {
		network.ColorBy("Component", r.Nodes.Column("component").AsCategory())
	}
	return figure.Section{
		Method:    s.formatMethod(),
		Citations: []string{figure.Dagliati2020},
		Figures: []figure.Figure{{
			Name: "graph", Title: "The Mapper graph", Panels: figure.NewSinglePanel(network),
			Caption: figure.Textf("Each of the %d nodes is a cluster of similar rows, sized by its number of subjects. "+
				"The %d edges join nodes that share a row. Node positions are a layout, not data.", r.NodeCount, r.EdgeCount),
		}},
	}
}

func (s *Mapper) formatMethod() figure.Text {
	intervals := make([]string, len(s.Intervals))
	for i, n := range s.Intervals {
		intervals[i] = strconv.Itoa(n)
	}
	joined, stability := "clusters that shared a row", figure.Text{}
	if s.Edges == "grid" {
		joined = "clusters of adjacent cells that shared a row"
	}
	if s.Resamples > 0 {
		stability = figure.Textf(" The graph's stability was measured on %d random halves of the subjects.", s.Resamples)
	}
	return figure.Textf("A Mapper graph was built under the %s distance: the lenses were divided into %s intervals that overlapped by %.3g%%, "+
		"the rows of each cell were clustered by single linkage up to the first empty bin in a histogram of %d bins, and %s were joined.%v",
		s.Metric, strings.Join(intervals, " by "), 100*s.Overlap, s.Bins, joined, stability)
}
