package pmm

import (
	"math"
	"sort"

	"github.com/phenoloom/phenoloom/internal/design"
	"github.com/phenoloom/phenoloom/internal/num"
)

// maxStoredDonors bounds the size of a model independently of the row count.
const maxStoredDonors = 2000

// A Model is the final state of a chain. It imputes new rows one at a time.
// It has an equation for every column, since new rows may be missing values in any column.
type Model struct {
	Donors     int        `json:"donors"`
	Iterations int        `json:"iterations"`
	Variables  []Variable `json:"variables"`
}

// A Variable is the fitted model of one column.
type Variable struct {
	design.Coding
	Equation Equation `json:"equation"`
	// WarmUp replaces Equation in the first half of the iterations, if the other columns determine this one.
	WarmUp *Equation `json:"warm_up,omitempty"`
}

// An Equation is one posterior draw of a regression, and its donors.
type Equation struct {
	Coefficients []float64 `json:"coefficients"` // by term; they predict a dimensionless score
	Pool
	Values []float64 `json:"values"` // of the donors
}

// fitFinalModel fits v on the current imputed table.
func (c *chain) fitFinalModel(v *variable) (Variable, Fit, error) {
	fitted := Variable{Coding: v.Coding}
	r, _, err := c.fitVariable(v)
	if err != nil {
		return fitted, Fit{}, err
	}
	fit := r.summarizeFit(v, c.variables)
	if fitted.Equation, err = c.buildEquation(v, r); err != nil || !r.isDeterministic() {
		return fitted, fit, err
	}
	if err := r.refitWithoutProxies(); err != nil {
		return fitted, fit, err
	}
	warmUp, err := c.buildEquation(v, r)
	fitted.WarmUp = &warmUp
	return fitted, fit, err
}

// buildEquation draws coefficients and stores all donors, or maxStoredDonors of them at evenly spaced ranks.
func (c *chain) buildEquation(v *variable, r *regression) (Equation, error) {
	if err := c.predict(c.predictions, r.estimateCoefficients()); err != nil {
		return Equation{}, err
	}
	all := c.rankDonors(v)
	n := min(len(v.observedRows), maxStoredDonors)
	e := Equation{
		Coefficients: r.drawCoefficients(c.rng),
		Predictions:  make([]float64, n), Seed: all.Seed,
		Values: make([]float64, n),
	}
	for i := range n {
		rank := (2*i + 1) * len(v.observedRows) / (2 * n)
		e.Predictions[i], e.Values[i] = all.Predictions[rank], v.values[c.donorRows[rank]]
	}
	return e, nil
}

// ImputeRow replaces the NaNs in values, which has one element per column, by running the chain on
// that row alone with the equations and donors held fixed.
func (m *Model) ImputeRow(values []float64, rng *num.Rand) {
	terms := make([]float64, m.Variables[len(m.Variables)-1].End())
	terms[0] = 1
	var missingColumns []int
	for j := range m.Variables {
		v := &m.Variables[j]
		if math.IsNaN(values[j]) {
			missingColumns, values[j] = append(missingColumns, j), v.Equation.Values[rng.IntN(len(v.Equation.Values))]
		}
		v.WriteTerms(terms, values[j])
	}
	for iteration := range m.Iterations {
		for _, j := range missingColumns {
			v := &m.Variables[j]
			e := &v.Equation
			if v.WarmUp != nil && isWarmUp(iteration, m.Iterations) {
				e = v.WarmUp
			}
			prediction := num.Dot(terms, e.Coefficients)
			insertionIndex := sort.SearchFloat64s(e.Predictions, prediction)
			values[j] = e.Values[e.sampleDonor(prediction, insertionIndex, m.Donors, rng)]
			v.WriteTerms(terms, values[j])
		}
	}
}
