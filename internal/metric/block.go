package metric

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A Block is a list of rows of a space, laid out for vectorized distance computation.
// All methods except Remove are safe for concurrent use.
type Block struct {
	space *Space
	rows  []int32
	tiles *num.Tiles
}

// Block returns a block of the given rows, in their order.
func (s *Space) Block(rows []int32) *Block {
	return &Block{s, slices.Clone(rows), num.NewTiles(s.points, rows)}
}

// Len returns the number of rows in the block.
func (b *Block) Len() int { return len(b.rows) }

// Row returns the row at position i.
func (b *Block) Row(i int) int32 { return b.rows[i] }

// Remove deletes position i and moves the last row to position i.
func (b *Block) Remove(i int) {
	last := len(b.rows) - 1
	b.tiles.Copy(i, last)
	b.rows[i] = b.rows[last]
	b.rows = b.rows[:last]
}

// BatchSize is the maximum number of positions per call of Keys or Distances.
// It is small enough for the results to remain in the L1 cache.
const BatchSize = 16 * num.TileWidth

// A Buffer receives the results of Keys and Distances.
type Buffer [BatchSize]float64

// Keys returns the keys between a row of the space and the positions from lo up
// to hi, limited to BatchSize positions and to the end of the block.
// lo is a multiple of num.TileWidth. The result is a prefix of buf.
func (b *Block) Keys(buf *Buffer, row int32, lo, hi int) []float64 {
	return b.KeysFrom(buf, b.space, row, lo, hi)
}

// KeysFrom is Keys for a row of the block's space, or of one returned by its [Space.WithRows].
func (b *Block) KeysFrom(buf *Buffer, from *Space, row int32, lo, hi int) []float64 {
	hi = min(hi, lo+BatchSize, len(b.rows))
	padded := buf[:(hi-lo+num.TileWidth-1)/num.TileWidth*num.TileWidth]
	keys, s := buf[:hi-lo], b.space
	x := from.points.Row(int(row))
	switch s.metric {
	case Manhattan:
		b.tiles.AbsoluteDifferences(padded, x, lo, math.Inf(1))
	case Gower:
		b.tiles.AbsoluteDifferences(padded, x, lo, 1)
	case Jaccard:
		b.tiles.AbsoluteDifferences(padded, x, lo, 1)
		for i, other := range b.rows[lo:hi] {
			// Both sets and their symmetric difference cover the union twice.
			if symmetricDifference := keys[i]; symmetricDifference > 0 {
				keys[i] = (symmetricDifference + symmetricDifference) / (from.setSizes[row] + s.setSizes[other] + symmetricDifference)
			}
		}
	default:
		b.tiles.SquaredDifferences(padded, x, lo)
	}
	return keys
}

// Distances is Keys, with each key turned into its distance.
func (b *Block) Distances(buf *Buffer, row int32, lo, hi int) []float64 {
	distances := b.Keys(buf, row, lo, hi)
	if b.space.metric == Euclidean {
		num.SqrtSlice(distances)
		return distances
	}
	for i, key := range distances {
		distances[i] = b.space.Distance(key)
	}
	return distances
}

// Scan calls visit with the distances between each rows[i] of the space and the block,
// in batches that start at position lo. Calls for one i are sequential, by ascending lo;
// calls for different rows may be concurrent. visit may modify distances but must not retain it.
func (b *Block) Scan(w parallel.Workers, rows []int32, visit func(i, lo int, distances []float64)) error {
	const batch = 32 // rows that reuse a batch while it is cached
	return w.For(len(rows), batch, func(first, last int) {
		var buf Buffer
		for lo := 0; lo < b.Len(); lo += BatchSize {
			for i := first; i < last; i++ {
				visit(i, lo, b.Distances(&buf, rows[i], lo, b.Len()))
			}
		}
	})
}
