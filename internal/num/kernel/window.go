package kernel

import "math"

// ScoreLanes is the number of logical lanes over which ExponentiateScores sums the weights.
const ScoreLanes = 16

// SubtractWindowsGo computes eight sums at a time, which stay in registers.
func SubtractWindowsGo(dst, base, table []float32, offsets []int32, values []float32, weight float32) {
	square := func(difference float32) float32 { return float32(difference * difference) }
	for first := 0; first < len(dst); first += 8 {
		var s0, s1, s2, s3, s4, s5, s6, s7 float32
		for i, v := range values {
			e := (*[8]float32)(table[int(offsets[i])+first:])
			s0, s1, s2, s3 = s0+square(v-e[0]), s1+square(v-e[1]), s2+square(v-e[2]), s3+square(v-e[3])
			s4, s5, s6, s7 = s4+square(v-e[4]), s5+square(v-e[5]), s6+square(v-e[6]), s7+square(v-e[7])
		}
		for j, sum := range [...]float32{s0, s1, s2, s3, s4, s5, s6, s7} {
			dst[first+j] = base[first+j] - float32(weight*sum)
		}
	}
}

// ExponentiateScoresGo replaces each x by e^(x − maxScore), and adds it to the sum of its lane.
func ExponentiateScoresGo(x, sums []float32) (maxScore float32) {
	const roundingShift, bias = 0x1.8p23, 127
	maxScore = float32(math.Inf(-1))
	for _, v := range x {
		if v > maxScore { // much faster than max, which must handle NaN
			maxScore = v
		}
	}
	maxScore += 0 // normalizes -0 to +0
	for i, v := range x {
		y := float32((v - maxScore) * math.Log2E)
		if !(y > -bias) { // the power of two underflows to zero
			x[i] = 0
			continue
		}
		biased := y + (roundingShift + bias)
		r := float32((y - (biased - (roundingShift + bias))) * math.Ln2)
		series := float32((float32((float32(1.0/720*r)+1.0/120)*r)+1.0/24)*r) + 1.0/6
		series = float32((float32((float32(series*r)+1.0/2)*r)+1)*r) + 1
		x[i] = float32(series * math.Float32frombits(math.Float32bits(biased)<<23))
		sums[i%ScoreLanes] += x[i]
	}
	return maxScore
}
