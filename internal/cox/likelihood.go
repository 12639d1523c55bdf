package cox

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/num"
)

// maxPredictor bounds the linear predictor, relative to the offset of its run, so
// that sums of its exponential are never zero or infinite. Only an outlier or a
// diverging term reaches the bound.
const maxPredictor = 300

// state is the partial likelihood at one value of the coefficients.
//
// Efron's approximation processes d tied events in d steps, with a fraction f = 0, 1/d, …
// of each removed from the risk set. If the set's total risk is S and that of the
// events is E, the mean of x at that step is μ + q·t, where μ is the set's mean,
// t = (E/S)·(μ − the events' mean) is the mean shift, and q = f·S/(S − f·E). The
// derivatives therefore need only the mean and variance of q over the steps.
type state struct {
	*design

	predictor []float64 // per position, x·β
	offset    []float64 // per set, a central predictor of its run
	risk      []float64 // per position, weight·exp(x·β − offset)
	hazard    []hazard  // per set

	// sets and tied first hold the sums over each risk set and over the events of
	// each tie. finalizeSet replaces their x with the mean over the steps and the mean shift.
	sets, tied riskSums

	maxEntryRisk   []float64 // per set, the largest risk among the rows that enter after it
	illConditioned bool      // see maxRiskRatio
}

// hazard is the contribution of one set's events to the baseline hazard.
type hazard struct {
	increment     float64 // the increase of the cumulative baseline hazard
	tieCorrection float64 // subtracted from increment for the tied events themselves
	tieVariance   float64 // the weight of the events times the variance of q
}

func newState(d *design) *state {
	n, chunks := d.x.Rows, d.x.Rows/chunkSize+1
	return &state{
		design:    d,
		predictor: make([]float64, n),
		offset:    make([]float64, d.Len()),
		risk:      make([]float64, n),
		hazard:    make([]hazard, d.Len()),
		sets:      newRiskSums(d.Len(), chunks, d.x.Cols),
		tied:      newRiskSums(d.tieCount, chunks, d.x.Cols),

		maxEntryRisk: make([]float64, d.Len()),
	}
}

// Evaluate implements [mle.Objective].
func (s *state) Evaluate(beta []float64) float64 {
	s.forEachRun(func(first, end int) { s.computeOffset(beta, first, end) })
	observed := s.sumChunks(s.x.Rows, func(lo, hi int) float64 {
		observed := s.computeRisks(beta, lo, hi)
		s.sumByLastSet(lo, hi)
		return observed
	})
	for lo := chunkSize; lo < s.x.Rows; lo += chunkSize {
		s.mergeCarry(lo)
	}
	if s.LastSetBeforeEntry != nil {
		s.forEachChunk(s.Len(), s.Len()/256+1, s.subtractEntries)
	}
	s.forEachRun(s.sumBackwards)
	if s.illConditioned = s.LastSetBeforeEntry != nil && s.isIllConditioned(); s.illConditioned {
		s.sumByTree()
	}
	return observed - s.sumChunks(s.Len(), func(lo, hi int) (sum float64) {
		for k := lo; k < hi; k++ {
			sum += s.finalizeSet(k)
		}
		return sum
	})
}

// computeOffset sets the offset of a run to the median predictor of three of its rows.
// The likelihood compares rows only within a run, and predictors can differ widely between strata.
func (s *state) computeOffset(beta []float64, first, end int) {
	lo, n := int(s.Bounds[first]), int(s.Bounds[end]-s.Bounds[first])
	a, b, c := num.Dot(s.x.Row(lo+n/4), beta), num.Dot(s.x.Row(lo+n/2), beta), num.Dot(s.x.Row(lo+3*n/4), beta)
	median := max(min(a, b), min(max(a, b), c))
	for k := first; k < end; k++ {
		s.offset[k] = median
	}
}

// countClampedRows counts the rows whose predictor, minus its offset, exceeds ±maxPredictor.
func (s *state) countClampedRows() (rowCount int) {
	for i, eta := range s.predictor {
		if math.Abs(eta-s.offset[s.lastSet[i]]) > maxPredictor {
			rowCount++
		}
	}
	return rowCount
}

// computeRisks fills predictor and risk, and returns the events' weighted predictors.
func (s *state) computeRisks(beta []float64, lo, hi int) (observed float64) {
	risk := s.risk[lo:hi]
	num.MulVec(s.predictor[lo:hi], s.x.Slice(lo, hi), beta)
	for i, eta := range s.predictor[lo:hi] {
		if eta -= s.offset[s.lastSet[lo+i]]; eta > maxPredictor {
			eta = maxPredictor
		} else if eta < -maxPredictor {
			eta = -maxPredictor
		}
		risk[i] = eta
		if s.hasEvent(lo + i) {
			observed += float64(s.weight[lo+i] * eta)
		}
	}
	num.ExpSlice(risk, risk)
	for i, w := range s.weight[lo:hi] {
		risk[i] *= w
	}
	return observed
}

// finalizeSet converts the sums of set k into its hazard, mean and mean shift, and
// returns the term to subtract from the log-likelihood.
func (s *state) finalizeSet(k int) float64 {
	total, weight, mean := s.sets.risk[k], s.eventWeight[k], s.sets.x.Row(k)
	inverse := 1 / total
	for j := range mean {
		mean[j] *= inverse
	}
	step, logDenominator := float64(weight*inverse), float64(weight*num.Log(total))
	tie := int(s.tieIndex[k])
	if tie < 0 {
		s.hazard[k] = hazard{increment: step}
		return logDenominator
	}

	riskFraction, meanShift := float64(s.tied.risk[tie]*inverse), s.tied.x.Row(tie)
	meanQ, varianceQ, meanLog := computeEfronMoments(int(s.Events[k]), riskFraction)
	for j := range meanShift {
		meanShift[j] = float64(riskFraction*mean[j]) - float64(meanShift[j]*inverse)
	}
	num.Axpy(meanQ, meanShift, mean)
	s.hazard[k] = hazard{increment: step * (1 + float64(riskFraction*meanQ)), tieCorrection: step * meanQ, tieVariance: weight * varianceQ}
	return logDenominator + float64(weight*meanLog)
}

// computeEfronMoments returns the mean and variance of q, and the mean of log(1 − f·riskFraction),
// over the steps of a tie whose events have riskFraction of the set's risk.
func computeEfronMoments(events int, riskFraction float64) (meanQ, varianceQ, meanLog float64) {
	d := float64(events)
	var sum, squares, logs float64
	product := 1.0 // logarithms are slow, so they are taken of products
	for step := 1; step < events; step++ {
		f := float64(step) / d
		remaining := 1 - float64(f*riskFraction)
		q := f / remaining
		sum += q
		squares += float64(q * q)
		if product *= remaining; product < 1e-200 {
			logs, product = logs+num.Log(product), 1
		}
	}
	meanQ = sum / d
	return meanQ, squares/d - float64(meanQ*meanQ), (logs + num.Log(product)) / d
}
