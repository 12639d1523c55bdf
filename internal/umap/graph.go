package umap

import "github.com/phenoloom/phenoloom/internal/parallel"

// A Graph joins rows by edges with weights from 0 to 1.
type Graph struct {
	starts  []int // row v has the edges from starts[v] up to starts[v+1]
	targets []int32
	weights []float32
}

func (g *Graph) rowCount() int { return len(g.starts) - 1 }

func (g *Graph) edges(v int32) (targets []int32, weights []float32) {
	lo, hi := g.starts[v], g.starts[v+1]
	return g.targets[lo:hi], g.weights[lo:hi]
}

// degree returns the total weight of the edges at v.
func (g *Graph) degree(v int32) (sum float64) {
	_, weights := g.edges(v)
	for _, weight := range weights {
		sum += float64(weight)
	}
	return sum
}

// BuildGraph returns the fuzzy union of the neighbourhoods: two rows that give each other
// the weights a and b are joined by a + b - ab.
func (n *Neighborhoods) BuildGraph(w parallel.Workers) (*Graph, error) {
	const chunk = 512
	incoming := n.transposeLinks()
	g := &Graph{starts: make([]int, n.rowCount()+1)}
	forEachUnion := func(visit func(v int, union []link)) error {
		return w.For(n.rowCount(), chunk, func(lo, hi int) {
			var union []link
			for v := lo; v < hi; v++ {
				union = appendUnion(union[:0], n.getLinks(v), incoming[v])
				visit(v, union)
			}
		})
	}
	if err := forEachUnion(func(v int, union []link) { g.starts[v+1] = len(union) }); err != nil {
		return nil, err
	}
	for v := range n.rowCount() {
		g.starts[v+1] += g.starts[v]
	}
	g.targets, g.weights = make([]int32, g.starts[n.rowCount()]), make([]float32, g.starts[n.rowCount()])
	return g, forEachUnion(func(v int, union []link) {
		targets, weights := g.edges(int32(v))
		for j, l := range union {
			targets[j], weights[j] = l.to(), l.weight()
		}
	})
}

// transposeLinks returns the sorted links from each row to the rows that have it as a neighbour.
func (n *Neighborhoods) transposeLinks() [][]link {
	counts := make([]int32, n.rowCount())
	for _, l := range n.links {
		counts[l.to()]++
	}
	incoming, free := make([][]link, n.rowCount()), make([]link, len(n.links))
	for v, count := range counts {
		incoming[v], free = free[:0:count], free[count:]
	}
	for v := range n.rowCount() {
		for _, l := range n.getLinks(v) {
			incoming[l.to()] = append(incoming[l.to()], newLink(int32(v), l.weight()))
		}
	}
	return incoming
}

func appendUnion(union, a, b []link) []link {
	for len(a) > 0 && len(b) > 0 {
		switch x, y := a[0], b[0]; {
		case x.to() < y.to():
			union, a = append(union, x), a[1:]
		case x.to() > y.to():
			union, b = append(union, y), b[1:]
		default:
			unionWeight := x.weight() + y.weight() - float32(x.weight()*y.weight())
			union, a, b = append(union, newLink(x.to(), unionWeight)), a[1:], b[1:]
		}
	}
	return append(append(union, a...), b...)
}

// sparsifyEdges returns a graph with the same expected weights and several times fewer edges: a light
// edge is randomly raised to minWeight or dropped. Both directions of an edge use the same hash.
func (g *Graph) sparsifyEdges() *Graph {
	const minWeight = 0.5
	sparse := &Graph{starts: make([]int, 1, len(g.starts))}
	for v := range int32(g.rowCount()) {
		targets, weights := g.edges(v)
		for j, target := range targets {
			if weights[j] > minWeight*hashPair(min(v, target), max(v, target)) {
				sparse.targets, sparse.weights = append(sparse.targets, target), append(sparse.weights, max(weights[j], minWeight))
			}
		}
		sparse.starts = append(sparse.starts, len(sparse.targets))
	}
	return sparse
}

// hashPair hashes a pair of rows to a number in [0, 1).
func hashPair(a, b int32) float32 {
	const golden = 0x9e3779b97f4a7c15
	h := (uint64(a)<<32 | uint64(b)) * golden
	return float32(int32((h^h>>32)*golden>>40)) * 0x1p-24
}

// Components returns the rows of each connected component, ordered by first row. Rows are listed
// breadth first, so that consecutive rows share neighbours, which improves cache locality.
func (g *Graph) Components() (components [][]int32) {
	seen, queue := make([]bool, g.rowCount()), make([]int32, 0, g.rowCount())
	for first := range seen {
		if seen[first] {
			continue
		}
		start := len(queue)
		seen[first], queue = true, append(queue, int32(first))
		for next := start; next < len(queue); next++ {
			targets, _ := g.edges(queue[next])
			for _, target := range targets {
				if !seen[target] {
					seen[target], queue = true, append(queue, target)
				}
			}
		}
		components = append(components, queue[start:])
	}
	return components
}
