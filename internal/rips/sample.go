package rips

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// CheckNontrivial applies [Filtration.CheckNontrivial] to cycles in the filtration of d up to threshold.
func CheckNontrivial(w parallel.Workers, d Distances, threshold float64, cycles []Cycle) ([]bool, error) {
	// Simplices that enter after the last cycle do not affect the result.
	var buf metric.Buffer
	maxLength := 0.0
	for _, cycle := range cycles {
		if longest := d.findLongestEdge(&buf, cycle); longest <= threshold {
			maxLength = max(maxLength, longest)
		}
	}
	f, err := New(w, d, maxLength)
	if err != nil {
		return nil, err
	}
	return f.CheckNontrivial(w, cycles)
}

func (d Distances) findLongestEdge(buf *metric.Buffer, cycle Cycle) (longest float64) {
	for _, loop := range cycle {
		for i, v := range loop {
			next := int(loop[(i+1)%len(loop)])
			lo := next / num.TileWidth * num.TileWidth
			longest = max(longest, d.rowSegment(buf, v, lo, next+1)[next-lo])
		}
	}
	return longest
}

// CheckNontrivialInSample is [CheckNontrivial] for a sample of the points, in ascending order. Each point of a cycle
// is mapped to the nearest sampled point.
func CheckNontrivialInSample(w parallel.Workers, d Distances, sample []int32, threshold float64, cycles []Cycle) ([]bool, error) {
	toSample := Distances{n: len(sample), rowSegment: d.toSubset(sample)}
	nearest := make([]int32, d.n)
	err := w.For(d.n, d.rowsPerChunk(), func(lo, hi int) {
		var buf metric.Buffer
		for v := lo; v < hi; v++ {
			if index, sampled := slices.BinarySearch(sample, int32(v)); sampled {
				nearest[v] = int32(index)
			} else {
				nearest[v] = toSample.findNearest(&buf, v)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	projected := make([]Cycle, len(cycles))
	for i, cycle := range cycles {
		for _, loop := range remapCycle(cycle, nearest) {
			if loop = slices.Compact(loop); loop[0] == loop[len(loop)-1] {
				loop = loop[1:]
			}
			projected[i] = append(projected[i], loop)
		}
	}
	withinSample := Distances{n: len(sample), rowSegment: func(buf *metric.Buffer, v int32, lo, hi int) []float64 {
		return toSample.rowSegment(buf, sample[v], lo, hi)
	}}
	return CheckNontrivial(w, withinSample, threshold, projected)
}

// findNearest returns the point nearest to v; of several, the first.
func (d Distances) findNearest(buf *metric.Buffer, v int) (point int32) {
	minDistance := math.Inf(1)
	d.scanRow(buf, v, d.n, func(lo int, lengths []float64) bool {
		if length, _ := num.MinMax(lengths); length < minDistance {
			minDistance, point = length, int32(lo+num.Index(lengths, length))
		}
		return true
	})
	return point
}
