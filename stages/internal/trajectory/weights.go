package trajectory

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// readRowTimes returns the time of each of the graph's rows, or nil if time is not set.
func (s *MST) readRowTimes() ([]float64, error) {
	name := string(s.Time)
	if name == "" {
		return nil, nil
	}
	positions, unmatched := s.Graph.LocateAll(&s.Data.Rows)
	if unmatched != "" {
		return nil, fmt.Errorf("data is missing %s of the graph; set data to a table with the time of every row", unmatched)
	}
	if s.Data.Column(name).Kind.IsTemporal() {
		return nil, fmt.Errorf("column %q contains calendar dates, and time must be measured from the start of each subject's follow-up; "+
			"derive the days since the first visit, and name that column", name)
	}
	times, err := s.Data.Take(positions).Complete(name)
	if row := slices.IndexFunc(times, func(t float64) bool { return math.Abs(t) > metric.MaxMagnitude }); row >= 0 {
		return nil, fmt.Errorf("column %q is too large for a time in %s; correct it or filter such rows out first", name, s.Graph.FormatRowNumbers(row))
	}
	return times, err
}

// computeEdgeWeights returns the weight of each edge of the graph.
func (s *MST) computeEdgeWeights(w parallel.Workers, times []float64) ([]float64, error) {
	const edgesPerChunk = 64
	g := s.Graph
	var computeWeight func(data.Edge) float64
	switch s.Weights {
	case "time":
		computeWeight = func(e data.Edge) float64 {
			return averageRows(times, intersectRows(g.Members[e.From], g.Members[e.To]))
		}
	case "index":
		computeWeight = func(e data.Edge) float64 { return float64((e.From+1)+(e.To+1)) / 2 }
	case "distance":
		centers, err := newCenterBlock(g)
		if err != nil {
			return nil, err
		}
		computeWeight = func(e data.Edge) float64 {
			var buf metric.Buffer
			lane := int(e.To) % num.TileWidth
			return centers.Distances(&buf, e.From, int(e.To)-lane, int(e.To)+1)[lane]
		}
	}
	weights := make([]float64, len(g.Edges))
	err := w.For(len(weights), edgesPerChunk, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			weights[i] = computeWeight(g.Edges[i])
		}
	})
	return weights, err
}

// newCenterBlock returns the centres of the nodes as a block for distance computation.
func newCenterBlock(g *data.Graph) (*metric.Block, error) {
	m := metric.Metric(g.Metric)
	centers := &num.Matrix{Rows: len(g.Centers), Cols: len(g.Centers[0]), Data: slices.Concat(g.Centers...)}
	space, err := metric.NewSpace(m, centers, nil)
	if rowErr, ok := errors.AsType[*metric.RowError](err); ok {
		return nil, stages.FitErrorf("the %s distance is undefined at the centre of node %v; set weights to time or index", m, float64(rowErr.Row+1))
	}
	if err != nil {
		return nil, err
	}
	return space.Block(space.Rows()), nil
}

// intersectRows returns the intersection of two ascending lists.
func intersectRows(a, b []int32) []int32 {
	var shared []int32
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] > b[0]:
			b = b[1:]
		default:
			shared = append(shared, a[0])
			a, b = a[1:], b[1:]
		}
	}
	return shared
}

// averageRows returns the mean of values over rows.
func averageRows(values []float64, rows []int32) float64 {
	selected := make([]float64, len(rows))
	for i, row := range rows {
		selected[i] = values[row]
	}
	return num.Mean(selected)
}
