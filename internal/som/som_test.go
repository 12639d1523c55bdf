package som

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/internal/metric/metrictest"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

func TestErrorsMatchKohonen(t *testing.T) {
	var reference struct {
		Cases []struct {
			Name               string
			Worst, Topographic float64 // the largest errors over ten seeds
		}
	}
	content, err := os.ReadFile("testdata/kohonen.json")
	if err != nil || json.Unmarshal(content, &reference) != nil || len(reference.Cases) != 3 {
		t.Fatal("cannot read the reference: ", err)
	}
	x := metrictest.ReadColumns(t, "../../testdata/pbcseq_labs.csv", "log_bili", "albumin", "log_ast", "log_protime", "age_at_visit")
	for _, c := range reference.Cases {
		g := Grid{8, 8, strings.HasSuffix(c.Name, "hexagonal")}
		trainer, train := NewTrainer(x, g, num.NewRand(1)), (*Trainer).TrainBatch
		if strings.Contains(c.Name, "online") {
			train = (*Trainer).TrainOnline
		}
		if err := train(trainer, parallel.Workers{}, 100); err != nil {
			t.Fatal(err)
		}
		p, _ := AssignUnits(parallel.Workers{}, trainer.Codes, x)
		quantization, topographic := num.Mean(p.Distance), p.TopographicError(g)
		t.Logf("%s: errors %.3f and %.3f", c.Name, quantization, topographic)
		// k-means alone would pass on quantization error, so the topographic error is compared too.
		if quantization > 1.1*c.Worst || topographic > 1.1*c.Topographic {
			t.Errorf("%s: the reference errors are at most %.3f and %.3f", c.Name, c.Worst, c.Topographic)
		}
	}
}

func TestNeighbors(t *testing.T) {
	for hexagonal, expected := range map[bool][]int{false: {0, 1, 2, 4, 6, 8, 9, 10}, true: {1, 2, 4, 6, 9, 10}} {
		var actual []int
		for g, unit := (Grid{4, 3, hexagonal}), 0; unit < g.UnitCount(); unit++ {
			if unit != 5 && g.AreAdjacent(5, unit) {
				actual = append(actual, unit)
			}
		}
		if !slices.Equal(actual, expected) {
			t.Errorf("hexagonal %v: unit 5 has neighbors %v, expected %v", hexagonal, actual, expected)
		}
	}
}

func TestAssignUnits(t *testing.T) {
	codes := &num.Matrix{Rows: 3, Cols: 1, Data: []float64{10, 14, 30}}
	p, _ := AssignUnits(parallel.Workers{}, codes, &num.Matrix{Rows: 3, Cols: 1, Data: []float64{0, 12, 27}})
	if !slices.Equal(p.Best, []int32{0, 0, 2}) || !slices.Equal(p.Second, []int32{1, 1, 1}) || !slices.Equal(p.Distance, []float64{10, 2, 3}) {
		t.Errorf("got %+v", p)
	}
	if actual := ComputeCodeDistances(codes).Data; !slices.Equal(actual, []float64{0, 4, 20, 4, 0, 16, 20, 16, 0}) {
		t.Errorf("the distances are %v", actual)
	}
}
