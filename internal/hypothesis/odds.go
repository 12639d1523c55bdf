package hypothesis

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/num"
)

// OddsRatio returns the conditional maximum-likelihood estimate, at which A equals its expectation given
// the margins. It is 0 or +Inf if a cell is empty, and NaN if a row or column is.
func (t Fourfold) OddsRatio() float64 {
	switch lowest, highest := t.swapColumns().maxIncrease() == 0, t.maxIncrease() == 0; {
	case lowest && highest:
		return nan
	case lowest:
		return 0
	case highest:
		return math.Inf(1)
	}
	return t.solveOddsRatio(0, func(up, down moments) float64 {
		total := 1 + up.weight + down.weight
		mean := (up.first - down.first) / total
		return mean / ((up.second+down.second)/total - float64(mean*mean))
	})
}

// ConfidenceInterval returns the exact confidence interval of the odds ratio, by inverting one-sided tests.
func (t Fourfold) ConfidenceInterval(confidence float64, alternative Alternative) (lower, upper float64) {
	alpha := 1 - confidence
	switch alternative {
	case Less:
		return 0, 1 / t.swapColumns().computeLowerBound(alpha)
	case Greater:
		return t.computeLowerBound(alpha), math.Inf(1)
	}
	return t.computeLowerBound(alpha / 2), 1 / t.swapColumns().computeLowerBound(alpha/2)
}

// computeLowerBound returns the odds ratio at which A or more has probability alpha.
func (t Fourfold) computeLowerBound(alpha float64) float64 {
	if t.swapColumns().maxIncrease() == 0 {
		return 0
	}
	return t.solveOddsRatio(num.NormalQuantile(alpha), func(up, down moments) float64 {
		tail, total := 1+up.weight, 1+up.weight+down.weight
		return num.Log(tail/total/alpha) / (up.first/tail - (up.first-down.first)/total)
	})
}

// solveOddsRatio runs Newton's method on the log odds ratio, starting z standard errors from the sample estimate.
// Steps are bounded, so that the observed table never becomes so improbable that weights overflow.
func (t Fourfold) solveOddsRatio(z float64, step func(up, down moments) float64) float64 {
	a, b, c, d := float64(t.A)+0.5, float64(t.B)+0.5, float64(t.C)+0.5, float64(t.D)+0.5
	se := math.Sqrt(1/a + 1/b + 1/c + 1/d)
	theta := num.Log(a*d/(b*c)) + float64(z*se)
	for range 100 {
		odds := num.Exp(theta)
		change := min(max(step(t.computeMoments(odds), t.swapColumns().computeMoments(1/odds)), -se), se)
		if theta -= change; math.Abs(change) < 1e-7 { // the error after this step is about its square
			break
		}
	}
	return num.Exp(theta)
}

// moments sums, over the tables whose A is larger by k, their weight times 1, k and k².
type moments struct{ weight, first, second float64 }

// computeMoments weights tables by their probability at the odds ratio odds, relative to that of t.
func (t Fourfold) computeMoments(odds float64) (m moments) {
	weight := 1.0
	for k := 0; k < t.maxIncrease() && weight > negligibleWeight; k++ {
		weight = float64(weight * (odds * t.probabilityRatio(k)))
		increase := float64(k + 1)
		m.weight += weight
		m.first += float64(weight * increase)
		m.second += float64(weight * increase * increase)
	}
	return m
}
