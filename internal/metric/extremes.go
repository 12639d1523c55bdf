package metric

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// FindExtremeKeys returns the keys of the closest and of the farthest pair among two or more rows.
// It prunes as [Space.Eccentricities] does; the result equals that of a brute-force search.
func (s *Space) FindExtremeKeys(w parallel.Workers, rows []int32) (minKey, maxKey float64, err error) {
	s = s.selectRows(rows)
	pivots := s.selectPivots()
	balls, err := s.partitionByPivot(w, pivots)
	if err != nil {
		return 0, 0, err
	}
	e := &extremesSearch{Space: s, closest: metricLength{key: math.Inf(1), length: math.Inf(1)}, farthest: s.keyToLength(0)}
	var buf Buffer
	for p := range balls {
		// Each pair of balls is compared once, starting with (p, p), which probably contains the closest pair.
		for q := p; q >= 0 && balls[p].Len() > 0; q-- {
			for lo := 0; lo < balls[q].Len(); lo += BatchSize {
				e.compareBalls(&balls[p], &balls[q], lo, balls[q].Keys(&buf, pivots.Row(p), lo, balls[q].Len()))
			}
		}
		if err := w.Err(); err != nil {
			return 0, 0, err
		}
	}
	return e.closest.key, e.farthest.key, nil
}

// selectRows returns the space of some rows, numbered from 0.
func (s *Space) selectRows(rows []int32) *Space {
	subset := *s
	subset.points, subset.setSizes = num.NewMatrix(len(rows), s.points.Cols), nil
	for i, row := range rows {
		copy(subset.points.Row(i), s.points.Row(int(row)))
		if s.setSizes != nil {
			subset.setSizes = append(subset.setSizes, s.setSizes[row])
		}
	}
	return &subset
}

// extremesSearch stores the closest and the farthest pair found so far.
type extremesSearch struct {
	*Space
	closest, farthest metricLength
	buf               Buffer
}

// compareBalls compares the rows of from, starting at position lo, with the rows of b that could
// improve either extreme. toPivot has their keys to the pivot of b.
func (e *extremesSearch) compareBalls(b, from *ball, lo int, toPivot []float64) {
	near, far := 0.0, e.lengthToKey(max(e.farthest.subtractLength(b.outermost), 0))
	for i, key := range toPivot {
		if i%num.TileWidth == 0 {
			// Every row is nearest to its own pivot, so both rows of a close pair lie near the boundary.
			ownRadius, radius := from.radii[(lo+i)/num.TileWidth], e.computeSearchRadius(b)
			near = e.lengthToKey(min(b.outermost.length, ownRadius+radius) + radius)
		}
		if key <= near {
			e.updateClosest(b, from.Row(lo+i), e.keyToLength(key).length)
		}
		if key >= far {
			e.farthest = b.findFarthest(&e.buf, from.Row(lo+i), key, e.farthest)
		}
	}
}

// computeSearchRadius bounds the difference between the pivot distances of the two rows of the closest pair.
func (e *extremesSearch) computeSearchRadius(b *ball) float64 {
	return e.closest.length + float64(boundTolerance*(b.outermost.length+e.closest.length))
}

func (e *extremesSearch) updateClosest(b *ball, row int32, toPivot float64) {
	if e.closest.key == 0 {
		return
	}
	radius := e.computeSearchRadius(b)
	first, end := num.TileWidth*max(b.countTilesBeyond(toPivot+radius)-1, 0), num.TileWidth*b.countTilesBeyond(toPivot-radius)
	for lo := first; lo < end; lo += BatchSize {
		for i, key := range b.Keys(&e.buf, row, lo, end) {
			if key < e.closest.key && b.Row(lo+i) != row {
				e.closest = e.keyToLength(key)
			}
		}
	}
}

// lengthToKey is the inverse of metricLength.length.
func (s *Space) lengthToKey(length float64) float64 {
	if s.metric.IsAngular() || s.metric == Euclidean {
		return float64(length * length)
	}
	return length
}

// DivideKey returns the key of the distance of key divided by divisor.
func (s *Space) DivideKey(key, divisor float64) float64 {
	if s.metric == Euclidean {
		return key / float64(divisor*divisor)
	}
	return key / divisor
}
