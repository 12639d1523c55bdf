package rips

import "slices"

// buildChain returns the ascending edge ranks of the sum of loops modulo 2, or only noEdge if an
// edge is not in the filtration.
func (f *Filtration) buildChain(loops ...[]int32) []int32 {
	var chain []int32
	for _, loop := range loops {
		for i, v := range loop {
			rank := f.edgeRank(v, loop[(i+1)%len(loop)])
			if rank == noEdge {
				return []int32{noEdge}
			}
			chain = append(chain, rank)
		}
	}
	return cancelPairs(chain)
}

// splitIntoLoops splits a cycle, specified as ascending ranks, into simple loops.
// The first starts with the youngest edge.
func (f *Filtration) splitIntoLoops(chain []int32) Cycle {
	unused := make(map[int32][]int32, len(chain)) // the neighbors of each vertex, the youngest edge last
	for _, rank := range chain {
		e := f.edges[rank]
		unused[e.u], unused[e.v] = append(unused[e.u], e.v), append(unused[e.v], e.u)
	}
	var loops Cycle
	for _, rank := range slices.Backward(chain) {
		first := len(loops)
		for walk := []int32{f.edges[rank].u}; len(walk) > 1 || len(loops) == first && len(unused[walk[0]]) > 0; {
			from := walk[len(walk)-1]
			last := len(unused[from]) - 1
			to := unused[from][last]
			unused[from] = unused[from][:last]
			unused[to] = slices.DeleteFunc(unused[to], func(v int32) bool { return v == from })
			if repeatIndex := slices.Index(walk, to); repeatIndex >= 0 {
				loops, walk = slices.Insert(loops, first, slices.Clone(walk[repeatIndex:])), walk[:repeatIndex+1]
			} else {
				walk = append(walk, to)
			}
		}
	}
	return loops
}

// shortenCycle shortens a cycle by homotopies across triangles that are older than its youngest edge.
// This changes neither that edge nor the cycle's class.
func (f *Filtration) shortenCycle(chain []int32) []int32 {
	birth := chain[len(chain)-1]
	for previousLength := noEdge; 4 < len(chain) && len(chain) < previousLength; {
		loops := f.splitIntoLoops(chain)
		for i, loop := range loops {
			loops[i] = f.shortenLoop(loop, birth)
		}
		previousLength, chain = len(chain), f.buildChain(loops...)
	}
	return chain
}

// shortenLoop makes one pass over loop. It removes a vertex whose neighbors are adjacent, and replaces two
// consecutive vertices by one that is adjacent to both and to their neighbors.
func (f *Filtration) shortenLoop(loop []int32, limit int32) []int32 {
	var path []int32
	isAdjacent := func(u, v int32) bool { return u == v || f.edgeRank(u, v) < limit }
	for _, v := range append(loop, loop[0]) {
		path = append(path, v)
		for n := len(path); n >= 3; n = len(path) {
			if last := path[n-3:]; isAdjacent(last[0], last[1]) && isAdjacent(last[1], v) && isAdjacent(last[0], v) {
				path = slices.Compact(append(path[:n-2], v))
			} else if apex := f.findConeApex(path, limit); apex < f.vertexCount() {
				path = append(path[:n-3], apex, v)
			} else {
				break
			}
		}
	}
	return path[:len(path)-1]
}

// findConeApex returns a vertex that forms a triangle with each of the last three edges of path below
// the rank limit, or the number of vertices if there is none.
func (f *Filtration) findConeApex(path []int32, limit int32) int32 {
	if len(path) < 4 {
		return f.vertexCount()
	}
	// The edge of rank limit is in no triangle yet, so its endpoints have no common neighbor.
	return f.findCommonNeighbor(path[len(path)-4:], limit, f.vertexCount())
}

// A pathFinder runs a bidirectional breadth-first search from the endpoints of an edge.
type pathFinder struct {
	*Filtration
	visits          map[int32]visit
	commonNeighbors []int32
}

type visit struct {
	predecessor int32 // the predecessor; an endpoint is its own predecessor
	endpoint    int
}

// findShortestLoop returns a shortest loop that starts with the edge of the specified rank and otherwise
// uses older edges, or nil if it would have more than maxLength edges.
func (p *pathFinder) findShortestLoop(rank int32, maxLength int) []int32 {
	e := p.edges[rank]
	p.visits = map[int32]visit{e.u: {e.u, 0}, e.v: {e.v, 1}}
	frontiers := [2][]int32{{e.u}, {e.v}}
	for size := 2; size <= maxLength; size++ {
		end := 0
		if len(frontiers[1]) < len(frontiers[0]) {
			end = 1
		}
		var next []int32
		for _, v := range frontiers[end] {
			p.commonNeighbors = p.appendCommonNeighbors(p.commonNeighbors[:0], []int32{v}, 0, rank)
			for _, w := range p.commonNeighbors {
				if previous, ok := p.visits[w]; !ok {
					p.visits[w], next = visit{v, end}, append(next, w)
				} else if previous.endpoint != end {
					return p.joinPaths(v, w)
				}
			}
		}
		frontiers[end] = next
	}
	return nil
}

// joinPaths joins the two searches, which meet at the edge from v to w.
func (p *pathFinder) joinPaths(v, w int32) []int32 {
	forwardPath, returnPath := p.traceToEndpoint(v), p.traceToEndpoint(w)
	slices.Reverse(forwardPath)
	last := len(returnPath) - 1
	return slices.Concat(returnPath[last:], forwardPath, returnPath[:last])
}

func (p *pathFinder) traceToEndpoint(v int32) []int32 {
	path := []int32{v}
	for from := p.visits[v].predecessor; from != v; v, from = from, p.visits[from].predecessor {
		path = append(path, from)
	}
	return path
}
