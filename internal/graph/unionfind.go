package graph

// A UnionFind is a disjoint-set forest over the elements 0 to n-1.
type UnionFind struct {
	// The root of each set is its lowest element, which is its own parent.
	parent []int32
}

// NewUnionFind returns the partition of n elements into n sets.
func NewUnionFind(n int) *UnionFind {
	parent := make([]int32, n)
	for i := range parent {
		parent[i] = int32(i)
	}
	return &UnionFind{parent}
}

// Find returns the lowest element of the set that contains x.
func (u *UnionFind) Find(x int32) int32 {
	for u.parent[x] != x {
		u.parent[x] = u.parent[u.parent[x]] // path halving
		x = u.parent[x]
	}
	return x
}

// Union merges the sets that contain a and b, and reports whether they were distinct.
func (u *UnionFind) Union(a, b int32) bool {
	a, b = u.Find(a), u.Find(b)
	u.parent[max(a, b)] = min(a, b)
	return a != b
}

// Labels returns each element's set and the number of sets. They are numbered
// from 0 in the order of their lowest elements.
func (u *UnionFind) Labels() (labels []int32, count int) {
	labels = make([]int32, len(u.parent))
	for x, parent := range u.parent {
		if int(parent) == x {
			labels[x] = int32(count)
			count++
		} else {
			labels[x] = labels[parent] // a parent comes before its children
		}
	}
	return labels, count
}
