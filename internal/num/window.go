package num

import "github.com/phenoloom/phenoloom/internal/num/kernel"

// WindowWidth divides the length of every row of scores.
const WindowWidth = 64

// SubtractWindows compares values with windows of a table. It sets dst[j] to
// base[j] − weight·Σ (values[i] − table[offsets[i]+j])², summed in the order of i.
// The length of dst is a multiple of WindowWidth, and base may be dst itself.
func SubtractWindows(dst, base, table []float32, offsets []int32, values []float32, weight float32) {
	checkEqualLength(len(base), len(dst)/WindowWidth*WindowWidth)
	checkEqualLength(len(base), len(dst))
	windows := uint(max(len(table)-len(dst)+1, 0))
	for _, offset := range offsets {
		if uint(offset) >= windows {
			panic("num: SubtractWindows: offset+len(dst) is out of range for table")
		}
	}
	kernel.SubtractWindows(dst, base, table, offsets, values[:len(offsets)], weight)
}

// SampleSoftmax draws an index with probability proportional to the exponential of its score, to about seven
// digits. The log of the total weight is maxScore + log(total). It overwrites scores, whose maximum must be finite.
// len(scores) must be a positive multiple of WindowWidth; pad with -Inf.
func (r *Rand) SampleSoftmax(scores []float32) (index int, maxScore, total float32) {
	checkEqualLength(len(scores), max(len(scores)/WindowWidth, 1)*WindowWidth)
	var sums, cumulativeSums [kernel.ScoreLanes]float32
	maxScore = kernel.ExponentiateScores(scores, sums[:])
	for lane, sum := range sums {
		total += sum
		cumulativeSums[lane] = total
	}

	// Sample a lane, then a row within it. Counting instead of an early exit avoids branch mispredictions.
	bits := r.Uint64()
	lane, target := 0, total*(float32(int32(bits>>40))*0x1p-24)
	for _, sum := range cumulativeSums {
		lane += boolToInt(sum <= target)
	}
	row, target, sum := 0, sums[lane]*(float32(int32(bits&(1<<24-1)))*0x1p-24), float32(0)
	for i := lane; i < len(scores); i += kernel.ScoreLanes {
		sum += scores[i]
		row += boolToInt(sum <= target)
	}
	return row*kernel.ScoreLanes + lane, maxScore, total
}

func boolToInt(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
