package embedding

import (
	"fmt"

	"github.com/phenoloom/phenoloom/stages/figure"
)

const (
	mcInnes2018 = "McInnes L, Healy J, Saul N, Großberger L (2018). UMAP: uniform manifold approximation and projection. " +
		"Journal of Open Source Software 3:861."
	levina2004 = "Levina E, Bickel PJ (2004). Maximum likelihood estimation of intrinsic dimension. " +
		"Proceedings of the 17th International Conference on Neural Information Processing Systems, 777–784."
)

// Present implements [stages.Presenter].
func (s *UMAP) Present(r *UMAPResult) figure.Section {
	search := "exact"
	if r.DistinctRows > s.ExactRows {
		search = "approximate"
	}
	method := figure.Textf("UMAP embedded %v rows in %s (%s distance, %d %s neighbours, minimum distance %v, "+
		"spectral initialization, %d epochs, learning rate %v).",
		figure.NewCount(r.Rows), formatDimensions(s.Dimensions), s.Metric, s.Neighbors, search, s.MinDist, r.Epochs, s.LearningRate)
	if r.Trustworthiness != nil {
		method = figure.Textf("%v The trustworthiness of the embedding at %d neighbours was %.3f.", method, scoredNeighbors, *r.Trustworthiness)
	}
	return figure.Section{Method: method, Citations: []string{mcInnes2018}, Figures: s.buildFigures(r)}
}

func formatDimensions(n int) string {
	if n == 1 {
		return "one dimension"
	}
	return fmt.Sprintf("%d dimensions", n)
}

// buildFigures plots the first four axes in pairs. A one-dimensional embedding has no figure.
func (s *UMAP) buildFigures(r *UMAPResult) []figure.Figure {
	axes := r.Embedding.Columns
	var panels []figure.Panel
	for y := 1; y < min(len(axes), 4); y += 2 {
		panels = append(panels, newScatterPanel(axes[y-1].Values, axes[y].Values, y-1, y))
	}
	switch len(axes) {
	case 1:
		return nil
	case 3:
		panels = append(panels, newScatterPanel(axes[0].Values, axes[2].Values, 0, 2))
	}
	caution := "Nearby rows are similar; the axes, the sizes of groups and the distances between groups have no unit."
	if r.ComponentCount > 1 {
		caution += fmt.Sprintf(" The neighbour graph has %d connected components, and the distances between them are arbitrary.", r.ComponentCount)
	}
	return []figure.Figure{{
		Name: "map", Title: "UMAP of the cohort", Panels: panels,
		Caption: figure.Textf("%v rows in %s. %s", figure.NewCount(r.Rows), formatDimensions(s.Dimensions), caution),
	}}
}

func newScatterPanel(x, y []float64, xAxis, yAxis int) figure.Panel {
	return figure.Panel{
		X: figure.Axis{Label: fmt.Sprintf("UMAP %d", xAxis+1)}, Y: figure.Axis{Label: fmt.Sprintf("UMAP %d", yAxis+1)},
		Layers: []figure.Layer{figure.Scatter{X: x, Y: y}},
	}
}

// Present implements [stages.Presenter].
func (s *Dimension) Present(r *DimensionResult) figure.Section {
	getColumn := func(name string) []float64 { return r.Estimates.Column(name).Values }
	k := getColumn("k")
	kRange := fmt.Sprintf("%v to %v", k[0], k[len(k)-1])
	if len(k) == 1 {
		kRange = fmt.Sprint(k[0])
	}
	return figure.Section{
		Method: figure.Textf("Intrinsic dimension was estimated by maximum likelihood from the %s distances to %s nearest neighbours, "+
			"at %v distinct rows; the estimates ranged from %.1f to %.1f.", s.Metric, kRange, figure.NewCount(r.Sampled), r.Lowest, r.Highest),
		Citations: []string{levina2004},
		Figures: []figure.Figure{{
			Name: "dimension", Title: "Intrinsic dimension",
			Caption: figure.NewText("The maximum-likelihood estimate for the entire cohort, and the median and quartiles " +
				"of the local estimates. Small neighbourhoods are sensitive to noise, and large ones to curvature."),
			Panels: []figure.Panel{{
				X: figure.Axis{Label: "Neighbours", IntegerTicks: true}, Y: figure.Axis{Label: "Dimensions"},
				Layers: []figure.Layer{
					figure.Curve{Series: "Local estimates", X: k, Y: getColumn("median"), Lower: getColumn("lower"), Upper: getColumn("upper")},
					figure.Curve{Series: "Entire cohort", X: k, Y: getColumn("dimension"), Style: figure.LineAndDots},
				},
			}},
		}},
	}
}
