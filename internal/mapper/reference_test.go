package mapper

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/graph"
	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/metric/metrictest"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// computeReferenceNodes visits every cell of the cover, empty or not, and tests every row.
func computeReferenceNodes(s *metric.Space, c Cover, bins int) (nodes []Cell) {
	all, cells := metrictest.ComputeDistanceMatrix(s), 1
	for _, n := range c.Intervals {
		cells *= n
	}
	for number := range cells {
		cell := Cell{Rows: s.Rows()}
		for l, n := range c.Intervals {
			in, i := newIntervals(c.Lenses[l], s.Rows(), n, c.Overlap), number%n
			cell.Rows = slices.DeleteFunc(cell.Rows, func(row int32) bool {
				return c.Lenses[l][row] < in.lower[i] || c.Lenses[l][row] > in.upper[i]
			})
			cell.Intervals, number = append(cell.Intervals, int32(i)), number/n
		}
		for _, rows := range computeReferenceClusters(all, cell.Rows, bins) {
			nodes = append(nodes, Cell{cell.Intervals, rows})
		}
	}
	return nodes
}

// computeReferenceClusters merges along all pairs in order of distance (Kruskal 1956).
func computeReferenceClusters(all *num.Matrix, rows []int32, bins int) [][]int32 {
	distance := func(e graph.Edge) float64 { return all.At(int(rows[e.From]), int(rows[e.To])) }
	var edges []graph.Edge
	for i := range int32(len(rows)) {
		for j := range i {
			edges = append(edges, graph.Edge{From: j, To: i})
		}
	}
	slices.SortFunc(edges, func(a, b graph.Edge) int { return cmp.Compare(distance(a), distance(b)) })
	merge := func(cutoff float64) (sets *graph.UnionFind, heights []float64) {
		sets = graph.NewUnionFind(len(rows))
		for _, e := range edges {
			if distance(e) <= cutoff && sets.Union(e.From, e.To) {
				heights = append(heights, distance(e))
			}
		}
		return sets, heights
	}
	sets, heights := merge(math.Inf(1))
	if len(edges) > 0 {
		sets, _ = merge(computeReferenceCutoff(append(heights, distance(edges[len(edges)-1])), bins))
	}
	labels, count := sets.Labels()
	clusters := make([][]int32, count)
	for i, label := range labels {
		clusters[label] = append(clusters[label], rows[i])
	}
	return clusters
}

func computeReferenceCutoff(sorted []float64, bins int) float64 {
	low, high := sorted[0], sorted[len(sorted)-1]
	edge := func(bin float64) float64 { return low + bin*(high-low)/float64(bins) }
	for bin := 1.0; bin < float64(bins) && high > low*(1+1e-12); bin++ {
		if !slices.ContainsFunc(sorted, func(h float64) bool { return h > edge(bin+1e-7) && h <= edge(bin+1+1e-7) }) {
			return edge(bin + 0.5)
		}
	}
	return math.Inf(1)
}

func computeReferenceEdges(nodes []Cell, rule EdgeRule) (edges [][]int32, shared []int32) {
	for v, a := range nodes {
		for u, b := range nodes[v+1:] {
			common := slices.DeleteFunc(slices.Clone(a.Rows), func(row int32) bool { return !slices.Contains(b.Rows, row) })
			gridDistance := 0.0
			for l := range a.Intervals {
				gridDistance += math.Abs(float64(a.Intervals[l] - b.Intervals[l]))
			}
			if len(common) > 0 && (rule == Nerve || gridDistance == 1) {
				edges, shared = append(edges, []int32{int32(v), int32(v + 1 + u)}), append(shared, int32(len(common)))
			}
		}
	}
	return edges, shared
}

func drawCover(t *rapid.T, x *num.Matrix) Cover {
	c := Cover{
		Intervals: rapid.SliceOfN(rapid.IntRange(1, 4), 1, 3).Draw(t, "intervals"),
		Overlap:   rapid.SampledFrom([]float64{0, 0.2, 0.5, 0.6, 0.9}).Draw(t, "overlap"),
	}
	for l := range c.Intervals {
		lens := make([]float64, x.Rows)
		for i := range lens {
			lens[i] = x.At(i, l%x.Cols)
		}
		c.Lenses = append(c.Lenses, lens)
	}
	return c
}

func assertMatchesReference(t rapid.TB, s *metric.Space, c Cover, bins int, rule EdgeRule) {
	g, nodes := must(mustBuildForest(s, c, s.Rows()).Cut(bins, rule)), computeReferenceNodes(s, c, bins)
	members := g.Members()
	if !slices.EqualFunc(members, nodes, func(rows []int32, node Cell) bool { return slices.Equal(rows, node.Rows) }) {
		t.Fatalf("got the nodes %v, expected %v", members, nodes)
	}
	if covered := slices.Compact(slices.Sorted(slices.Values(slices.Concat(members...)))); len(covered) != s.Len() {
		t.Fatalf("only %d of %d rows are in a node", len(covered), s.Len())
	}
	edges, shared := computeReferenceEdges(nodes, rule)
	if !slices.EqualFunc(listEdges(g), edges, slices.Equal) || !slices.Equal(g.Shared, shared) {
		t.Fatalf("got the edges %v sharing %v, expected %v sharing %v", listEdges(g), g.Shared, edges, shared)
	}
}

func TestMatchesReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, x := metrictest.DrawRows(t, 70)
		assertMatchesReference(t, metrictest.NewSpace(t, m, x), drawCover(t, x),
			rapid.IntRange(1, 30).Draw(t, "bins"), rapid.SampledFrom([]EdgeRule{Nerve, Grid}).Draw(t, "rule"))
	})
}

func TestMatchesReferenceAcrossBatches(t *testing.T) {
	x := metrictest.GenerateRows(num.NewRand(1), metric.BatchSize+100, 3, 12)
	assertMatchesReference(t, metrictest.NewSpace(t, metric.Euclidean, x), Cover{[][]float64{x.Data[:x.Rows]}, []int{1}, 0}, 60, Nerve)
}

// computeReferenceSeparations returns the separation of each row from an anchor, or -1 for none.
func computeReferenceSeparations(g *Graph, anchor int32) []int {
	separations := slices.Repeat([]int{-1}, g.rowCount())
	var within []int32
	for v, node := range g.Clusters {
		if slices.Contains(node.Rows, anchor) {
			within = append(within, int32(v))
		}
	}
	for steps, done := 0, 0; done < len(within); steps++ {
		for _, v := range within[done:] {
			done++
			for _, row := range g.Clusters[v].Rows {
				if separations[row] < 0 {
					separations[row] = steps
				}
			}
			for _, u := range g.Neighbors(v) {
				if !slices.Contains(within, u) {
					within = append(within, u)
				}
			}
		}
	}
	return separations
}

func TestAgreementMatchesReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, x := metrictest.DrawRows(t, 160)
		s, c, bins := metrictest.NewSpace(t, m, x), drawCover(t, x), rapid.IntRange(1, 15).Draw(t, "bins")
		c.Overlap = min(c.Overlap, 0.5)
		rule := rapid.SampledFrom([]EdgeRule{Nerve, Grid}).Draw(t, "rule")
		r := NewResample(num.NewRand(1), slices.Collect(slices.Chunk(s.Rows(), 3)))
		fullGraph, resampledGraph := must(mustBuildForest(s, c, s.Rows()).Cut(bins, rule)), must(mustBuildForest(s, c, r.Rows).Cut(bins, rule))

		var pairs, expected float64
		fullCounts, resampledCounts := map[int]float64{}, map[int]float64{}
		for _, anchor := range r.Anchors {
			a, b := computeReferenceSeparations(fullGraph, anchor), computeReferenceSeparations(resampledGraph, anchor)
			for _, row := range slices.DeleteFunc(slices.Clone(r.Rows), func(row int32) bool { return row == anchor }) {
				pairs++
				fullCounts[a[row]]++
				resampledCounts[b[row]]++
				if a[row] == b[row] {
					expected++
				}
			}
		}
		for separation, count := range fullCounts {
			expected -= count * resampledCounts[separation] / pairs
		}
		if actual, expected := ComputeAgreement(fullGraph, resampledGraph, r), expected/max(pairs, 1); !(math.Abs(actual-expected) < 1e-12) {
			t.Fatalf("got %v, expected %v", actual, expected)
		}
	})
}

func TestLargeCellClustersMatchBruteForce(t *testing.T) {
	const rows, maxBins = maxBruteForceRows + 100, 16
	for i, m := range metrictest.Metrics {
		// Clusters of decreasing size.
		random := num.NewRand(uint64(i))
		x, centres := metrictest.GenerateRows(random, rows, 6, 1<<20), metrictest.GenerateRows(random, 5, 6, 1<<20)
		for row := range rows {
			for j, centre := range centres.Row(random.IntN(1 + random.IntN(centres.Rows))) {
				x.Set(row, j, 0.94*centre+0.06*x.At(row, j))
			}
		}
		s := metrictest.NewSpace(t, m, x)
		actual := sortByLowestRow(new(buildTree(parallel.Workers{}, s, Cell{Rows: s.Rows()}, maxBins)).cutClusters(maxBins))
		for c := range actual {
			actual[c] = slices.Sorted(slices.Values(actual[c]))
		}
		if expected := computeReferenceClusters(metrictest.ComputeDistanceMatrix(s), s.Rows(), maxBins); len(expected) < 2 || !slices.EqualFunc(actual, expected, slices.Equal) {
			t.Errorf("%s: %d clusters differ from the expected %d", m, len(actual), len(expected))
		}
	}
}
