package cumulant_test

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/cumulant"
	"github.com/phenoloom/phenoloom/internal/itemset"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// buildFamily returns every combination of variables that occurs in a row. A variable has one bit per row.
func buildFamily(t rapid.TB, variables []uint, rows int) ([]itemset.Set, *cumulant.Family) {
	rowsByItem := make([][]int32, len(variables))
	for i, v := range variables {
		for row := range int32(rows) {
			if v>>row&1 == 1 {
				rowsByItem[i] = append(rowsByItem[i], row)
			}
		}
	}
	sets, err := itemset.Mine(parallel.Workers{}, rowsByItem, rows, itemset.Options{MaxOrder: 16, MinCount: 1, MaxSets: 1e6, MaxMembers: 1e9})
	if err != nil {
		t.Fatal(err)
	}
	return sets, cumulant.NewFamily(sets, rows)
}

// computeByPartitions computes a cumulant of standardized variables from its definition.
func computeByPartitions(variables []uint, rows int) float64 {
	moment := func(block []uint) (sum float64) {
		n := float64(rows)
		for row := range rows {
			product := 1.0
			for _, v := range block {
				mean := float64(bits.OnesCount(v)) / n
				product *= (float64(v>>row&1) - mean) / math.Sqrt(mean*(1-mean)*n/(n-1))
			}
			sum += product
		}
		return sum / n
	}
	var sum func(remaining []uint, blocks [][]uint) float64
	sum = func(remaining []uint, blocks [][]uint) (total float64) {
		if len(remaining) == 0 {
			total = moment(blocks[0])
			for b := 1; b < len(blocks); b++ {
				total *= -float64(b) * moment(blocks[b])
			}
			return total
		}
		for b := range blocks {
			joined := slices.Clone(blocks)
			joined[b] = append(slices.Clip(joined[b]), remaining[0])
			total += sum(remaining[1:], joined)
		}
		return total + sum(remaining[1:], append(slices.Clip(blocks), remaining[:1]))
	}
	return sum(variables, nil)
}

func TestCumulantsFollowThePartitionFormulaToOrderSix(t *testing.T) {
	const rows = 20
	// The first row contains every variable and the last none, so all 63 sets exist.
	variable := rapid.Map(rapid.UintMax(1<<(rows-1)-1), func(v uint) uint { return v | 1 })
	rapid.Check(t, func(t *rapid.T) {
		variables := rapid.SliceOfN(variable, 6, 6).Draw(t, "variables")
		sets, f := buildFamily(t, variables, rows)
		if len(sets) != 63 {
			t.Fatalf("there are %d sets", len(sets))
		}
		for i, actual := range f.ComputeCumulants() {
			var selected []uint
			for _, item := range sets[i].Items {
				selected = append(selected, variables[item])
			}
			if expected := computeByPartitions(selected, rows); math.Abs(actual-expected) > 1e-10*max(1, math.Abs(expected)) {
				t.Fatalf("the cumulant of %v is %v, expected %v", sets[i].Items, actual, expected)
			}
		}
	})
}

// enumeratePermutations returns the cumulant under every permutation of variables[from:].
func enumeratePermutations(variables []uint, rows, from int) (cumulants []float64) {
	if from == len(variables) {
		return []float64{computeByPartitions(variables, rows)}
	}
	variables = slices.Clone(variables)
	for v := range uint(1) << rows {
		if bits.OnesCount(v) == bits.OnesCount(variables[from]) {
			variables[from] = v
			cumulants = append(cumulants, enumeratePermutations(variables, rows, from+1)...)
		}
	}
	return cumulants
}

var smallCases = []struct {
	rows      int
	variables []uint
}{
	{8, []uint{0b111, 0b1111}},
	{7, []uint{0b11, 0b111, 0b10011}},
	{6, []uint{0b1, 0b11, 0b111, 0b101}},
	{5, []uint{0b11, 0b1, 0b111, 0b101, 0b1111}},
	{3, []uint{0b11, 0b1, 0b11, 0b101, 0b1, 0b1}},
}

func TestNullStandardDeviationMatchesEnumeration(t *testing.T) {
	for _, c := range smallCases {
		all := enumeratePermutations(c.variables, c.rows, 1)
		actual, expected := cumulant.NullStandardDeviation(len(c.variables), c.rows), math.Sqrt(num.Dot(all, all)/float64(len(all)))
		if math.Abs(num.Mean(all)) > 1e-12 || math.Abs(actual-expected) > 1e-12 {
			t.Errorf("order %d: got %v, expected %v about the mean %v", len(c.variables), actual, expected, num.Mean(all))
		}
	}
}

func TestNullStandardDeviationTendsToInverseSqrtN(t *testing.T) {
	for order := 2; order <= 16; order++ {
		if actual := cumulant.NullStandardDeviation(order, 1e8); math.Abs(actual*1e4-1) > 1e-3 {
			t.Errorf("order %d: got %v", order, actual)
		}
	}
}

func TestPValuesApproachExactPValues(t *testing.T) {
	const permutationCount = 10_000
	for _, c := range smallCases {
		all, observed := enumeratePermutations(c.variables, c.rows, 1), math.Abs(computeByPartitions(c.variables, c.rows))
		expected := 0.0
		for _, k := range all {
			if math.Abs(k) >= observed-1e-12 {
				expected += 1 / float64(len(all))
			}
		}
		_, f := buildFamily(t, c.variables, c.rows)
		p, err := f.ComputePValues(parallel.Workers{}, num.NewRand(1), permutationCount)
		if err != nil {
			t.Fatal(err)
		}
		if actual := p[len(p)-1]; p[0] != 1 || math.Abs(actual-expected) > 4*math.Sqrt(math.Abs(expected*(1-expected))/permutationCount)+1.0/permutationCount {
			t.Errorf("order %d: got %v, expected %v; a single variable has %v", len(c.variables), actual, expected, p[0])
		}
	}
}
