package num

import (
	"math"
	"math/bits"
)

// Rand is a counter-based random stream: its i-th number is a hash of a 128-bit
// key and i (Salmon et al. 2011, "Parallel random numbers: as easy as 1, 2, 3").
// It is not for cryptography. Only Split is safe for concurrent use: give each
// chunk, chain or subject its own child stream.
type Rand struct {
	key             [2]uint64
	counter         uint64
	cachedNormal    float64 // normal variates are generated in pairs
	hasCachedNormal bool
}

// goldenGamma is 2⁶⁴ divided by the golden ratio; its multiples are equidistributed.
const goldenGamma = 0x9e3779b97f4a7c15

// mixBits is a bijection in which every input bit affects every output bit: the
// finaliser of SplitMix (Steele, Lea and Flood 2014).
func mixBits(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// NewRand returns the stream of a seed.
func NewRand(seed uint64) *Rand {
	return &Rand{key: deriveChildKey([2]uint64{}, seed)}
}

// Split returns the i-th child of r, a stream independent of r and of its other
// children. The child depends only on r's key and i, not on r's counter,
// so the same i always gives the same stream. r is unchanged.
func (r *Rand) Split(i uint64) *Rand {
	return &Rand{key: deriveChildKey(r.key, i)}
}

// deriveChildKey is one-to-one in i, so siblings never share a key.
func deriveChildKey(key [2]uint64, i uint64) [2]uint64 {
	a := mixBits(mixBits((i+1)*goldenGamma+key[1]) + key[0])
	return [2]uint64{a, mixBits(mixBits(a) + key[0])}
}

// Uint64 returns 64 random bits.
func (r *Rand) Uint64() uint64 {
	r.counter += goldenGamma
	return mixBits(mixBits(r.counter+r.key[0]) ^ r.key[1])
}

// Float64 returns a uniform multiple of 2⁻⁵³ in [0, 1).
func (r *Rand) Float64() float64 {
	return float64(float64(r.Uint64()>>11) * 0x1p-53)
}

// IntN returns a uniform integer in [0, n), without bias (Lemire 2019, "Fast
// random integer generation in an interval"). It panics unless n is positive.
func (r *Rand) IntN(n int) int {
	if n <= 0 {
		panic("num: IntN: n must be positive")
	}
	bound := uint64(n)
	for {
		hi, lo := bits.Mul64(r.Uint64(), bound)
		if lo >= bound || lo >= -bound%bound {
			return int(hi)
		}
	}
}

// Normal returns a standard normal variate, by the polar method (Marsaglia and
// Bray 1964).
func (r *Rand) Normal() float64 {
	if r.hasCachedNormal {
		r.hasCachedNormal = false
		return r.cachedNormal
	}
	for {
		u := float64(2*r.Float64()) - 1
		v := float64(2*r.Float64()) - 1
		if s := float64(u*u) + float64(v*v); 0 < s && s < 1 {
			scale := math.Sqrt(-2 * Log(s) / s)
			r.cachedNormal, r.hasCachedNormal = v*scale, true
			return float64(u * scale)
		}
	}
}

// Gamma returns a gamma variate of the given shape and scale 1 (Marsaglia and
// Tsang 2000, "A simple method for generating gamma variables"). It is NaN
// unless shape is positive and finite.
func (r *Rand) Gamma(shape float64) float64 {
	if !(shape > 0) || math.IsInf(shape, 1) {
		return math.NaN()
	}
	if shape < 1 {
		return float64(r.Gamma(shape+1) * Exp(Log(1-r.Float64())/shape))
	}
	d := shape - 1.0/3
	c := 1 / math.Sqrt(9*d)
	for {
		z := r.Normal()
		v := 1 + float64(c*z)
		if v <= 0 {
			continue
		}
		v = float64(v * v * v)
		u, z2 := 1-r.Float64(), z*z
		if u < 1-float64(0.0331*z2*z2) || Log(u) < float64(z2/2)+float64(d*(1-v+Log(v))) {
			return float64(d * v)
		}
	}
}

// ChiSquare returns a chi-squared variate with df degrees of freedom.
func (r *Rand) ChiSquare(df float64) float64 {
	return float64(2 * r.Gamma(df/2))
}

// Shuffle puts n elements in a uniformly random order, by calling swap.
func (r *Rand) Shuffle(n int, swap func(i, j int)) {
	for i := n - 1; i > 0; i-- {
		swap(i, r.IntN(i+1))
	}
}

// Perm returns 0, …, n-1 in a uniformly random order.
func (r *Rand) Perm(n int) []int {
	p := make([]int, n)
	for i := range p {
		p[i] = i
	}
	r.Shuffle(n, func(i, j int) { p[i], p[j] = p[j], p[i] })
	return p
}

// SampleWeighted returns an index drawn with probability proportional to its non-negative weight.
// An index of weight zero is never drawn, except that the result is 0 if all weights are zero.
func (r *Rand) SampleWeighted(weights []float64) int {
	remaining, last := float64(r.Float64()*Sum(weights)), 0
	for i, w := range weights {
		if w == 0 {
			continue
		}
		if remaining, last = remaining-w, i; remaining < 0 {
			break
		}
	}
	return last
}
