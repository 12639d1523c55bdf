package dynamics

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// buildResult returns the tables and metrics of a fit.
func (s *ARHMM) buildResult(env *stages.Env, f *markovFit, described []*data.Column) *ARHMMResult {
	all, states, run := &s.Data.Rows, f.buildStateGroups(), &f.runs[f.best]
	r := &ARHMMResult{
		Model: f.model, Emissions: f.model.buildEmissionsTable(), Occupancy: f.buildOccupancyTable(all, states),
		Means: buildMeansTable(all, described, f.newStateColumn(), states), Paths: f.buildPathTable(), Starts: f.buildRestartTable(),
		Loglik: f.unscaleLogLik(f.LogLik), Parameters: f.model.HMM.ParameterCount(), Converged: run.Converged,
		SeriesCount: len(f.sequences), Observations: len(f.rows), UnusedRows: len(findEqual(geometry.CountByCode(f.rows, all.Len), 0)),
	}
	r.Transitions, r.Transition = f.buildTransitionTable(env)
	if run.DegenerateStateCount == 0 {
		r.BIC = new(float64(2*r.Loglik) - float64(float64(r.Parameters)*num.Log(float64(r.Observations))))
	}
	if s.Series == nil {
		r.States = assignViterbiStates(all, f.rows, f.Decoding)
		return r
	}
	r.States, r.Steps = assignPosteriorStates(all, f.rows, f.Decoding), buildStepTable(all, f.sequences)
	r.Steps.Columns = append(r.Steps.Columns, geometry.NewNumberedCategory("state", f.Path, s.States))
	return r
}

// unscaleLogLik converts a log likelihood of the standardized features to that of the original features.
func (f *markovFit) unscaleLogLik(loglik float64) float64 {
	for _, scale := range f.model.Scale {
		loglik -= float64(float64(len(f.rows)) * num.Log(scale))
	}
	return loglik
}

func (f *markovFit) newStateColumn() *data.Column {
	return geometry.NewNumberedCategory("state", geometry.MakeIndexRange[int32](f.TransitionCounts.Rows), f.TransitionCounts.Rows)
}

// buildStateGroups weights every step by its posterior in each state, and assigns it by the Viterbi path.
func (f *markovFit) buildStateGroups() []rowGroup {
	states := make([]rowGroup, f.TransitionCounts.Rows)
	for state := range states {
		states[state] = rowGroup{rows: f.rows, weights: copyMatrixColumn(f.Posteriors, state)}
	}
	for step, state := range f.Path {
		states[state].assigned = append(states[state].assigned, f.rows[step])
	}
	return states
}

func (f *markovFit) buildOccupancyTable(all *data.Rows, states []rowGroup) *data.Table {
	fractions, subjects := make([]float64, len(states)), make([]int, len(states))
	for i, state := range states {
		fractions[i], subjects[i] = num.Sum(state.weights)/float64(len(f.rows)), countSubjects(all, state.assigned)
	}
	return data.NewTable(f.newStateColumn(), data.Numbers("start", zeroSmallProbabilities(f.model.HMM.Start)), data.Numbers("share", fractions), data.Integers("subjects", subjects))
}

// zeroSmallProbabilities returns a copy in which values below 1e-6, which EM was converging to zero, are zero.
func zeroSmallProbabilities(probabilities []float64) []float64 {
	probabilities = slices.Clone(probabilities)
	for i, probability := range probabilities {
		if probability < 1e-6 {
			probabilities[i] = 0
		}
	}
	return probabilities
}

// isEstimated reports whether a transition from state was observed.
func (f *markovFit) isEstimated(state int) bool {
	return num.Sum(f.TransitionCounts.Row(state)) >= minObservedCount
}

func (f *markovFit) buildTransitionTable(env *stages.Env) (*data.Table, map[string]float64) {
	k, probabilities, metrics := f.TransitionCounts.Rows, zeroSmallProbabilities(slices.Concat(f.model.HMM.Transition...)), map[string]float64{}
	from, to, estimated := make([]int32, k*k), make([]int32, k*k), make([]bool, k*k)
	for i, probability := range probabilities {
		from[i], to[i], estimated[i] = int32(i/k), int32(i%k), f.isEstimated(i/k)
		key := fmt.Sprintf("from%d_to%d", i/k+1, i%k+1)
		metrics[key] = probability
		env.Rests("transition."+key, int(math.Round(num.Sum(f.TransitionCounts.Row(i/k)))))
	}
	return data.NewTable(geometry.NewNumberedCategory("from", from, k), geometry.NewNumberedCategory("to", to, k),
		data.Numbers("probability", probabilities), data.Booleans("estimated", estimated)), metrics
}

const pathSeparator = "→"

// buildPathTable counts the Viterbi paths, with consecutive repeats of a state merged.
func (f *markovFit) buildPathTable() *data.Table {
	const maxPaths = 20
	counts, rest := map[string]int{}, f.Path
	for _, rows := range f.sequences {
		var names []string
		for _, state := range slices.Compact(slices.Clone(rest[:len(rows)])) {
			names = append(names, strconv.Itoa(int(state)+1))
		}
		counts[strings.Join(names, pathSeparator)]++
		rest = rest[len(rows):]
	}
	paths := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	paths = paths[:min(maxPaths, len(paths))]
	series := make([]int, len(paths))
	for i, path := range paths {
		series[i] = counts[path]
	}
	return data.NewTable(data.Texts("path", paths), data.Integers("series", series))
}

func (f *markovFit) buildRestartTable() *data.Table {
	n := len(f.runs)
	logliks, steps, degenerateCounts, converged, best := make([]float64, n), make([]int, n), make([]int, n), make([]bool, n), make([]bool, n)
	for i, run := range f.runs {
		logliks[i], steps[i], degenerateCounts[i] = f.unscaleLogLik(run.LogLik()), len(run.LogLiks)-1, run.DegenerateStateCount
		converged[i], best[i] = run.Converged, i == f.best
	}
	return data.NewTable(geometry.NewOrdinalColumn("restart", n), data.Numbers("loglik", logliks), data.Integers("iterations", steps),
		data.Booleans("converged", converged), data.Integers("starved", degenerateCounts), data.Booleans("best", best))
}

func (s *ARHMM) emitWarnings(env *stages.Env, f *markovFit) {
	run := f.runs[f.best]
	if !run.Converged && s.Tolerance > 0 {
		env.Warnf("EM did not converge in %v iterations; raise iterations", float64(s.Iterations))
	}
	if run.DegenerateStateCount > 0 {
		env.Warnf("%v of the states have too few observations for their emissions, so bic is omitted; lower states or lags", float64(run.DegenerateStateCount))
	}
	var unobserved, floored []string
	for state, name := range data.NumberedLevels(s.States) {
		if !f.isEstimated(state) {
			unobserved = append(unobserved, name)
		}
	}
	if len(unobserved) > 0 {
		env.Warnf("no transition from state %s was observed, so that row of the transition matrix is not estimated", strings.Join(unobserved, " or "))
	}
	for j, name := range f.model.Columns {
		for _, emission := range f.model.HMM.Emissions[s.Lags] {
			if slices.Contains(emission.Floored, j) {
				floored = append(floored, strconv.Quote(name))
				break
			}
		}
	}
	if len(floored) > 0 {
		env.Warnf("the noise variance of %s is clamped to min_variance in some states, so it may dominate them; "+
			"list a feature that is binary, or constant within a subject, under describe instead", strings.Join(floored, ", "))
	}
}
