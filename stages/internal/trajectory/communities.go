package trajectory

import (
	"cmp"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/graph"
	"github.com/phenoloom/phenoloom/internal/jaccard"
	"github.com/phenoloom/phenoloom/internal/modularity"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// CommunitiesStage defines the stage communities.
var CommunitiesStage = stages.Define(stages.Info{
	Name: "communities", Version: 1, AssignsLabels: true,
	Summary: "Partitions a graph into the communities that maximize modularity, and reports whether optimality is proved.",
}, (*Communities).Run)

// Communities partitions a graph into densely connected subgraphs.
type Communities struct {
	Graph    *data.Graph `key:"graph" doc:"The graph to partition."`
	Restarts int         `key:"restarts" doc:"The number of restarts of the Leiden algorithm." default:"100" min:"1" max:"100000"`
	Budget   int         `key:"budget" doc:"The work limit for proving optimality, in millions of steps; 0 skips the proof." default:"50" min:"0" max:"1000000"`
}

// CommunitiesResult is the outputs and metrics of [Communities].
type CommunitiesResult struct {
	Nodes *Partition  `key:"nodes" doc:"Each node's community. Community 1 contains the most rows." columns:"node community" drawn:"true"`
	Rows  *data.Table `key:"rows" doc:"Each row's community, which contains the most of its nodes, and the fraction of its nodes in that community." rows:"graph" columns:"community community_share"`
	Sizes *data.Table `key:"sizes" doc:"The nodes of each community, and the rows assigned to it." columns:"community nodes rows" aggregate:"true" uncounted:"nodes"`

	Communities    int     `key:"communities" doc:"The number of communities." uncounted:"true"`
	Modularity     float64 `key:"modularity" doc:"The modularity of the partition; 0 for a graph without edges."`
	Proved         bool    `key:"proved" doc:"Whether it is proved that no partition has a greater modularity."`
	UpperBound     float64 `key:"upper_bound" doc:"An upper bound on the modularity of any partition."`
	TiedRows       int     `key:"tied_rows" doc:"Rows with equally many nodes in two communities, which are assigned to the lower number."`
	UnassignedRows int     `key:"unplaced_rows" doc:"Rows in no node, which have no community."`
}

// Run finds the communities.
func (s *Communities) Run(env *stages.Env) (*CommunitiesResult, error) {
	g := graph.New(len(s.Graph.Members), s.Graph.Edges)
	best, err := modularity.Maximize(env.Workers, g, modularity.Options{Restarts: s.Restarts, Budget: int64(s.Budget) * 1e6})
	if err != nil {
		return nil, err
	}
	nodesOfRow := jaccard.InvertSets(s.Graph.Members, s.Graph.Len)
	community := renumberBySize(best.Community, countRowsPerGroup(nodesOfRow, best.Community, best.Count))
	r := &CommunitiesResult{
		Nodes:       &Partition{Community: community, Count: best.Count, Edges: s.Graph.Edges, Subjects: s.Graph.CountSubjects(s.Graph.Members)},
		Communities: best.Count,
		Modularity:  best.Modularity,
		Proved:      best.Proved,
		UpperBound:  best.UpperBound,
	}
	r.assignRows(&s.Graph.Rows, nodesOfRow)
	s.emitWarnings(env, g, r)
	return r, nil
}

// renumberBySize renumbers the groups by descending size, with a stable sort.
func renumberBySize(group []int32, sizes []int) []int32 {
	order := geometry.MakeIndexRange[int32](len(sizes))
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(sizes[b], sizes[a]) })
	rank := make([]int32, len(order))
	for i, g := range order {
		rank[g] = int32(i)
	}
	renumbered := make([]int32, len(group))
	for i, g := range group {
		renumbered[i] = rank[g]
	}
	return renumbered
}

// assignRows assigns each row the majority community of its nodes.
func (r *CommunitiesResult) assignRows(rows *data.Rows, nodesOfRow [][]int32) {
	community, fraction := make([]int32, rows.Len), make([]float64, rows.Len)
	votes := make([]int, r.Communities)
	for row, nodes := range nodesOfRow {
		if len(nodes) == 0 {
			community[row], fraction[row] = -1, math.NaN()
			r.UnassignedRows++
			continue
		}
		majority, maxVotes, tied := r.Nodes.findMajority(nodes, votes)
		community[row], fraction[row] = majority, float64(maxVotes)/float64(len(nodes))
		if tied {
			r.TiedRows++
		}
	}
	r.Rows = rows.With(geometry.NewNumberedCategory("community", community, r.Communities), data.Numbers("community_share", fraction))
	r.Sizes = data.NewTable(
		geometry.NewNumberedCategory("community", geometry.MakeIndexRange[int32](r.Communities), r.Communities),
		data.Integers("nodes", geometry.CountByCode(r.Nodes.Community, r.Communities)),
		data.Integers("rows", geometry.CountByCode(community, r.Communities)),
	)
}

// findMajority returns the most frequent community among nodes, with ties broken by the lowest.
// votes is scratch space with a zero for each community, and is zeroed again on return.
func (p *Partition) findMajority(nodes []int32, votes []int) (majority int32, maxVotes int, tied bool) {
	for _, node := range nodes {
		c := p.Community[node]
		switch votes[c]++; {
		case votes[c] > maxVotes:
			majority, maxVotes, tied = c, votes[c], false
		case votes[c] == maxVotes:
			majority, tied = min(majority, c), true
		}
	}
	for _, node := range nodes {
		votes[p.Community[node]] = 0
	}
	return majority, maxVotes, tied
}

func (s *Communities) emitWarnings(env *stages.Env, g *graph.Graph, r *CommunitiesResult) {
	if len(g.Edges()) == 0 {
		env.Warnf("the graph has no edges, so each node is a community; raise the overlap of the mapper step")
	}
	if r.UnassignedRows > 0 {
		env.Warnf("rows in no node have no community: %d of %d", r.UnassignedRows, s.Graph.Len)
	}
	if r.Proved || s.Budget == 0 {
		return
	}
	const unproved = "modularity %.4f is the best found, and the optimum is at most %.4f; "
	if slices.Max(geometry.CountByCode(g.Components())) > modularity.MaxProofNodes {
		env.Warnf(unproved+"no proof is attempted on more than %d connected nodes", r.Modularity, r.UpperBound, modularity.MaxProofNodes)
	} else {
		env.Warnf(unproved+"a larger budget may prove it", r.Modularity, r.UpperBound)
	}
}
