package topology

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/phenoloom/phenoloom/internal/lens"
	"github.com/phenoloom/phenoloom/internal/mapper"
	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// A mapperRun is the state shared by the full graph and the graphs of the resamples.
type mapperRun struct {
	*Mapper
	env   *stages.Env
	space *metric.Space
	cover mapper.Cover
}

func (r *mapperRun) readCover() error {
	table, err := r.getLensTable()
	if err != nil {
		return err
	}
	r.cover.Overlap = r.Overlap
	for l, name := range r.getLensNames() {
		values, err := geometry.ReadNumbers(table, name)
		if err != nil {
			return err
		}
		if lens.IsConstant(values) {
			return newConstantLensError(name, "lenses")
		}
		r.cover.Lenses = append(r.cover.Lenses, values)
		r.cover.Intervals = append(r.cover.Intervals, r.getIntervalCount(l))
	}
	return nil
}

// getLensTable returns the table that contains the lenses, aligned with the rows of data.
func (s *Mapper) getLensTable() (*data.Table, error) {
	if s.Lens == nil {
		return s.Data, nil
	}
	positions, unmatched := s.Data.LocateAll(&s.Lens.Rows)
	if unmatched != "" {
		return nil, fmt.Errorf("lens has no values for %s of data; use the same data in both steps", unmatched)
	}
	return s.Lens.Take(positions), nil
}

// buildGraph returns the graph of rows. Their forest is memoized across tasks that
// differ only in how it is cut and evaluated.
func (r *mapperRun) buildGraph(name string, rows []int32, ignores ...string) (*mapper.Graph, error) {
	maxBins := max(16, 1<<bits.Len(uint(r.Bins-1))) // a power of two, so that a sweep of bins reuses the forest
	memoKey := stages.MemoKey{Name: fmt.Sprintf("%s, for up to %d bins", name, maxBins), Ignores: append(ignores, "bins", "edges", "label", "resamples")}
	forest, err := stages.Memoize(r.env, memoKey, func() (*mapper.Forest, error) {
		return mapper.BuildForest(r.env.Workers, r.space, r.cover, rows, maxBins)
	})
	var g *mapper.Graph
	if err == nil {
		g, err = forest.Cut(r.Bins, r.Edges)
	}
	if tooLarge, ok := errors.AsType[*mapper.SizeError](err); ok {
		return nil, stages.FitErrorf("%v; use fewer lenses, intervals or bins, or less overlap", tooLarge)
	}
	return g, err
}

// computeStability returns the mean agreement of the resamples with g, and its standard error.
func (r *mapperRun) computeStability(g *mapper.Graph) (mean, se *float64, err error) {
	const minSubjects = 4
	subjects := slices.Collect(slices.Chunk(r.space.Rows(), 1))
	if r.Data.Subject != nil {
		subjects = r.Data.GroupBySubject()
	}
	if len(subjects) < minSubjects {
		return nil, nil, stages.FitErrorf("stability requires at least %v subjects to resample; remove resamples", float64(minSubjects))
	}
	scores := make([]float64, r.Resamples)
	for i := range scores {
		resample := mapper.NewResample(r.env.Rand().Split(uint64(i)), subjects)
		resampledGraph, err := r.buildGraph(fmt.Sprintf("trees of resample %d", i+1), resample.Rows)
		if err = errors.Join(err, r.env.Workers.Err()); err != nil {
			return nil, nil, err
		}
		scores[i] = mapper.ComputeAgreement(g, resampledGraph, resample)
	}
	return new(num.Mean(scores)), stages.Optional(math.Sqrt(num.Variance(scores) / float64(len(scores)))), nil
}
