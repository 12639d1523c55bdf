// Package neighbors finds each row's nearest neighbors under a metric: exactly or,
// in a large space, approximately by scanning only the nearest cells.
//
// A row's result depends only on that row and the space. Ties in distance are
// broken by the lower row index.
package neighbors

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A Visitor receives the neighbours of query i and their distances, nearest first.
// It may modify the slices but must not retain them. Calls may be concurrent.
type Visitor func(i int, rows []int32, distances []float64)

// An Index is a space laid out for searching. It is safe for concurrent use.
type Index struct {
	space     *metric.Space
	cells     []*metric.Block
	centroids *Index // of the cells; nil if there is one cell, and the search is exact
	probes    int    // the number of cells that a search scans
}

// NewExact returns a brute-force index.
func NewExact(s *metric.Space) *Index {
	return &Index{space: s, cells: []*metric.Block{s.Block(s.Rows())}}
}

// New returns an exact index if s has at most exactRows rows, and otherwise an
// approximate index tuned to find k neighbours.
func New(w parallel.Workers, s *metric.Space, k, exactRows int) (*Index, error) {
	if s.Len() <= exactRows {
		return NewExact(s), nil
	}
	x, err := buildInvertedFile(w, s)
	if err != nil {
		return nil, err
	}
	return x, x.tuneProbes(w, k)
}

// IsExact reports whether every search finds the true neighbours.
func (x *Index) IsExact() bool { return x.centroids == nil }

// SearchRows finds the k nearest other rows of the given rows of the indexed space,
// which must have more than k rows.
func (x *Index) SearchRows(w parallel.Workers, rows []int32, k int, visit Visitor) error {
	return (&search{Index: x, from: x.space, queries: rows, k: k, excludeSelf: true, visit: visit}).run(w)
}

// SearchSpace finds the k nearest indexed rows to each row of from, which must come from
// [metric.Space.WithRows] of the indexed space. The index must have at least k rows.
func (x *Index) SearchSpace(w parallel.Workers, from *metric.Space, k int, visit Visitor) error {
	return (&search{Index: x, from: from, queries: from.Rows(), k: k, visit: visit}).run(w)
}

type search struct {
	*Index
	from        *metric.Space
	queries     []int32 // rows of from
	k           int
	excludeSelf bool // a row is not its own neighbour
	visit       Visitor
}

const (
	rowBatchSize   = 4 * num.TileWidth // rows that, with tens of features, fit in the L1 cache
	queryBatchSize = 128               // queries that reuse those rows while they are cached
)

func (s *search) run(w parallel.Workers) error {
	order, err := s.sortQueriesByCell(w)
	if err != nil {
		return err
	}
	return w.For(len(order), queryBatchSize, func(lo, hi int) { s.processQueries(order[lo:hi]) })
}

// processQueries runs the queries at the given positions.
func (s *search) processQueries(positions []int32) {
	var buf metric.Buffer
	queries := make([]int32, len(positions))
	for i, position := range positions {
		queries[i] = s.queries[position]
	}
	all := newTopKBuffers(queries, s.k, s.excludeSelf)
	if s.IsExact() {
		s.scanAll(&buf, all)
	} else {
		s.probeCells(&buf, all)
	}
	rows, distances := make([]int32, s.k), make([]float64, s.k)
	for i, list := range all {
		for j, c := range list.sortTopK() {
			rows[j], distances[j] = int32(c.row), s.space.Distance(c.key())
		}
		s.visit(int(positions[i]), rows, distances)
	}
}

func (s *search) scanAll(buf *metric.Buffer, lists []*topKBuffer) {
	for _, cell := range s.cells {
		s.scanCell(buf, cell, lists)
	}
}

// scanCell offers every row of cell to each of the buffers.
func (s *search) scanCell(buf *metric.Buffer, cell *metric.Block, lists []*topKBuffer) {
	for lo := 0; lo < cell.Len(); lo += rowBatchSize {
		for _, list := range lists {
			keys := cell.KeysFrom(buf, s.from, list.query, lo, lo+rowBatchSize)
			for i := range selectAtMost(keys, list.limit) {
				list.offerRow(keys[i], cell.Row(lo+i))
			}
		}
	}
}

// selectAtMost yields the positions of the keys that do not exceed limit. len(keys) is at most metric.BatchSize.
func selectAtMost(keys []float64, limit float64) iter.Seq[int] {
	return func(yield func(int) bool) {
		var mask [metric.BatchSize / 32]uint32
		for word, hits := range num.MarkAtMost(mask[:], keys, limit) {
			for ; hits != 0; hits &= hits - 1 {
				if !yield(32*word + bits.TrailingZeros32(hits)) {
					return
				}
			}
		}
	}
}

// sortQueriesByCell orders the query positions so that a batch scans mostly the same cells.
func (s *search) sortQueriesByCell(w parallel.Workers) ([]int32, error) {
	order := makeIndexRange(len(s.queries))
	if s.IsExact() {
		return order, nil
	}
	assignments, err := s.centroids.assignCentroids(w, s.from.Points(), s.queries)
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(assignments[a], assignments[b]) })
	return order, err
}

func makeIndexRange(n int) []int32 {
	numbers := make([]int32, n)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return numbers
}
