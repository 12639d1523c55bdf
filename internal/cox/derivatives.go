package cox

import (
	"github.com/phenoloom/phenoloom/internal/num"
)

// unitWeight is the risk-set weight g of the model itself. The tests of
// proportional hazards pass a function of time as g instead.
func unitWeight(int) float64 { return 1 }

// computeCumulativeHazard integrates g against the baseline hazard.
func (s *state) computeCumulativeHazard(g func(set int) float64) []float64 {
	increments := num.NewMatrix(s.Len(), 1)
	for k, h := range s.hazard {
		increments.Data[k] = g(k) * h.increment
	}
	return s.integrate(increments).Data
}

// computeExpectedEvents returns the expected event count of the row at position i,
// given the cumulative hazard and the weight g of the row's last set.
func (s *state) computeExpectedEvents(i int, cumulative []float64, setWeight float64) float64 {
	exposure := 0.0
	for index, sign := range s.integralTerms(i) {
		exposure += float64(sign * cumulative[index])
	}
	if s.hasEvent(i) {
		exposure -= float64(setWeight * s.hazard[s.lastSet[i]].tieCorrection)
	}
	return float64(s.risk[i] * exposure)
}

// ComputeDerivatives implements [mle.Objective].
func (s *state) ComputeDerivatives() (score []float64, information *num.Matrix, magnitudes []float64) {
	return s.computeDerivatives(unitWeight)
}

// computeDerivatives returns the score and the information: the sums over events of
// g·(x − mean) and of g·variance in the risk set. The information is a difference of
// two sums, and magnitudes holds their magnitude per term.
//
// Summing second moments row by row instead of set by set makes them one Gram
// product, in which each row is weighted by its expected event count.
func (s *state) computeDerivatives(g func(set int) float64) (score []float64, information *num.Matrix, magnitudes []float64) {
	p := s.x.Cols
	cumulative := s.computeCumulativeHazard(g)
	sum := s.sumChunkMatrices(s.x.Rows, p+1, func(sum *num.Matrix, lo, hi int) {
		var expected [chunkSize]float64
		observed := sum.Row(p)
		for i := lo; i < hi; i++ {
			setWeight := g(int(s.lastSet[i]))
			expected[i-lo] = s.computeExpectedEvents(i, cumulative, setWeight)
			if s.hasEvent(i) {
				num.Axpy(setWeight*s.weight[i], s.x.Row(i), observed)
			}
		}
		num.Gram(sum.Slice(0, p), s.x.Slice(lo, hi), expected[:hi-lo])
	})
	magnitudes = make([]float64, p)
	for j := range magnitudes {
		magnitudes[j] = sum.At(j, j)
	}
	means := s.sumChunkMatrices(s.Len(), p+1, func(sum *num.Matrix, lo, hi int) { s.addMeans(sum, g, lo, hi) })
	num.Axpy(-1, means.Data, sum.Data)
	return sum.Row(p), sum.Slice(0, p), magnitudes
}

// addMeans sums the event-weighted means of the sets [lo, hi): their outer products
// into the first p rows of sum, and the means themselves into its last row.
func (s *state) addMeans(sum *num.Matrix, g func(set int) float64, lo, hi int) {
	p := s.x.Cols
	var weights, tieVariances [chunkSize]float64
	ties, end := 0, 0
	for k := lo; k < hi; k++ {
		weights[k-lo] = g(k) * s.eventWeight[k]
		num.Axpy(weights[k-lo], s.sets.x.Row(k), sum.Row(p))
		if s.tieIndex[k] >= 0 {
			tieVariances[ties] = g(k) * s.hazard[k].tieVariance
			ties, end = ties+1, int(s.tieIndex[k])+1
		}
	}
	num.Gram(sum.Slice(0, p), s.sets.x.Slice(lo, hi), weights[:hi-lo])
	num.Gram(sum.Slice(0, p), s.tied.x.Slice(end-ties, end), tieVariances[:ties])
}
