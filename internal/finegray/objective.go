package finegray

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/cox"
	"github.com/phenoloom/phenoloom/internal/mle"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// maxPredictor bounds the linear predictor, so that sums of its exponential are finite.
const maxPredictor = 300

// objective is the log pseudo-likelihood. Its rows are sorted by stratum and time, and indexed by position.
type objective struct {
	rows               []int32 // per position, its row in the problem
	x                  *num.Matrix
	center, scale      []float64
	isEvent, competing []bool
	strata             [][]exitTime
	eventCount         int

	predictor, risk []float64
	means           *num.Matrix // per exit time, the mean of x in its risk set
}

// An exitTime is a distinct time in one stratum, with the rows that stop then.
type exitTime struct {
	time                     float64
	index, lo, hi            int // its row of means, and its range of positions
	atRisk, events, censored float64
	uncensored               float64 // G just before the time

	total, hazard float64 // the risk in the risk set, and the increment of the baseline hazard
}

func newObjective(w parallel.Workers, p *cox.Problem, competing []bool) *objective {
	n, width := len(competing), len(p.Terms)
	groups := p.Strata.Split(p.Timeline.ByStop)
	s := &objective{
		rows: groups.Members, x: num.NewMatrix(n, width), center: make([]float64, width), scale: make([]float64, width),
		predictor: make([]float64, n), risk: make([]float64, n),
	}
	s.isEvent, s.competing = column.Gather(p.Timeline.Event, s.rows, false), column.Gather(competing, s.rows, false)
	for j := 0; j < width && w.Err() == nil; j++ {
		s.center[j], s.scale[j] = mle.ComputeScaling(p.Terms[j])
		mle.SetScaledColumn(s.x, j, column.Gather(p.Terms[j], s.rows, 0), s.center[j], s.scale[j])
	}
	index, position := 0, 0
	for stratum := range groups.Len() {
		var times []exitTime
		uncensored := 1.0
		for counts := range p.Timeline.CountEvents(nil, groups.Rows(stratum)) {
			end := position + counts.Events + counts.Censored
			t := exitTime{
				time: counts.Time, index: index, lo: position, hi: end,
				atRisk: float64(counts.AtRisk), events: float64(counts.Events), uncensored: uncensored,
			}
			for i := t.lo; i < t.hi; i++ {
				if s.isCensored(i) {
					t.censored++
				}
			}
			uncensored *= 1 - t.censored/t.atRisk
			times, index, position, s.eventCount = append(times, t), index+1, end, s.eventCount+counts.Events
		}
		s.strata = append(s.strata, times)
	}
	s.means = num.NewMatrix(index, width)
	return s
}

func (s *objective) isCensored(i int) bool { return !s.isEvent[i] && !s.competing[i] }

// moments holds a total weight and the weighted sum of x.
type moments struct {
	weight float64
	x      []float64
}

func (s *objective) newMoments() *moments { return &moments{x: make([]float64, s.x.Cols)} }

func (m *moments) add(weight float64, x []float64) {
	m.weight += weight
	num.Axpy(weight, x, m.x)
}

// addCompeting adds the rows with a competing event at t, each with the weight risk/G(t−).
func (s *objective) addCompeting(m *moments, t *exitTime) {
	for i := t.lo; i < t.hi; i++ {
		if s.competing[i] {
			m.add(s.risk[i]/t.uncensored, s.x.Row(i))
		}
	}
}

// Evaluate implements [mle.Objective].
func (s *objective) Evaluate(beta []float64) (loglik float64) {
	num.MulVec(s.predictor, s.x, beta)
	for i, eta := range s.predictor {
		if s.risk[i] = min(max(eta, -maxPredictor), maxPredictor); s.isEvent[i] {
			loglik += s.risk[i]
		}
	}
	num.ExpSlice(s.risk, s.risk)
	for _, times := range s.strata {
		atRisk, exited := s.newMoments(), s.newMoments()
		for k := len(times) - 1; k >= 0; k-- {
			for i := times[k].lo; i < times[k].hi; i++ {
				atRisk.add(s.risk[i], s.x.Row(i))
			}
			times[k].total = atRisk.weight
			copy(s.means.Row(times[k].index), atRisk.x)
		}
		for k := range times {
			t, mean := &times[k], s.means.Row(times[k].index)
			t.total += float64(t.uncensored * exited.weight)
			num.Axpy(t.uncensored, exited.x, mean)
			for j := range mean {
				mean[j] /= t.total
			}
			t.hazard = t.events / t.total
			loglik -= float64(t.events * num.Log(t.total))
			s.addCompeting(exited, t)
		}
	}
	return loglik
}

// ComputeDerivatives implements [mle.Objective]. As in Cox's model, the second moments are one Gram
// product, in which each row is weighted by its expected event count.
func (s *objective) ComputeDerivatives() (score []float64, information *num.Matrix, magnitudes []float64) {
	expected, negatedEvents := make([]float64, s.x.Rows), make([]float64, s.means.Rows)
	score, information = make([]float64, s.x.Cols), num.NewMatrix(s.x.Cols, s.x.Cols)
	for _, times := range s.strata {
		var earlier, later float64
		for _, t := range times {
			earlier += t.hazard
			negatedEvents[t.index] = -t.events
			num.Axpy(-t.events, s.means.Row(t.index), score)
			for i := t.lo; i < t.hi; i++ {
				expected[i] = s.risk[i] * earlier
			}
		}
		for _, t := range slices.Backward(times) {
			for i := t.lo; i < t.hi; i++ {
				if s.isEvent[i] {
					num.Axpy(1, s.x.Row(i), score)
				} else if s.competing[i] {
					expected[i] += s.risk[i] * later / t.uncensored
				}
			}
			later += float64(t.uncensored * t.hazard)
		}
	}
	num.Gram(information, s.x, expected)
	for j := range score {
		magnitudes = append(magnitudes, information.At(j, j))
	}
	num.Gram(information, s.means, negatedEvents)
	return score, information, magnitudes
}

// computeResiduals returns the score residuals η + ψ of Fine and Gray, in the problem's row order.
func (s *objective) computeResiduals() *num.Matrix {
	residuals := num.NewMatrix(s.x.Rows, s.x.Cols)
	for _, times := range s.strata {
		s.addStratumResiduals(residuals, times)
	}
	return residuals
}

func (s *objective) addStratumResiduals(residuals *num.Matrix, times []exitTime) {
	// earlier integrates (1, mean) against the hazard up to t, and later against G times the hazard after t.
	earlier, later, exited := s.newMoments(), s.newMoments(), s.newMoments()
	for _, t := range times {
		later.add(float64(t.uncensored*t.hazard), s.means.Row(t.index))
	}
	subtractExpected := func(residual []float64, i int, risk float64, integral *moments) {
		num.Axpy(-risk*integral.weight, s.x.Row(i), residual)
		num.Axpy(risk, integral.x, residual)
	}
	// sensitivity is the derivative of the score by the censoring hazard at t, per row at risk.
	sensitivity, compensator := make([]float64, s.x.Cols), make([]float64, s.x.Cols)
	for _, t := range times {
		clear(sensitivity)
		num.Axpy(later.weight/t.atRisk, exited.x, sensitivity)
		num.Axpy(-exited.weight/t.atRisk, later.x, sensitivity)
		num.Axpy(t.censored/t.atRisk, sensitivity, compensator)
		earlier.add(t.hazard, s.means.Row(t.index))
		later.add(-float64(t.uncensored*t.hazard), s.means.Row(t.index))
		for i := t.lo; i < t.hi; i++ {
			residual := residuals.Row(int(s.rows[i]))
			subtractExpected(residual, i, s.risk[i], earlier)
			num.Axpy(-1, compensator, residual)
			switch {
			case s.isEvent[i]:
				num.Axpy(1, s.x.Row(i), residual)
				num.Axpy(-1, s.means.Row(t.index), residual)
			case s.competing[i]:
				subtractExpected(residual, i, s.risk[i]/t.uncensored, later)
			default:
				num.Axpy(1, sensitivity, residual)
			}
		}
		s.addCompeting(exited, &t)
	}
}
