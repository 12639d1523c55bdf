package dynamics

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/hmm"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// ARHMMStage defines the stage arhmm.
var ARHMMStage = stages.Define(stages.Info{
	Name: "arhmm", Version: 1, AssignsLabels: true,
	Summary: "Fits an autoregressive hidden Markov model to each subject's visits, or to pseudo time series.",
}, (*ARHMM).Run)

// ARHMM fits a hidden Markov model.
type ARHMM struct {
	Cohort
	Series      *Series       `key:"series" doc:"The series of a pts step; by default each subject's visits are one series." optional:"true" rows:"data"`
	States      int           `key:"states" doc:"The number of hidden states." default:"5" min:"1" max:"30"`
	Lags        int           `key:"lags" doc:"The autoregressive order: how many earlier observations predict the next. 0 is a Gaussian hidden Markov model." default:"1" min:"0" max:"5"`
	Restarts    int           `key:"restarts" doc:"The number of random initializations; the fit with the highest likelihood is kept." default:"10" min:"1" max:"1000"`
	Iterations  int           `key:"iterations" doc:"The maximum number of EM iterations per initialization." default:"500" min:"1" max:"100000"`
	Tolerance   float64       `key:"tolerance" doc:"EM stops when the log likelihood per observation changes by less than this value." default:"1e-6" min:"0"`
	MinVariance float64       `key:"min_variance" doc:"The minimum noise variance of a feature within a state, as a fraction of its overall variance." default:"0.001" min:"1e-8" below:"1"`
	Order       stages.Column `key:"order" doc:"States are numbered by ascending mean of this column; by default, of the position in the series." optional:"true" of:"-"`
}

// ARHMMResult is the outputs and metrics of [ARHMM].
type ARHMMResult struct {
	States      *data.Table  `key:"states" doc:"Each row's state and its posterior probability; missing for a row in no series." rows:"data" columns:"state probability"`
	Model       *MarkovModel `key:"model" doc:"The fitted model, for apply."`
	Transitions *data.Table  `key:"transitions" doc:"The transition probability from each state to each, and whether it was estimated from data." columns:"from to probability estimated" aggregate:"true"`
	Means       *data.Table  `key:"means" doc:"The expected value in each state of the features, the time and the columns to describe." columns:"column state mean subjects" aggregate:"true"`
	Occupancy   *data.Table  `key:"occupancy" doc:"Each state's initial probability, its fraction of the observations, and the subjects observed in it." columns:"state start share subjects" aggregate:"true" finding:"true"`
	Paths       *data.Table  `key:"paths" doc:"The most frequent state paths, with consecutive repeats merged, and the number of series with each." columns:"path series" aggregate:"true"`
	Emissions   *data.Table  `key:"emissions" doc:"Each state's regression of each feature on the lagged features, and the standard deviation of its noise, in the features' units." columns:"state column term value"`
	Starts      *data.Table  `key:"starts" doc:"The result of EM from each random initialization." columns:"restart loglik iterations converged starved best" aggregate:"true" uncounted:"restart iterations starved"`
	Steps       *data.Table  `key:"steps" doc:"With pseudo time series, the Viterbi state at each step of each." columns:"series position row state"`

	Loglik       float64            `key:"loglik" doc:"The log likelihood of all observations." likelihood:"true"`
	BIC          *float64           `key:"bic" doc:"2 loglik - parameters × log(observations): larger is better. Absent if a state has too few observations." likelihood:"true"`
	Parameters   int                `key:"parameters" doc:"The number of free parameters." uncounted:"true"`
	Converged    bool               `key:"converged" doc:"Whether the best initialization converged."`
	SeriesCount  int                `key:"series" doc:"The number of series."`
	Observations int                `key:"observations" doc:"The number of observations in the series."`
	UnusedRows   int                `key:"unused_rows" doc:"Rows in no series."`
	Transition   map[string]float64 `key:"transition" doc:"The transition matrix, as transition.from1_to2 and so on."`
}

// Random implements [stages.Randomizer].
func (*ARHMM) Random() bool { return true }

var errNoSeries = errors.New("the rows have no subject, so they form no series; " +
	"name the subject column in the step that reads them, or set series to the output of a pts step")

// Check implements [stages.Checker].
func (s *ARHMM) Check(c *stages.Check) {
	s.checkCohort(c)
	declareVisitColumns(c, "order", string(s.Order))
	if s.Time != "" && c.Input("visits") == nil {
		addModelInputs(c, string(s.Time))
	}
	switch in := c.Input("data"); {
	case c.Input("series") != nil && s.Until != nil:
		c.Errorf("until", "until applies only to observed series, not to pseudo time series; filter the rows before the pts step")
	case c.Input("series") == nil && in.Origin != "" && in.Subject == "":
		c.Errorf("data", "%v", errNoSeries)
	}
	if c.Input("series") == nil || c.Input("data").HasDuplicateSubjects {
		c.SetLookAhead(s.getHorizon())
	}
}

// Memory implements [stages.Sizer].
func (s *ARHMM) Memory() (bytes int64, advice string) {
	steps, terms := s.Data.Len, int64(1+(s.Lags+1)*len(s.Columns))
	if s.Series != nil {
		steps = 0
		for _, path := range s.Series.Paths {
			steps += len(path)
		}
	}
	const liveMomentSets = 32 // sets of moments in memory at once, over all cores and restarts
	moments := int64(s.States*(s.Lags+1)) * terms * terms
	return 8 * (int64(steps)*(3*terms+3*int64(s.States)) + (liveMomentSets+int64(s.Restarts))*moments), "use fewer features, lags or states"
}

// minObservedCount is the minimum expected count at which a state or transition counts as observed.
const minObservedCount = 0.5

// A markovFit is the selected model and its decoding of the training series.
type markovFit struct {
	*hmm.Decoding
	model     *MarkovModel
	sequences [][]int32
	rows      []int32 // of each step
	runs      []hmm.Run
	best      int
}

// Run fits the model.
func (s *ARHMM) Run(env *stages.Env) (*ARHMMResult, error) {
	visits, err := alignVisits(s.Data, s.Visits)
	if err != nil {
		return nil, err
	}
	x, names, err := s.readFeatures(env)
	if err != nil {
		return nil, err
	}
	described, err := s.selectDescribedColumns(visits, names)
	if err != nil {
		return nil, err
	}
	f := &markovFit{model: s.newModel(x, names)}
	if f.sequences, err = s.buildSequences(env, visits); err != nil {
		return nil, err
	}
	series := f.model.buildSeries(x, f.sequences, s.Lags)
	f.rows = series.Rows()
	if err := s.checkSampleSize(f.sequences, len(names)); err != nil {
		return nil, err
	}
	for _, name := range names {
		env.RecordObservationDigest(s.Data.Column(name).Take(f.rows).Values)
	}
	if err := s.fitModel(env, f, series, visits); err != nil {
		return nil, err
	}
	s.emitWarnings(env, f)
	return s.buildResult(env, f, described), nil
}

// buildSequences returns each series, as row indices in data.
func (s *ARHMM) buildSequences(env *stages.Env, visits *data.Table) ([][]int32, error) {
	if s.Series == nil {
		return buildObservedSeries(env, visits, string(s.Time), s.Until)
	}
	positions, unmatched := s.Series.LocateAll(&s.Data.Rows)
	if unmatched != "" {
		return nil, fmt.Errorf("data is missing %s from which the series were drawn; use the same rows in both steps", unmatched)
	}
	sequences := make([][]int32, len(s.Series.Paths))
	for i, path := range s.Series.Paths {
		for _, row := range path {
			sequences[i] = append(sequences[i], positions[row])
		}
	}
	return sequences, nil
}

// checkSampleSize rejects series with too few observations to estimate the model.
func (s *ARHMM) checkSampleSize(sequences [][]int32, features int) error {
	usable := 0
	for _, rows := range sequences {
		usable += max(0, len(rows)-max(s.Lags, 1))
	}
	if required := s.States * (1 + (s.Lags+1)*features); usable < required {
		return stages.FitErrorf("%d observations have enough preceding observations in their series, and this model requires at least %v; "+
			"lower states or lags, or with one row per subject set series to the output of a pts step", usable, float64(required))
	}
	return nil
}

// fitModel keeps the best restart, and sorts its states.
func (s *ARHMM) fitModel(env *stages.Env, f *markovFit, series *hmm.Series, visits *data.Table) (err error) {
	f.runs, f.best, err = hmm.Fit(env.Workers, series, env.Rand(), hmm.Options{
		States: s.States, Restarts: s.Restarts, MaxIterations: s.Iterations, Tolerance: s.Tolerance, VarianceFloor: s.MinVariance,
	})
	if err != nil {
		return err
	}
	best := f.runs[f.best].Model
	if f.Decoding, err = best.Decode(env.Workers, series); err != nil {
		return err
	}
	f.model.HMM = best.PermuteStates(f.sortStates(s.computeSortKeys(f, visits)))
	f.Decoding, err = f.model.HMM.Decode(env.Workers, series)
	return err
}

// computeSortKeys returns, for each step, the value by which states are numbered.
func (s *ARHMM) computeSortKeys(f *markovFit, visits *data.Table) []float64 {
	if s.Order != "" {
		c := visits.Column(string(s.Order)).Take(f.rows)
		if c.Kind.IsDictionaryEncoded() {
			return column.CodesToFloats(c.Codes)
		}
		return c.Values
	}
	var positions []float64
	for _, rows := range f.sequences {
		for position := range rows {
			positions = append(positions, float64(position))
		}
	}
	return positions
}

// sortStates returns the states by ascending expected value of sortKeys.
// Unvisited states, and those without a value, come last.
func (f *markovFit) sortStates(sortKeys []float64) []int {
	steps, means := geometry.MakeIndexRange[int32](len(f.rows)), make([]float64, f.Posteriors.Cols)
	for state := range means {
		m := rowGroup{rows: steps, weights: copyMatrixColumn(f.Posteriors, state)}
		if means[state] = m.computeMean(sortKeys); math.IsNaN(means[state]) || num.Sum(m.weights) < minObservedCount {
			means[state] = math.Inf(1)
		}
	}
	order := geometry.MakeIndexRange[int](len(means))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(means[a], means[b]) })
	return order
}

func copyMatrixColumn(m *num.Matrix, j int) []float64 {
	values := make([]float64, m.Rows)
	for i := range values {
		values[i] = m.At(i, j)
	}
	return values
}
