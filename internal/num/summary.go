package num

import "math"

// Mean returns the mean of x, or NaN if x is empty. A second pass corrects the
// rounding of the first, so the mean of equal values is that value.
func Mean(x []float64) float64 {
	if len(x) == 0 {
		return math.NaN()
	}
	n := float64(len(x))
	mean := Sum(x) / n
	if math.IsInf(mean, 0) {
		return mean
	}
	residual := 0.0
	for _, v := range x {
		residual += v - mean
	}
	return mean + residual/n
}

// Variance returns Σ(xᵢ - mean)²/(n - 1), or NaN for fewer than two values.
func Variance(x []float64) float64 {
	if len(x) < 2 {
		return math.NaN()
	}
	mean, squares := Mean(x), 0.0
	for _, v := range x {
		squares += float64((v - mean) * (v - mean))
	}
	return squares / float64(len(x)-1)
}

// Quantile returns the p-quantile of values sorted in ascending order, interpolating
// at position p·(n - 1): type 7 of Hyndman and Fan (1996), the default of R and
// NumPy. It is NaN if there are no values or p is outside [0, 1].
func Quantile(sorted []float64, p float64) float64 {
	if len(sorted) == 0 || !(0 <= p && p <= 1) {
		return math.NaN()
	}
	position := float64(p * float64(len(sorted)-1))
	i := int(position)
	fraction := position - float64(i)
	if fraction == 0 || sorted[i] == sorted[i+1] {
		return sorted[i]
	}
	lo, hi := sorted[i], sorted[i+1]
	if difference := hi - lo; !math.IsInf(difference, 0) {
		return min(addProduct(lo, fraction, difference), hi)
	}
	return float64((1-fraction)*lo) + float64(fraction*hi)
}

// Skewness returns the mean cube of the z-scores of values.
func Skewness(values []float64) float64 {
	mean, sd, cubes := Mean(values), math.Sqrt(Variance(values)), 0.0
	for _, v := range values {
		z := (v - mean) / sd
		cubes += float64(z * z * z)
	}
	return cubes / float64(len(values))
}
