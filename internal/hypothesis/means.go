package hypothesis

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// ANOVA is the one-way analysis of variance, which assumes equal variances. Empty samples are ignored.
func ANOVA(samples [][]float64) Test {
	samples = dropEmptySamples(samples)
	all := slices.Concat(samples...)
	grandMean := num.Mean(all)
	var between, within float64
	for _, x := range samples {
		n, shift := float64(len(x)), num.Mean(x)-grandMean
		between += float64(n * shift * shift)
		if len(x) > 1 {
			within += float64((n - 1) * num.Variance(x))
		}
	}
	if len(samples) < 2 || within == 0 {
		return UndefinedTest()
	}
	df, df2 := float64(len(samples)-1), float64(len(all)-len(samples))
	f := between / df / (within / df2)
	return Test{f, df, df2, num.FSF(f, df, df2)}
}

// Welch is the t test of two means with unequal variances, with Satterthwaite's degrees of freedom.
func Welch(x, y []float64, alternative Alternative) Test {
	nx, ny := float64(len(x)), float64(len(y))
	vx, vy := num.Variance(x)/nx, num.Variance(y)/ny
	variance := vx + vy
	if variance == 0 || math.IsNaN(variance) {
		return UndefinedTest()
	}
	sx, sy := vx/variance, vy/variance
	df := 1 / (sx*sx/(nx-1) + sy*sy/(ny-1))
	t := (num.Mean(x) - num.Mean(y)) / math.Sqrt(variance)
	return Test{t, df, nan, alternative.selectPValue(num.StudentSF(-t, df), num.StudentSF(t, df))}
}
