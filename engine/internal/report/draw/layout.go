package draw

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/phenoloom/phenoloom/stages/figure"
)

// ComputeLayout returns the position of each node in the unit square, with y downward. A ring starts at the top
// and runs clockwise. Otherwise distances approximate shortest-path lengths, and components are packed, largest
// first. The aspect ratio is preserved, so an elongated network does not fill the square.
func ComputeLayout(n figure.Network) [][2]float64 {
	var points []vg.Point
	if n.Ring {
		points = layOutRing(len(n.Nodes))
	} else {
		points = layOutComponents(n)
	}
	box := computeBounds(points)
	side := max(box.Size().X, box.Size().Y, 1e-9)
	positions := make([][2]float64, len(points))
	for i, p := range points {
		p = p.Sub(centerOf(box))
		positions[i] = [2]float64{clamp(0.5+float64(p.X/side), 0, 1), clamp(0.5+float64(p.Y/side), 0, 1)}
	}
	return positions
}

func layOutRing(n int) []vg.Point {
	points := make([]vg.Point, n)
	for i := range points {
		points[i] = newPolarPoint(1, 2*math.Pi*float64(i)/float64(n)-math.Pi/2)
	}
	return points
}

// A component is a connected component of a network.
type component struct {
	nodes     []int
	neighbors [][]int // as indices into nodes
	points    []vg.Point
	box       vg.Rectangle
}

// layOutComponents lays out each component and packs their bounding boxes in rows. A link has a length of about 1.
func layOutComponents(n figure.Network) []vg.Point {
	components := findComponents(len(n.Nodes), selectLayoutLinks(n))
	var area, rowWidth vg.Length
	padding := vg.Length(1.2)
	for _, c := range components {
		c.points = minimizeStress(c.neighbors)
		c.box = computeBounds(c.points)
		size := c.box.Size()
		padding = max(padding, size.X/50)
		area += (size.X + padding) * (size.Y + padding)
		rowWidth = max(rowWidth, size.X)
	}
	rowWidth = max(rowWidth, vg.Length(math.Sqrt(1.3*float64(area))))
	slices.SortStableFunc(components, func(a, b *component) int { return cmp.Compare(len(b.nodes), len(a.nodes)) })

	points := make([]vg.Point, len(n.Nodes))
	var at vg.Point
	var bottom vg.Length
	for _, c := range components {
		if at.X > 0 && at.X+c.box.Size().X > rowWidth {
			at = vg.Point{Y: bottom + padding}
		}
		for i, node := range c.nodes {
			points[node] = c.points[i].Sub(c.box.Min).Add(at)
		}
		at.X += c.box.Size().X + padding
		bottom = max(bottom, at.Y+c.box.Size().Y)
	}
	return points
}

// selectLayoutLinks returns the links that determine the layout. A background link is included only if it connects
// different components of the foreground links, so that a spanning tree is laid out as a tree.
func selectLayoutLinks(n figure.Network) []figure.Link {
	foreground := slices.DeleteFunc(slices.Clone(n.Links), func(l figure.Link) bool { return l.IsBackground })
	componentOf := make([]*component, len(n.Nodes))
	for _, c := range findComponents(len(n.Nodes), foreground) {
		for _, node := range c.nodes {
			componentOf[node] = c
		}
	}
	return slices.DeleteFunc(slices.Clone(n.Links), func(l figure.Link) bool { return l.IsBackground && componentOf[l.From] == componentOf[l.To] })
}

func findComponents(nodes int, links []figure.Link) []*component {
	neighbors := make([][]int, nodes)
	for _, l := range links {
		neighbors[l.From] = append(neighbors[l.From], l.To)
		neighbors[l.To] = append(neighbors[l.To], l.From)
	}
	var components []*component
	localIndex := slices.Repeat([]int{-1}, nodes) // index of each node within its component
	for start := range nodes {
		if localIndex[start] >= 0 {
			continue
		}
		c := &component{nodes: []int{start}}
		localIndex[start] = 0
		for i := 0; i < len(c.nodes); i++ {
			next := neighbors[c.nodes[i]]
			for j, node := range next {
				if localIndex[node] < 0 {
					localIndex[node] = len(c.nodes)
					c.nodes = append(c.nodes, node)
				}
				next[j] = localIndex[node]
			}
			c.neighbors = append(c.neighbors, next)
		}
		components = append(components, c)
	}
	return components
}
