package graph

import "math/bits"

// MeanDistance returns the mean number of edges on a shortest path, over the
// pairs of different nodes that have a path between them, as igraph's
// mean_distance does. A graph without edges has no such pair and gives 0.
func (g *Graph) MeanDistance() float64 {
	if len(g.edges) == 0 {
		return 0
	}
	n := g.NodeCount()
	s := multiSourceBFS{Graph: g, visited: make([]uint64, n), currentSources: make([]uint64, n), nextSources: make([]uint64, n)}
	var total, pairs int64
	for first := 0; first < n; first += sourceBatchSize {
		s.resetSources(first, min(first+sourceBatchSize, n))
		for distance := int64(1); len(s.frontier) > 0; distance++ {
			pairCount := s.expandFrontier()
			pairs += pairCount
			total += pairCount * distance
		}
	}
	return float64(total) / float64(pairs)
}

const sourceBatchSize = 64

// A multiSourceBFS is a breadth-first search from up to 64 sources, one per bit
// of a uint64 (Then et al. 2014, "The more the merrier").
type multiSourceBFS struct {
	*Graph
	// Per node, the bit sets of the sources that reached it in any step, in the
	// previous step and in the current step.
	visited, currentSources, nextSources []uint64
	frontier, frontierBuffer             []int32
}

func (s *multiSourceBFS) resetSources(lo, hi int) {
	clear(s.visited)
	for v := lo; v < hi; v++ {
		s.visited[v] = 1 << (v - lo)
		s.currentSources[v] = s.visited[v]
		s.frontier = append(s.frontier, int32(v))
	}
}

// expandFrontier runs one step and returns the number of new (source, node) pairs.
func (s *multiSourceBFS) expandFrontier() (pairCount int64) {
	next := s.frontierBuffer[:0]
	for _, v := range s.frontier {
		for _, w := range s.Neighbors(v) {
			newSources := s.currentSources[v] &^ s.visited[w]
			if newSources == 0 {
				continue
			}
			if s.nextSources[w] == 0 {
				next = append(next, w)
			}
			s.nextSources[w] |= newSources
			s.visited[w] |= newSources
			pairCount += int64(bits.OnesCount64(newSources))
		}
		s.currentSources[v] = 0
	}
	s.currentSources, s.nextSources = s.nextSources, s.currentSources
	s.frontier, s.frontierBuffer = next, s.frontier
	return pairCount
}
