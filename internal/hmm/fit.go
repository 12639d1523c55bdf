package hmm

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// Options are the settings of a fit.
type Options struct {
	States, Restarts int
	// MaxIterations is the maximum number of EM iterations per restart.
	MaxIterations int
	// Tolerance ends EM once a step changes the log likelihood by less than this for each observation.
	Tolerance float64
	// VarianceFloor is the minimum residual variance. It must be positive to bound the likelihood.
	VarianceFloor float64
}

// A Run is EM from one starting point.
type Run struct {
	Model *Model
	// LogLiks has the log likelihood before each step and after the last, which is that of Model.
	LogLiks   []float64
	Converged bool
	// DegenerateStateCount is the number of states with fewer observations than terms. Such a state
	// interpolates its observations and inflates the likelihood.
	DegenerateStateCount int
}

// LogLik returns the log likelihood of the run's model.
func (r *Run) LogLik() float64 { return r.LogLiks[len(r.LogLiks)-1] }

// Fit runs EM from several random initializations and returns all runs and the index of the best: the
// first with the maximum likelihood among those with the minimum DegenerateStateCount.
func Fit(w parallel.Workers, s *Series, r *num.Rand, o Options) (runs []Run, best int, err error) {
	runs = make([]Run, o.Restarts)
	points := num.NewTiles(s.x, s.rows)
	// The only possible error in the loop body is cancellation, which For also returns.
	err = w.For(len(runs), 1, func(i, _ int) {
		if start, err := s.initializeModel(w, s.seedLabels(points, r.Split(uint64(i)), o.States), o); err == nil {
			runs[i], _ = s.runEM(w, start, o)
		}
	})
	if err != nil {
		return nil, 0, err
	}
	for i := range runs {
		if a, b := &runs[i], &runs[best]; a.DegenerateStateCount < b.DegenerateStateCount || a.DegenerateStateCount == b.DegenerateStateCount && a.LogLik() > b.LogLik() {
			best = i
		}
	}
	return runs, best, nil
}

// runEM runs EM from the initial model m.
func (s *Series) runEM(w parallel.Workers, m *Model, o Options) (Run, error) {
	run := Run{Model: m}
	for step := 0; ; step++ {
		n, err := s.runEStep(w, run.Model)
		if err != nil {
			return Run{}, err
		}
		run.Converged = step > 0 && math.Abs(n.loglik-run.LogLik()) < o.Tolerance*float64(len(s.rows))
		run.LogLiks = append(run.LogLiks, n.loglik)
		if run.Converged || step == o.MaxIterations {
			for _, moments := range n.moments[s.lags] {
				if moments.At(0, 0) < float64(moments.Cols) {
					run.DegenerateStateCount++
				}
			}
			return run, nil
		}
		run.Model = s.runMStep(run.Model, n, o.VarianceFloor)
	}
}

// seedLabels assigns each step to the nearest of k centers drawn by k-means++ seeding
// (Arthur and Vassilvitskii 2007).
func (s *Series) seedLabels(points *num.Tiles, r *num.Rand, k int) []int32 {
	n := len(s.rows)
	labels, nearest := make([]int32, n), slices.Repeat([]float64{math.Inf(1)}, n)
	squares := make([]float64, (n+num.TileWidth-1)/num.TileWidth*num.TileWidth)
	center := r.IntN(n)
	for label := range k {
		points.SquaredDifferences(squares, s.x.Row(int(s.rows[center])), 0)
		for i, square := range squares[:n] {
			if square < nearest[i] {
				nearest[i], labels[i] = square, int32(label)
			}
		}
		center = r.SampleWeighted(nearest)
	}
	return labels
}

// initializeModel estimates a model from hard state labels. Start and transition counts get a
// pseudocount of 1, because EM cannot raise a probability of zero.
func (s *Series) initializeModel(w parallel.Workers, labels []int32, o Options) (*Model, error) {
	k := o.States
	ones := slices.Repeat([]float64{1}, k)
	uniform := &Model{Start: ones, Transition: slices.Repeat([][]float64{ones}, k)}
	n, err := s.accumulateStatistics(w, uniform, func(l *lattice, c *chunk, n *sufficientStatistics) {
		clear(l.cells)
		states, step := labels[c.first:], 0
		for _, length := range c.lengths {
			for t := range length {
				l.cells[step*k+int(states[step])] = 1
				if t > 0 {
					n.transitionWeights[int(states[step-1])*k+int(states[step])]++
				}
				step++
			}
		}
	})
	if err != nil {
		return nil, err
	}
	num.Axpy(1, ones, n.starts)
	num.Axpy(1, slices.Concat(uniform.Transition...), n.transitionWeights)
	return s.runMStep(uniform, n, o.VarianceFloor), nil
}
