// Package hmm fits hidden Markov models whose emissions are Gaussian vector autoregressions.
//
// In state k an observation is a constant, plus a linear function of the Lags observations before it,
// plus Gaussian noise with a full covariance; all three are specific to k. With no lags this is the
// Gaussian HMM. The first observations of a series have fewer lags available, and each lag count has
// its own regressions, so the likelihood covers every observation for any lag order.
//
// Starting points and the prior assume that each variable has mean 0 and variance 1.
package hmm

import "slices"

// A Model is a hidden Markov model. States are counted from 0.
type Model struct {
	Start      []float64   `json:"start"`
	Transition [][]float64 `json:"transition"` // by source state, then destination state
	// Emissions are indexed by the number of available lags, from 0 to LagOrder, and then by state.
	Emissions [][]Emission `json:"emissions"`
}

// StateCount returns the number of states.
func (m *Model) StateCount() int { return len(m.Start) }

// LagOrder returns how many earlier observations an emission depends on.
func (m *Model) LagOrder() int { return len(m.Emissions) - 1 }

// ParameterCount returns the number of free parameters.
func (m *Model) ParameterCount() int {
	k, d := m.StateCount(), len(m.Emissions[0][0].Whitening)
	count := k - 1 + k*(k-1)
	for lagCount := range m.Emissions {
		count += k * (d*(1+lagCount*d) + d*(d+1)/2)
	}
	return count
}

// PermuteStates returns an equivalent model whose state i is state order[i] of m.
func (m *Model) PermuteStates(order []int) *Model {
	out := &Model{Start: permuteSlice(m.Start, order)}
	for _, row := range permuteSlice(m.Transition, order) {
		out.Transition = append(out.Transition, permuteSlice(row, order))
	}
	for _, emissions := range m.Emissions {
		out.Emissions = append(out.Emissions, permuteSlice(emissions, order))
	}
	return out
}

func permuteSlice[T any](items []T, order []int) []T {
	out := slices.Clone(items)
	for i, from := range order {
		out[i] = items[from]
	}
	return out
}
