package num

import "github.com/phenoloom/phenoloom/internal/num/kernel"

// Sum returns the sum of x. Long slices use pairwise summation, so the rounding
// error grows only with the logarithm of their length.
func Sum(x []float64) float64 {
	const block = 2048
	if len(x) <= block {
		return kernel.Sum(x)
	}
	half := len(x) / 2
	return Sum(x[:half]) + Sum(x[half:])
}

// Dot returns Σ aᵢbᵢ. The lengths must be equal.
func Dot(a, b []float64) float64 {
	checkEqualLength(len(a), len(b))
	return kernel.Dot(a, b)
}

// Axpy adds alpha·x to y. The lengths must be equal, and the slices must be
// identical or disjoint.
func Axpy(alpha float64, x, y []float64) {
	checkEqualLength(len(x), len(y))
	kernel.Axpy(alpha, x, y)
}

// ExpSlice sets dst[i] to a value bit-identical to Exp(x[i]). The lengths must be equal,
// and the slices must be identical or disjoint.
func ExpSlice(dst, x []float64) {
	checkEqualLength(len(dst), len(x))
	kernel.ExpSlice(dst, x, Exp)
}

// checkEqualLength panics unless a == b. The assembly does not check bounds.
func checkEqualLength(a, b int) {
	if a != b {
		panic("num: slice length mismatch")
	}
}
