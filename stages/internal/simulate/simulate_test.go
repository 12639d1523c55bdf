package simulate

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func TestEveryKindReturnsDeclaredColumns(t *testing.T) {
	listed := slices.Sorted(slices.Values(contract.Lookup(Stage.Params, "kind").Constraints.OneOf))
	if defined := slices.Sorted(maps.Keys(generators)); !slices.Equal(listed, defined) {
		t.Fatalf("the oneof tag lists %v, but the generators are %v", listed, defined)
	}
	for name, k := range generators {
		r, err := (&Simulate{Kind: name, Subjects: new(40)}).Run(stagetest.NewEnv(t))
		if err != nil {
			t.Fatal(name, err)
		}
		var columns []string
		for _, c := range r.Cohort.Columns {
			columns = append(columns, c.Name)
		}
		if !slices.Equal(columns, k.columns) || r.Cohort.Validate() != nil {
			t.Errorf("%s returns columns %v (%v), but declares %v", name, columns, r.Cohort.Validate(), k.columns)
		}
	}
}

func TestTrajectoriesMatchModel(t *testing.T) {
	r, err := (&Simulate{Kind: "trajectories", Subjects: new(20_000)}).Run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	state, x := r.Cohort.Column("state").Codes, r.Cohort.Column("X").Values
	steps := num.NewMatrix(5, 5)
	var noise []float64
	for _, rows := range r.Cohort.GroupBySubject() {
		if state[rows[0]] != 0 {
			t.Fatalf("row %d starts a series in state %d", rows[0], state[rows[0]]+1)
		}
		for _, i := range rows[1:] {
			steps.Row(int(state[i-1]))[state[i]]++
			noise = append(noise, x[i]-(stateX[state[i]]+x[i-1])/2)
		}
	}
	for from, probabilities := range stateTransitions {
		for to, expected := range probabilities {
			if actual := steps.At(from, to) / num.Sum(steps.Row(from)); math.Abs(actual-expected) > 0.01 || (expected == 0 && actual > 0) {
				t.Errorf("from %d to %d: proportion %v, expected %v", from+1, to+1, actual, expected)
			}
		}
	}
	if mean, sd := num.Mean(noise), math.Sqrt(num.Variance(noise)); math.Abs(mean) > 0.005 || math.Abs(sd-0.5) > 0.005 {
		t.Errorf("the noise has mean %v and SD %v, expected 0 and 0.5", mean, sd)
	}
}

func TestAdmissionsMatchPublishedCounts(t *testing.T) {
	for wave, expected := range []struct {
		rows    int
		missing float64
	}{{6099, 0.36}, {996, 0.43}, {1011, 0.42}} {
		r, err := (&Simulate{Kind: "admissions", Wave: wave}).Run(stagetest.NewEnv(t))
		if err != nil {
			t.Fatal(err)
		}
		maxMissing := 0.0
		for _, feature := range r.Cohort.Columns[:28] {
			observed := slices.DeleteFunc(slices.Clone(feature.Values), math.IsNaN)
			maxMissing = max(maxMissing, 1-float64(len(observed))/float64(r.Rows))
		}
		if r.Rows != expected.rows || math.Abs(maxMissing-expected.missing) > 3*math.Sqrt(0.25/float64(r.Rows)) {
			t.Errorf("wave %d has %d rows and up to %.3f missing, expected %v", wave, r.Rows, maxMissing, expected)
		}
	}
}

func TestAdmissionsMatchTrueParameters(t *testing.T) {
	r, err := (&Simulate{Kind: "admissions", Wave: 2, Subjects: new(20_000)}).Run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	died := make([][]float64, r.Truth.Len)
	for i, group := range r.Cohort.Column("subgroup").Codes {
		died[group] = append(died[group], r.Cohort.Column("died").Values[i])
	}
	for group, outcomes := range died {
		n, proportion, risk := float64(len(outcomes)), r.Truth.Column("share").Values[group], r.Truth.Column("risk").Values[group]
		if math.Abs(n/20_000-proportion) > 0.01 || math.Abs(num.Mean(outcomes)-risk) > 4*math.Sqrt(risk*(1-risk)/n) {
			t.Errorf("subgroup %d has %v subjects with a risk of %v, expected a proportion of %v and a risk of %v", group+1, n, num.Mean(outcomes), proportion, risk)
		}
	}
}
