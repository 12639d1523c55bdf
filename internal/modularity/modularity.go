// Package modularity partitions an unweighted graph into the communities that
// maximize modularity (Newman and Girvan 2004),
//
//	Q = Σ over communities of e/m − (d/2m)²,
//
// where m counts the graph's edges, e those inside the community, and d is the
// sum of its degrees.
//
// The problem is NP-hard. The Leiden algorithm, restarted, finds a partition;
// branch and cut then proves it optimal, improves it, or exhausts its budget
// and reports a bound. All arithmetic is integer, so proofs have no rounding
// error and results are identical on every machine.
package modularity

import (
	"cmp"
	"slices"

	"github.com/phenoloom/phenoloom/internal/graph"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// Options limit the search.
type Options struct {
	// Restarts is the number of Leiden runs, at least 1. They use a fixed seed.
	Restarts int
	// Budget limits the work of the proof, counted in visits to a pair of
	// nodes. With 0, only the trivial bound is computed.
	Budget int64
}

// A Result is a partition with its modularity and an upper bound.
type Result struct {
	// Community is each node's community. Communities are connected, and are
	// numbered from 0 in the order of their lowest nodes.
	Community []int32
	// Count is the number of communities.
	Count int
	// Modularity is that of Community, or 0 for a graph without edges.
	Modularity float64
	// UpperBound is a modularity that no partition exceeds.
	UpperBound float64
	// Proved reports that Modularity equals UpperBound.
	Proved bool
}

// Maximize returns the best partition of g found within opts. It fails only if
// w's context is cancelled.
func Maximize(w parallel.Workers, g *graph.Graph, opts Options) (Result, error) {
	// An optimal community never spans two components, so each is solved separately.
	// Small ones go first, so that an intractable one cannot exhaust the budget before them.
	parts := splitComponents(g)
	slices.SortStableFunc(parts, func(a, b component) int { return cmp.Compare(len(a.nodes), len(b.nodes)) })

	communities := graph.NewUnionFind(g.NodeCount())
	work := &budget{remaining: opts.Budget, workers: w}
	var score, bound int64
	for _, part := range parts {
		found, err := runLeidenRestarts(w, part.network, opts.Restarts)
		if err != nil {
			return Result{}, err
		}
		best, partBound := proveOptimality(part.network, found, work)
		score += best.score
		bound += partBound
		part.forEachEdge(func(a, b int32) {
			if best.community[a] == best.community[b] {
				communities.Union(part.nodes[a], part.nodes[b])
			}
		})
	}
	result := Result{Modularity: scoreToModularity(g, score), UpperBound: scoreToModularity(g, bound), Proved: score == bound}
	result.Community, result.Count = communities.Labels()
	return result, w.Err()
}

// scoreToModularity converts a sum of pair gains (see [network.computeGain]) to modularity.
func scoreToModularity(g *graph.Graph, score int64) float64 {
	totalDegree := 2 * int64(len(g.Edges()))
	if totalDegree == 0 {
		return 0
	}
	total := 2 * score
	for v := range int32(g.NodeCount()) {
		total -= int64(g.Degree(v)) * int64(g.Degree(v))
	}
	return float64(total) / float64(totalDegree*totalDegree)
}

// A component is a connected component of a graph, with its nodes renumbered from 0.
type component struct {
	*network
	nodes []int32 // their indices in the graph
}

// splitComponents returns the components of g that have an edge.
func splitComponents(g *graph.Graph) []component {
	label, count := g.Components()
	parts := make([]component, count)
	local := make([]int32, g.NodeCount())
	for v, c := range label {
		local[v] = int32(len(parts[c].nodes))
		parts[c].nodes = append(parts[c].nodes, int32(v))
	}
	parts = slices.DeleteFunc(parts, func(p component) bool { return len(p.nodes) == 1 })
	for i, part := range parts {
		net := &network{start: []int{0}, totalDegree: 2 * int64(len(g.Edges()))}
		for _, v := range part.nodes {
			for _, u := range g.Neighbors(v) {
				net.links = append(net.links, link{to: local[u], edges: 1})
			}
			net.appendNode(int64(g.Degree(v)))
		}
		parts[i].network = net
	}
	return parts
}
