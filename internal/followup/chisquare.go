package followup

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/num"
)

// CollinearityTolerance is the fraction of residual variance below which a variable
// is treated as a linear combination of others.
const CollinearityTolerance = 1e-11

// Test is a chi-squared test. With no degrees of freedom there was nothing to
// test, and Statistic and P are NaN.
type Test struct {
	Statistic float64
	DF        int
	P         float64
}

// NewTest returns the chi-squared test of statistic with df degrees of freedom.
func NewTest(statistic float64, df int) Test {
	if df == 0 {
		return Test{math.NaN(), 0, math.NaN()}
	}
	statistic = max(statistic, 0)
	return Test{statistic, df, num.ChiSquareSF(statistic, float64(df))}
}

// ChiSquare tests that the elements of u at indices have mean zero, where v is the
// covariance of u. The degrees of freedom are the rank of their covariance.
func ChiSquare(u []float64, v *num.Matrix, indices []int32) Test {
	z, block := make([]float64, len(indices)), num.NewMatrix(len(indices), len(indices))
	for a, i := range indices {
		z[a] = u[i]
		for b, j := range indices {
			block.Set(a, b, v.At(int(i), int(j)))
		}
	}
	factor := num.NewSemidefiniteCholesky(block, CollinearityTolerance)
	factor.SolveLower(z)
	return NewTest(num.Dot(z, z), len(indices)-len(factor.SkippedColumns))
}
