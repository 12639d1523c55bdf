package umap

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/neighbors"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A link is a neighbour in its upper half and the bits of a float32 weight in its
// lower half, so that links sort by neighbour.
type link uint64

func newLink(to int32, weight float32) link { return link(to)<<32 | link(math.Float32bits(weight)) }
func (l link) to() int32                    { return int32(l >> 32) }
func (l link) weight() float32              { return math.Float32frombits(uint32(l)) }

// Neighborhoods stores each row's nearest neighbours and their membership strengths.
type Neighborhoods struct {
	// Recall is the fraction of the true neighbours that were found, on a sample of the rows.
	Recall float64 `cbor:"Recall"`

	neighborCount int
	links         []link // neighborCount per row, sorted
}

// BuildNeighborhoods finds and weights the neighbourhoods of size k, which includes the row itself.
// Up to exactRows rows the neighbours are exact.
func BuildNeighborhoods(w parallel.Workers, s *metric.Space, k, exactRows int) (*Neighborhoods, error) {
	const recallSample = 500
	index, err := neighbors.New(w, s, k-1, exactRows)
	if err != nil {
		return nil, err
	}
	n := &Neighborhoods{neighborCount: k - 1, links: make([]link, s.Len()*(k-1))}
	if n.Recall, err = index.Recall(w, neighbors.SampleRows(s.Len(), recallSample), n.neighborCount); err != nil {
		return nil, err
	}
	return n, index.SearchRows(w, s.Rows(), n.neighborCount, n.setNeighbors)
}

func (n *Neighborhoods) rowCount() int { return len(n.links) / n.neighborCount }
func (n *Neighborhoods) getLinks(row int) []link {
	return n.links[row*n.neighborCount:][:n.neighborCount]
}

func (n *Neighborhoods) setNeighbors(row int, nearest []int32, distances []float64) {
	links := n.getLinks(row)
	for j, weight := range computeMemberships(distances) {
		// The floor keeps every neighbour an edge, however far.
		links[j] = newLink(nearest[j], float32(max(weight, 1e-9)))
	}
	slices.Sort(links)
}

// computeMemberships returns exp(-(d - ρ)/σ) for the ascending distances d to a row's k - 1
// neighbours, and overwrites distances. ρ is the minimum distance, and σ makes the weights sum
// to log₂k, but is at least a thousandth of the mean distance.
func computeMemberships(distances []float64) []float64 {
	target := num.Log2(float64(len(distances) + 1))
	nearest, mean := distances[0], max(num.Mean(distances), math.SmallestNonzeroFloat64)
	for j, d := range distances {
		distances[j] = (d - nearest) / mean
	}
	// The log of the sum is convex in mean/σ, so Newton's method converges monotonically from below.
	const maxInverseScale, tolerance = 1000, 1e-6
	weights := make([]float64, len(distances))
	for inverseScale := 0.0; ; {
		for j, distance := range distances {
			weights[j] = -inverseScale * distance
		}
		num.ExpSlice(weights, weights)
		sum := num.Sum(weights)
		if sum < target+tolerance || inverseScale == maxInverseScale {
			return weights
		}
		inverseScale = min(inverseScale+num.Log(sum/target)*sum/num.Dot(weights, distances), maxInverseScale)
	}
}

// MarshalBinary encodes n as little-endian uint64 values, which a sweep decodes
// many times faster than individually encoded numbers.
func (n *Neighborhoods) MarshalBinary() ([]byte, error) {
	b := make([]byte, 0, 8*(2+len(n.links)))
	b = binary.LittleEndian.AppendUint64(b, math.Float64bits(n.Recall))
	b = binary.LittleEndian.AppendUint64(b, uint64(n.neighborCount))
	for _, l := range n.links {
		b = binary.LittleEndian.AppendUint64(b, uint64(l))
	}
	return b, nil
}

// UnmarshalBinary is the inverse of MarshalBinary.
func (n *Neighborhoods) UnmarshalBinary(b []byte) error {
	if len(b) < 16 {
		return fmt.Errorf("truncated neighborhoods: got %d bytes, expected at least 16", len(b))
	}
	readUint64 := func(i int) uint64 { return binary.LittleEndian.Uint64(b[8*i:]) }
	n.Recall, n.neighborCount, n.links = math.Float64frombits(readUint64(0)), int(readUint64(1)), make([]link, len(b)/8-2)
	for i := range n.links {
		n.links[i] = link(readUint64(2 + i))
	}
	return nil
}
