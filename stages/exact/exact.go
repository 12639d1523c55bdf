// Package exact exports the arithmetic of the built-in stages to other modules. Its results are
// bit-identical on every processor and for any number of threads.
//
// Use it instead of math.Exp and the other transcendental functions, which differ between processors; math.Sqrt
// does not. Write a multiply-add as float64(x*y) + z, or the compiler fuses the two operations on arm64.
package exact

import (
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

type (
	// Workers is the type of Env.Workers. For(n, chunk, body) runs a loop on the idle cores,
	// Err reports cancellation, and Context is for blocking calls.
	Workers = parallel.Workers
	// Rand is the type of Env.Rand(). It has Float64, IntN, Normal, Gamma, Perm and Shuffle,
	// and Split(i) returns an independent stream for each chunk of a loop.
	Rand = num.Rand
	// Matrix is dense: element (i, j) is Data[i*Cols+j].
	Matrix = num.Matrix
	// Cholesky is a factored matrix, with Solve and Inverse.
	Cholesky = num.Cholesky
)

// Reduce calls mapChunk on fixed chunks of [0, n) in parallel, and merges the results from left to right.
func Reduce[T any](w Workers, n, chunkSize int, mapChunk func(lo, hi int) T, merge func(a, b T) T) (T, error) {
	return parallel.Reduce(w, n, chunkSize, mapChunk, merge)
}

// Exp returns e to the power x.
func Exp(x float64) float64 { return num.Exp(x) }

// Expm1 returns Exp(x) - 1, accurately for small x.
func Expm1(x float64) float64 { return num.Expm1(x) }

// Log returns the natural logarithm of x.
func Log(x float64) float64 { return num.Log(x) }

// Log10 returns the decimal logarithm of x.
func Log10(x float64) float64 { return num.Log10(x) }

// Log1p returns the natural logarithm of 1 + x, accurately for small x.
func Log1p(x float64) float64 { return num.Log1p(x) }

// Pow returns x to the power y.
func Pow(x, y float64) float64 { return num.Pow(x, y) }

// Lgamma returns the logarithm of the gamma function.
func Lgamma(x float64) float64 { return num.Lgamma(x) }

// Erfc returns the complementary error function of x.
func Erfc(x float64) float64 { return num.Erfc(x) }

// Sum adds x in a fixed order.
func Sum(x []float64) float64 { return num.Sum(x) }

// Dot returns the inner product of two vectors of equal length.
func Dot(a, b []float64) float64 { return num.Dot(a, b) }

// Mean returns the mean of x.
func Mean(x []float64) float64 { return num.Mean(x) }

// Variance returns the sample variance of x.
func Variance(x []float64) float64 { return num.Variance(x) }

// Quantile returns a quantile of sorted values.
func Quantile(sorted []float64, p float64) float64 { return num.Quantile(sorted, p) }

// NormalCDF returns the probability that a standard normal variable is at most z.
func NormalCDF(z float64) float64 { return num.NormalCDF(z) }

// NormalQuantile is the inverse of [NormalCDF].
func NormalQuantile(p float64) float64 { return num.NormalQuantile(p) }

// ChiSquareSF returns the upper tail of the chi-square distribution.
func ChiSquareSF(x, df float64) float64 { return num.ChiSquareSF(x, df) }

// StudentSF returns the upper tail of Student's t distribution.
func StudentSF(t, df float64) float64 { return num.StudentSF(t, df) }

// FSF returns the upper tail of the F distribution.
func FSF(f, d1, d2 float64) float64 { return num.FSF(f, d1, d2) }

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) *Matrix { return num.NewMatrix(rows, cols) }

// NewCholesky factors a symmetric matrix, and fails unless it is positive definite.
func NewCholesky(a *Matrix) (*Cholesky, error) { return num.NewCholesky(a) }

// EigenSym returns the eigenvalues and eigenvectors of a symmetric matrix.
func EigenSym(a *Matrix) (values []float64, vectors *Matrix, err error) { return num.EigenSym(a) }
