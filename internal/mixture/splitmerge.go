package mixture

import (
	"cmp"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// EM has local optima with two components on one cluster and one component on two. A split-and-merge
// move merges two components and splits a third (after Ueda et al. 2000), and is accepted if the
// likelihood increases.
const (
	splitSteps             = 8 // EM iterations on a component's rows, to evaluate a split
	trialSteps             = 7 // EM iterations on all rows, to evaluate a move
	maxConsecutiveFailures = 3 // rejected moves after which the search ends
	minSplitRows           = 4 // per dimension
)

// A split is a component's sufficient statistics divided in two, and the log likelihood gain on its rows.
type split struct {
	sums *num.Matrix
	gain float64
}

// runSplitMerge improves a converged run until maxConsecutiveFailures moves are rejected.
func (p *problem) runSplitMerge(x *num.Matrix, best *emRun, o Options) (*emRun, error) {
	k := len(best.components)
	if k < 3 || best.degenerate {
		return best, nil
	}
	splits, stale := make([]split, k), make([]int, k)
	for c := range stale {
		stale[c] = c
	}
	var rejected [][2]int
	for failed := 0; failed < maxConsecutiveFailures; {
		if err := p.findSplits(x, best, splits, stale); err != nil {
			return nil, err
		}
		c := slices.Index(splits, slices.MaxFunc(splits, func(a, b split) int { return cmp.Compare(a.gain, b.gain) }))
		pair, found := p.findCheapestMerge(best.sums, c, rejected)
		if !found || splits[c].gain <= 0 {
			break
		}
		trial, err := p.newEMRun(applySplitMerge(best.sums, pair, c, splits[c].sums))
		if err == nil {
			err = p.iterateEM(trial, min(trialSteps, o.MaxIterations), o.Tolerance)
		}
		if err != nil {
			return nil, err
		}
		if trial.degenerate || trial.loglik <= best.loglik+float64(o.Tolerance*float64(p.rows)) || best.steps+trial.steps > o.MaxIterations {
			// Either the merge or the split may be the cause, so the next attempts change them alternately.
			if failed, stale = failed+1, nil; failed%2 == 1 {
				rejected = append(rejected, pair)
			} else {
				rejected, splits[c].gain = nil, 0
			}
			continue
		}
		trial.steps += best.steps
		best, failed, rejected, stale = trial, 0, nil, []int{pair[0], pair[1], c}
	}
	return best, p.iterateEM(best, o.MaxIterations, o.Tolerance)
}

// applySplitMerge returns sums with pair merged into pair[0], and component c split between c and pair[1].
func applySplitMerge(sums *num.Matrix, pair [2]int, c int, halves *num.Matrix) *num.Matrix {
	next := &num.Matrix{Rows: sums.Rows, Cols: sums.Cols, Data: slices.Clone(sums.Data)}
	num.Axpy(1, sums.Row(pair[1]), next.Row(pair[0]))
	for half, k := range []int{c, pair[1]} {
		clear(next.Row(k))
		num.Axpy(sums.At(c, 0)/(halves.At(0, 0)+halves.At(1, 0)), halves.Row(half), next.Row(k))
	}
	return next
}

// findSplits fits two components to the rows of each component in stale.
func (p *problem) findSplits(x *num.Matrix, best *emRun, splits []split, stale []int) error {
	if len(stale) == 0 {
		return nil
	}
	labels, _, err := classifyBlocks(p.workers, p.Covariance, best.components, p.rows, func(lo, _ int) block { return p.blocks[lo/blockRows] })
	if err != nil {
		return err
	}
	return forEachParallel(p.workers, len(stale), func(i int) (err error) {
		subset := &num.Matrix{Cols: x.Cols}
		for row, label := range labels {
			if int(label) == stale[i] {
				subset.Rows, subset.Data = subset.Rows+1, append(subset.Data, x.Row(row)...)
			}
		}
		if splits[stale[i]] = (split{}); subset.Rows >= minSplitRows*(p.dims+1) {
			splits[stale[i]], err = p.findBestSplit(subset)
		}
		return err
	})
}

// findBestSplit starts from bisections along the first and last principal axes of x.
func (p *problem) findBestSplit(x *num.Matrix) (best split, err error) {
	subset := &problem{Mixture: p.Mixture, workers: p.workers}
	if err := subset.loadFeatures(x); err != nil {
		return best, err
	}
	labels := make([]int32, x.Rows)
	unsplit, err := subset.runEMStep(subset.sumByLabel(labels, 1))
	if err != nil {
		return best, err
	}
	center := unsplit.components[0]
	_, axes, err := num.EigenSym(&num.Matrix{Rows: p.dims, Cols: p.dims, Data: center.Covariance})
	if err != nil {
		return best, err
	}
	for _, axis := range slices.Compact([]int{0, p.dims - 1}) {
		for i := range labels {
			projection := 0.0
			for a, v := range axes.Row(axis) {
				projection += float64(v * (subset.blocks[i/blockRows].At(1+a, i%blockRows) - center.Mean[a]))
			}
			labels[i] = int32(math.Float64bits(projection) >> 63)
		}
		halves, err := subset.newEMRun(subset.sumByLabel(labels, 2))
		if err == nil {
			err = subset.iterateEM(halves, splitSteps, 0)
		}
		if err != nil {
			return best, err
		}
		if gain := halves.loglik - unsplit.loglik; gain > best.gain && !halves.degenerate {
			best = split{halves.sums, gain}
		}
	}
	return best, nil
}

// findCheapestMerge returns the pair, excluding component c, with the minimum cost bound of Runnalls (2007).
func (p *problem) findCheapestMerge(sums *num.Matrix, c int, rejected [][2]int) (pair [2]int, found bool) {
	costs, merged := make([]float64, sums.Rows), make([]float64, sums.Cols)
	for k := range costs {
		costs[k] = p.computeMergeCost(sums.Row(k))
	}
	minLoss := math.Inf(1)
	for a := range sums.Rows {
		for b := range a {
			if a == c || b == c || slices.Contains(rejected, [2]int{a, b}) {
				continue
			}
			copy(merged, sums.Row(a))
			num.Axpy(1, sums.Row(b), merged)
			if loss := p.computeMergeCost(merged) - costs[a] - costs[b]; loss < minLoss {
				pair, minLoss, found = [2]int{a, b}, loss, true
			}
		}
	}
	return pair, found
}

// computeMergeCost returns a component's size times half the log determinant of its covariance, or NaN if that is singular.
func (p *problem) computeMergeCost(sums []float64) float64 {
	factor, err := num.NewCholesky(&num.Matrix{Rows: p.dims, Cols: p.dims, Data: p.estimateComponent(sums, sums[0]).Covariance})
	if err != nil {
		return math.NaN()
	}
	return float64(sums[0] * computeHalfLogDet(factor))
}
