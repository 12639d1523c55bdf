package simulate

import (
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// trajectories is the autoregressive hidden Markov model of Dagliati et al. (2020), section 3.4.
// Among the ways to split its 7,500 observations, series of 10 to 15 visits maximize the time in
// states 2 and 3: about 550 transitions from each.
var trajectories = generator{
	subjects: 500, visits: 15,
	columns:  []string{"time", "X", "Y", "state"},
	outcomes: []string{"state"},
	draw:     (*Simulate).drawTrajectories,
	present:  (*Simulate).presentTrajectories,
}

// stateTransitions is the paper's Table 4.
var stateTransitions = [][]float64{
	{0.8, 0.05, 0.05, 0.05, 0.05},
	{0.1, 0.8, 0, 0.1, 0},
	{0.1, 0, 0.8, 0, 0.1},
	{0, 0, 0, 1, 0},
	{0, 0, 0, 0, 1},
}

// The paper does not report the emissions. These means arrange its two branches, 1-2-4 and 1-3-5, in a V shape.
var (
	stateX = []float64{0, -2.5, 2.5, -5, 5}
	stateY = []float64{0, 3, 3, 6, 6}
)

const (
	arCoefficient = 0.5 // the AR(1) coefficient of the deviation from the state's mean
	innovationSD  = 0.5 // the standard deviation of the innovation
)

func (s *Simulate) drawTrajectories(env *stages.Env) (*Result, error) {
	const subjectsPerChunk = 256
	visits, streams := *s.Visits, env.Rand()
	n := visits * *s.Subjects
	subjectIndices, times, states := make([]int32, n), make([]int32, n), make([]int32, n)
	xs, ys := make([]float64, n), make([]float64, n)
	err := env.Workers.For(*s.Subjects, subjectsPerChunk, func(lo, hi int) {
		for subject := lo; subject < hi; subject++ {
			r := streams.Split(uint64(subject))
			state, x, y := 0, stateX[0], stateY[0]
			for visit := range visits {
				x, y = drawNextValue(r, x, stateX[state]), drawNextValue(r, y, stateY[state])
				i := subject*visits + visit
				subjectIndices[i], times[i], states[i], xs[i], ys[i] = int32(subject), int32(visit), int32(state), x, y
				state = r.SampleWeighted(stateTransitions[state])
			}
		}
	})
	cohort := data.NewSubjectTable(s.buildSubjectColumn(subjectIndices), data.Integers("time", times),
		data.Numbers("X", xs), data.Numbers("Y", ys), data.Categories("state", states, data.NumberedLevels(len(stateX))))
	return &Result{Cohort: cohort, Truth: buildStateTruth()}, err
}

// drawNextValue returns a variable's value at the next visit.
func drawNextValue(r *num.Rand, last, center float64) float64 {
	return center + float64(arCoefficient*(last-center)) + float64(innovationSD*r.Normal())
}

// buildStateTruth returns one row per state: its mean, and its transition probability to each state.
func buildStateTruth() *data.Table {
	names := data.NumberedLevels(len(stateX))
	truth := data.NewTable(data.Texts("state", names), data.Numbers("X", stateX), data.Numbers("Y", stateY))
	for to, name := range names {
		probabilities := make([]float64, len(names))
		for from := range probabilities {
			probabilities[from] = stateTransitions[from][to]
		}
		truth.Columns = append(truth.Columns, data.Numbers("to_"+name, probabilities))
	}
	return truth
}

func (s *Simulate) presentTrajectories(r *Result) figure.Section {
	state := r.Cohort.Column("state")
	x, y := r.Cohort.Column("X"), r.Cohort.Column("Y")
	return figure.Section{
		Method: figure.Textf("We simulated %v observations of %v subjects from an autoregressive hidden Markov model with "+
			"five states and two observed variables, using the transition probabilities of Dagliati et al. (2020).",
			figure.NewCount(r.Rows), figure.NewCount(r.Subjects)),
		Citations: []string{figure.Dagliati2020},
		Tables:    []figure.Table{buildTransitionTable()},
		Figures: []figure.Figure{{
			Name: "variables", Title: "Simulated variables in each hidden state", Legend: "State",
			Caption: figure.NewText("Boxes show the median and quartiles, and whiskers the 5th and 95th percentiles."),
			Panels: []figure.Panel{buildBoxPanel(x, state), buildBoxPanel(y, state), {
				X: figure.Axis{Label: "X"}, Y: figure.Axis{Label: "Y"},
				Layers: []figure.Layer{figure.Scatter{X: x.Values, Y: y.Values, Group: state.Codes, Levels: state.Levels}},
			}},
		}, {
			Name: "states", Title: "Hidden states in the simulated data", Panels: []figure.Panel{buildBarPanel(state)},
		}},
	}
}

func buildTransitionTable() figure.Table {
	t := figure.Table{Name: "transitions", Title: "True state transition matrix", Header: []figure.Text{figure.NewText("From")}}
	for from, probabilities := range stateTransitions {
		name := figure.Textf("State %d", from+1)
		row := []figure.Text{name}
		for _, probability := range probabilities {
			row = append(row, figure.Textf("%v", probability))
		}
		t.Header, t.Rows = append(t.Header, name), append(t.Rows, row)
	}
	return t
}

func buildBoxPanel(c, state *data.Column) figure.Panel {
	return figure.Panel{
		X: figure.Axis{Label: "Hidden state", Levels: state.Levels}, Y: figure.Axis{Label: c.Name},
		Layers: []figure.Layer{figure.SummarizeBoxes(c.Values, state.Codes, len(state.Levels))},
	}
}

func buildBarPanel(state *data.Column) figure.Panel {
	bars := figure.Bars{Values: make([]float64, len(state.Levels)), Support: make([]int, len(state.Levels))}
	for _, code := range state.Codes {
		bars.Values[code]++
		bars.Support[code]++
	}
	return figure.Panel{
		X: figure.Axis{Label: "Hidden state", Levels: state.Levels}, Y: figure.Axis{Label: "Observations", IntegerTicks: true},
		Layers: []figure.Layer{bars},
	}
}
