package silhouette

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

func mustComputeWidths(t rapid.TB, m metric.Metric, x *num.Matrix, labels []int32) Widths {
	space, err := metric.NewSpace(m, x, nil)
	if err != nil {
		t.Fatal(err)
	}
	widths, err := ComputeWidths(parallel.Workers{}, space, labels)
	if err != nil {
		t.Fatal(err)
	}
	return widths
}

func TestMatchesCluster(t *testing.T) {
	content, err := os.ReadFile("testdata/cluster.json")
	if err != nil {
		t.Fatal(err)
	}
	var reference struct {
		Cases []struct {
			Name             string
			X                num.Matrix
			Labels, Neighbor []int32
			Width            []float64
		}
	}
	if err := json.Unmarshal(content, &reference); err != nil || len(reference.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, c := range reference.Cases {
		actual := mustComputeWidths(t, metric.Euclidean, &c.X, c.Labels)
		for i, expected := range c.Width {
			if math.Abs(actual.Width[i]-expected) > 1e-10 || actual.Neighbor[i] != c.Neighbor[i] {
				t.Fatalf("%s, row %d: width %v with neighbor %d, expected %v with neighbor %d", c.Name, i, actual.Width[i], actual.Neighbor[i], expected, c.Neighbor[i])
			}
		}
	}
}

// Integer coordinates under the Manhattan metric have exact sums and many ties.
func TestMatchesTheDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := num.NewRand(rapid.Uint64().Draw(t, "seed"))
		n, groups := rapid.IntRange(2, 1200).Draw(t, "rows"), rapid.IntRange(2, 12).Draw(t, "groups")
		x, labels := num.NewMatrix(n, 1), make([]int32, n)
		for i := range n {
			x.Data[i], labels[i] = float64(r.IntN(6)), int32(r.IntN(groups))
		}
		labels[0], labels[1] = 0, int32(groups-1)
		actual, i := mustComputeWidths(t, metric.Manhattan, x, labels), r.IntN(n)

		sums, sizes := make([]float64, groups), make([]float64, groups)
		for j, label := range labels {
			sums[label] += math.Abs(x.Data[i] - x.Data[j])
			sizes[label]++
		}
		a, b, neighbor, expected := sums[labels[i]]/(sizes[labels[i]]-1), math.Inf(1), int32(0), 0.0
		for g := range int32(groups) {
			if g != labels[i] && sums[g]/sizes[g] < b {
				b, neighbor = sums[g]/sizes[g], g
			}
		}
		if sizes[labels[i]] > 1 && max(a, b) > 0 {
			expected = (b - a) / max(a, b)
		}
		if actual.Width[i] != expected || actual.Neighbor[i] != neighbor {
			t.Fatalf("row %d: width %v with neighbor %d, expected %v with neighbor %d", i, actual.Width[i], actual.Neighbor[i], expected, neighbor)
		}
	})
}
