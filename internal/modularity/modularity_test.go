package modularity

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/graph"
	"github.com/phenoloom/phenoloom/internal/graph/graphtest"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

var defaultOptions = Options{Restarts: 100, Budget: 50e6}

func maximizeAndCheck(t rapid.TB, g *graph.Graph, opts Options) Result {
	t.Helper()
	result, err := Maximize(parallel.Workers{}, g, opts)
	if err != nil {
		t.Fatal(err)
	}
	if q := computeReferenceModularity(g, result.Community); math.Abs(q-result.Modularity) > 1e-12 {
		t.Fatalf("reported modularity is %v, but the partition has %v", result.Modularity, q)
	}
	if result.Proved != (result.UpperBound == result.Modularity) || result.UpperBound < result.Modularity {
		t.Fatalf("modularity %v, bound %v, proved %v", result.Modularity, result.UpperBound, result.Proved)
	}
	return result
}

// computeReferenceModularity returns modularity by its definition.
func computeReferenceModularity(g *graph.Graph, community []int32) (q float64) {
	m := float64(len(g.Edges()))
	degreeFraction := make([]float64, g.NodeCount())
	for _, e := range g.Edges() {
		degreeFraction[community[e.From]] += 0.5 / m
		degreeFraction[community[e.To]] += 0.5 / m
		if community[e.From] == community[e.To] {
			q += 1 / m
		}
	}
	for _, s := range degreeFraction {
		q -= s * s
	}
	return q
}

// forEachPartition visits every partition of n nodes once.
func forEachPartition(n int, visit func(community []int32)) {
	community := make([]int32, n)
	var assignNode func(v int, used int32)
	assignNode = func(v int, used int32) {
		if v == n {
			visit(community)
			return
		}
		for c := range used + 1 {
			community[v] = c
			assignNode(v+1, max(used, c+1))
		}
	}
	assignNode(0, 0)
}

func TestReachesAndProvesTheOptimaOfIgraph(t *testing.T) {
	for _, expected := range graphtest.LoadReferences(t) {
		for name, opts := range map[string]Options{
			"both":        defaultOptions,
			"search only": {Restarts: defaultOptions.Restarts},
			"one restart": {Restarts: 1, Budget: defaultOptions.Budget},
		} {
			t.Run(expected.Name+"/"+name, func(t *testing.T) {
				actual := maximizeAndCheck(t, expected.Graph, opts)
				if math.Abs(actual.Modularity-expected.Modularity) > 1e-9 || actual.Proved != (opts.Budget > 0) {
					t.Errorf("modularity %v, proved %v; expected %v", actual.Modularity, actual.Proved, expected.Modularity)
				}
			})
		}
	}
}

func TestAgreesWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := graphtest.DrawGraph(t, 9, 4)
		optimum := math.Inf(-1)
		forEachPartition(g.NodeCount(), func(community []int32) { optimum = max(optimum, computeReferenceModularity(g, community)) })

		if actual := maximizeAndCheck(t, g, Options{Restarts: 1, Budget: defaultOptions.Budget}); !actual.Proved || math.Abs(actual.Modularity-optimum) > 1e-12 {
			t.Errorf("modularity %v, proved %v; expected %v", actual.Modularity, actual.Proved, optimum)
		}
		smallBudget := Options{Restarts: 1, Budget: rapid.Int64Range(0, 5000).Draw(t, "budget")}
		if actual := maximizeAndCheck(t, g, smallBudget); actual.UpperBound < optimum-1e-12 {
			t.Errorf("bound %v is below the optimum %v", actual.UpperBound, optimum)
		}
	})
}

// An optimal initial solution would hide excessive pruning, so this test starts from
// a score just below the optimum, which the proof must find.
func TestProofNeverPrunesTheOptimum(t *testing.T) {
	for seed := range uint64(15) {
		net := splitComponents(generateErdosRenyi(seed, 24, 0.25))[0].network
		found, _ := runLeidenRestarts(parallel.Workers{}, net, defaultOptions.Restarts)
		best, bound := proveOptimality(net, partition{score: found.score - 1}, &budget{remaining: 1e9})
		if best.score < found.score || bound != best.score {
			t.Errorf("seed %d: score %d with bound %d, but %d is attainable", seed, best.score, bound, found.score)
		}
	}
}

func TestBoundIsValidInEveryBranch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, part := range splitComponents(graphtest.DrawGraph(t, 8, 4)) {
			r := newRelaxation(part.network, &budget{remaining: defaultOptions.Budget})
			r.leaves = maxLeaves
			community := rapid.SliceOfN(rapid.Int32Range(0, 1), part.nodeCount(), part.nodeCount()).Draw(t, "community")
			score := part.scorePartition(community).score
			part.forEachEdge(func(a, b int32) {
				if edge := r.getPair(a, b); community[a] == community[b] {
					edge.low = fixedOne
				} else {
					edge.high = 0
				}
				if bound := r.runCuttingRound(); bound < score {
					t.Fatalf("bound %d is below the score %d", bound, score)
				}
			})
		}
	})
}

func generateErdosRenyi(seed uint64, nodes int32, p float64) *graph.Graph {
	rand := num.NewRand(seed)
	var edges []graph.Edge
	for b := range nodes {
		for a := range b {
			if rand.Float64() < p {
				edges = append(edges, graph.Edge{From: a, To: b})
			}
		}
	}
	return graph.New(int(nodes), edges)
}

func TestSmallGraphs(t *testing.T) {
	tests := []struct {
		name     string
		g        *graph.Graph
		expected []int32
	}{
		{"no nodes", graph.New(0, nil), nil},
		{"no edges", graph.New(3, nil), []int32{0, 1, 2}},
		{"a clique", graphtest.NewLattice(2, 1), []int32{0, 0, 0, 0}},
		{"disconnected", graph.New(5, []graph.Edge{{From: 0, To: 4}, {From: 2, To: 3}}), []int32{0, 1, 2, 2, 0}},
	}
	for _, test := range tests {
		if actual := maximizeAndCheck(t, test.g, defaultOptions); !actual.Proved || !slices.Equal(actual.Community, test.expected) {
			t.Errorf("%s: got %+v, expected %v with a proof", test.name, actual, test.expected)
		}
	}
}

func TestReportsUnprovedOptimum(t *testing.T) {
	hard := generateErdosRenyi(1, 80, 0.1)
	withoutBudget := maximizeAndCheck(t, hard, Options{Restarts: 5})
	withBudget := maximizeAndCheck(t, hard, Options{Restarts: 5, Budget: 2e6})
	if withBudget.Proved || withBudget.UpperBound >= withoutBudget.UpperBound {
		t.Errorf("proved %v, with bound %v for a small budget and %v for budget 0", withBudget.Proved, withBudget.UpperBound, withoutBudget.UpperBound)
	}
	if large := maximizeAndCheck(t, graphtest.NewLattice(32, 1), Options{Restarts: 1, Budget: math.MaxInt64}); large.Proved {
		t.Error("a graph above MaxProofNodes is reported as proved")
	}
}

func newWorkers(ctx context.Context, t *testing.T, n int) parallel.Workers {
	t.Helper()
	cores := parallel.NewCores(n)
	if err := cores.Acquire(t.Context()); err != nil {
		t.Fatal(err)
	}
	return cores.Workers(ctx)
}

func TestSameResultOnManyCores(t *testing.T) {
	g, opts := graphtest.NewLattice(12, 1), Options{Restarts: 20, Budget: 1e6} // symmetric, so optima tie
	actual, err := Maximize(newWorkers(t.Context(), t, 8), g, opts)
	if diff := cmp.Diff(maximizeAndCheck(t, g, opts), actual); err != nil || diff != "" {
		t.Errorf("error %v (-one core +eight):\n%s", err, diff)
	}
}

func TestStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	w, hard := newWorkers(ctx, t, 1), generateErdosRenyi(1, 200, 0.1)
	if _, err := Maximize(w, hard, defaultOptions); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v, expected cancellation", err)
	}
	work := &budget{remaining: defaultOptions.Budget, workers: w}
	if proveOptimality(splitComponents(hard)[0].network, partition{}, work); work.remaining != defaultOptions.Budget {
		t.Errorf("the proof used %d steps after cancellation", defaultOptions.Budget-work.remaining)
	}
}

func BenchmarkMaximize(b *testing.B) {
	graphs := append(graphtest.LoadReferences(b), graphtest.Reference{Name: "lattice-961", Graph: graphtest.NewLattice(31, 2)})
	for _, g := range graphs {
		b.Run(g.Name, func(b *testing.B) {
			for b.Loop() {
				maximizeAndCheck(b, g.Graph, defaultOptions)
			}
		})
	}
}
