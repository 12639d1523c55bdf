package plan

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/iterator"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
	"gonum.org/v1/gonum/graph/traverse"
)

// A stepGraph has an edge from each step to each of its dependencies. It iterates in insertion order,
// where gonum's own graphs follow map order.
type stepGraph struct {
	*simple.DirectedGraph
	steps []*Step // by ID
}

// ID implements [graph.Node].
func (s *Step) ID() int64 { return s.id }

func (g *stepGraph) addStep(s *Step) {
	s.id, g.steps = int64(len(g.steps)), append(g.steps, s)
	g.AddNode(s)
}

func (g stepGraph) addDependency(s, dependency *Step) {
	if !g.HasEdgeFromTo(s.id, dependency.id) {
		g.SetEdge(g.NewEdge(s, dependency))
		s.Dependencies = append(s.Dependencies, dependency)
	}
}

func (g stepGraph) Nodes() graph.Nodes        { return iterateSteps(g.steps) }
func (g stepGraph) From(id int64) graph.Nodes { return iterateSteps(g.steps[id].Dependencies) }

func iterateSteps(steps []*Step) graph.Nodes {
	nodes := make([]graph.Node, len(steps))
	for i, s := range steps {
		nodes[i] = s
	}
	return iterator.NewOrderedNodes(nodes)
}

// sortTopologically returns each step after its dependencies. The graph is acyclic, so each component is one step.
func (g stepGraph) sortTopologically() []*Step {
	var sorted []*Step
	for _, component := range topo.TarjanSCC(g) {
		sorted = append(sorted, component[0].(*Step))
	}
	return sorted
}

// findPath returns the names of the steps on a shortest path of dependencies, which must exist.
func (g stepGraph) findPath(from, to *Step) []string {
	parent := map[graph.Node]*Step{}
	search := traverse.BreadthFirst{Traverse: func(e graph.Edge) bool {
		parent[e.To()] = cmp.Or(parent[e.To()], e.From().(*Step))
		return true
	}}
	search.Walk(g, from, nil)
	var names []string
	for s := to; s != nil; s = parent[s] {
		names = append(names, s.Name)
	}
	slices.Reverse(names)
	return names
}
