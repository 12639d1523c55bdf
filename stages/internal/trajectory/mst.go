package trajectory

import (
	"errors"
	"slices"

	"github.com/phenoloom/phenoloom/internal/graph"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// MSTStage defines the stage mst.
var MSTStage = stages.Define(stages.Info{
	Name: "mst", Version: 1, AssignsLabels: true,
	Summary: "Finds trajectories as the paths from a root to the leaves of a graph's minimum spanning tree.",
}, (*MST).Run)

// MST finds trajectories through a graph, and groups them into phenotypes.
type MST struct {
	Graph       *data.Graph `key:"graph" doc:"The graph to span."`
	Data        *data.Table `key:"data" doc:"The graph's rows, with their time." optional:"true" rows:"graph"`
	Communities *Partition  `key:"communities" doc:"The graph's communities. Trajectories that end in the same one form a phenotype." optional:"true"`

	Time       stages.Column         `key:"time" doc:"Each row's time since the start of its subject's follow-up." optional:"true"`
	Weights    string                `key:"weights" doc:"The edge weight: the mean time of the rows that its nodes share, the mean of their node numbers, or the distance between their centres." default:"time" oneof:"time index distance"`
	Root       *int                  `key:"root" doc:"The node where trajectories start; by default it is selected by start." min:"1"`
	Start      string                `key:"start" doc:"The root is the node with the minimum mean time (earliest), or the one that contains the most first visits." default:"earliest" oneof:"earliest first-visits"`
	MinLeaf    int                   `key:"min_leaf" doc:"A trajectory ends at its last node with at least this many subjects, so that an outlying visit creates no trajectory." default:"1" min:"1"`
	Phenotypes stages.Ordered[[]int] `key:"phenotypes" doc:"Each phenotype's name and the numbers of its trajectories, instead of the grouping by community." optional:"true"`
}

// MSTResult is the outputs and metrics of [MST].
type MSTResult struct {
	Trajectories *geometry.Trajectories `key:"trajectories" doc:"Each trajectory's phenotype and path." rows:"graph" columns:"trajectory phenotype nodes path" drawn:"true"`
	Edges        *data.Table            `key:"edges" doc:"The edges of the tree, by ascending weight and directed away from the root." columns:"from to weight rows reached"`
	Nodes        *data.Table            `key:"nodes" doc:"Each node's size, parent and depth in the tree, mean time and community." columns:"node rows parent depth" drawn:"true"`
	Paths        *data.Table            `key:"paths" doc:"A row for each node along each trajectory." columns:"trajectory phenotype node rows depth"`

	TrajectoryCount int     `key:"trajectories" doc:"The number of trajectories." uncounted:"true"`
	Phenotypes      int     `key:"phenotypes" doc:"The number of phenotypes." uncounted:"true"`
	Root            int     `key:"root" doc:"The node where trajectories start." uncounted:"true"`
	Weight          float64 `key:"weight" doc:"The total weight of the tree, or of the forest if the graph is disconnected."`
	UnreachedNodes  int     `key:"unreached_nodes" doc:"Nodes that are not connected to the root, and so on no trajectory." uncounted:"true"`
	PrunedNodes     int     `key:"pruned_nodes" doc:"Nodes that min_leaf prunes from the ends of trajectories." uncounted:"true"`
	UnreachedRows   int     `key:"unreached_rows" doc:"Rows in no node that is connected to the root."`
}

// Check implements [stages.Checker].
func (s *MST) Check(c *stages.Check) {
	switch hasData := c.Input("data") != nil; {
	case s.Time != "" && !hasData:
		c.Report(stages.Diagnostic{Key: "time", Message: "time names a column, but data is not set", Hint: "set data to the table that contains it"})
	case s.Time == "" && s.Weights == "time":
		c.Report(stages.Diagnostic{Message: "weights is time, but time is not set", Hint: "add data and time, or set weights to index or distance"})
	case s.Time == "" && s.Root == nil:
		c.Report(stages.Diagnostic{Message: "neither time nor root is set, so there is no earliest node to start from", Hint: "add data and time, or set root to a node number"})
	}
	checkPhenotypeList(c, s.Phenotypes)
	for _, output := range []string{"nodes", "paths"} {
		if s.Time != "" {
			c.Emit(output, "time")
		}
		if c.Input("communities") != nil {
			c.Emit(output, "community")
		}
	}
}

// Run computes the minimum spanning tree and its root-to-leaf paths.
func (s *MST) Run(env *stages.Env) (*MSTResult, error) {
	if p := s.Communities; p != nil && (len(p.Community) != len(s.Graph.Members) || !slices.Equal(p.Edges, s.Graph.Edges)) {
		return nil, errors.New("communities were computed on another graph; use the same graph in both steps")
	}
	if s.Start == "first-visits" && s.Root == nil && s.Graph.Subject == nil {
		return nil, errNoSubject
	}
	times, err := s.readRowTimes()
	if err != nil {
		return nil, err
	}
	tree, err := s.buildForest(env, times)
	if err != nil {
		return nil, err
	}
	trajectories := &geometry.Trajectories{Rows: s.Graph.Rows, Times: times, Members: s.Graph.Members}
	leaves, pruned := pruneBranches(tree.Tree, s.Graph.CountSubjects(s.Graph.Members), s.MinLeaf)
	if len(leaves) == 0 {
		return nil, stages.FitErrorf("no node other than the root has %v subjects; lower min_leaf", float64(s.MinLeaf))
	}
	for _, leaf := range leaves {
		trajectories.Paths = append(trajectories.Paths, tree.PathTo(leaf))
	}
	if trajectories.Phenotype, trajectories.Phenotypes, err = s.groupIntoPhenotypes(leaves); err != nil {
		return nil, err
	}
	r := s.buildResult(tree, trajectories)
	if r.PrunedNodes = pruned; r.UnreachedNodes > 0 {
		env.Warnf("the graph is disconnected: no trajectory reaches %v of its %v nodes, or %d of its %d rows; "+
			"to connect them, raise the overlap of the mapper step",
			float64(r.UnreachedNodes), float64(len(s.Graph.Members)), r.UnreachedRows, s.Graph.Len)
	}
	return r, nil
}

// A rootedForest is a minimum spanning forest, with a root in one of its trees.
type rootedForest struct {
	*graph.Tree
	root      int32
	edges     []data.Edge // by ascending weight
	weights   []float64   // of those edges
	nodeTimes []float64   // nil without time
}

func (s *MST) buildForest(env *stages.Env, times []float64) (*rootedForest, error) {
	if len(s.Graph.Edges) == 0 {
		return nil, stages.FitErrorf("the graph has no edges, and so no trajectories; raise the overlap of the mapper step")
	}
	weights, err := s.computeEdgeWeights(env.Workers, times)
	if err != nil {
		return nil, err
	}
	tree, nodes := &rootedForest{}, len(s.Graph.Members)
	for _, i := range graph.New(nodes, s.Graph.Edges).SpanningForest(weights) {
		tree.edges, tree.weights = append(tree.edges, s.Graph.Edges[i]), append(tree.weights, weights[i])
	}
	if times != nil {
		for _, rows := range s.Graph.Members {
			tree.nodeTimes = append(tree.nodeTimes, averageRows(times, rows))
		}
	}
	forest := graph.New(nodes, tree.edges)
	switch {
	case s.Root == nil:
		tree.root = s.selectRoot(forest, s.computeRootScores(times, tree.nodeTimes))
	case *s.Root > nodes:
		return nil, stages.FitErrorf("root is node %v, but the graph's nodes are 1 to %v", float64(*s.Root), float64(nodes))
	case forest.Degree(int32(*s.Root-1)) == 0:
		return nil, stages.FitErrorf("root is node %v, which has no edges; choose another, or omit root", float64(*s.Root))
	default:
		tree.root = int32(*s.Root - 1)
	}
	tree.Tree = forest.BuildBFSTree(tree.root)
	return tree, nil
}
