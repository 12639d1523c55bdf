package alignment

import (
	"errors"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// Effects holds the distribution of each subject's random level and slope about their cluster's curve. The two are
// independent and normal with mean zero, and the level is that at the subject's period Center.
type Effects struct {
	Center float64 `json:"center"`
	// Variances holds the variance of the level and of the slope per period, for each variable and then each cluster.
	Variances [][2]float64 `json:"variances"`
}

// ErrNotConverged is returned by [FitGroups] if EM does not converge.
var ErrNotConverged = errors.New("the curves did not converge")

// FitGroups fits the curves of given clusters by EM, with a random level and slope for each subject. It uses
// o.Clusters, Starts, Periods, EdgeWeight and Smoothing. Only the bands depend on r, and are omitted if it is nil. The result has no chains.
// It may return a [*ConstantVariableError] or [ErrNotConverged].
func FitGroups(w parallel.Workers, r *num.Rand, s *Series, clusters []int32, o Options) (*Result, *Effects, error) {
	const maxIterations, tolerancePerSubject = 1000, 2e-4
	o.Sigma, o.PriorSD = make([]float64, s.Variables), make([]float64, s.Variables)
	p, err := newPosterior(s, o)
	if err != nil {
		return nil, nil, err
	}
	g, previous := newGroupFit(p, s, clusters), math.Inf(-1)
	for iteration := range maxIterations {
		t, err := g.runEStep(w)
		if err != nil {
			return nil, nil, err
		}
		// Random effects absorb most of an error in a curve's level and slope, so these get a step of their own.
		if iteration%2 == 0 {
			if math.Abs(t.loglik-previous) < tolerancePerSubject*float64(len(clusters)) {
				return g.buildResult(r, t), g.Effects, nil
			}
			previous = t.loglik
			g.updateLines(t)
		} else {
			g.updateCurves(t)
		}
		if iteration > 0 { // the initial residuals include each cluster's mean
			g.updateVariances(t)
		}
	}
	return nil, nil, ErrNotConverged
}

// AssignStarts returns each subject's most probable start in the given cluster, and the log likelihood of their values.
func (m *Model) AssignStarts(w parallel.Workers, s *Series, clusters []int32, effects *Effects) (*Assignment, error) {
	g := &groupFit{Model: m, Effects: effects, series: s, clusters: clusters}
	a := &Assignment{Cluster: clusters, Start: make([]int32, len(clusters)), Loglik: make([]float64, len(clusters))}
	curves := g.extractCurves()
	return a, w.For(len(clusters), groupChunkSize, func(lo, hi int) {
		e := g.newStartEvaluator(curves)
		for i := lo; i < hi; i++ {
			a.Loglik[i] = e.evaluateSubject(i)
			a.Start[i] = int32(stridedArgmax(e.probabilities, 0, 1))
		}
	})
}

const groupChunkSize = 1024

// A groupFit is the state of EM, in the variables' original units.
type groupFit struct {
	*Model
	*Effects
	prior    *posterior
	series   *Series
	clusters []int32
}

func newGroupFit(p *posterior, s *Series, clusters []int32) *groupFit {
	g := &groupFit{Model: &Model{Shape: p.Shape, StartWeights: p.startWeights}, Effects: &Effects{}, prior: p, series: s, clusters: clusters}
	for _, period := range s.Period {
		g.Center += float64(period)
	}
	g.Center /= float64(len(s.Period))
	g.Weights = make([]float64, p.Clusters)
	for _, k := range clusters {
		g.Weights[k]++
	}
	normalizeWeights(g.Weights)
	for v, scale := range p.scale {
		g.Sigma = append(g.Sigma, scale/2)
		g.Mean = append(g.Mean, slices.Repeat([]float64{p.center[v]}, p.PointCount()*p.Clusters)...)
		g.Variances = append(g.Variances, slices.Repeat([][2]float64{{square(scale / 2), square(scale / float64(p.Periods))}}, p.Clusters)...)
	}
	return g
}

// extractCurves returns each curve as a contiguous slice, ordered like Variances.
func (g *groupFit) extractCurves() (curves [][]float64) {
	for v := range g.Variables {
		for k := range g.Clusters {
			curves = append(curves, extractCurve(g.Shape, g.Mean, v, k))
		}
	}
	return curves
}

// selectCurve returns the statistics of one curve, and its index in Variances.
func (g *groupFit) selectCurve(t groupStats, v, k int) (*curveStats, int) {
	return &t.curves[v*g.Clusters+k], v*g.Clusters + k
}

// updateLines adds to each curve the straight line that generalized least squares fits to its residuals.
func (g *groupFit) updateLines(t groupStats) {
	for v := range g.Variables {
		for k := range g.Clusters {
			c, _ := g.selectCurve(t, v, k)
			information := &num.Matrix{Rows: 2, Cols: 2, Data: []float64{c.sums[levelInformation], 0, c.sums[lineCrossInformation], c.sums[lineInformation]}}
			line := num.NewSemidefiniteCholesky(information, 1e-9).Solve([]float64{c.sums[levelScore], c.sums[lineScore]})
			for point := range g.PointCount() {
				g.Mean[g.CellIndex(v, point, k)] += line[0] + float64(line[1]*(float64(point)-g.Center))
			}
		}
	}
}

// sampleCurve returns a draw of a curve conditional on the expected starts and random effects, or the mode if r is nil.
// The prior is centred on the cluster's mean, so that it does not compete with the random levels.
func (g *groupFit) sampleCurve(t groupStats, v, k int, r *num.Rand) []float64 {
	c, _ := g.selectCurve(t, v, k)
	center, cells := g.prior.center[v], make([]cell, len(c.counts))
	if count := num.Sum(c.counts); count > 0 {
		center = num.Sum(c.values) / count
	}
	for point, count := range c.counts {
		cells[point] = cell{count, c.values[point] - float64(count*center)}
	}
	curve := newGaussianField(square(g.prior.scale[v]), g.prior.correlationLength()).sampleConditional(cells, square(g.Sigma[v]), r)
	for point := range curve {
		curve[point] += center
	}
	return curve
}

func (g *groupFit) updateCurves(t groupStats) {
	for v := range g.Variables {
		for k := range g.Clusters {
			g.storeCurve(g.Mean, v, k, g.sampleCurve(t, v, k, nil))
		}
	}
}

// updateVariances takes an EM step for the noise, and a multiplicative step for the random effects.
func (g *groupFit) updateVariances(t groupStats) {
	for v, scale := range g.prior.scale {
		squares := 0.0
		for k := range g.Clusters {
			c, index := g.selectCurve(t, v, k)
			squares += c.sums[noiseSquares]
			for j, ratio := range []float64{c.sums[levelScatter] / c.sums[levelInformation], c.sums[slopeScatter] / c.sums[slopeInformation]} {
				if ratio > 0 && !math.IsInf(ratio, 0) {
					g.Variances[index][j] *= math.Sqrt(ratio)
				}
			}
		}
		g.Sigma[v] = math.Sqrt((squares + float64(2*noiseScale*square(scale))) / (g.prior.counts[v] + 2*noiseShape))
	}
}

// buildResult adds approximate 95% bands. A point's variance is that given the starts and random effects, plus that of
// the mean random level and slope of the cluster's subjects.
func (g *groupFit) buildResult(r *num.Rand, t groupStats) *Result {
	const draws, quantile = 200, 1.959963984540054
	if r == nil {
		return &Result{Model: g.Model}
	}
	result := &Result{Model: g.Model, Lower: slices.Clone(g.Mean), Upper: slices.Clone(g.Mean)}
	g.SD = make([]float64, len(g.Mean))
	for v := range g.Variables {
		for k := range g.Clusters {
			mode, variances := g.sampleCurve(t, v, k, nil), make([]float64, g.PointCount())
			for range draws {
				for point, x := range g.sampleCurve(t, v, k, r) {
					variances[point] += square(x-mode[point]) / draws
				}
			}
			effects, size := g.Variances[v*g.Clusters+k], max(1, g.Weights[k]*float64(len(g.clusters)))
			for point, variance := range variances {
				i, offset := g.CellIndex(v, point, k), float64(point)-g.Center-float64(float64(g.Starts-1)/2)
				g.SD[i] = math.Sqrt(variance + (effects[0]+float64(effects[1]*square(offset)))/size)
				result.Lower[i] -= float64(quantile * g.SD[i])
				result.Upper[i] += float64(quantile * g.SD[i])
			}
		}
	}
	return result
}
