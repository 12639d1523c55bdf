package alignment

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A Model is a summary of the posterior, in the variables' original units. It treats the curve points as
// independent and normal, so a point without data has a wide predictive distribution.
type Model struct {
	Shape
	Weights      []float64 `json:"weights"` // of the clusters
	StartWeights []float64 `json:"start_weights"`
	Sigma        []float64 `json:"sigma"` // the standard deviation of each variable's noise
	// Mean and SD are those of each point of each curve, laid out by the Shape.
	Mean []float64 `json:"mean"`
	SD   []float64 `json:"sd"`
}

// An Assignment holds each subject's most probable cluster, marginalized over starts, and its most probable start.
type Assignment struct {
	Cluster, Start []int32
	Probability    []float64 // of the cluster
	Loglik         []float64 // of the subject's values
}

// Assign assigns each subject independently of the others. Every period must be less than m.Periods.
func (m *Model) Assign(w parallel.Workers, s *Series) (*Assignment, error) {
	const subjectsPerChunk = 256
	n, width := s.SubjectCount(), m.placementCount()
	a := &Assignment{make([]int32, n), make([]int32, n), make([]float64, n), make([]float64, n)}
	prior, densities := computeLogPriors(m.Weights, m.StartWeights), m.computeDensities()
	return a, w.For(n, subjectsPerChunk, func(lo, hi int) {
		scores, totals := make([]float64, width), make([]float64, m.Clusters)
		for i := lo; i < hi; i++ {
			copy(scores, prior)
			for v, d := range densities {
				periods, values := s.Track(i, v)
				for j, period := range periods {
					x, offset := values[j]-d.center, int(period)*m.Clusters
					num.Axpy(1, d.constant[offset:offset+width], scores)
					num.Axpy(x, d.linear[offset:offset+width], scores)
					num.Axpy(square(x), d.quadratic[offset:offset+width], scores)
				}
			}
			a.assignSubject(i, scores, totals)
		}
	})
}

// A density is the log density of one variable at each point of each curve, as a polynomial about center.
type density struct {
	center                      float64
	constant, linear, quadratic []float64
}

func (m *Model) computeDensities() []density {
	densities := make([]density, m.Variables)
	for v := range densities {
		d, lo, hi := &densities[v], m.CellIndex(v, 0, 0), m.CellIndex(v+1, 0, 0)
		d.center = num.Mean(m.Mean[lo:hi])
		for i := lo; i < hi; i++ {
			mean, variance := m.Mean[i]-d.center, square(m.Sigma[v])+square(m.SD[i])
			d.constant = append(d.constant, normalLogDensity(mean, variance))
			d.linear, d.quadratic = append(d.linear, mean/variance), append(d.quadratic, -0.5/variance)
		}
	}
	return densities
}

// assignSubject assigns subject i from the log weights of its placements. It overwrites scores and totals.
func (a *Assignment) assignSubject(i int, scores, totals []float64) {
	maxScore, clusters := math.Inf(-1), len(totals)
	for _, score := range scores {
		if score > maxScore {
			maxScore = score
		}
	}
	for j, score := range scores {
		scores[j] = max(score-maxScore, -300) // far smaller weights would be subnormal, which is slow
	}
	num.ExpSlice(scores, scores)
	clear(totals)
	for j := 0; j < len(scores); j += clusters {
		num.Axpy(1, scores[j:j+clusters], totals)
	}
	cluster, total := stridedArgmax(totals, 0, 1), num.Sum(totals)
	a.Cluster[i], a.Start[i] = int32(cluster), int32(stridedArgmax(scores, cluster, clusters)/clusters)
	a.Probability[i], a.Loglik[i] = totals[cluster]/total, maxScore+num.Log(total)
}

// stridedArgmax returns the first index of the maximum of x[first], x[first+step], ….
func stridedArgmax(x []float64, first, step int) int {
	for i := first; i < len(x); i += step {
		if x[i] > x[first] {
			first = i
		}
	}
	return first
}
