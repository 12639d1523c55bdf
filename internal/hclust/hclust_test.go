package hclust

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/metric/metrictest"
)

func TestMatchesR(t *testing.T) {
	var reference struct {
		Cases []struct {
			Name   string
			Height []float64
			Merge  [][2]int32 // -i is point i, and +j the cluster of merge j, from 1
			Cut    []int32
		}
	}
	content, err := os.ReadFile("testdata/hclust.json")
	if err != nil || json.Unmarshal(content, &reference) != nil || len(reference.Cases) != 7 {
		t.Fatal("cannot read the reference: ", err)
	}
	labs := metrictest.ReadColumns(t, "../../testdata/pbc_labs.csv", "log_bili", "albumin", "log_copper", "log_ast")
	visits, _ := metrictest.LoadVisits(t)
	spaces := map[string]*metric.Space{
		"euclidean": metrictest.NewSpace(t, metric.Euclidean, labs),
		"cosine":    metrictest.NewSpace(t, metric.Cosine, visits.Slice(0, 200)),
	}
	for _, c := range reference.Cases {
		space, linkage, _ := strings.Cut(strings.TrimSuffix(c.Name, ".D2"), "_")
		d := New(metrictest.ComputeDistanceMatrix(spaces[space]), Linkage(linkage))
		firstPoint := func(id int32) int32 {
			if id < 0 {
				return -id - 1
			}
			return d[id-1].A
		}
		for i, expected := range c.Merge {
			a, b := firstPoint(expected[0]), firstPoint(expected[1])
			if m := d[i]; m.A != min(a, b) || m.B != max(a, b) || math.Abs(m.Height-c.Height[i]) > 1e-10 {
				t.Fatalf("%s: merge %d is %v, expected %d and %d at %v", c.Name, i, m, a, b, c.Height[i])
			}
		}
		for i, cluster := range d.Cut(4) {
			if cluster+1 != c.Cut[i] {
				t.Fatalf("%s: point %d is in cluster %d, expected %d", c.Name, i, cluster+1, c.Cut[i])
			}
		}
	}
}

func TestCutReturnsKClustersWithTies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, x := metrictest.DrawRows(t, 30)
		d := New(metrictest.ComputeDistanceMatrix(metrictest.NewSpace(t, m, x)), rapid.SampledFrom([]Linkage{Single, Complete, Average, Ward}).Draw(t, "linkage"))
		for k := 1; k <= x.Rows; k++ {
			if actual := slices.Max(d.Cut(k)) + 1; int(actual) != k {
				t.Fatalf("a cut into %d gave %d clusters", k, actual)
			}
		}
	})
}
