package figure

import "github.com/phenoloom/phenoloom/stages/data"

// NewNetwork returns a network whose node i has size sizes[i] and label i+1.
func NewNetwork(sizes []int, edges []data.Edge) Network {
	n := Network{Nodes: make([]Node, len(sizes)), Links: make([]Link, len(edges))}
	for v, size := range sizes {
		n.Nodes[v] = Node{Label: Textf("%d", v+1), Size: size}
	}
	for i, e := range edges {
		n.Links[i] = Link{From: int(e.From), To: int(e.To)}
	}
	return n
}

// ColorBy appends a coloring by column c, which must have one value per node.
func (n *Network) ColorBy(name string, c *data.Column) {
	n.Colorings = append(n.Colorings, Coloring{Name: name, Values: c.Values, Group: c.Codes, Levels: c.Levels})
}

// SetRoutes sets n.Routes and marks the links that are on no route as background.
func (n *Network) SetRoutes(routes []Route) {
	onRoute := map[[2]int]bool{}
	for _, r := range routes {
		for i := 1; i < len(r.Nodes); i++ {
			onRoute[[2]int{r.Nodes[i-1], r.Nodes[i]}] = true
		}
	}
	for i, l := range n.Links {
		n.Links[i].IsBackground = !onRoute[[2]int{l.From, l.To}] && !onRoute[[2]int{l.To, l.From}]
	}
	n.Routes = routes
}

// NewSinglePanel returns the panels of a figure that has one layer and no axes.
func NewSinglePanel(layer Layer) []Panel { return []Panel{{Layers: []Layer{layer}}} }
