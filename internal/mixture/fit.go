package mixture

import (
	"cmp"
	"errors"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// ErrTooFewRows is returned when there are more components than distinct rows.
var ErrTooFewRows = errors.New("there are fewer distinct rows than components")

// Options are the parameters of Fit.
type Options struct {
	Components    int
	Covariance    Covariance
	Restarts      int
	MaxIterations int     // maximum EM iterations per start
	Tolerance     float64 // EM converges when the log likelihood gain per row is below this
}

// A Result is a fitted mixture.
type Result struct {
	Mixture
	Loglik     float64
	Iterations int
	Converged  bool
	// Degenerate is set if a component has collapsed. The likelihood then reflects the floor, not the data.
	Degenerate bool
}

// firstRoundIterations is the number of iterations after which the worse half of the starts is dropped.
// It doubles in each later round.
const firstRoundIterations = 4

// Fit returns the best mixture from several starts, with its components by descending weight.
// x must have no constant column. The result is degenerate only if every start is.
func Fit(w parallel.Workers, r *num.Rand, x *num.Matrix, o Options) (*Result, error) {
	p, err := newProblem(w, x, o.Covariance)
	if err != nil {
		return nil, err
	}
	const attempts = 3
	spaces := p.buildSeedingSpaces(x)
	var best *emRun
	for attempt := 0; attempt < attempts && (best == nil || best.degenerate); attempt++ {
		runs := make([]*emRun, o.Restarts)
		err := forEachParallel(w, len(runs), func(i int) (err error) {
			start := attempt*o.Restarts + i
			labels := spaces[start%len(spaces)].seedLabels(r.Split(uint64(start)), o.Components)
			if labels == nil {
				if labels = spaces[0].seedLabels(r.Split(uint64(start)), o.Components); labels == nil {
					return ErrTooFewRows
				}
			}
			runs[i], err = p.newEMRun(p.sumByLabel(labels, o.Components))
			return err
		})
		if err == nil {
			best, err = p.runSuccessiveHalving(runs, o)
		}
		if err != nil {
			return nil, err
		}
	}
	if best, err = p.runSplitMerge(x, best, o); err != nil {
		return nil, err
	}
	result := p.buildResult(best)
	result.sortByWeight()
	return result, nil
}

func forEachParallel(w parallel.Workers, n int, process func(i int) error) error {
	errs := make([]error, n)
	if err := w.For(n, 1, func(i, _ int) { errs[i] = process(i) }); err != nil {
		return err
	}
	return cmp.Or(errs...)
}

// runSuccessiveHalving drops the worse half of runs after each round, and iterates the best to
// convergence. If that run degenerates, the next best is used.
func (p *problem) runSuccessiveHalving(runs []*emRun, o Options) (*emRun, error) {
	for activeCount, steps := len(runs), firstRoundIterations; activeCount > 1; activeCount, steps = (activeCount+1)/2, 2*steps {
		err := forEachParallel(p.workers, activeCount, func(i int) error { return p.iterateEM(runs[i], min(steps, o.MaxIterations), o.Tolerance) })
		if err != nil {
			return nil, err
		}
		slices.SortStableFunc(runs[:activeCount], compareRuns)
	}
	for _, c := range runs {
		if c != runs[0] && c.degenerate {
			continue
		}
		if err := p.iterateEM(c, o.MaxIterations, o.Tolerance); err != nil || !c.degenerate {
			return c, err
		}
	}
	return runs[0], nil
}

func compareRuns(a, b *emRun) int {
	switch {
	case a.degenerate == b.degenerate:
		return cmp.Compare(b.loglik, a.loglik)
	case a.degenerate:
		return 1
	}
	return -1
}

func (p *problem) buildResult(c *emRun) *Result {
	r := &Result{Mixture: p.Mixture, Loglik: c.loglik, Iterations: c.steps, Converged: c.converged, Degenerate: c.degenerate}
	r.Components = c.components
	return r
}

// BIC returns 2·loglik − parameters·log(rows), of which larger is better.
func (r *Result) BIC(rows int) float64 {
	return float64(2*r.Loglik) - float64(float64(r.Covariance.ParameterCount(len(r.Components), len(r.Center)))*num.Log(float64(rows)))
}
