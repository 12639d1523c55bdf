package neighbors

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// The approximate index is an inverted file: k-means partitions n rows into 2√n cells, and a search
// scans the cells with the nearest centroids. Under every metric the cells are Euclidean, on the
// transformed rows of [metric.Space.Points].
const (
	cellsPerRoot         = 2
	minProbes, maxProbes = 10, 150
)

func buildInvertedFile(w parallel.Workers, s *metric.Space) (*Index, error) {
	const rounds, samplePerCell = 6, 32
	count := min(int(cellsPerRoot*math.Sqrt(float64(s.Len()))), s.Len())
	sample := SampleRows(s.Len(), samplePerCell*count)
	members := make([][]int32, count)
	for c := range members {
		members[c] = sample[c : c+1]
	}
	x := &Index{space: s}
	for round := range rounds + 1 {
		if round == rounds {
			sample = s.Rows()
		}
		x.centroids = NewExact(metric.NewEuclideanSpace(computeCentroids(s.Points(), members)))
		assignments, err := x.centroids.assignCentroids(w, s.Points(), sample)
		if err != nil {
			return nil, err
		}
		members = make([][]int32, x.centroids.space.Len())
		for i, cell := range assignments {
			members[cell] = append(members[cell], sample[i])
		}
	}
	for _, rows := range members {
		x.cells = append(x.cells, s.Block(rows))
	}
	return x, nil
}

// tuneProbes sets x.probes to the minimum that finds nearly all k nearest neighbors of a sample of rows.
func (x *Index) tuneProbes(w parallel.Workers, k int) error {
	const sample, recall = 256, 0.997
	n := x.space.Len()
	rows := make([]int32, min(sample, n)) // evenly spaced, and so independent of the sample on which recall is measured
	for i := range rows {
		rows[i] = int32(i * n / len(rows))
	}
	truth, err := x.asExhaustive().listNeighbors(w, rows, k)
	if err != nil {
		return err
	}
	cellOf := make([]int32, n)
	for c, cell := range x.cells {
		for i := range cell.Len() {
			cellOf[cell.Row(i)] = int32(c)
		}
	}
	needed := make([]int, len(rows)*k)
	err = x.newCellSearch(x.space, rows, len(x.cells), func(i int, cells []int32, _ []float64) {
		for j, row := range truth[i] {
			needed[i*k+j] = 1 + slices.Index(cells, cellOf[row])
		}
	}).run(w)
	slices.Sort(needed)
	x.probes = min(max(needed[int(recall*float64(len(needed)))], minProbes), maxProbes, len(x.cells))
	return err
}

// asExhaustive returns a view of the index whose searches scan every cell.
func (x *Index) asExhaustive() *Index { return &Index{space: x.space, cells: x.cells} }

// newCellSearch returns a search for the cells that are nearest to rows.
func (x *Index) newCellSearch(from *metric.Space, rows []int32, cells int, visit Visitor) *search {
	return &search{Index: x.centroids, from: metric.NewEuclideanSpace(from.Points()), queries: rows, k: cells, visit: visit}
}

// computeCentroids returns the mean of each group of rows that is not empty.
func computeCentroids(x *num.Matrix, groups [][]int32) *num.Matrix {
	centroids := &num.Matrix{Cols: x.Cols}
	for _, rows := range groups {
		if len(rows) == 0 {
			continue
		}
		mean := make([]float64, x.Cols)
		for _, row := range rows {
			num.Axpy(1/float64(len(rows)), x.Row(int(row)), mean)
		}
		centroids.Rows, centroids.Data = centroids.Rows+1, append(centroids.Data, mean...)
	}
	return centroids
}

// assignCentroids returns the nearest centroid of each of the given rows of points.
func (x *Index) assignCentroids(w parallel.Workers, points *num.Matrix, rows []int32) ([]int32, error) {
	assignments, from, centroids := make([]int32, len(rows)), metric.NewEuclideanSpace(points), x.cells[0]
	return assignments, w.For(len(rows), queryBatchSize, func(lo, hi int) {
		var buf metric.Buffer
		minKeys := slices.Repeat([]float64{math.Inf(1)}, hi-lo)
		for first := 0; first < centroids.Len(); first += rowBatchSize {
			for i, row := range rows[lo:hi] {
				keys := centroids.KeysFrom(&buf, from, row, first, first+rowBatchSize)
				if key, _ := num.MinMax(keys); key < minKeys[i] {
					minKeys[i], assignments[lo+i] = key, int32(first+num.Index(keys, key))
				}
			}
		}
	})
}

// probeCells fills each buffer from the cells nearest to its query.
func (s *search) probeCells(buf *metric.Buffer, lists []*topKBuffer) {
	queries := make([]int32, len(lists))
	for i, list := range lists {
		queries[i] = list.query
	}
	// Scan the nearest cells first, so that few rows of the other cells enter a buffer.
	const priorityCellCount = 3
	queues := make([][]*topKBuffer, 2*len(s.cells))
	s.newCellSearch(s.from, queries, s.probes, func(i int, cells []int32, _ []float64) {
		for rank, cell := range cells {
			queueIndex := min(rank/priorityCellCount, 1)*len(s.cells) + int(cell)
			queues[queueIndex] = append(queues[queueIndex], lists[i])
		}
	}).processQueries(makeIndexRange(len(lists)))
	for queueIndex, queue := range queues {
		s.scanCell(buf, s.cells[queueIndex%len(s.cells)], queue)
	}
	for _, list := range lists {
		if len(list.candidates) < list.k {
			list.candidates = list.candidates[:0]
			s.scanAll(buf, []*topKBuffer{list})
		}
	}
}

// SampleRows returns min(size, n) row indices below n, in a pseudorandom order that depends only on n.
func SampleRows(n, size int) []int32 {
	rows, rng := makeIndexRange(n), num.NewRand(0)
	size = min(size, n)
	for i := range size {
		j := i + rng.IntN(n-i)
		rows[i], rows[j] = rows[j], rows[i]
	}
	return rows[:size]
}
