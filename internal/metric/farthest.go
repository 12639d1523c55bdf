package metric

import (
	"cmp"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// Eccentricities returns each row's distance to the row farthest from it.
//
// The rows are partitioned by nearest pivot. By the triangle inequality, a row can exceed
// the current maximum only if it is far enough from its pivot, so most rows are pruned.
// The result equals that of a brute-force search.
func (s *Space) Eccentricities(w parallel.Workers) ([]float64, error) {
	pivots := s.selectPivots()
	balls, err := s.partitionByPivot(w, pivots)
	if err != nil {
		return nil, err
	}
	farthest := make([]float64, s.Len())
	err = w.For(s.Len(), 64, func(lo, hi int) {
		s.searchBalls(farthest[lo:hi], lo, pivots, balls)
	})
	return farthest, err
}

func (s *Space) selectPivots() *Block {
	return s.Block(sampleEvenly(s.Len(), min(BatchSize, 1+int(math.Sqrt(float64(s.Len())))/2)))
}

// sampleEvenly returns min(n, count) evenly spaced row indices below n.
func sampleEvenly(n, count int) []int32 {
	rows := make([]int32, min(n, count))
	for i := range rows {
		rows[i] = int32(i * n / len(rows))
	}
	return rows
}

// A ball contains the rows that are nearest to one pivot, by descending distance.
type ball struct {
	*Block
	radii     []float64 // of the first row of each tile, as metricLength.length
	outermost metricLength
}

func (s *Space) partitionByPivot(w parallel.Workers, pivots *Block) ([]ball, error) {
	nearest, key := make([]int, s.Len()), make([]float64, s.Len())
	err := w.For(s.Len(), 1024, func(lo, hi int) {
		var buf Buffer
		for i := lo; i < hi; i++ {
			keys := pivots.Keys(&buf, int32(i), 0, pivots.Len())
			key[i], _ = num.MinMax(keys)
			nearest[i] = num.Index(keys, key[i])
		}
	})
	if err != nil {
		return nil, err
	}
	members := make([][]int32, pivots.Len())
	for i, p := range nearest {
		members[p] = append(members[p], int32(i))
	}
	balls := make([]ball, len(members))
	return balls, w.For(len(balls), 1, func(p, _ int) {
		rows := members[p]
		slices.SortFunc(rows, func(a, b int32) int { return cmp.Or(cmp.Compare(key[b], key[a]), cmp.Compare(a, b)) })
		balls[p].Block = s.Block(rows)
		if len(rows) > 0 {
			balls[p].outermost = s.keyToLength(key[rows[0]])
		}
		for tile := range slices.Chunk(rows, num.TileWidth) {
			balls[p].radii = append(balls[p].radii, s.keyToLength(key[tile[0]]).length)
		}
	})
}

// searchBalls fills farthest for the rows from first onwards. The outer loop is over
// balls, so that each ball is loaded into the cache once.
func (s *Space) searchBalls(farthest []float64, first int, pivots *Block, balls []ball) {
	var buf Buffer
	best := make([]metricLength, len(farthest))
	search := func(i int, b *ball, toPivot float64) {
		best[i] = b.findFarthest(&buf, int32(first+i), toPivot, best[i])
	}

	// Search the ball of the farthest pivot first, as it gives a tight bound for pruning.
	toPivots := num.NewMatrix(len(farthest), len(balls))
	firstBall := make([]int, len(farthest))
	for i := range farthest {
		keys := toPivots.Row(i)
		copy(keys, pivots.Keys(&buf, int32(first+i), 0, len(balls)))
		_, key := num.MinMax(keys)
		best[i], firstBall[i] = s.keyToLength(key), num.Index(keys, key)
		search(i, &balls[firstBall[i]], key)
	}
	for p := range balls {
		for i := range farthest {
			if p != firstBall[i] {
				search(i, &balls[p], toPivots.At(i, p))
			}
		}
	}
	for i := range farthest {
		farthest[i] = s.Distance(best[i].key)
	}
}

// findFarthest returns the length from row, whose key to the pivot is toPivot, to the farthest row of b,
// or best if that is at least as long.
func (b *ball) findFarthest(buf *Buffer, row int32, toPivot float64, best metricLength) metricLength {
	end := num.TileWidth * b.countTilesBeyond(best.subtractLength(b.space.keyToLength(toPivot)))
	for lo := 0; lo < end; lo += BatchSize {
		if _, key := num.MinMax(b.Keys(buf, row, lo, end)); key > best.key {
			best = b.space.keyToLength(key)
		}
	}
	return best
}

// countTilesBeyond counts the tiles that contain a row at least radius from the pivot.
func (b *ball) countTilesBeyond(radius float64) int {
	tiles := 0
	for tiles < len(b.radii) && b.radii[tiles] >= radius {
		tiles++
	}
	return tiles
}

// A metricLength is a key in a form that satisfies the triangle inequality. For an angular
// metric, length is the chord 2 sin(θ/2) of the angle θ, and halfAngleCosine is cos(θ/2).
// Otherwise length is proportional to the distance, and halfAngleCosine is 1.
type metricLength struct{ key, length, halfAngleCosine float64 }

func (s *Space) keyToLength(key float64) metricLength {
	switch {
	case s.metric.IsAngular():
		return metricLength{key, math.Sqrt(key), math.Sqrt(math.Abs(1 - float64(key/4)))}
	case s.metric == Euclidean:
		return metricLength{key, math.Sqrt(key), 1}
	}
	return metricLength{key, key, 1}
}

// boundTolerance widens every bound by much more than the rounding error.
const boundTolerance = 1e-5

// subtractLength returns a lower bound on the difference of the lengths a and b
// or, for an angular metric, on the chord of the difference of the angles.
func (a metricLength) subtractLength(b metricLength) float64 {
	return float64(a.length*(b.halfAngleCosine-boundTolerance)) - float64(b.length*a.halfAngleCosine)
}
