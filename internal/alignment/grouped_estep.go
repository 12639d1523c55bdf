package alignment

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// Indices of curveStats.sums. For a track with residuals r, covariance V and design Z = [1, period - Center], the
// score is ZᵀV⁻¹r and the information is ZᵀV⁻¹Z. For the line, the second column is start + period - Center.
const (
	levelScore = iota
	lineScore
	levelInformation
	slopeInformation
	lineCrossInformation
	lineInformation
	levelScatter // the squared score
	slopeScatter
	noiseSquares
	sumCount
)

// A curveStats holds the expected sufficient statistics of one curve.
type curveStats struct {
	counts, values []float64 // at each point; values are net of the random effects
	sums           [sumCount]float64
}

type groupStats struct {
	curves []curveStats
	loglik float64
}

func (t groupStats) add(other groupStats) groupStats {
	for i := range t.curves {
		num.Axpy(1, other.curves[i].counts, t.curves[i].counts)
		num.Axpy(1, other.curves[i].values, t.curves[i].values)
		num.Axpy(1, other.curves[i].sums[:], t.curves[i].sums[:])
	}
	t.loglik += other.loglik
	return t
}

func (g *groupFit) runEStep(w parallel.Workers) (groupStats, error) {
	curves := g.extractCurves()
	return parallel.Reduce(w, len(g.clusters), groupChunkSize, func(lo, hi int) groupStats {
		e, t := g.newStartEvaluator(curves), groupStats{curves: make([]curveStats, len(curves))}
		for i := range t.curves {
			t.curves[i].counts, t.curves[i].values = make([]float64, g.PointCount()), make([]float64, g.PointCount())
		}
		for i := lo; i < hi; i++ {
			t.loglik += e.evaluateSubject(i)
			for v := range g.Variables {
				c, _ := g.selectCurve(t, v, int(g.clusters[i]))
				e.accumulateTrack(c, i, v)
			}
		}
		return t
	}, groupStats.add)
}

// A symmetric2 is a symmetric 2 × 2 matrix.
type symmetric2 struct{ first, cross, second float64 }

func (a symmetric2) multiply(x, y float64) (float64, float64) {
	return float64(a.first*x) + float64(a.cross*y), float64(a.cross*x) + float64(a.second*y)
}

func dot2(a, b, x, y float64) float64 { return float64(a*x) + float64(b*y) }

// A trackStats holds one track's residuals about the curve at each start, with the matrices that do not depend on the start.
type trackStats struct {
	sums, moments, squares []float64  // Σ r, Σ (period - Center)·r and Σ r²
	gram, shrinkage        symmetric2 // ZᵀZ, and (ZᵀZ + σ²D⁻¹)⁻¹
}

// A startEvaluator computes one subject's posterior over the starts. It is not safe for concurrent use.
type startEvaluator struct {
	*groupFit
	curves                       [][]float64
	tracks                       []trackStats
	logWeights, probabilities    []float64
	weightedLevel, weightedSlope []float64 // the random effects at each start, times its probability
}

func (g *groupFit) newStartEvaluator(curves [][]float64) *startEvaluator {
	allocate := func() []float64 { return make([]float64, g.Starts) }
	e := &startEvaluator{groupFit: g, curves: curves, probabilities: allocate(), weightedLevel: allocate(), weightedSlope: allocate()}
	e.logWeights = computeLogPriors([]float64{1}, g.StartWeights)
	for range g.Variables {
		e.tracks = append(e.tracks, trackStats{sums: allocate(), moments: allocate(), squares: allocate()})
	}
	return e
}

// evaluateSubject sets e.probabilities and e.tracks, and returns the log likelihood.
func (e *startEvaluator) evaluateSubject(subject int) (loglik float64) {
	copy(e.probabilities, e.logWeights)
	for v := range e.tracks {
		loglik += e.evaluateTrack(subject, v)
	}
	maxScore := slices.Max(e.probabilities)
	for m, score := range e.probabilities {
		e.probabilities[m] = max(score-maxScore, -300) // far smaller weights would be subnormal, which is slow
	}
	num.ExpSlice(e.probabilities, e.probabilities)
	loglik += maxScore + num.Log(num.Sum(e.probabilities))
	normalizeWeights(e.probabilities)
	return loglik
}

// evaluateTrack adds the exponent of a track's density at each start to e.probabilities, and returns the log of its constant factor.
func (e *startEvaluator) evaluateTrack(subject, v int) float64 {
	t, index, variance := &e.tracks[v], v*e.Clusters+int(e.clusters[subject]), square(e.Sigma[v])
	periods, values := e.series.Track(subject, v)
	sums, moments, squares := t.sums, t.moments[:len(t.sums)], t.squares[:len(t.sums)]
	clear(sums)
	clear(moments)
	clear(squares)
	t.gram = symmetric2{first: float64(len(periods))}
	for j, period := range periods {
		time, value := float64(period)-e.Center, values[j]
		t.gram.cross, t.gram.second = t.gram.cross+time, t.gram.second+square(time)
		for m, mean := range e.curves[index][period:][:len(sums)] {
			residual := value - mean
			sums[m], moments[m], squares[m] = sums[m]+residual, moments[m]+float64(time*residual), squares[m]+square(residual)
		}
	}
	level, slope := e.Variances[index][0]/variance, e.Variances[index][1]/variance
	first, second := 1+float64(level*t.gram.first), 1+float64(slope*t.gram.second)
	determinant := float64(first*second) - float64(level*slope*square(t.gram.cross))
	t.shrinkage = symmetric2{level * second / determinant, -level * slope * t.gram.cross / determinant, slope * first / determinant}
	weight := 0.5 / variance
	for m := range sums {
		a, b := t.shrinkage.multiply(sums[m], moments[m])
		e.probabilities[m] -= float64(weight * (squares[m] - dot2(a, b, sums[m], moments[m])))
	}
	return float64(t.gram.first*normalLogDensity(0, variance)) - float64(0.5*num.Log(determinant))
}

// accumulateTrack adds a track of the last subject evaluated to the statistics of its curve.
func (e *startEvaluator) accumulateTrack(c *curveStats, subject, v int) {
	t, precision := &e.tracks[v], 1/square(e.Sigma[v])
	// The columns of shrinkage·gram, and of ZᵀV⁻¹Z = (gram - gram·shrinkage·gram) / σ².
	a0, a1 := t.shrinkage.multiply(t.gram.first, t.gram.cross)
	b0, b1 := t.shrinkage.multiply(t.gram.cross, t.gram.second)
	first, cross := t.gram.multiply(1-a0, -a1)
	_, second := t.gram.multiply(-b0, 1-b1)
	var sums [sumCount]float64
	var meanStart, meanSquaredStart float64
	for m, probability := range e.probabilities {
		level, slope := t.shrinkage.multiply(t.sums[m], t.moments[m])
		fittedSum, fittedMoment := t.gram.multiply(level, slope)
		sum, moment, start := t.sums[m]-fittedSum, t.moments[m]-fittedMoment, float64(m)
		e.weightedLevel[m], e.weightedSlope[m] = probability*level, probability*slope
		meanStart, meanSquaredStart = meanStart+float64(probability*start), meanSquaredStart+float64(probability*square(start))
		sums[levelScore] += float64(probability * sum)
		sums[lineScore] += float64(probability * (moment + float64(start*sum)))
		sums[levelScatter] += float64(probability * square(sum))
		sums[slopeScatter] += float64(probability * square(moment))
		sums[noiseSquares] += float64(probability * (t.squares[m] - dot2(level, slope, t.sums[m]+sum, t.moments[m]+moment)))
	}
	sums[levelInformation], sums[slopeInformation] = first, second
	sums[lineCrossInformation] = cross + float64(meanStart*first)
	sums[lineInformation] = second + dot2(2*meanStart, meanSquaredStart, cross, first)
	num.Axpy(precision, sums[:levelScatter], c.sums[:levelScatter])
	num.Axpy(square(precision), sums[levelScatter:noiseSquares], c.sums[levelScatter:noiseSquares])
	c.sums[noiseSquares] += sums[noiseSquares] + (a0+b1)/precision

	periods, values := e.series.Track(subject, v)
	for j, period := range periods {
		counts, totals, time := c.counts[period:][:e.Starts], c.values[period:][:e.Starts], float64(period)-e.Center
		for m, probability := range e.probabilities {
			counts[m] += probability
			totals[m] += float64(probability*values[j]) - e.weightedLevel[m] - float64(time*e.weightedSlope[m])
		}
	}
}
