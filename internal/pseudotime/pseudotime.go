// Package pseudotime builds pseudo time series: plausible orders of progression through
// cross-sectional data (Dagliati et al. 2020, section 2.2).
package pseudotime

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A Sampler draws pseudo time series through the rows of a space.
type Sampler struct {
	Space *metric.Space
	// Starts and Ends are the rows at which a series may start and end. Neither is empty, and no row is in both.
	Starts, Ends []int32
	// Size is the number of rows in a sample, from 2 to all of them.
	Size int
}

// GenerateSeries returns n series, each as its rows from start to end. Series i is the path through
// the sample that r.Split(i) draws.
func (s *Sampler) GenerateSeries(w parallel.Workers, r *num.Rand, n int) ([][]int32, error) {
	const pairsPerChunk = 1 << 16
	series := make([][]int32, n)
	err := w.For(n, pairsPerChunk/(s.Size*s.Size), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			series[i] = s.BuildTree(s.SampleRows(r.Split(uint64(i)))).Path()
		}
	})
	return series, err
}

// SampleRows returns distinct rows: a start, an end, and others drawn uniformly from the rest.
// Drawing the start and end first guarantees a series from every sample, however rare they are.
func (s *Sampler) SampleRows(r *num.Rand) []int32 {
	rows := append(make([]int32, 0, s.Size), s.Starts[r.IntN(len(s.Starts))], s.Ends[r.IntN(len(s.Ends))])
	sampled := make(map[int32]bool, s.Size)
	sampled[rows[0]], sampled[rows[1]] = true, true
	for len(rows) < s.Size {
		if row := int32(r.IntN(s.Space.Len())); !sampled[row] {
			rows, sampled[row] = append(rows, row), true
		}
	}
	return rows
}

// A Tree is the minimum spanning tree of a sample, rooted at its start.
type Tree struct {
	Rows   []int32 // the sample
	Parent []int32 // the position in Rows of each row's parent, or -1 for the start
}

// BuildTree computes the minimum spanning tree of sample from its start (Prim 1957).
func (s *Sampler) BuildTree(sample []int32) Tree {
	n := len(sample)
	tree := Tree{Rows: sample, Parent: slices.Repeat([]int32{-1}, n)}
	block, buf := s.Space.Block(sample), new(metric.Buffer)
	keysToTree, inTree := slices.Repeat([]float64{math.Inf(1)}, n), make([]bool, n)
	for newest, remaining := 0, n-1; remaining > 0; remaining-- {
		inTree[newest], keysToTree[newest] = true, math.Inf(1)
		for lo := 0; lo < n; lo += metric.BatchSize {
			for i, key := range block.Keys(buf, sample[newest], lo, n) {
				if position := lo + i; key < keysToTree[position] && !inTree[position] {
					keysToTree[position], tree.Parent[position] = key, int32(newest)
				}
			}
		}
		nearest, _ := num.MinMax(keysToTree)
		newest = num.Index(keysToTree, nearest)
	}
	return tree
}

// Path returns the rows along the tree from the sample's start to its end.
func (t Tree) Path() []int32 {
	var path []int32
	for position := int32(1); position >= 0; position = t.Parent[position] {
		path = append(path, t.Rows[position])
	}
	slices.Reverse(path)
	return path
}
