// Package growth fits growth mixture models: mixtures of linear mixed models for irregular series
// (Verbeke and Lesaffre 1996, "A linear mixed-effects model with heterogeneity in the random-effects population").
//
// Each variable of subject i is a polynomial in time plus normal noise. The coefficients of all variables form one
// vector, which is drawn from a mixture of normal distributions:
//
//	y[i,v](t) ~ Normal(Σ b[i,v,j]·tʲ, σ[v]²)    b[i] ~ Σ π[k]·Normal(μ[k], D[k])
//
// So each subject has a random level and slope, and with degree 2 a random curvature. A QR decomposition reduces a
// series to one observation per coefficient (basis.go). EM fits the mixture (em.go), and the number of components
// grows from one by splitting, while BIC improves (search.go).
package growth

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A Track holds one subject's values of one variable, in order of time.
type Track struct{ Times, Values []float64 }

// CompareTracks orders tracks by their values, and then by their times.
func CompareTracks(a, b Track) int {
	return cmp.Or(slices.Compare(a.Values, b.Values), slices.Compare(a.Times, b.Times))
}

// A Subject has one track for each variable. A track may be empty.
type Subject []Track

// A Basis defines the coefficients. Time is standardized, and each variable is in units of its noise.
type Basis struct {
	Degree     int     `json:"degree"`
	TimeCenter float64 `json:"time_center"`
	TimeScale  float64 `json:"time_scale"`
	Scales     []Scale `json:"scales"` // of each variable
}

// A Scale converts one variable to units of its noise.
type Scale struct {
	IsLog  bool    `json:"log"`
	Center float64 `json:"center"`
	Noise  float64 `json:"noise"` // the residual standard deviation about a subject's own polynomial
	Spread float64 `json:"sd"`    // the standard deviation of all values, in units of Noise
}

// A VariableError reports that the values of one variable cannot be modelled.
type VariableError struct {
	Variable int
	Reason   string
}

func (e *VariableError) Error() string { return fmt.Sprintf("variable %d %s", e.Variable+1, e.Reason) }

// ErrSingleTime is returned if all values have the same time.
var ErrSingleTime = errors.New("all values have the same time, so there is no course to fit")

func (b *Basis) termCount() int { return b.Degree + 1 }
func (b *Basis) dimension() int { return b.termCount() * len(b.Scales) }

// newBasis estimates the scales from the residuals within subjects, which do not depend on any grouping.
func newBasis(subjects []Subject, degree int) (*Basis, error) {
	b, times := &Basis{Degree: degree}, []float64(nil)
	for _, subject := range subjects {
		for _, track := range subject {
			times = append(times, track.Times...)
		}
	}
	if b.TimeCenter, b.TimeScale = num.Mean(times), math.Sqrt(num.Variance(times)); !(b.TimeScale > 0) {
		return nil, ErrSingleTime
	}
	for v := range subjects[0] {
		scale, loglik := b.estimateScale(subjects, v, false)
		if !(scale.Noise > 0) {
			return nil, &VariableError{v, "has fewer than two distinct values"}
		}
		// A difference below this is weak evidence, and the original units are easier to interpret.
		const minLoglikGain = 10
		if logScale, logLoglik := b.estimateScale(subjects, v, true); logLoglik > loglik+minLoglikGain {
			scale = logScale
		}
		b.Scales = append(b.Scales, scale)
	}
	return b, nil
}

// estimateScale returns the scale of variable v, and the log likelihood of its residuals in the original units.
// The likelihood is NaN if isLog is set and a value is not positive.
func (b *Basis) estimateScale(subjects []Subject, v int, isLog bool) (Scale, float64) {
	var values []float64
	var squares, degreesOfFreedom, logJacobian float64
	buffer := make([]float64, b.termCount()*(b.termCount()+1))
	for _, subject := range subjects {
		track, first := subject[v], len(values)
		if isLog && slices.ContainsFunc(track.Values, isNonPositive) {
			return Scale{}, math.NaN()
		}
		values = Scale{IsLog: isLog, Noise: 1}.appendConverted(values, track.Values)
		if surplus := float64(len(track.Values) - b.termCount()); surplus > 0 {
			squares += b.decomposeTrack(buffer, track.Times, values[first:])
			if degreesOfFreedom += surplus; isLog {
				logJacobian -= float64(surplus * num.Mean(values[first:]))
			}
		}
	}
	// The prior has the weight of one residual. It keeps the noise positive for exact or very short series.
	const priorVarianceFraction = 0.1
	variance := num.Variance(values)
	noise := math.Sqrt((squares + float64(priorVarianceFraction*variance)) / (degreesOfFreedom + 1))
	return Scale{isLog, num.Mean(values), noise, math.Sqrt(variance) / noise}, logJacobian - float64(degreesOfFreedom*num.Log(noise))
}

func isNonPositive(x float64) bool { return x <= 0 }

func (s Scale) appendConverted(dst, values []float64) []float64 {
	for _, value := range values {
		if s.IsLog {
			value = num.Log(value)
		}
		dst = append(dst, (value-s.Center)/s.Noise)
	}
	return dst
}

// decomposeTrack sets the rows of dst to [R | Qᵀy] for the QR decomposition of the track's design matrix, by
// Givens rotations. It returns the residual sum of squares. Rows beyond the rank are zero.
func (b *Basis) decomposeTrack(dst, times, values []float64) (squares float64) {
	clear(dst)
	terms := b.termCount()
	for i, time := range times {
		t := (time - b.TimeCenter) / b.TimeScale
		row := [4]float64{1, t, float64(t * t)}
		row[terms] = values[i]
		for j := range terms {
			pivot := dst[j*(terms+1):][:terms+1]
			length := math.Sqrt(float64(pivot[j]*pivot[j]) + float64(row[j]*row[j]))
			if length == 0 {
				continue
			}
			cosine, sine := pivot[j]/length, row[j]/length
			for k := j; k <= terms; k++ {
				pivot[k], row[k] = float64(cosine*pivot[k])+float64(sine*row[k]), float64(cosine*row[k])-float64(sine*pivot[k])
			}
		}
		squares += float64(row[terms] * row[terms])
	}
	return squares
}

// A summary is the sufficient statistic of one subject: for each variable, the rows of [R | w], where
// w ~ Normal(R·b, I) given the subject's coefficients b.
type summary []float64

// summarizeSubjects returns each subject's summary, and the part of the log likelihood that does not depend on the mixture.
func (b *Basis) summarizeSubjects(subjects []Subject) (summaries []summary, loglik float64, _ error) {
	size := b.termCount() * (b.termCount() + 1)
	storage := make([]float64, len(subjects)*len(b.Scales)*size)
	var values []float64
	for i, subject := range subjects {
		s := storage[i*len(b.Scales)*size:][:len(b.Scales)*size]
		for v, scale := range b.Scales {
			if scale.IsLog && slices.ContainsFunc(subject[v].Values, isNonPositive) {
				return nil, 0, &VariableError{v, "has a value that is not positive, but the model uses its logarithm"}
			}
			values = scale.appendConverted(values[:0], subject[v].Values)
			count := float64(len(values))
			loglik -= float64(b.decomposeTrack(s[v*size:][:size], subject[v].Times, values)/2) + float64(count*num.Log(scale.Noise))
			if scale.IsLog {
				loglik -= float64(num.Sum(values)*scale.Noise) + float64(count*scale.Center)
			}
		}
		summaries = append(summaries, s)
	}
	return summaries, loglik, nil
}

// computeMeanInformation returns the mean of RᵀR: the precision with which a typical series determines its coefficients.
func (b *Basis) computeMeanInformation(summaries []summary) *num.Matrix {
	terms, information := b.termCount(), num.NewMatrix(b.dimension(), b.dimension())
	for _, s := range summaries {
		for i := range b.dimension() {
			row, first := s[i*(terms+1):][:terms], i-i%terms
			for j, x := range row {
				num.Axpy(x/float64(len(summaries)), row, information.Row(first + j)[first:first+terms])
			}
		}
	}
	return addRidge(information, ridge)
}

// sortSubjects returns the subjects in an order that depends only on their values, so that no sum depends on the input order.
func sortSubjects(subjects []Subject) []Subject {
	return slices.SortedFunc(slices.Values(subjects), func(a, b Subject) int {
		return slices.CompareFunc(a, b, CompareTracks)
	})
}
