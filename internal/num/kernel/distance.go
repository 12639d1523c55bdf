package kernel

import (
	"math"
	"slices"
)

// TileWidth is the number of points in a tile.
const TileWidth = 32

// SqrtSliceGo replaces each element of x by its square root.
func SqrtSliceGo(x []float64) {
	for i, v := range x {
		x[i] = math.Sqrt(v)
	}
}

// SquaredDifferencesGo sets dst[i] to Σ(x - y)² for point y = i of tiles.
func SquaredDifferencesGo(dst, x, tiles []float64) {
	for i := 0; i < len(dst); i += 4 {
		tile := tiles[i/TileWidth*TileWidth*len(x)+i%TileWidth:]
		var s0, s1, s2, s3 float64
		for k, v := range x {
			y := (*[4]float64)(tile[k*TileWidth:])
			d0, d1, d2, d3 := v-y[0], v-y[1], v-y[2], v-y[3]
			s0, s1, s2, s3 = s0+float64(d0*d0), s1+float64(d1*d1), s2+float64(d2*d2), s3+float64(d3*d3)
		}
		*(*[4]float64)(dst[i:]) = [4]float64{s0, s1, s2, s3}
	}
}

// AbsoluteDifferencesGo sets dst[i] to Σ min(|x - y|, limit) for point y = i of tiles.
func AbsoluteDifferencesGo(dst, x, tiles []float64, limit float64) {
	clear(dst)
	for i := 0; i < len(dst); i += TileWidth {
		sums := (*[TileWidth]float64)(dst[i:])
		for k, v := range x {
			for lane, y := range (*[TileWidth]float64)(tiles[i*len(x)+k*TileWidth:]) {
				sums[lane] += lesser(math.Abs(v-y), limit)
			}
		}
	}
}

// MinMaxGo returns the minimum and maximum of x.
func MinMaxGo(x []float64) (minimum, maximum float64) {
	minimum, maximum = math.Inf(1), math.Inf(-1)
	for _, v := range x {
		if v < minimum {
			minimum = v
		}
		if v > maximum {
			maximum = v
		}
	}
	return minimum, maximum
}

// UpdateMinimaGo sets best[i] to min(best[i], x[i]), and returns the minimum of best and the maximum of x.
func UpdateMinimaGo(best, x []float64) (minimum, maximum float64) {
	minimum, maximum = math.Inf(1), math.Inf(-1)
	for i, v := range x {
		if v > maximum {
			maximum = v
		}
		v = lesser(v, best[i])
		if best[i] = v; v < minimum {
			minimum = v
		}
	}
	return minimum, maximum
}

// IndexGo returns len(x) if x does not contain v.
func IndexGo(x []float64, v float64) int {
	if i := slices.Index(x, v); i >= 0 {
		return i
	}
	return len(x)
}
