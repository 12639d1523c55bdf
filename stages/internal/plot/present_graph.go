package plot

import (
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// A network is the graph of one panel, with its rows of the table of values.
type network struct {
	figure.Network
	nodes levelSubset
}

// buildNetworks returns the graph of each panel.
func buildNetworks(r *Result) ([]network, error) {
	edges := splitByLevel(r.Edges, "facet")
	var all []network
	for _, nodes := range splitByLevel(r.Values, "facet") {
		n := network{figure.NewNetwork(readCounts(nodes.Column("subjects")), nil), nodes}
		numbers, nodeIndex := nodes.Column("node"), map[float64]int{}
		for v, number := range numbers.Values {
			if _, duplicate := nodeIndex[number]; duplicate {
				return nil, fmt.Errorf("duplicate node %v in one panel; add the columns that identify each graph to facet", number)
			}
			nodeIndex[number], n.Nodes[v].Label = v, figure.NewText(numbers.At(v).String())
		}
		if i := slices.IndexFunc(edges, func(p levelSubset) bool { return p.level == nodes.level }); i >= 0 {
			if err := n.addLinks(edges[i].Table, nodeIndex); err != nil {
				return nil, err
			}
		}
		all = append(all, n)
	}
	return all, nil
}

func (n *network) addLinks(edges *data.Table, nodeIndex map[float64]int) error {
	to := edges.Column("to").Values
	for row, from := range edges.Column("from").Values {
		a, hasA := nodeIndex[from]
		b, hasB := nodeIndex[to[row]]
		if !hasA || !hasB {
			return fmt.Errorf("%s of edges refers to a node that is not in data; apply the same filter to both tables", edges.FormatRowNumbers(row))
		}
		n.Links = append(n.Links, figure.Link{From: a, To: b})
	}
	return nil
}

func (s *Plot) buildGraphPanels(r *Result) []figure.Panel {
	all, _ := buildNetworks(r) // Run has rejected invalid tables
	panels := make([]figure.Panel, len(all))
	for i, n := range all {
		for _, name := range s.Color {
			n.ColorBy(s.getLabel(name), n.nodes.Column(escapeColorName(name)))
		}
		if r.Routes != nil {
			n.SetRoutes(buildRoutes(r.Routes))
			n.Nodes[n.Routes[0].Nodes[0]].Tag = "Start"
		}
		panels[i] = figure.Panel{Title: n.nodes.level, Layers: []figure.Layer{n.Network}}
	}
	return panels
}

func buildRoutes(t *data.Table) []figure.Route {
	var all []figure.Route
	grouped := len(splitByLevel(t, "phenotype")) < len(splitByLevel(t, "trajectory")) // otherwise each trajectory would have its own color
	for _, path := range splitByLevel(t, "trajectory") {
		route := figure.Route{Name: "Trajectory " + path.level}
		phenotype := "Phenotype " + path.Column("phenotype").At(0).Text
		if grouped {
			route.Series = phenotype
		}
		for _, node := range readCounts(path.Column("node")) {
			route.Nodes = append(route.Nodes, node-1)
		}
		route.Summary = figure.Textf("%s, through %d nodes.", phenotype, len(route.Nodes))
		all = append(all, route)
	}
	return all
}
