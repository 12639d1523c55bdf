package alignment

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/phenoloom/phenoloom/internal/num"
)

// newTinySeries has three subjects. With two clusters and two starts there are 64 joint placements.
func newTinySeries() *Series {
	s := NewSeries(1)
	for _, track := range [][]float64{{1.5, 0.4}, {0.2, -0.9}, {-1.4, math.NaN()}} {
		for period, value := range track {
			if !math.IsNaN(value) {
				s.Add(int32(period), value)
			}
		}
		s.EndTrack()
	}
	return s
}

// encodeState reads the placements as the digits of one number.
func (p *posterior) encodeState(placements []int32) (number int) {
	for _, placement := range placements {
		number = number*p.placementCount() + int(placement)
	}
	return number
}

// enumeratePosterior returns the exact posterior of each joint placement. The weights integrate to a
// product of factorials, the curves to one multivariate normal, and an unknown variance is summed over a grid.
func (p *posterior) enumeratePosterior() []float64 {
	n := p.series.SubjectCount()
	probabilities := make([]float64, int(math.Pow(float64(p.placementCount()), float64(n))))
	for number := range probabilities {
		prior, sizes := 1.0, make([]float64, p.Clusters)
		var cells []int
		var values []float64
		for i, rest := n-1, number; i >= 0; i, rest = i-1, rest/p.placementCount() {
			cluster, start := rest%p.placementCount()%p.Clusters, rest%p.placementCount()/p.Clusters
			sizes[cluster]++
			prior *= sizes[cluster] * p.startWeights[start]
			periods, track := p.series.Track(i, 0)
			for j, period := range periods {
				cells, values = append(cells, p.CellIndex(0, start+int(period), cluster)), append(values, (track[j]-p.center[0])/p.scale[0])
			}
		}
		if p.fixedVariance[0] > 0 {
			probabilities[number] = prior * p.marginalLikelihood(cells, values, p.fixedVariance[0])
			continue
		}
		for logVariance := -10.0; logVariance < 6; logVariance += 0.25 {
			variance := math.Exp(logVariance)
			probabilities[number] += prior * math.Pow(variance, -noiseShape) * math.Exp(-noiseScale/variance) * p.marginalLikelihood(cells, values, variance)
		}
	}
	return normalizeWeights(probabilities)
}

// marginalLikelihood returns the marginal density of values, which lie at the specified cells of the curves.
func (p *posterior) marginalLikelihood(cells []int, values []float64, variance float64) float64 {
	// The curves have three points, and so one second difference.
	f, secondDifference := p.curvePrior(0), mat.NewVecDense(3, []float64{1, -2, 1})
	var precision mat.SymDense
	precision.SymRankOne(mat.NewSymDense(3, []float64{f.ridge, 0, 0, 0, f.ridge, 0, 0, 0, f.ridge}), f.roughnessPenalty, secondDifference)
	var curve mat.Dense
	_ = curve.Inverse(&precision) // it is positive definite

	covariance := mat.NewSymDense(len(cells), nil)
	for i, a := range cells {
		for j, b := range cells[:i+1] {
			if a%p.Clusters == b%p.Clusters {
				covariance.SetSym(i, j, curve.At(a/p.Clusters, b/p.Clusters))
			}
		}
		covariance.SetSym(i, i, covariance.At(i, i)+variance)
	}
	normal, _ := distmv.NewNormal(make([]float64, len(cells)), covariance, nil)
	return normal.Prob(values)
}

const batchCount, stepsPerBatch = 50, 1600

func TestLongRunFrequenciesAreTheExactPosterior(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: runs a million sweeps")
	}
	shift, splitMerge := (*sampler).proposeShift, (*sampler).proposeSplitMerge
	// Moves outnumber sweeps here, so that the sweeps do not mask an incorrect Hastings ratio.
	for _, c := range []struct {
		name             string
		clusters         int
		sigma, smoothing float64
		moves            []move
	}{
		{"the paper's sampler", 2, 0.7, 0, nil},
		{"smooth, with unknown sigma", 2, 0, 0.5, nil},
		{"shifts", 2, 0.7, 0.5, []move{shift, shift, shift}},
		{"split-merge moves", 3, 0.7, 0.5, slices.Repeat([]move{splitMerge}, 4)},
		{"both moves on the paper's prior", 2, 0.7, 0, []move{shift, splitMerge}},
	} {
		t.Run(c.name, func(t *testing.T) {
			p, err := newPosterior(newTinySeries(), Options{
				Clusters: c.clusters, Starts: 2, Periods: 2, Smoothing: c.smoothing, Sigma: []float64{c.sigma}, PriorSD: []float64{1.3},
			})
			if err != nil {
				t.Fatal(err)
			}
			p.startWeights = []float64{0.3, 0.7}
			exact, s := p.enumeratePosterior(), &sampler{posterior: p, rand: num.NewRand(1)}
			frequencies, residual, accepted := runBatches(s, len(exact), c.sigma == 0, c.moves)
			if z := num.Mean(residual) / math.Sqrt(num.Variance(residual)/batchCount); math.Abs(z) > 4 {
				t.Errorf("the squares of the weights are %.1f standard errors from their expectation", z)
			}
			if c.moves != nil && accepted < 100*batchCount {
				t.Errorf("only %d moves were accepted, too few to test their acceptance ratio", accepted)
			}
			if err := compareDistributions(frequencies, exact); err != nil {
				t.Error(err)
			}
		})
	}
}

// runBatches runs a chain. It returns each state's frequency and the mean squaredWeightResidual in each batch, and counts the accepted moves.
func runBatches(s *sampler, states int, drawsSigma bool, moves []move) (frequencies *num.Matrix, residual []float64, accepted int) {
	frequencies, residual = num.NewMatrix(states, batchCount), make([]float64, batchCount)
	current := s.initializeChain(false)
	for step := range batchCount * stepsPerBatch {
		current = s.runGibbsStep(current)
		for i := 0; i < 4 && drawsSigma; i++ { // the chain mixes slowly at a small variance, and a batch must exceed that autocorrelation time
			current = s.runGibbsStep(current)
		}
		for _, m := range moves {
			next, ok := s.runMetropolisStep(current, m)
			if current = next; ok {
				accepted++
			}
		}
		frequencies.Row(s.encodeState(current.placements))[step/stepsPerBatch] += 1.0 / stepsPerBatch
		residual[step/stepsPerBatch] += squaredWeightResidual(current)
	}
	return frequencies, residual, accepted
}

// squaredWeightResidual returns the sum of the squared weights minus its expectation given the placements.
// An incorrect split-merge move is detectable in the weights much earlier than in the placements.
func squaredWeightResidual(current *state) float64 {
	total, residual := num.Sum(current.clusterSizes)+float64(len(current.clusterSizes)), num.Dot(current.weights, current.weights)
	for _, n := range current.clusterSizes {
		residual -= (n + 1) * (n + 2) / (total * (total + 1))
	}
	return residual
}

// compareDistributions compares each state's frequency with its exact probability. Steps are correlated, so the
// standard errors come from batch means, with the error of independent steps as a lower bound for rare states.
func compareDistributions(frequencies *num.Matrix, exact []float64) error {
	const steps = batchCount * stepsPerBatch
	squares := 0.0
	for state, expected := range exact {
		actual := num.Mean(frequencies.Row(state))
		z := (actual - expected) / math.Sqrt(max(num.Variance(frequencies.Row(state))/float64(frequencies.Cols), (expected+1.0/steps)/steps))
		if squares += z * z; math.Abs(z) > 4.5 {
			return fmt.Errorf("state %d has frequency %.5f, expected %.5f", state, actual, expected)
		}
	}
	if mean := squares / float64(len(exact)); mean > 1.7 {
		return fmt.Errorf("mean squared z-score is %.2f, expected about 1", mean)
	}
	return nil
}
