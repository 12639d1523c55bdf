package dynamics

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/simulate"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func runStage[R any](t *testing.T, seed uint64, stage func(*stages.Env) (R, error)) R {
	t.Helper()
	env := stagetest.NewEnv(t)
	env.Seed = seed
	r, err := stage(env)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func simulateCohort(t *testing.T, seed uint64, subjects *int) *simulate.Result {
	return runStage(t, seed, (&simulate.Simulate{Kind: "trajectories", Subjects: subjects}).Run)
}

func newARHMM(cohort *data.Table) *ARHMM {
	s := stagetest.New[ARHMM](ARHMMStage)
	s.Data, s.Columns, s.Time = cohort, stages.Features{"X", "Y"}, "time"
	return s
}

func TestARHMMRecoversTheSimulation(t *testing.T) {
	seeds := uint64(4)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		sim := simulateCohort(t, seed, nil)
		s := newARHMM(sim.Cohort)
		s.Order = "state"
		r := runStage(t, seed+1000, s.Run)
		for i := range 25 {
			from, to := i/5+1, i%5+1
			actual, expected := r.Transition[fmt.Sprintf("from%d_to%d", from, to)], sim.Truth.Column(fmt.Sprint("to_", to)).Values[from-1]
			if math.Abs(actual-expected) > 0.05 {
				t.Errorf("seed %d: from %d to %d is %.3f, expected %v", seed, from, to, actual, expected)
			}
		}
		for i := range r.Emissions.Len {
			name, term := r.Emissions.Column("column").At(i).Text, r.Emissions.Column("term").At(i).Text
			center := sim.Truth.Column(name).Values[r.Emissions.Column("state").Codes[i]]
			expected, tolerance := map[string]float64{"intercept": center / 2, "sd": 0.5, "lag1." + name: 0.5}[term], 0.12
			if term == "intercept" {
				tolerance = 0.25
			}
			if actual := r.Emissions.Column("value").Values[i]; math.Abs(actual-expected) > tolerance {
				t.Errorf("seed %d: %s of %s is %.3f, expected %v", seed, term, name, actual, expected)
			}
		}
	}
}

func TestARHMMOfOneStateIsANormalDistribution(t *testing.T) {
	s := newARHMM(simulateCohort(t, 1, new(30)).Cohort)
	s.Columns, s.States, s.Lags = stages.Features{"Y"}, 1, 0
	r, y := runStage(t, 1, s.Run), s.Data.Column("Y").Values
	n := float64(len(y))
	expected := -n / 2 * (math.Log(2*math.Pi*num.Variance(y)*(n-1)/n) + 1)
	if math.Abs(r.Loglik-expected) > 1e-8 || math.Abs(*r.BIC-(2*expected-2*math.Log(n))) > 1e-8 {
		t.Errorf("loglik is %v and bic %v, expected a loglik of %v with 2 parameters", r.Loglik, *r.BIC, expected)
	}
	if actual := r.Means.Column("mean").Values; math.Abs(actual[0]-num.Mean(y)) > 1e-12 || actual[1] != 7 {
		t.Errorf("the means are %v, expected %v and 7", actual, num.Mean(y))
	}
}

func TestARHMMDecodingIsIndependentOfBatchAndRowOrder(t *testing.T) {
	s := newARHMM(simulateCohort(t, 1, new(100)).Cohort)
	s.Restarts = 2
	r := runStage(t, 1, s.Run)
	rows := slices.Clone(s.Data.GroupBySubject()[41])
	slices.Reverse(rows)
	single := runStage(t, 0, func(env *stages.Env) (*data.Table, error) { return r.Model.Apply(env, s.Data.Take(rows)) })
	for _, c := range r.States.Take(rows).Columns {
		if actual, expected := stagetest.FormatCells(single.Column(c.Name)), stagetest.FormatCells(c); !slices.Equal(actual, expected) {
			t.Errorf("%s is %v alone, and %v in the cohort", c.Name, actual, expected)
		}
	}
	if start := r.Occupancy.Column("start").Values; start[0] < 0.9 {
		t.Errorf("state 1 should be the earliest, but the initial probabilities are %v", start)
	}
}

func TestARHMMFlagsStatesThatAreNeverVisited(t *testing.T) {
	s := newARHMM(simulateCohort(t, 1, new(30)).Cohort)
	flags := make([]bool, s.Data.Len)
	for i, y := range s.Data.Column("Y").Values {
		flags[i] = y > 3
	}
	s.Data.Columns = append(s.Data.Columns, data.Booleans("high", flags))
	s.Columns, s.States, s.Lags = stages.Features{"high"}, 3, 0
	r := runStage(t, 1, s.Run)
	if actual := r.Transitions.Column("estimated").Values; !slices.Equal(actual, []float64{1, 1, 1, 1, 1, 1, 0, 0, 0}) || r.BIC != nil {
		t.Errorf("two values should leave the last of three states flagged, and no bic; estimated is %v", actual)
	}
	if sum := num.Sum(r.Transitions.Column("probability").Values[6:]); math.Abs(sum-1) > 1e-5 {
		t.Errorf("the transition probabilities of the empty state sum to %v", sum)
	}
}

func TestARHMMAveragesOverTheStepsOfPseudoSeries(t *testing.T) {
	cohort := stagetest.ParseTable(t, `
X,Y,kind
0.1,0.3,a
0.2,0.1,a
0.4,0.2,b
9.1,9.3,b
9.4,9.2,
9.3,9.5,b
5,5,a`, "")
	s := newARHMM(cohort)
	s.Time, s.States, s.Lags, s.Describe = "", 2, 0, stages.Columns{"kind"}
	s.Series = &Series{Rows: cohort.Rows, Paths: [][]int32{{0, 1, 2, 3, 4, 5}, {0, 1, 5, 4}, {0, 2, 3}}}
	r := runStage(t, 1, s.Run)
	for expected, c := range map[string]*data.Column{
		"1 1 1 2 2 2 ":    r.States.Column("state"),
		"3 3 3 3 3 2 3 2": r.Means.Column("subjects"),
		"1→2":             r.Paths.Column("path"),
	} {
		if actual := strings.Join(stagetest.FormatCells(c), " "); actual != expected {
			t.Errorf("%s is %q, expected %q", c.Name, actual, expected)
		}
	}
	if proportion := r.Means.Column("mean").Values[4]; math.Abs(proportion-5.0/7) > 1e-9 || math.Abs(r.Transition["from1_to2"]-3.0/7) > 1e-9 || r.UnusedRows != 1 {
		t.Errorf("kind=a has proportion %v in state 1, with transitions %v and %d unused rows", proportion, r.Transition, r.UnusedRows)
	}
}
