package jaccard

import (
	"encoding/binary"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A Family is a family of sets in which elements with identical memberships are merged into a profile.
// There are few distinct profiles, so distances are cheap to recompute under other weights.
type Family struct {
	profiles       [][]int32 // of each set
	containingSets [][]int32 // the sets that contain each profile, ascending
	profile        []int32   // of each element
}

// NewFamily returns the family of sets whose elements are below limit.
func NewFamily(sets [][]int32, limit int) *Family {
	f, profileIndex := &Family{profile: make([]int32, limit)}, map[string]int32{}
	var key []byte
	for element, containingSets := range InvertSets(sets, limit) {
		key = key[:0]
		for _, set := range containingSets {
			key = binary.AppendUvarint(key, uint64(set))
		}
		profile, ok := profileIndex[string(key)]
		if !ok {
			profile = int32(len(f.containingSets))
			profileIndex[string(key)], f.containingSets = profile, append(f.containingSets, containingSets)
		}
		f.profile[element] = profile
	}
	f.profiles = InvertSets(f.containingSets, len(sets))
	return f
}

// ComputeDistances fills the square matrix dst with the weighted Jaccard distances between the sets;
// weights gives each element's multiplicity. A set of zero weight is at distance 1 from all others.
// Each distance is one division of integers, so equal fractions give equal floats.
func (f *Family) ComputeDistances(w parallel.Workers, dst *num.Matrix, weights []int) error {
	weight, sizes := make([]float64, len(f.containingSets)), make([]float64, len(f.profiles))
	for element, profile := range f.profile {
		weight[profile] += float64(weights[element])
	}
	for set, profiles := range f.profiles {
		for _, profile := range profiles {
			sizes[set] += weight[profile]
		}
	}
	return w.For(len(sizes), 256, func(lo, hi int) {
		for set := lo; set < hi; set++ {
			row := dst.Row(set)
			clear(row)
			for _, profile := range f.profiles[set] {
				if weight := weight[profile]; weight > 0 {
					for _, other := range f.containingSets[profile] {
						row[other] += weight
					}
				}
			}
			for other, shared := range row {
				if row[other] = 1; shared > 0 {
					unionSize := sizes[set] + sizes[other] - shared
					row[other] = (unionSize - shared) / unionSize
				}
			}
			row[set] = 0
		}
	})
}

// CountIntersection returns the number of elements common to two ascending lists.
func CountIntersection(a, b []int32) (n int) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] > b[0]:
			b = b[1:]
		default:
			a, b, n = a[1:], b[1:], n+1
		}
	}
	return n
}
