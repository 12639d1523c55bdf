package modularity

import "slices"

const (
	maxLeaves = 4
	// maxStars limits the memory of a proof.
	maxStars = 1 << 18
	// minViolation is the violation below which a star is not added.
	minViolation = fixedOne / 8
)

// A star is an inequality on a hub and its leaves that is valid for every partition
// (Grötschel and Wakabayashi 1990, "Facets of the clique partitioning polytope"):
//
//	Σ x(hub, leaf) − Σ x(leaf, other leaf) ≤ 1.
//
// If k leaves are with the hub, the left side is at most k − k(k−1)/2. With two
// leaves this is the triangle inequality.
type star struct {
	spokes     spokes
	leafPairs  [maxLeaves * (maxLeaves - 1) / 2]int32 // the pairs of leaves
	leaves     int32
	multiplier int64
}

// spokes is the ascending indices of the hub-leaf pairs, which identify a star.
type spokes [maxLeaves]int32

func newStar(hub int32, leaves []int32) star {
	s := star{leaves: int32(len(leaves))}
	rim := s.leafPairs[:0]
	for i, leaf := range leaves {
		s.spokes[i] = pairIndex(hub, leaf)
		for _, other := range leaves[:i] {
			rim = append(rim, pairIndex(leaf, other))
		}
	}
	slices.Sort(s.spokes[:s.leaves])
	return s
}

// dropInactiveStars removes the stars with a zero multiplier, which do not affect the bound.
func (r *relaxation) dropInactiveStars() {
	r.stars = slices.DeleteFunc(r.stars, func(s star) bool {
		if s.multiplier == 0 {
			delete(r.activeStars, s.spokes)
		}
		return s.multiplier == 0
	})
}

// addViolatedStars grows a star from each pair whose value exceeds minViolation, and
// keeps those that the current solution violates.
func (r *relaxation) addViolatedStars() {
	var candidates []candidate
	for hub := int32(0); hub < r.nodes && len(r.stars) < maxStars && !r.work.isExhausted(); hub++ {
		candidates = candidates[:0]
		for v := range r.nodes {
			if v != hub && r.getPair(hub, v).center > minViolation {
				candidates = append(candidates, candidate{node: v, spoke: r.getPair(hub, v).center})
			}
		}
		r.work.consume(int(r.nodes))
		for first := range candidates {
			if s, violated := r.growStar(hub, candidates, first); violated && !r.activeStars[s.spokes] {
				r.activeStars[s.spokes] = true
				r.stars = append(r.stars, s)
			}
		}
	}
}

// A candidate is a node that might become a leaf.
type candidate struct {
	node         int32
	spoke        int64 // x with the hub
	contribution int64 // to the left-hand side of the partial star
}

// growStar starts from the leaf candidates[first] and greedily adds the leaf with the largest contribution.
func (r *relaxation) growStar(hub int32, candidates []candidate, first int) (s star, violated bool) {
	for i := range candidates {
		candidates[i].contribution = candidates[i].spoke
	}
	leaves := make([]int32, 0, maxLeaves)
	excess := int64(-fixedOne)
	for next := first; next >= 0; {
		leaf := candidates[next].node
		leaves = append(leaves, leaf)
		excess += candidates[next].contribution
		if len(leaves) == r.leaves {
			break
		}
		candidates[next].contribution = 0
		next = r.selectNextLeaf(candidates, leaf)
	}
	if excess <= minViolation {
		return star{}, false
	}
	return newStar(hub, leaves), true
}

// selectNextLeaf subtracts each candidate's value with the latest leaf, and returns the index
// of the largest remaining contribution, or -1 if none exceeds minViolation.
func (r *relaxation) selectNextLeaf(candidates []candidate, latest int32) int {
	best, maxContribution := -1, int64(minViolation)
	for i := range candidates {
		c := &candidates[i]
		if c.contribution <= minViolation {
			continue
		}
		c.contribution -= r.getPair(latest, c.node).center
		if c.contribution > maxContribution {
			best, maxContribution = i, c.contribution
		}
	}
	r.work.consume(len(candidates))
	return best
}
