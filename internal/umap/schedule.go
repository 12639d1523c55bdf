package umap

import "math/bits"

// roundEpochs is the number of epochs whose neighbours are sampled at once.
const roundEpochs = 1 << roundBits

const roundBits = 4

// resampleInterval is the number of epochs for which a layout repeats a round. The published
// algorithm uses one fixed schedule; resampling lets the lightest edges be drawn.
const resampleInterval = 4 * roundEpochs

// A schedule stores, for each step of each epoch of a round, the neighbour that attracts each
// row of a batch.
type schedule struct {
	// samples is in epoch-major order, which is the read order. A cache line of padding
	// prevents the entries of one lane from mapping to the same cache sets.
	samples [][laneCount + 16]int32
	starts  []int32 // scratch: the number of neighbours whose range begins at each sample
}

func newSchedule(steps int) schedule {
	return schedule{make([][laneCount + 16]int32, roundEpochs*steps), make([]int32, roundEpochs*steps+1)}
}

// sampleNeighbors fills one lane by systematic sampling, with offset in [0, 1): each neighbour's count
// is within 1 of its expectation. A prefix sum over the range starts avoids branches that depend on
// the weights.
func (s schedule) sampleNeighbors(lane int, targets []int32, weights []float32, offset float64) {
	var total float32
	for _, weight := range weights {
		total += weight
	}
	samples, starts := s.samples, s.starts
	clear(starts)
	scale, cumulative := float32(len(samples))/total, float32(offset)
	for _, weight := range weights[:len(weights)-1] {
		cumulative += float32(weight * scale)
		starts[min(int(cumulative), len(starts)-1)]++
	}
	j, steps := int32(0), len(samples)/roundEpochs
	for step := range steps {
		for phase, start := range (*[roundEpochs]int32)(starts[step*roundEpochs:]) {
			j += start
			samples[phase*steps+step][lane] = targets[j]
		}
	}
}

// getNeighbors returns the neighbours of one step. Bit reversal of the epoch spreads the
// samples of one neighbour evenly over the round.
func (s schedule) getNeighbors(epoch, step int) *[laneCount]int32 {
	phase := int(bits.Reverse8(uint8(epoch%roundEpochs)) >> (8 - roundBits))
	return (*[laneCount]int32)(s.samples[phase*(len(s.samples)/roundEpochs)+step][:])
}
