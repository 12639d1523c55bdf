package clusters

import (
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// readGroupSizes returns the names and sizes in the first rowCount rows of a table of groups.
func readGroupSizes(t *data.Table, rowCount int) (names []string, sizes []int) {
	for i := range rowCount {
		names, sizes = append(names, t.Columns[0].At(i).String()), append(sizes, int(t.Column("n").Values[i]))
	}
	return names, sizes
}

// Present implements [stages.Presenter].
func (s *GMM) Present(r *GMMResult) figure.Section {
	return figure.Section{
		Method: figure.Textf("A Gaussian mixture of %d components with %s covariances was fitted by EM from %d seeded initializations, "+
			"and each row was assigned to its most probable component.", s.Components, s.Covariance, s.Restarts),
		Citations: []string{"Scrucca L, Fop M, Murphy TB, Raftery AE. mclust 5: clustering, classification and density estimation " +
			"using Gaussian finite mixture models. R J 2016;8:289–317."},
		Figures: []figure.Figure{buildSizeFigure(r.Sizes)},
	}
}

func buildSizeFigure(sizeTable *data.Table) figure.Figure {
	names, sizes := readGroupSizes(sizeTable, sizeTable.Len)
	return figure.Figure{
		Name: "cluster-sizes", Title: "Size of each cluster",
		Panels: []figure.Panel{{
			X: figure.Axis{Label: "Cluster", Levels: names}, Y: figure.Axis{Label: "Rows", IntegerTicks: true},
			Layers: []figure.Layer{figure.Bars{Values: sizeTable.Column("n").Values, Support: sizes}},
		}},
	}
}

// Present implements [stages.Presenter].
func (s *Silhouette) Present(r *SilhouetteResult) figure.Section {
	names, sizes := readGroupSizes(r.Summary, r.GroupCount)
	widths := figure.Intervals{Estimate: r.Summary.Column("silhouette").Values[:r.GroupCount], Support: sizes}
	for g, width := range widths.Estimate {
		margin := float64(num.NormalQuantile(0.975) * r.Summary.Column("se").Values[g])
		widths.Lower, widths.Upper = append(widths.Lower, width-margin), append(widths.Upper, width+margin)
	}
	return figure.Section{
		Method: figure.Textf("The separation of the groups was measured by silhouette widths under the %s distance.", s.Metric),
		Citations: []string{"Rousseeuw PJ. Silhouettes: a graphical aid to the interpretation and validation of cluster analysis. " +
			"J Comput Appl Math 1987;20:53–65."},
		Figures: []figure.Figure{{
			Name: "silhouette-by-group", Title: "Separation of the groups",
			Caption: figure.NewText("Mean silhouette width with its 95% confidence interval. Near 0, a group's rows are as close to another group as to their own."),
			Panels: []figure.Panel{{
				X: figure.Axis{Label: "Silhouette width"}, Y: figure.Axis{Label: string(s.By), Levels: names},
				Layers: []figure.Layer{figure.Rule{Vertical: true, At: r.Silhouette, Label: "mean"}, widths},
			}},
		}},
	}
}
