package embedding

import (
	"fmt"

	"github.com/phenoloom/phenoloom/internal/neighbors"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/umap"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// UMAPStage is the umap stage.
var UMAPStage = stages.Define(stages.Info{
	Name: "umap", Version: 2, Summary: "Embeds the rows in a few dimensions, preserving their nearest neighbours.",
}, (*UMAP).Run)

// UMAP is the inputs and parameters of the umap stage.
type UMAP struct {
	geometry.Geometry
	Neighbors       int     `key:"neighbors" doc:"The neighbourhood size, including the row itself. Larger values preserve more global structure." default:"15" min:"2" max:"500"`
	MinDist         float64 `key:"min_dist" doc:"The effective minimum distance between embedded rows." default:"0.1" min:"0" max:"10"`
	Spread          float64 `key:"spread" doc:"The scale over which similarity decays in the embedding. It is at least min_dist." default:"1" min:"0.1" max:"10"`
	Dimensions      int     `key:"dimensions" doc:"The number of coordinates." default:"2" min:"1" max:"100"`
	Epochs          *int    `key:"epochs" doc:"The number of optimization epochs: by default 500, or 200 for more than 10,000 distinct rows." min:"1" max:"100000"`
	LearningRate    float64 `key:"learning_rate" doc:"The learning rate of the first epoch." default:"1" above:"0" max:"10"`
	NegativeSamples int     `key:"negative_samples" doc:"The number of negative samples per attractive update." default:"5" min:"1" max:"100"`
	ExactRows       int     `key:"exact_rows" doc:"The maximum number of distinct rows for exact neighbour search. Above it the search is approximate." default:"20000" min:"1000"`
}

// UMAPResult is the outputs and metrics of the umap stage.
type UMAPResult struct {
	Embedding *data.Table `key:"embedding" doc:"The coordinates of each row: umap1, umap2 and so on." rows:"data" drawn:"true"`
	Model     *UMAPModel  `key:"model" doc:"The fitted embedding, with which apply embeds another cohort. It contains the features of every distinct row."`

	Rows               int      `key:"rows" doc:"The number of rows."`
	DistinctRows       int      `key:"distinct_rows" doc:"The number of distinct rows. Duplicates get the same coordinates."`
	ComponentCount     int      `key:"pieces" doc:"The number of connected components of the neighbour graph. Distances between components are arbitrary." uncounted:"true"`
	Epochs             int      `key:"epochs" doc:"The number of epochs." uncounted:"true"`
	Trustworthiness    *float64 `key:"trustworthiness" doc:"The trustworthiness at 15 neighbours, on up to 1,000 rows: 1 at best, and about 0.5 by chance."`
	NeighborsPreserved *float64 `key:"neighbors_kept" doc:"The fraction of a row's 15 nearest neighbours in the embedding that are among its 15 nearest in the data."`
	NeighborRecall     float64  `key:"neighbor_recall" doc:"The fraction of the true neighbours that the search found, on 500 rows; 1 if it is exact."`
}

// Random implements [stages.Randomizer].
func (*UMAP) Random() bool { return true }

// Check implements [stages.Checker].
func (s *UMAP) Check(c *stages.Check) {
	for k := range s.Dimensions {
		c.Emit("embedding", formatAxisName(k))
	}
	if s.MinDist > s.Spread {
		c.Report(stages.Diagnostic{
			Key:     "min_dist",
			Message: fmt.Sprintf("min_dist is %v, and must be at most spread, which is %v", s.MinDist, s.Spread),
			Hint:    "lower min_dist, or raise spread",
		})
	}
}

func formatAxisName(k int) string { return fmt.Sprintf("umap%d", k+1) }

// Memory implements [stages.Sizer].
func (s *UMAP) Memory() (bytes int64, advice string) {
	// A neighbour is stored in its row's list, in the transposed list and at both endpoints of an edge.
	const perNeighbor, perDimension = 32, 48
	perRow := perNeighbor*s.Neighbors + perDimension*(s.Dimensions+4)
	return s.EstimateFeatureMemory() + int64(s.Data.Len)*int64(perRow), "use fewer neighbors or features, or fit on some of the rows and apply the model to the rest"
}

// Run fits the embedding.
func (s *UMAP) Run(env *stages.Env) (*UMAPResult, error) {
	rows, err := readDistinctRows(env, &s.Geometry)
	if err != nil {
		return nil, err
	}
	if err := s.checkSize(rows.space.Len()); err != nil {
		return nil, err
	}
	r := &UMAPResult{Rows: s.Data.Len, DistinctRows: rows.space.Len()}
	layout := s.buildLayout(r.DistinctRows)
	r.Epochs = layout.Epochs
	graph, err := s.buildGraph(env, rows, r)
	if err != nil {
		return nil, err
	}
	components := graph.Components()
	r.ComponentCount = len(components)
	positions, err := graph.InitializeLayout(env.Workers, components, s.Dimensions, env.Rand().Split(0))
	if err != nil {
		return nil, err
	}
	if err := layout.Optimize(env.Workers, graph, positions, env.Rand().Split(1)); err != nil {
		return nil, err
	}
	if err := r.computeFidelity(env, rows, positions); err != nil {
		return nil, err
	}
	r.Embedding, r.Model = buildCoordinateTable(s.Data, takeRows(positions, rows.distinctIndex)), s.buildModel(rows, layout, positions)
	r.emitWarnings(env, rows)
	return r, nil
}

func (s *UMAP) checkSize(distinct int) error {
	switch {
	case distinct < 3:
		return stages.FitErrorf("umap requires at least 3 distinct rows; check the filters before this step, or add features")
	case s.Neighbors >= distinct:
		return stages.FitErrorf("neighbors is %v, and data has only %d distinct rows; set neighbors from 2 to %d",
			float64(s.Neighbors), distinct, distinct-1)
	case s.Dimensions > distinct-2:
		return stages.FitErrorf("dimensions is %v, and data has only %d distinct rows; set dimensions from 1 to %d",
			float64(s.Dimensions), distinct, distinct-2)
	}
	return nil
}

func (s *UMAP) buildLayout(rows int) umap.Layout {
	l := umap.Layout{Curve: umap.FitCurve(s.MinDist, s.Spread), Epochs: 500, Rate: s.LearningRate, NegativeSamples: s.NegativeSamples}
	switch {
	case s.Epochs != nil:
		l.Epochs = *s.Epochs
	case rows > 10_000:
		l.Epochs = 200
	}
	return l
}

// buildGraph returns the neighbour graph. The search is memoized across tasks that differ only in layout parameters.
func (s *UMAP) buildGraph(env *stages.Env, rows *distinctRows, r *UMAPResult) (*umap.Graph, error) {
	memoKey := stages.MemoKey{Name: "neighbors", Ignores: []string{
		"seed", "min_dist", "spread", "dimensions", "epochs", "learning_rate", "negative_samples",
	}}
	neighborhoods, err := stages.Memoize(env, memoKey, func() (*umap.Neighborhoods, error) {
		return umap.BuildNeighborhoods(env.Workers, rows.space, s.Neighbors, s.ExactRows)
	})
	if err != nil {
		return nil, err
	}
	r.NeighborRecall = neighborhoods.Recall
	return neighborhoods.BuildGraph(env.Workers)
}

// The neighbour count and the sample size for the fidelity metrics.
const scoredNeighbors, scoredRows = 15, 1000

func (r *UMAPResult) computeFidelity(env *stages.Env, rows *distinctRows, positions *num.Matrix) error {
	if r.DistinctRows <= 2*scoredNeighbors {
		return nil
	}
	f, err := neighbors.ComputeFidelity(env.Workers, rows.space, positions, neighbors.SampleRows(r.DistinctRows, scoredRows), scoredNeighbors)
	r.Trustworthiness, r.NeighborsPreserved = &f.Trustworthiness, &f.Preserved
	return err
}

func (r *UMAPResult) emitWarnings(env *stages.Env, rows *distinctRows) {
	if rows.countDuplicates() > 0 {
		env.Warnf("%d of %d rows duplicate an earlier row in every feature; the embedding is fitted to the distinct rows, "+
			"and duplicates get the same coordinates", rows.countDuplicates(), r.Rows)
	}
	if r.ComponentCount > 1 {
		env.Warnf("the neighbour graph has %v connected components, which were initialized side by side; "+
			"the distances between them are arbitrary, and a larger neighbors may connect them", float64(r.ComponentCount))
	}
	if r.NeighborRecall < 0.8 {
		env.Warnf("the approximate search found only %.0f%% of the true neighbours; raise exact_rows above the number of rows, "+
			"or use fewer features", 100*r.NeighborRecall)
	}
}

// buildCoordinateTable returns positions as columns over the rows of t.
func buildCoordinateTable(t *data.Table, positions *num.Matrix) *data.Table {
	table := t.With()
	for k := range positions.Cols {
		values := make([]float64, positions.Rows)
		for i := range values {
			values[i] = positions.At(i, k)
		}
		table.Columns = append(table.Columns, data.Numbers(formatAxisName(k), values))
	}
	return table
}
