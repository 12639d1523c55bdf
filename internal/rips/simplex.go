package rips

import "math"

// MaxDimension is the highest supported homology dimension.
const MaxDimension = 8

// A simplex of dimension 1 or more is encoded as one integer. From the most significant bit, it holds the
// rank of the longest edge, and then the other vertices in descending order. Simplices of one dimension
// therefore sort in filtration order, and removing the last vertex gives the youngest facet.
type simplex uint64

// noDeath is the death of an essential class.
const noDeath simplex = math.MaxUint64

// simplexVertices is a buffer for the vertices of a simplex of any supported dimension.
type simplexVertices [MaxDimension + 2]int32

func (f *Filtration) encodeEdge(rank int32) simplex { return simplex(rank) << f.rankShift }

// entryRank returns the rank of the edge with which s enters.
func (f *Filtration) entryRank(s simplex) int32 {
	if s == noDeath {
		return noEdge
	}
	return int32(s >> f.rankShift)
}

// encodeSimplex returns the simplex with the edge of the specified rank and the other vertices, in descending order.
func (f *Filtration) encodeSimplex(rank int32, others []int32) simplex {
	s, shift := f.encodeEdge(rank), f.rankShift
	for _, v := range others {
		shift -= f.vertexBits
		s |= simplex(v) << (shift & 63)
	}
	return s
}

// decodeSimplex returns the vertices of s: the two of its longest edge, and then the others in descending order.
func (f *Filtration) decodeSimplex(buf *simplexVertices, s simplex, dimension int) []int32 {
	e, shift := f.edges[f.entryRank(s)], f.rankShift
	vertices := buf[:dimension+1]
	vertices[0], vertices[1] = e.u, e.v
	for i := 2; i < len(vertices); i++ {
		shift -= f.vertexBits
		vertices[i] = int32(s>>(shift&63)) & (1<<f.vertexBits - 1)
	}
	return vertices
}

// insertDescending inserts v into a descending slice, using its spare capacity.
func insertDescending(vertices []int32, v int32) []int32 {
	i := len(vertices)
	vertices = vertices[:i+1]
	for ; i > 0 && vertices[i-1] < v; i-- {
		vertices[i] = vertices[i-1]
	}
	vertices[i] = v
	return vertices
}

// buildCofacet adds w to the decoded simplex that enters at a rank. It returns the vertices of the
// result, as decode would, and the rank at which that enters.
func (f *Filtration) buildCofacet(buf *simplexVertices, vertices []int32, rank, w int32) ([]int32, int32) {
	u, v := vertices[0], vertices[1]
	for _, x := range vertices {
		if r := f.edgeRank(x, w); r > rank {
			u, v, rank = x, w, r
		}
	}
	buf[0], buf[1] = u, v
	others := buf[2:2]
	for _, x := range vertices {
		if x != u && x != v {
			others = insertDescending(others, x)
		}
	}
	if w != v {
		insertDescending(others, w)
	}
	return buf[:len(vertices)+1], rank
}

// Two simplices are an apparent pair if the first is the youngest facet of the second, and the second is the
// oldest cofacet of the first. They enter with the same edge, and form a persistence pair of length zero.

// isApparentFacet reports whether the decoded simplex that enters at a rank is the facet in an apparent pair:
// whether it has a common neighbor below its last vertex at that rank.
func (f *Filtration) isApparentFacet(vertices []int32, rank int32) bool {
	end := f.vertexCount()
	if len(vertices) > 2 {
		end = vertices[len(vertices)-1]
	}
	return f.findCommonNeighbor(vertices, rank, end) < end
}

// isApparentCofacet reports whether the decoded simplex that enters at a rank is the cofacet in an apparent
// pair: whether its last vertex is the first common neighbor of the others at that rank.
func (f *Filtration) isApparentCofacet(vertices []int32, rank int32) bool {
	last := len(vertices) - 1
	return last >= 2 && f.findCommonNeighbor(vertices[:last], rank, vertices[last]) == vertices[last]
}
