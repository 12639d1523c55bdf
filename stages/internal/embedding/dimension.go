package embedding

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/neighbors"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// DimensionStage is the dimension stage.
var DimensionStage = stages.Define(stages.Info{
	Name: "dimension", Version: 1, Summary: "Estimates the intrinsic dimension of the rows from nearest-neighbour distances.",
}, (*Dimension).Run)

// Dimension is the inputs and parameters of the dimension stage.
type Dimension struct {
	geometry.Geometry
	K []int `key:"k" doc:"The numbers of neighbours, each of which gives an estimate. A small k is sensitive to noise, and a large k to curvature." default:"5 10 15 20 30 40 50" min:"3" max:"500"`
}

// DimensionResult is the outputs and metrics of the dimension stage.
type DimensionResult struct {
	Estimates *data.Table `key:"estimates" doc:"For each k: the maximum-likelihood estimate, and the median and quartiles of the local estimates." columns:"k dimension median lower upper" aggregate:"true" uncounted:"k"`

	Dimension    float64 `key:"dimension" doc:"The mean of the estimates over k."`
	Lowest       float64 `key:"lowest" doc:"The minimum of the estimates over k."`
	Highest      float64 `key:"highest" doc:"The maximum of the estimates over k."`
	DistinctRows int     `key:"distinct_rows" doc:"The number of distinct rows. Duplicates are excluded."`
	Sampled      int     `key:"sampled" doc:"The number of distinct rows at which a local estimate was computed, at most 20,000."`
}

// maxQueryRows bounds the number of local estimates. Each query is compared with all rows.
const maxQueryRows = 20_000

// Memory implements [stages.Sizer].
func (s *Dimension) Memory() (bytes int64, advice string) {
	return s.EstimateFeatureMemory() + 8*maxQueryRows*int64(len(s.K)), "use fewer features"
}

// Run estimates the dimension at each k.
func (s *Dimension) Run(env *stages.Env) (*DimensionResult, error) {
	rows, err := readDistinctRows(env, &s.Geometry)
	if err != nil {
		return nil, err
	}
	if rows.countDuplicates() > 0 {
		env.Warnf("excluded %d of %d rows that duplicate an earlier row in every feature", rows.countDuplicates(), s.Data.Len)
	}
	ks, err := s.selectValidK(env, rows.space.Len())
	if err != nil {
		return nil, err
	}
	centers := neighbors.SampleRows(rows.space.Len(), maxQueryRows)
	inverses, err := neighbors.NewExact(rows.space).InverseDimensions(env.Workers, centers, ks)
	if err != nil {
		return nil, err
	}
	estimates, err := buildEstimateTable(env, inverses, ks)
	if err != nil {
		return nil, err
	}
	overall := estimates.Column("dimension").Values
	return &DimensionResult{
		Estimates: estimates, Dimension: num.Mean(overall), Lowest: slices.Min(overall), Highest: slices.Max(overall),
		DistinctRows: rows.space.Len(), Sampled: len(centers),
	}, nil
}

// buildEstimateTable summarizes the reciprocals of the local estimates at each k. It overwrites inverses.
func buildEstimateTable(env *stages.Env, inverses *num.Matrix, ks []int) (*data.Table, error) {
	summaries := num.NewMatrix(4, len(ks))
	for kIndex, k := range ks {
		finite := slices.DeleteFunc(inverses.Row(kIndex), func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
		if kIndex == 0 && len(finite) < inverses.Cols {
			env.Warnf("no local estimate for %d of %d rows, which differ from another row only by rounding error", inverses.Cols-len(finite), inverses.Cols)
		}
		summary, err := summarizeEstimates(finite, k)
		if err != nil {
			return nil, err
		}
		for i, v := range summary {
			summaries.Set(i, kIndex, v)
		}
	}
	table := data.NewTable(data.Integers("k", ks))
	for i, name := range []string{"dimension", "median", "lower", "upper"} {
		table.Columns = append(table.Columns, data.Numbers(name, summaries.Row(i)))
	}
	return table, nil
}

// selectValidK returns the ascending values of k that are below rowCount.
func (s *Dimension) selectValidK(env *stages.Env, rowCount int) ([]int, error) {
	ks := slices.Compact(slices.Sorted(slices.Values(s.K)))
	allowed, _ := slices.BinarySearch(ks, rowCount)
	switch {
	case rowCount < 4:
		return nil, stages.FitErrorf("dimension requires at least 4 distinct rows; check the filters before this step, or add features")
	case allowed == 0:
		return nil, stages.FitErrorf("data has only %d distinct rows; set k from 3 to %d", rowCount, rowCount-1)
	case allowed < len(ks):
		env.Warnf("skipped k of %v and above, because data has only %d distinct rows", float64(ks[allowed]), rowCount)
	}
	return ks[:allowed], nil
}

// summarizeEstimates returns the harmonic mean, median and quartiles of the local estimates, given
// their reciprocals. The estimate is infinite at a row whose neighbours are equidistant.
func summarizeEstimates(inverses []float64, k int) ([4]float64, error) {
	mean := num.Mean(inverses)
	if !(mean > 0) {
		return [4]float64{}, stages.FitErrorf("each row's %v nearest neighbours are equidistant, so the dimension cannot be estimated; "+
			"use a larger k, or features with more distinct values", float64(k))
	}
	local := make([]float64, len(inverses))
	for i, inverse := range inverses {
		local[i] = 1 / inverse
	}
	slices.Sort(local)
	return [4]float64{1 / mean, computeFiniteQuantile(local, 0.5), computeFiniteQuantile(local, 0.25), computeFiniteQuantile(local, 0.75)}, nil
}

// computeFiniteQuantile returns the p quantile, or NaN if it is infinite.
func computeFiniteQuantile(sorted []float64, p float64) float64 {
	if q := num.Quantile(sorted, p); !math.IsInf(q, 0) {
		return q
	}
	return math.NaN()
}
