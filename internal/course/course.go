// Package course reduces each subject's repeated measurements of a variable to a baseline and a slope.
//
// Both come from the subject's least-squares line about the cohort's mean curve. Without that curve, a common
// nonlinear course would give subjects with different visit schedules different slopes, and so create groups.
package course

import (
	"cmp"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/growth"
	"github.com/phenoloom/phenoloom/internal/num"
)

// A Model holds what is estimated from the cohort for one variable.
type Model struct {
	IsLog bool `json:"log"`
	// The mean curve is Linear·u + Quadratic·u², with u = time - Origin. Origin is the mean time of the first values.
	Origin    float64 `json:"origin"`
	Linear    float64 `json:"linear"`
	Quadratic float64 `json:"quadratic"`
	// MeanSpan is the mean time between a subject's first and last value, if those times differ.
	MeanSpan float64 `json:"mean_span"`
}

// minSpanFraction is the fraction of Model.MeanSpan below which a slope is mostly noise, and is omitted.
const minSpanFraction = 0.25

// Fit estimates the mean curve from the differences within subjects, so that dropout by level does not bias it.
// It takes logarithms if all values are positive and their skewness exceeds maxSkewness. The order of tracks has no effect.
func Fit(tracks []growth.Track, maxSkewness float64) Model {
	tracks = slices.DeleteFunc(slices.SortedFunc(slices.Values(tracks), growth.CompareTracks), func(t growth.Track) bool { return len(t.Times) == 0 })
	var values, firstTimes, spans []float64
	for _, track := range tracks {
		values, firstTimes = append(values, track.Values...), append(firstTimes, track.Times[0])
		if span := track.Times[len(track.Times)-1] - track.Times[0]; span > 0 {
			spans = append(spans, span)
		}
	}
	m := Model{IsLog: len(values) > 0 && slices.Min(values) > 0 && num.Skewness(values) > maxSkewness}
	if len(spans) == 0 {
		return m
	}
	m.Origin, m.MeanSpan = num.Mean(firstTimes), num.Mean(spans)
	gram, moments := num.NewMatrix(2, 2), make([]float64, 2)
	for _, track := range tracks {
		offsets, values := m.transformTrack(track)
		squares := make([]float64, len(offsets))
		for i, u := range offsets {
			squares[i] = u * u
		}
		terms := [][]float64{subtractMean(offsets), subtractMean(squares)}
		for j, term := range terms {
			moments[j] += num.Dot(term, values)
			num.Axpy(1, []float64{num.Dot(term, terms[0]), num.Dot(term, terms[1])}, gram.Row(j))
		}
	}
	coefficients := num.NewSemidefiniteCholesky(gram, 1e-9).Solve(moments)
	m.Linear, m.Quadratic = coefficients[0], coefficients[1]
	return m
}

// Summarize returns the line's value at the track's first time, adjusted to Origin, and its slope plus that of the
// mean curve over MeanSpan. The slope is NaN for a short track, and both are for an empty one.
// If m.IsLog is set, the values must be positive.
func (m Model) Summarize(track growth.Track) (baseline, slope float64) {
	offsets, residuals := m.transformTrack(track)
	for i, u := range offsets {
		residuals[i] -= float64(u * (m.Linear + float64(m.Quadratic*u)))
	}
	if n := len(offsets); n == 0 || offsets[n-1]-offsets[0] <= minSpanFraction*m.MeanSpan || m.MeanSpan == 0 {
		return num.Mean(residuals), math.NaN()
	}
	offsets = subtractMean(offsets)
	slope = num.Dot(offsets, residuals) / num.Dot(offsets, offsets)
	return num.Mean(residuals) + float64(slope*offsets[0]), slope + m.Linear + float64(m.Quadratic*m.MeanSpan)
}

// transformTrack returns new slices of the times since Origin and of the transformed values.
func (m Model) transformTrack(track growth.Track) (offsets, values []float64) {
	offsets, values = slices.Clone(track.Times), slices.Clone(track.Values)
	for i := range offsets {
		if offsets[i] -= m.Origin; m.IsLog {
			values[i] = num.Log(values[i])
		}
	}
	return offsets, values
}

func subtractMean(x []float64) []float64 {
	mean := num.Mean(x)
	for i := range x {
		x[i] -= mean
	}
	return x
}

// CollectTrack returns the non-missing values in the given rows, ordered by time and then by value.
func CollectTrack(rows []int32, times, values []float64) (track growth.Track) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return math.IsNaN(values[row]) })
	slices.SortFunc(rows, func(i, j int32) int {
		return cmp.Or(cmp.Compare(times[i], times[j]), cmp.Compare(values[i], values[j]))
	})
	for _, row := range rows {
		track.Times, track.Values = append(track.Times, times[row]), append(track.Values, values[row])
	}
	return track
}
