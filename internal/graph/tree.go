package graph

import "slices"

// A Tree stores a shortest path from its root to each reachable node.
type Tree struct {
	// Parent is the next node towards the root, or -1 for the root and unreachable nodes.
	Parent []int32
	// Depth is the number of edges to the root, or -1 for unreachable nodes.
	Depth []int32
}

// BuildBFSTree returns the breadth-first search tree of g from root.
func (g *Graph) BuildBFSTree(root int32) *Tree {
	parents := slices.Repeat([]int32{-1}, g.NodeCount())
	t := &Tree{Parent: parents, Depth: slices.Clone(parents)}
	t.Depth[root] = 0
	for queue := []int32{root}; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		for _, w := range g.Neighbors(v) {
			if t.Depth[w] < 0 {
				t.Parent[w], t.Depth[w] = v, t.Depth[v]+1
				queue = append(queue, w)
			}
		}
	}
	return t
}

// PathTo returns the nodes from the root to v. It is empty if v is unreachable.
func (t *Tree) PathTo(v int32) []int32 {
	path := make([]int32, t.Depth[v]+1)
	for i := len(path) - 1; i >= 0; i-- {
		path[i], v = v, t.Parent[v]
	}
	return path
}
