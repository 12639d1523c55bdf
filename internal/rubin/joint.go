package rubin

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/num"
)

// JointTest is an F test that several pooled quantities are all zero.
type JointTest struct {
	F, DF1, DF2, P float64
	// RelativeIncrease is the mean relative increase in variance due to missing data.
	RelativeIncrease float64
}

// TestJointly returns the multivariate Wald test D1 (Li, Raghunathan and Rubin 1991) of the estimates of at least
// two imputations, given their mean covariance. Its error is that of a covariance that is not positive definite.
func TestJointly(estimates [][]float64, within *num.Matrix, completeDF float64) (JointTest, error) {
	factor, err := num.NewCholesky(within)
	if err != nil {
		return JointTest{}, err
	}
	m, k := float64(len(estimates)), float64(within.Rows)
	mean := make([]float64, within.Rows)
	for _, estimate := range estimates {
		num.Axpy(1/m, estimate, mean)
	}
	trace := 0.0
	for _, estimate := range estimates {
		deviation := append([]float64(nil), estimate...)
		num.Axpy(-1, mean, deviation)
		trace += num.Dot(deviation, factor.Solve(deviation)) / (m - 1)
	}
	t := JointTest{DF1: k, RelativeIncrease: (1 + 1/m) * trace / k}
	t.F = num.Dot(mean, factor.Solve(mean)) / (k * (1 + t.RelativeIncrease))
	t.DF2 = computeDenominatorDF(k, m, t.RelativeIncrease, completeDF)
	if t.P = num.ChiSquareSF(k*t.F, k); t.DF2 <= minNormalDF {
		t.P = num.FSF(t.F, k, t.DF2)
	}
	return t, nil
}

// computeDenominatorDF returns the small-sample degrees of freedom of Reiter (2007). Where that expansion is
// undefined, it combines the large-sample and the observed-data degrees of freedom as Barnard and Rubin do.
func computeDenominatorDF(k, m, r, completeDF float64) float64 {
	t := float64(k * (m - 1))
	largeSample := t * (1 + 1/k) * (1 + 1/r) * (1 + 1/r) / 2
	if t > 4 {
		root := 1 + (1-2/t)/r
		largeSample = 4 + float64((t-4)*root*root)
	}
	if math.IsInf(completeDF, 1) {
		return largeSample
	}
	adjusted, a := float64((completeDF+1)/(completeDF+3)*completeDF), r*t/(t-2)
	c1, c2 := adjusted-float64(2*(1+a)), adjusted-float64(4*(1+a))
	if t <= 4 || c2 <= 0 {
		return 1 / (1/largeSample + (1+r)/adjusted)
	}
	series := c1/((1+a)*(1+a)*c2) + 8*c1/((1+a)*c2*c2) + 4/((1+a)*c2) + 4/(c2*c1) + 16*c1/(c2*c2*c2) + 8/(c2*c2)
	return 4 + 1/(1/c2+a*a*series/(t-4))
}
