package modularity

import "slices"

// A network is a connected component of a graph, or an aggregation of one in which
// a node represents a group of nodes. Edges inside a group count only in its degree.
type network struct {
	// The links of node v are links[start[v]:start[v+1]].
	start       []int
	links       []link
	degree      []int64
	totalDegree int64 // 2m, of the entire graph
}

// A link leads to a neighbour and counts the graph's edges between the two.
type link struct{ to, edges int32 }

// A partition assigns each node a community index below the node count.
type partition struct {
	community []int32
	score     int64
}

func (n *network) nodeCount() int { return len(n.degree) }

func (n *network) getLinks(v int32) []link { return n.links[n.start[v]:n.start[v+1]] }

// appendNode adds a node whose links are those appended since the previous node.
func (n *network) appendNode(degree int64) {
	n.start = append(n.start, len(n.links))
	n.degree = append(n.degree, degree)
}

// forEachEdge visits every pair of neighbours once, with a < b.
func (n *network) forEachEdge(visit func(a, b int32)) {
	for a := range int32(n.nodeCount()) {
		for _, l := range n.getLinks(a) {
			if a < l.to {
				visit(a, l.to)
			}
		}
	}
}

// computeGain returns 2m² times the change in modularity from merging two groups of nodes,
// given their degrees and the number of edges between them.
func (n *network) computeGain(edges int32, degreeA, degreeB int64) int64 {
	return n.totalDegree*int64(edges) - degreeA*degreeB
}

// scorePartition sums the gains of the pairs of nodes that share a community.
func (n *network) scorePartition(community []int32) partition {
	degree := make([]int64, n.nodeCount()) // of each community, over the nodes so far
	var score int64
	for v, c := range community {
		var edges int32
		for _, l := range n.getLinks(int32(v)) {
			if int(l.to) < v && community[l.to] == c {
				edges += l.edges
			}
		}
		score += n.computeGain(edges, n.degree[v], degree[c])
		degree[c] += n.degree[v]
	}
	return partition{community, score}
}

// An edgeCounter is a sparse accumulator of edge counts by group.
type edgeCounter struct {
	edges  []int32
	groups []int32 // the groups with a nonzero count, in insertion order
}

func (t *edgeCounter) add(group, edges int32) {
	if t.edges[group] == 0 {
		t.groups = append(t.groups, group)
	}
	t.edges[group] += edges
}

func (t *edgeCounter) reset() {
	for _, group := range t.groups {
		t.edges[group] = 0
	}
	t.groups = t.groups[:0]
}

// contractGroups returns the network with one node for each of count groups.
func (n *network) contractGroups(group []int32, count int, t *edgeCounter) *network {
	// The nodes of group g form a linked list from first[g] through next, terminated by -1.
	first, next := slices.Repeat([]int32{-1}, count), make([]int32, n.nodeCount())
	for v, g := range group {
		first[g], next[v] = int32(v), first[g]
	}
	coarse := &network{
		start:       make([]int, 1, count+1),
		links:       make([]link, 0, len(n.links)/2),
		degree:      make([]int64, 0, count),
		totalDegree: n.totalDegree,
	}
	for g := range int32(count) {
		var degree int64
		for v := first[g]; v >= 0; v = next[v] {
			degree += n.degree[v]
			for _, l := range n.getLinks(v) {
				if group[l.to] != g {
					t.add(group[l.to], l.edges)
				}
			}
		}
		for _, other := range t.groups {
			coarse.links = append(coarse.links, link{other, t.edges[other]})
		}
		coarse.appendNode(degree)
		t.reset()
	}
	return coarse
}
