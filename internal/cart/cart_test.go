package cart

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

var defaultOptions = Options{MaxDepth: 3, MinLeafSize: 20, FoldCount: 10}

// simulateRows labels a row 1 if its age is at least 65, and otherwise 2 if its ward is 1, or else 0.
// A fraction noise of the labels is random. The third feature is irrelevant, and sometimes missing.
func simulateRows(seed uint64, noise, precision float64) (columns []Column, labels []int32) {
	random := num.NewRand(seed)
	columns = []Column{{}, {IsCategorical: true}, {}}
	for range 600 {
		age, ward, marker := math.Round((60+15*random.Normal())*precision)/precision, random.IntN(3), random.Normal()
		label := 0
		switch {
		case random.Float64() < noise:
			label = random.IntN(3)
		case age >= 65:
			label = 1
		case ward == 1:
			label = 2
		}
		if random.Float64() < 0.2 {
			marker = math.NaN()
		}
		for j, v := range []float64{age, float64(ward), marker} {
			columns[j].Values = append(columns[j].Values, v)
		}
		labels = append(labels, int32(label))
	}
	return columns, labels
}

func mustFit(t interface{ Fatal(...any) }, columns []Column, labels []int32, options Options) *Result {
	result, err := Fit(parallel.Workers{}, num.NewRand(1), columns, labels, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestFitRecoversPlantedRule(t *testing.T) {
	for seed := range uint64(20) {
		columns, labels := simulateRows(seed, 0.1, 1)
		root := mustFit(t, columns, labels, defaultOptions).Root
		if len(root.ListLeaves()) != 3 || root.Split.Feature != 0 || root.Split.Value != 64.5 || root.Yes.Split.Feature != 1 || root.Yes.Split.Value != 1 {
			t.Errorf("seed %d: %d leaves, with the root %+v", seed, len(root.ListLeaves()), root.Split)
		}
	}
}

func TestHeldOutAgreementIsNearChanceOnRandomLabels(t *testing.T) {
	const seedCount = 20
	agreement := 0.0
	for seed := range uint64(seedCount) {
		columns, labels := simulateRows(seed, 1, 1)
		for row, predicted := range mustFit(t, columns, labels, defaultOptions).HeldOutPredictions {
			if predicted == labels[row] {
				agreement += 1 / float64(seedCount*len(labels))
			}
		}
	}
	// The largest of three equally likely classes has 35.3% of 600 rows on average.
	if agreement < 0.32 || agreement > 0.38 {
		t.Errorf("mean held-out agreement = %g", agreement)
	}
}

func TestTreeHoldsNoTrainingValueAndIgnoresRowOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		precision := rapid.SampledFrom([]float64{0.1, 1, 2, 10, 1000}).Draw(t, "precision")
		columns, labels := simulateRows(rapid.Uint64().Draw(t, "seed"), 0.2, precision)
		options := Options{MaxDepth: 4, MinLeafSize: rapid.IntRange(1, 150).Draw(t, "minLeafSize"), FoldCount: 2}
		root, sizes := mustFit(t, columns, labels, options).Root, map[*Node]int{}
		for row := range labels {
			sizes[root.FindLeaf(columns, int32(row))]++
		}
		for pending := []*Node{root}; len(pending) > 0; pending = pending[1:] {
			switch node := pending[0]; {
			case node.Split == nil && sizes[node] < options.MinLeafSize:
				t.Fatalf("a leaf has %d rows", sizes[node])
			case node.Split == nil:
			case !columns[node.Split.Feature].IsCategorical && slices.Contains(columns[node.Split.Feature].Values, node.Split.Value):
				t.Fatalf("threshold %g is a training value", node.Split.Value)
			default:
				pending = append(pending, node.Yes, node.No)
			}
		}
		for _, column := range columns {
			slices.Reverse(column.Values)
		}
		if slices.Reverse(labels); !reflect.DeepEqual(root, mustFit(t, columns, labels, options).Root) {
			t.Fatal("the tree depends on the order of the rows")
		}
	})
}
