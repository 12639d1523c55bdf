package cox

import (
	"github.com/phenoloom/phenoloom/internal/num"
)

// computeScoreVariance estimates the covariance of the score from the data: the sum over
// clusters of the outer product of their score residuals.
func (s *state) computeScoreVariance() *num.Matrix {
	computeResiduals := s.newResidualFunc()
	return s.sumChunkMatrices(s.clusters.Len(), s.x.Cols, func(sum *num.Matrix, lo, hi int) { num.Gram(sum, computeResiduals(lo, hi), nil) })
}

// newResidualFunc returns a function that computes the score residuals of the clusters [lo, hi).
func (s *state) newResidualFunc() func(lo, hi int) *num.Matrix {
	cumulative, cumulativeMean := s.computeCumulativeHazard(unitWeight), s.computeCumulativeMean()
	return func(lo, hi int) *num.Matrix {
		residuals := num.NewMatrix(hi-lo, s.x.Cols)
		for c := lo; c < hi; c++ {
			for _, i := range s.clusters.Rows(c) {
				s.addResidual(residuals.Row(c-lo), int(i), cumulative, cumulativeMean)
			}
		}
		return residuals
	}
}

// computeCumulativeMean integrates the mean of x against the baseline hazard.
func (s *state) computeCumulativeMean() *num.Matrix {
	increments := num.NewMatrix(s.Len(), s.x.Cols)
	s.forEachChunk(s.Len(), chunkSize, func(lo, hi int) {
		for k := lo; k < hi; k++ {
			num.Axpy(s.hazard[k].increment, s.sets.x.Row(k), increments.Row(k))
			if tie := int(s.tieIndex[k]); tie >= 0 {
				riskFraction := s.tied.risk[tie] / s.sets.risk[k]
				num.Axpy(riskFraction*s.hazard[k].tieVariance/s.sets.risk[k], s.tied.x.Row(tie), increments.Row(k))
			}
		}
	})
	return s.integrate(increments)
}

// addResidual adds the weighted score residual of the row at a position: x minus
// its mean over time, integrated against observed minus expected events.
func (s *state) addResidual(sum []float64, i int, cumulative []float64, cumulativeMean *num.Matrix) {
	k, risk := int(s.lastSet[i]), s.risk[i]
	martingale := -s.computeExpectedEvents(i, cumulative, 1)
	for index, sign := range s.integralTerms(i) {
		num.Axpy(sign*risk, cumulativeMean.Row(index), sum)
	}
	if s.hasEvent(i) {
		martingale += s.weight[i]
		num.Axpy(-s.weight[i]-float64(risk*s.hazard[k].tieCorrection), s.sets.x.Row(k), sum)
		if tie := int(s.tieIndex[k]); tie >= 0 {
			num.Axpy(-risk*s.hazard[k].tieVariance/s.sets.risk[k], s.tied.x.Row(tie), sum)
		}
	}
	num.Axpy(martingale, s.x.Row(i), sum)
}
