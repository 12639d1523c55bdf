package cumulant

import "math"

// NullStandardDeviation returns the standard deviation of a joint cumulant of order ≥ 2 over all independent
// permutations of each variable among n rows. The mean is 0.
//
// Neither depends on the data. The cumulant is Σ T(r₁, …, rₖ)·x₁[r₁]⋯xₖ[rₖ], unchanged by adding a constant to a
// variable, and a permuted standardized variable has mean 0 and the identity as its covariance, but for such a
// constant. So the variance is ΣT². An entry of T depends only on which of its rows are equal, so the sum
// runs over the partitions of the variables.
func NullStandardDeviation(order, n int) float64 {
	return math.Sqrt(sumOfSquares(order, float64(n), 0, []float64{1}))
}

// sumOfSquares sums T² over all assignments of rows to the remaining variables, when the others occupy
// usedRows rows. splits[b] is the number of partitions of the others into b blocks, each within one row.
func sumOfSquares(remaining int, n float64, usedRows int, splits []float64) float64 {
	if remaining == 0 {
		entry, weight := 0.0, 1/n
		for b := 1; b < len(splits); b++ {
			entry += float64(splits[b] * weight)
			weight *= -float64(b) / n
		}
		return entry * entry
	}
	// The next variable is assigned a new row, together with size - 1 of the remaining variables.
	sum, count, stirling := 0.0, max(n-float64(usedRows), 0), []float64{1}
	for size := 1; size <= remaining; size++ {
		stirling = nextStirlingRow(stirling)
		sum += float64(count * sumOfSquares(remaining-size, n, usedRows+1, convolve(splits, stirling)))
		count = count * float64(remaining-size) / float64(size)
	}
	return sum
}

// nextStirlingRow returns the Stirling numbers of the second kind S(k+1, ·) from row = S(k, ·).
func nextStirlingRow(row []float64) []float64 {
	next := make([]float64, len(row)+1)
	for b, count := range row {
		next[b] += float64(float64(b) * count)
		next[b+1] += count
	}
	return next
}

func convolve(a, b []float64) []float64 {
	c := make([]float64, len(a)+len(b)-1)
	for i, x := range a {
		for j, y := range b {
			c[i+j] += float64(x * y)
		}
	}
	return c
}
