package rips

import (
	"fmt"
	"slices"
	"sort"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/num"
)

// Size limits. Exceeding one returns a [*SizeError].
const (
	// MaxPoints bounds the time to compute all pairwise distances.
	MaxPoints = 200_000
	// MaxEdges bounds the memory of a filtration at a few gigabytes.
	MaxEdges = 200_000_000
	// MaxSimplices bounds the time to enumerate the simplices of one dimension at a few minutes.
	MaxSimplices = 20_000_000_000

	// maxStoredSimplices bounds the simplices that the reduction of one dimension has in memory.
	maxStoredSimplices = 100_000_000
	// samplingThreshold is the number of points above which the edge count is estimated by sampling.
	samplingThreshold = 4096
)

// A SizeError reports that a filtration exceeds a size limit.
type SizeError struct {
	Quantity     string  // a plural noun
	Count, Limit float64 // Count may be an estimate, and is 0 if it is known only to exceed Limit
	// Dimension is the lowest dimension whose bars cannot be computed.
	Dimension int
	// Threshold, if nonzero, is a suggested threshold at which Count would be well below Limit.
	Threshold float64
}

func (e *SizeError) Error() string {
	if e.Count == 0 {
		return fmt.Sprintf("more than the limit of %s %s", formatCount(e.Limit), e.Quantity)
	}
	return fmt.Sprintf("about %s %s, and the limit is %s", formatCount(e.Count), e.Quantity, formatCount(e.Limit))
}

func formatCount(count float64) string {
	unit := ""
	for _, larger := range []string{" thousand", " million", " billion", " trillion"} {
		if count >= 999.5 {
			count, unit = count/1000, larger
		}
	}
	return fmt.Sprintf("%.3g%s", count, unit)
}

func newStorageLimitError(dimension int) error {
	return &SizeError{Quantity: "simplices in memory at once", Limit: maxStoredSimplices, Dimension: dimension}
}

// A distanceSample holds the sorted distances of a random sample of point pairs.
type distanceSample struct {
	pairCount float64 // the total number of pairs
	lengths   []float64
}

func sampleDistances(d Distances) distanceSample {
	const segmentCount = 8192
	s := distanceSample{pairCount: float64(d.n) * float64(d.n-1) / 2}
	random := num.NewRand(0)
	var buf metric.Buffer
	for range segmentCount {
		v, lo := random.IntN(d.n), random.IntN(d.n)/num.TileWidth*num.TileWidth
		s.lengths = append(s.lengths, d.rowSegment(&buf, int32(v), lo, min(lo+num.TileWidth, d.n))...)
	}
	slices.Sort(s.lengths)
	return s
}

// estimateEdgeCount estimates the number of pairs within threshold.
func (s distanceSample) estimateEdgeCount(threshold float64) float64 {
	within := sort.Search(len(s.lengths), func(i int) bool { return s.lengths[i] > threshold })
	return s.pairCount * float64(within) / float64(len(s.lengths))
}

// estimateThreshold estimates the largest threshold that yields at most the specified number of edges.
func (s distanceSample) estimateThreshold(edges float64) float64 {
	shorter, _ := slices.BinarySearch(s.lengths, s.lengths[int(edges/s.pairCount*float64(len(s.lengths)))])
	if shorter == 0 {
		return 0
	}
	return s.lengths[shorter-1]
}

// EstimateMemory estimates the size in bytes of the filtration up to threshold. It is 0 if [New] would return a [*SizeError].
func (d Distances) EstimateMemory(threshold float64) int64 {
	const perEdge, perListedEdge, perCell = 16, 32, 4
	if d.n > MaxPoints {
		return 0
	}
	edges := float64(d.n) * float64(d.n-1) / 2
	if d.n > samplingThreshold {
		edges = sampleDistances(d).estimateEdgeCount(threshold)
	}
	switch {
	case edges > MaxEdges:
		return 0
	case isDense(d.n, edges):
		return perEdge*int64(edges) + perCell*int64(d.n)*int64(d.n)
	}
	return (perEdge + perListedEdge) * int64(edges)
}

// checkEdgeCount returns a [*SizeError] if there are too many points or, by a sample estimate, edges.
func checkEdgeCount(d Distances, threshold float64) error {
	if d.n > MaxPoints {
		return &SizeError{Quantity: "points", Count: float64(d.n), Limit: MaxPoints}
	}
	if int64(d.n)*int64(d.n-1)/2 <= MaxEdges {
		return nil
	}
	s := sampleDistances(d)
	if edges := s.estimateEdgeCount(threshold); edges > MaxEdges {
		return &SizeError{Quantity: "edges", Count: edges, Limit: MaxEdges, Threshold: s.estimateThreshold(MaxEdges / 20)}
	}
	return nil
}

// checkSimplexCount returns a [*SizeError] if the simplices of a dimension are too many to enumerate or too large to encode.
func (f *Filtration) checkSimplexCount(maxDimension int) error {
	for dimension := 2; dimension <= maxDimension; dimension++ {
		quantity := fmt.Sprintf("simplices of dimension %d", dimension)
		if count, safeThreshold := f.estimateSimplexCount(dimension); count > MaxSimplices {
			return &SizeError{Quantity: quantity, Count: count, Limit: MaxSimplices, Dimension: dimension, Threshold: safeThreshold}
		}
		if dimension*f.vertexBits >= f.rankShift {
			return &SizeError{Quantity: "bits to encode a simplex", Count: float64(65 - f.rankShift + dimension*f.vertexBits), Limit: 64, Dimension: dimension}
		}
	}
	return nil
}

// estimateSimplexCount estimates the simplices of a dimension by random descents from evenly spaced edges
// (Knuth 1975, "Estimating the efficiency of backtrack programs"). It also returns a threshold at which
// the count is about MaxSimplices/20.
func (f *Filtration) estimateSimplexCount(dimension int) (count, safeThreshold float64) {
	step, random := len(f.edges)/2048+1, num.NewRand(0)
	var joining []int32
	previous := 0.0
	for rank := step / 2; rank < len(f.edges); rank += step {
		if length := f.edges[rank].length; length > previous && count <= MaxSimplices/20 {
			safeThreshold, previous = previous, length // a threshold includes all edges of that length
		}
		vertices, extensionCount := []int32{f.edges[rank].u, f.edges[rank].v}, float64(step)
		for added := 1; added < dimension && extensionCount > 0; added++ {
			joining = f.appendCommonNeighbors(joining[:0], vertices, 0, int32(rank))
			if extensionCount = extensionCount * float64(len(joining)) / float64(added); extensionCount > 0 {
				vertices = append(vertices, joining[random.IntN(len(joining))])
			}
		}
		count += extensionCount
	}
	return count, safeThreshold
}
