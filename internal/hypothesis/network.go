package hypothesis

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"github.com/phenoloom/phenoloom/internal/num"
)

// The cost of an exact test is counted, not timed, so every machine falls back to simulation on the same tables.
const (
	maxCost  = 30_000_000 // in enumerated assignments of the last two columns
	edgeCost = 30         // the cost of a node lookup, or of extending one path to it
)

// A node holds the row totals that remain after some columns. Tables are paths through nodes (Mehta and Patel
// 1983, "A network algorithm for performing Fisher's exact test in r × c contingency tables").
type node struct {
	remaining        []int // ascending
	edges            []edge
	minLogP, maxLogP float64 // bounds on the log probability of a completion
	paths            []path  // the unclassified paths that end here
}

type edge struct {
	to   *node
	logP float64
}

// A path represents all partial tables with log probability logP; mass is their total probability.
type path struct{ logP, mass float64 }

type network struct {
	*tableSpace
	nodes  map[string]*node
	stages [][]*node // by the number of columns filled, in order of discovery
	cost   float64
}

// enumerate returns the exact p-value, or false if the cost exceeds maxCost.
func (s *tableSpace) enumerate() (p float64, ok bool) {
	n := &network{tableSpace: s, nodes: map[string]*node{}, stages: make([][]*node, len(s.columns)-1)}
	n.getOrBuildNode(0, s.rows).paths = []path{{0, 1}}
	for stage, nodes := range n.stages {
		for _, current := range nodes {
			if n.cost > maxCost {
				return 0, false
			}
			extreme, undecided := n.classifyPaths(current)
			p += extreme
			if stage < len(n.stages)-1 {
				n.extendPaths(current, undecided)
			} else if len(undecided) > 0 {
				p += n.sumExtremeCompletions(current, undecided)
			}
		}
	}
	return min(p, 1), true
}

// getOrBuildNode returns the node with the remaining row totals, and builds its descendants.
func (n *network) getOrBuildNode(stage int, remaining []int) *node {
	remaining = slices.Sorted(slices.Values(remaining))
	var key []byte // the sum of the row totals determines the stage
	for _, count := range remaining {
		key = binary.AppendUvarint(key, uint64(count))
	}
	if known := n.nodes[string(key)]; known != nil {
		return known
	}
	current := &node{remaining: remaining, minLogP: math.Inf(1), maxLogP: math.Inf(-1)}
	n.nodes[string(key)], n.stages[stage] = current, append(n.stages[stage], current)
	last, cost := stage == len(n.stages)-1, 1.0
	if !last {
		cost = edgeCost
	}
	for _, count := range remaining[:len(remaining)-1] {
		cost = float64(cost * float64(min(count, n.columns[stage])+1))
	}
	if n.cost += cost; n.cost > maxCost {
		return current
	}
	n.forEachColumn(remaining, n.columns[stage], func(rest []int, logP float64) {
		minLogP, maxLogP := logP, logP
		if !last && n.cost <= maxCost {
			next := n.getOrBuildNode(stage+1, rest)
			current.edges = append(current.edges, edge{next, logP})
			minLogP, maxLogP = logP+next.minLogP, logP+next.maxLogP
		}
		current.minLogP, current.maxLogP = min(current.minLogP, minLogP), max(current.maxLogP, maxLogP)
	})
	return current
}

// forEachColumn calls visit for every column with total size that can be drawn from the remaining row totals.
func (s *tableSpace) forEachColumn(remaining []int, size int, visit func(rest []int, logP float64)) {
	rest := make([]int, len(remaining))
	var take func(row, needed, pool int, logP float64)
	take = func(row, needed, pool int, logP float64) {
		n := remaining[row]
		for k := max(0, needed-(pool-n)); k <= min(n, needed); k++ {
			if rest[row] = n - k; row == len(remaining)-1 {
				visit(rest, logP+s.logChoose(n, k))
			} else {
				take(row+1, needed-k, pool-n, logP+s.logChoose(n, k))
			}
		}
	}
	take(0, size, sum(remaining), -s.logChoose(sum(remaining), size))
}

// classifyPaths returns the mass of the paths that are extreme for every completion and, in ascending
// order, the paths whose classification depends on the completion.
func (n *network) classifyPaths(current *node) (extreme float64, undecided []path) {
	slices.SortFunc(current.paths, func(a, b path) int { return cmp.Or(cmp.Compare(a.logP, b.logP), cmp.Compare(a.mass, b.mass)) })
	for _, p := range current.paths {
		switch {
		case p.logP+current.maxLogP <= n.maxExtremeLogP:
			extreme += p.mass
		case p.logP+current.minLogP > n.maxExtremeLogP:
		case len(undecided) > 0 && p.logP-undecided[len(undecided)-1].logP < tieTolerance/100:
			undecided[len(undecided)-1].mass += p.mass
		default:
			undecided = append(undecided, p)
		}
	}
	current.paths = nil
	return extreme, undecided
}

// extendPaths extends the undecided paths by one column.
func (n *network) extendPaths(current *node, undecided []path) {
	if n.cost += float64(edgeCost * len(undecided) * len(current.edges)); n.cost > maxCost {
		return
	}
	for _, l := range current.edges {
		probability := num.Exp(l.logP)
		for _, p := range undecided {
			l.to.paths = append(l.to.paths, path{p.logP + l.logP, p.mass * probability})
		}
	}
}

// sumExtremeCompletions returns the mass of the extreme tables among the completions by the last two columns.
func (n *network) sumExtremeCompletions(current *node, undecided []path) (extreme float64) {
	cumulativeMass := make([]float64, len(undecided)+1)
	for i, p := range undecided {
		cumulativeMass[i+1] = cumulativeMass[i] + p.mass
	}
	n.forEachColumn(current.remaining, n.columns[len(n.stages)-1], func(_ []int, logP float64) {
		if i := sort.Search(len(undecided), func(i int) bool { return undecided[i].logP+logP > n.maxExtremeLogP }); i > 0 {
			extreme += float64(cumulativeMass[i] * num.Exp(logP))
		}
	})
	return extreme
}
