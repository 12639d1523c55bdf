package dynamics

import (
	"slices"

	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// Present implements [stages.Presenter], with figures 15 to 17 of the paper.
func (s *SOM) Present(r *SOMResult) figure.Section {
	method := figure.Textf("We trained a %d × %d %s self-organizing map for %d epochs (%s), and cut its units into %d clusters "+
		"by hierarchical clustering with %s linkage.", s.Width, s.Height, s.Grid, s.Epochs, s.Mode, s.Clusters, s.Linkage)
	if s.Until != nil {
		method = figure.Textf("%v Each subject was assigned the majority cluster of their visits up to time %v.", method, *s.Until)
	} else if s.Time != "" {
		method = figure.Textf("%v Each subject was assigned the majority cluster of their visits.", method)
	}
	caption := figure.NewText("Each cell is a unit of the map, colored by the mean of its rows.")
	features := figure.Figure{Name: "features", Title: "Features across the self-organizing map", Caption: caption}
	enriched := figure.Figure{Name: "clusters", Title: "Clusters of the self-organizing map", Panels: []figure.Panel{s.buildClusterPanel(r.Units)}}
	for _, p := range readProfiles(r.Means, s.newGrid().UnitCount()) {
		f := &features
		if !slices.Contains(s.Columns, p.name) {
			f, enriched.Caption = &enriched, caption
		}
		if len(f.Panels) < maxPanels {
			f.Panels = append(f.Panels, s.newMapPanel(figure.Heatmap{
				Label: p.name, Values: splitIntoRows(p.means, s.Width), Support: splitIntoRows(p.subjects, s.Width),
			}))
		}
	}
	section := figure.Section{Method: method, Citations: []string{figure.Dagliati2020}, Figures: []figure.Figure{features, enriched}}
	if r.Times != nil {
		section.Figures = append(section.Figures, s.buildTimesFigure(r.Times))
	}
	return section
}

func splitIntoRows[T any](units []T, width int) [][]T {
	return slices.Collect(slices.Chunk(units, width))
}

func (s *SOM) newMapPanel(heat figure.Heatmap) figure.Panel {
	return figure.Panel{
		Title: heat.Label, Layers: []figure.Layer{heat},
		X: figure.Axis{Label: "Map column", Levels: data.NumberedLevels(s.Width)}, Y: figure.Axis{Label: "Map row", Levels: data.NumberedLevels(s.Height)},
	}
}

func (s *SOM) buildClusterPanel(units *data.Table) figure.Panel {
	values, labels := make([]float64, units.Len), make([]figure.Text, units.Len)
	for unit, cluster := range units.Column("cluster").Codes {
		values[unit], labels[unit] = float64(cluster+1), figure.Textf("%d", cluster+1)
	}
	return s.newMapPanel(figure.Heatmap{Label: "Cluster", Values: splitIntoRows(values, s.Width), Labels: splitIntoRows(labels, s.Width)})
}

func (s *SOM) buildTimesFigure(times *data.Table) figure.Figure {
	var boxes figure.Boxes
	for cluster, n := range convertToInts(times.Column("subjects").Values) {
		getPercentile := func(i int) float64 { return times.Column(percentiles[i]).Values[cluster] }
		boxes.Boxes = append(boxes.Boxes, figure.Box{N: n, Low: getPercentile(0), Lower: getPercentile(1), Median: getPercentile(2), Upper: getPercentile(3), High: getPercentile(4)})
	}
	return figure.Figure{
		Name: "times", Title: "Follow-up time in each cluster of the map",
		Caption: figure.NewText("Boxes show the median and quartiles of the visits' times, and whiskers the 5th and 95th percentiles."),
		Panels: []figure.Panel{{
			X: figure.Axis{Label: "Cluster", Levels: data.NumberedLevels(s.Clusters)}, Y: figure.Axis{Label: string(s.Time)}, Layers: []figure.Layer{boxes},
		}},
	}
}
