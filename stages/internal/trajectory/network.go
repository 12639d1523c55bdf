package trajectory

import (
	"slices"
	"strconv"

	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

const treeCaption = "Only nodes on a trajectory are drawn, sized by their number of subjects."

// buildNetwork returns the subgraph of the trajectories, colored by time if available, and the
// original index of each of its nodes.
func buildNetwork(t *geometry.Trajectories, timeLabel string) (n figure.Network, nodes []int32) {
	subjects, localIndex := t.CountSubjects(t.Members), map[int32]int{}
	var times []float64
	for i, path := range t.Paths {
		route := figure.Route{Name: "Trajectory " + strconv.Itoa(i+1), Series: t.Phenotypes[t.Phenotype[i]]}
		for step, node := range path {
			if _, drawn := localIndex[node]; !drawn {
				localIndex[node], nodes = len(nodes), append(nodes, node)
				n.Nodes = append(n.Nodes, figure.Node{Label: figure.Textf("%d", node+1), Size: subjects[node]})
				if step > 0 {
					n.Links = append(n.Links, figure.Link{From: localIndex[path[step-1]], To: localIndex[node]})
				}
			}
			route.Nodes = append(route.Nodes, localIndex[node])
		}
		if len(path) > 0 {
			route.Summary = formatSummary(t, i, subjects, timeLabel)
			n.Routes = append(n.Routes, route)
		}
	}
	if n.Nodes[0].Tag = "Start"; t.Times == nil {
		return n, nodes
	}
	for _, node := range nodes {
		times = append(times, averageRows(t.Times, t.Members[node]))
	}
	n.ColorBy(timeLabel, data.Numbers("", times))
	return n, nodes
}

// formatSummary describes trajectory i, given the subject count of each node.
func formatSummary(t *geometry.Trajectories, i int, subjects []int, timeLabel string) figure.Text {
	path := t.Paths[i]
	text := figure.Textf("Branch %s, through nodes %s.", t.Phenotypes[t.Phenotype[i]], geometry.FormatOneBased(path, ", "))
	if t.Times == nil {
		return text
	}
	formatTime := func(node int32) figure.Text {
		return figure.Textf("%v", figure.Number(averageRows(t.Times, t.Members[node]))).WithSupport(figure.NewCount(subjects[node]))
	}
	return figure.Textf("%v %s goes from %v to %v.", text, timeLabel, formatTime(path[0]), formatTime(path[len(path)-1]))
}

// colorByPhenotype colors each node by the phenotype whose trajectories pass through it.
func colorByPhenotype(t *geometry.Trajectories, nodes []int32) figure.Coloring {
	const unassigned = -1
	shared := int32(len(t.Phenotypes))
	nodePhenotype := slices.Repeat([]int32{unassigned}, len(t.Members))
	for i, path := range t.Paths {
		for _, node := range path {
			if p := t.Phenotype[i]; nodePhenotype[node] == unassigned || nodePhenotype[node] == p {
				nodePhenotype[node] = p
			} else {
				nodePhenotype[node] = shared
			}
		}
	}
	c := data.Categories("", nodePhenotype, append(slices.Clip(t.Phenotypes), "Shared")).Take(nodes).AsCategory()
	return figure.Coloring{Name: "Phenotype", Group: c.Codes, Levels: c.Levels}
}
