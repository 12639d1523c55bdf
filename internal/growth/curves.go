package growth

import (
	"errors"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/alignment"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// minCurveGap is the distance between two aligned curves, in standard deviations of the random effects, above which
// they are distinct. The two halves of a uniform distribution are 3.5 apart, and those of a normal one 2.6.
const minCurveGap = 5

// curveSampleSize is the maximum number of subjects to which aligned curves are fitted.
const curveSampleSize = 2000

// haveDistinctCurves reports whether the subjects with the labels 0 and 1 follow two curves rather than one, if each may
// enter a curve at any of o.Starts periods. Unknown entry spreads a group's coefficients along its curve, and can
// fill the valley between two groups. Two curves must improve BIC, and be minCurveGap apart in some variable.
func haveDistinctCurves(w parallel.Workers, subjects []Subject, labels []int32, o Options) (bool, error) {
	const smoothing, parametersPerCurve = 0.5, 7 // about five for a smooth curve, and two variances
	series, labels := convertToSeries(selectEvenly(subjects, curveSampleSize), o.Period), selectEvenly(labels, curveSampleSize)
	settings := alignment.Options{Clusters: 2, Starts: o.Starts, Periods: int(slices.Max(series.Period)) + 1, EdgeWeight: 1, Smoothing: smoothing}
	two, effects, err := alignment.FitGroups(w, nil, series, labels, settings)
	if err != nil || measureCurveGap(two.Model, effects, series) < minCurveGap {
		return false, ignoreFitError(err)
	}
	twoLoglik, err := computeMixtureLoglik(w, two.Model, effects, series)
	if err != nil {
		return false, err
	}
	settings.Clusters = 1
	one, effects, err := alignment.FitGroups(w, nil, series, make([]int32, len(labels)), settings)
	if err != nil {
		return false, ignoreFitError(err)
	}
	oneLoglik, err := computeMixtureLoglik(w, one.Model, effects, series)
	return 2*(twoLoglik-oneLoglik) > float64(1+parametersPerCurve*series.Variables)*num.Log(float64(len(labels))), err
}

// ignoreFitError returns nil for curves that cannot be fitted, which are no evidence for two groups.
func ignoreFitError(err error) error {
	if _, isConstant := errors.AsType[*alignment.ConstantVariableError](err); isConstant || errors.Is(err, alignment.ErrNotConverged) {
		return nil
	}
	return err
}

func convertToSeries(subjects []Subject, period float64) *alignment.Series {
	series := alignment.NewSeries(len(subjects[0]))
	for _, subject := range subjects {
		for _, track := range subject {
			for j, time := range track.Times {
				series.Add(int32(math.Round(time/period)), track.Values[j])
			}
			series.EndTrack()
		}
	}
	return series
}

// measureCurveGap returns the root mean square distance between two curves at the observed periods from the middle
// start, relative to that of the larger random effects, for the variable in which it is largest.
func measureCurveGap(m *alignment.Model, effects *alignment.Effects, series *alignment.Series) (maxGap float64) {
	for v := range m.Variables {
		var squares float64
		var variances [2]float64
		for i := range series.SubjectCount() {
			periods, _ := series.Track(i, v)
			for _, period := range periods {
				cell, time := m.CellIndex(v, int(period)+m.Starts/2, 0), float64(period)-effects.Center
				gap := m.Mean[cell] - m.Mean[cell+1]
				squares += float64(gap * gap)
				for k, variance := range effects.Variances[2*v:][:2] {
					variances[k] += variance[0] + float64(variance[1]*time*time)
				}
			}
		}
		maxGap = max(maxGap, math.Sqrt(squares/max(variances[0], variances[1])))
	}
	return maxGap
}

func computeMixtureLoglik(w parallel.Workers, m *alignment.Model, effects *alignment.Effects, series *alignment.Series) (float64, error) {
	logliks := slices.Repeat([]float64{math.Inf(-1)}, series.SubjectCount())
	for k, weight := range m.Weights {
		a, err := m.AssignStarts(w, series, slices.Repeat([]int32{int32(k)}, len(logliks)), effects)
		if err != nil {
			return 0, err
		}
		for i, loglik := range a.Loglik {
			term := loglik + num.Log(weight)
			logliks[i] = max(logliks[i], term) + num.Log1p(num.Exp(-math.Abs(logliks[i]-term)))
		}
	}
	return num.Sum(logliks), nil
}

// A curveTest reports whether two sets of components, which hold the indices first and second, have distinct curves.
// groups has the current group of each component, and nearest the most probable component of each subject.
type curveTest func(groups, nearest []int32, first, second int) (bool, error)

// newCurveTest returns a test that fits aligned curves to the subjects. It records in isSeparated each pair of
// components whose sets it finds distinct.
func (s *sample) newCurveTest(subjects []Subject, o Options, isSeparated map[[2]int]bool) curveTest {
	return func(groups, nearest []int32, first, second int) (bool, error) {
		if o.Starts < 2 || isSeparated[[2]int{first, second}] {
			return isSeparated[[2]int{first, second}], nil
		}
		var members []Subject
		var labels []int32
		for i, component := range nearest {
			if label := slices.Index([]int32{groups[first], groups[second]}, groups[component]); label >= 0 {
				members, labels = append(members, subjects[i]), append(labels, int32(label))
			}
		}
		isDistinct, err := haveDistinctCurves(s.workers, members, labels, o)
		for a := range groups {
			for b := range groups {
				if isDistinct && groups[a] == groups[first] && groups[b] == groups[second] {
					isSeparated[[2]int{a, b}], isSeparated[[2]int{b, a}] = true, true
				}
			}
		}
		return isDistinct, err
	}
}
