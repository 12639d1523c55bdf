package alignment

import (
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A Shape defines the memory layout of the curves. Clusters are interleaved at each point, so the means of
// all starts and clusters at one period are one contiguous window. A pair of a start and a cluster is a
// placement, start·Clusters + cluster, which is its index in any window.
type Shape struct {
	Variables int `json:"variables"`
	Clusters  int `json:"clusters"`
	Starts    int `json:"starts"`
	Periods   int `json:"periods"`
}

// PointCount returns the length of a curve.
func (s Shape) PointCount() int { return s.Periods + s.Starts - 1 }

// CellIndex returns the index of one point of one curve.
func (s Shape) CellIndex(variable, point, cluster int) int {
	return (variable*s.PointCount()+point)*s.Clusters + cluster
}

func (s Shape) cellCount() int      { return s.Variables * s.PointCount() * s.Clusters }
func (s Shape) placementCount() int { return s.Starts * s.Clusters }

// The prior of a noise variance, in standard units, is inverse gamma. It has the weight of two
// observations, and keeps the variance positive when the curves interpolate the data.
const noiseShape, noiseScale = 1.0, 0.01

// A posterior is the distribution to be sampled, with each variable in standard units.
type posterior struct {
	Shape
	center, scale []float64 // of each variable, in its original units
	priorVariance []float64 // of a curve's point
	smoothing     float64
	fixedVariance []float64 // of the noise; 0 where it is estimated
	startWeights  []float64

	series  *Series
	offsets []int32   // of each value's window
	values  []float32 // in standard units
	counts  []float64 // of each variable's values
	squares []float64 // their sums of squares
}

// MaxMagnitude bounds the magnitude of a value, so that no square overflows.
const MaxMagnitude = 1e50

// A ConstantVariableError reports that a variable is constant.
type ConstantVariableError struct{ Variable int }

func (e *ConstantVariableError) Error() string {
	return fmt.Sprintf("variable %d has fewer than two distinct values", e.Variable+1)
}

// maxScaleRatio bounds the ratio, in either direction, of a specified standard deviation to its variable's
// sample standard deviation. Beyond it the sampler's single precision is insufficient.
const maxScaleRatio = 1000

// A ScaleError reports that a Sigma or PriorSD option exceeds maxScaleRatio.
type ScaleError struct {
	Variable int
	Value    float64
}

func (e *ScaleError) Error() string {
	return fmt.Sprintf("%g is not within a factor of %d of its variable's standard deviation", e.Value, maxScaleRatio)
}

func newPosterior(s *Series, o Options) (*posterior, error) {
	p := &posterior{smoothing: o.Smoothing, startWeights: computeStartWeights(o.Starts, o.EdgeWeight)}
	for v := range s.Variables {
		values := s.collectValues(v)
		scale := math.Sqrt(num.Variance(values))
		if !(scale > 1/MaxMagnitude) {
			return nil, &ConstantVariableError{v}
		}
		for _, specified := range []float64{o.Sigma[v], o.PriorSD[v]} {
			if specified > 0 && max(specified/scale, scale/specified) > maxScaleRatio {
				return nil, &ScaleError{v, specified}
			}
		}
		p.center, p.scale = append(p.center, num.Mean(values)), append(p.scale, scale)
		p.fixedVariance, p.priorVariance = append(p.fixedVariance, square(o.Sigma[v]/scale)), append(p.priorVariance, 1)
		if o.PriorSD[v] > 0 {
			p.priorVariance[v] = square(o.PriorSD[v] / scale)
		}
	}
	p.Shape = Shape{s.Variables, o.Clusters, o.Starts, o.Periods}
	return p.withSeries(s.sortByValueCount()), nil
}

// computeStartWeights gives the first and the last quarter of the starts edge times the weight of the others.
func computeStartWeights(starts int, edge float64) []float64 {
	weights := slices.Repeat([]float64{1}, starts)
	for m := range starts / 4 {
		weights[m], weights[starts-1-m] = edge, edge
	}
	return normalizeWeights(weights)
}

// withSeries returns the posterior with the same priors, conditional on s.
func (p posterior) withSeries(s *Series) *posterior {
	p.series, p.offsets, p.values = s, make([]int32, len(s.Value)), make([]float32, len(s.Value))
	p.counts, p.squares = make([]float64, p.Variables), make([]float64, p.Variables)
	for i := range s.SubjectCount() {
		for v := range p.Variables {
			for j, end := s.trackBounds(i, v); j < end; j++ {
				p.offsets[j], p.values[j] = int32(p.CellIndex(v, int(s.Period[j]), 0)), float32((s.Value[j]-p.center[v])/p.scale[v])
				p.counts[v]++
				p.squares[v] += square(float64(p.values[j]))
			}
		}
	}
	return &p
}

// parameters holds the population-level unknowns.
type parameters struct {
	curves    []float64 // laid out by the Shape
	weights   []float64 // of the clusters
	variances []float64 // of each variable's noise
}

func (x parameters) clone() parameters {
	return parameters{slices.Clone(x.curves), slices.Clone(x.weights), slices.Clone(x.variances)}
}

// correlationLength returns the prior correlation length of a curve, in periods.
func (p *posterior) correlationLength() float64 { return p.smoothing * float64(p.PointCount()) }

// curvePrior returns the prior distribution of a variable's curves.
func (p *posterior) curvePrior(v int) gaussianField {
	return newGaussianField(p.priorVariance[v], p.correlationLength())
}

// logPrior returns the log prior density of the curves, up to a constant. The prior of the weights is flat.
func (p *posterior) logPrior(x parameters) (sum float64) {
	for v := range p.Variables {
		for k := range p.Clusters {
			sum += p.curvePrior(v).logDensity(extractCurve(p.Shape, x.curves, v, k))
		}
	}
	return sum
}

func square(x float64) float64 { return float64(x * x) }

// normalLogDensity is the log density of a normal distribution about zero.
func normalLogDensity(x, variance float64) float64 {
	return float64(-0.5 * (square(x)/variance + num.Log(2*math.Pi*variance)))
}

// normalizeWeights scales weights, in place, to sum to 1.
func normalizeWeights(weights []float64) []float64 {
	total := num.Sum(weights)
	for i := range weights {
		weights[i] /= total
	}
	return weights
}
