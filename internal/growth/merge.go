package growth

import (
	"cmp"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// MaxRatio is the ratio of the density in the valley between two modes to that of the lower mode, below which they are distinct.
const MaxRatio = 0.5

const (
	// errorFraction is the fraction of the coefficients' mean sampling variance that smooths their density. Without
	// it a component with a singular covariance is always a mode.
	errorFraction = 0.25
	// A ratio is multiplied by exp(ratioMargin/√n), where n is the size of the smaller group, because a few normal
	// components that are fitted to a small sample of a flat distribution have valleys between them.
	ratioMargin = 10
)

// A density is a mixture of normal distributions of the coefficients.
type density struct {
	means      [][]float64
	precisions []*num.Matrix
	logHeights []float64
}

func newDensity(components []Component, errorCovariance *num.Matrix) *density {
	f := &density{}
	for _, c := range components {
		factor, logHeight := num.NewSemidefiniteCholesky(addScaled(c.Covariance, errorFraction, errorCovariance), 0), num.Log(c.Weight)
		for i := range c.Mean {
			logHeight -= num.Log(factor.L.At(i, i))
		}
		f.means, f.precisions, f.logHeights = append(f.means, c.Mean), append(f.precisions, factor.Inverse()), append(f.logHeights, logHeight)
	}
	return f
}

func (f *density) evaluateAt(x []float64) (total float64) {
	offset, product := make([]float64, len(x)), make([]float64, len(x))
	for k, mean := range f.means {
		copy(offset, x)
		num.Axpy(-1, mean, offset)
		num.MulVec(product, f.precisions[k], offset)
		total += num.Exp(f.logHeights[k] - float64(0.5*num.Dot(offset, product)))
	}
	return total
}

// findValley returns the minimum density on the ridgeline between two components (Ray and Lindsay 2005).
func (f *density) findValley(a, b int) float64 {
	const maxLogOdds, step = 6, 0.25
	d := len(f.means[a])
	valley, first, second, x := min(f.evaluateAt(f.means[a]), f.evaluateAt(f.means[b])), make([]float64, d), make([]float64, d), make([]float64, d)
	num.MulVec(first, f.precisions[a], f.means[a])
	num.MulVec(second, f.precisions[b], f.means[b])
	for logOdds := float64(-maxLogOdds); logOdds <= maxLogOdds; logOdds += step {
		odds, target := num.Exp(logOdds), slices.Clone(first)
		num.Axpy(odds, second, target)
		num.MulVec(x, invertMatrix(addScaled(f.precisions[a], odds, f.precisions[b])), target)
		valley = min(valley, f.evaluateAt(x))
	}
	return valley
}

// A mode is a set of merged components.
type mode struct{ peak, size, censoredSize float64 }

// A ridgeline connects two components.
type ridgeline struct {
	first, second int
	valley        float64
}

// listRidgelines returns the ridgeline of each pair of components, from the highest valley down.
func (f *density) listRidgelines() (ridgelines []ridgeline) {
	for a := range f.means {
		for b := range a {
			ridgelines = append(ridgelines, ridgeline{a, b, f.findValley(a, b)})
		}
	}
	slices.SortStableFunc(ridgelines, func(x, y ridgeline) int { return cmp.Compare(y.valley, x.valley) })
	return ridgelines
}

// mergeComponents merges components from the highest valley down, unless they belong to distinct modes (Hennig 2010,
// "Methods for merging Gaussian mixture components") or curves. A mode is no group if it has fewer than minSize
// subjects, or if most of them are censored. It also returns the smallest ratio between two modes.
func (s *sample) mergeComponents(components []Component, minSize int, testCurves curveTest) (_ *Model, minRatio float64, _ error) {
	f := newDensity(components, invertMatrix(s.computeMeanInformation(s.summaries)))
	modes, nearest, err := s.measureModes(components, f)
	if err != nil {
		return nil, 0, err
	}
	groups := make([]int32, len(components))
	for k := range groups {
		groups[k] = int32(k)
	}
	isEligible := func(m mode) bool { return m.size >= float64(minSize) && 2*m.censoredSize < m.size }
	minRatio = 1
	for _, line := range f.listRidgelines() {
		kept, merged := groups[line.first], groups[line.second]
		a, b := modes[kept], modes[merged]
		isSeparate := kept == merged
		if !isSeparate && isEligible(a) && isEligible(b) {
			ratio := line.valley / min(a.peak, b.peak) * num.Exp(ratioMargin/math.Sqrt(min(a.size, b.size)))
			if minRatio, isSeparate = min(minRatio, ratio), ratio < MaxRatio; !isSeparate {
				if isSeparate, err = testCurves(groups, nearest, line.first, line.second); err != nil {
					return nil, 0, err
				}
			}
		}
		if !isSeparate {
			modes[kept] = mode{max(a.peak, b.peak), a.size + b.size, a.censoredSize + b.censoredSize}
			replaceAll(groups, merged, kept)
		}
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(groups)))
	for k, group := range groups {
		groups[k] = int32(slices.Index(distinct, group))
	}
	m := &Model{Basis: s.Basis, Components: components, Groups: groups}
	m.sortGroups()
	return m, minRatio, nil
}

func replaceAll(values []int32, old, replacement int32) {
	for i, value := range values {
		if value == old {
			values[i] = replacement
		}
	}
}

// measureModes returns one mode for each component, and each subject's most probable component.
func (s *sample) measureModes(components []Component, f *density) (modes []mode, nearest []int32, _ error) {
	posteriors, err := s.computePosteriors(components)
	for _, c := range components {
		modes = append(modes, mode{peak: f.evaluateAt(c.Mean)})
	}
	for i, weight := range s.weights {
		k := max(0, slices.Index(posteriors.Row(i), slices.Max(posteriors.Row(i))))
		if nearest, modes[k].size = append(nearest, int32(k)), modes[k].size+weight; s.isCensored[i] {
			modes[k].censoredSize += weight
		}
	}
	return modes, nearest, err
}

// findCensoredSubjects marks the subjects for whom at least a third of some variable's values equal its minimum or
// maximum in the cohort. A limit of detection or of reporting collects them in a mode that is no group.
func findCensoredSubjects(subjects []Subject) []bool {
	isCensored := make([]bool, len(subjects))
	for v := range subjects[0] {
		lowest, highest := math.Inf(1), math.Inf(-1)
		for _, subject := range subjects {
			for _, value := range subject[v].Values {
				lowest, highest = min(lowest, value), max(highest, value)
			}
		}
		for i, subject := range subjects {
			count := 0
			for _, value := range subject[v].Values {
				if value == lowest || value == highest {
					count++
				}
			}
			isCensored[i] = isCensored[i] || count > 0 && 3*count >= len(subject[v].Values)
		}
	}
	return isCensored
}
