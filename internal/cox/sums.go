package cox

import "github.com/phenoloom/phenoloom/internal/num"

// riskSums holds totals of risk and of risk·x. From row carryOffset it has one row
// per chunk, for the partial sum of a set that began in an earlier chunk.
type riskSums struct {
	risk        []float64
	x           *num.Matrix
	carryOffset int
}

func newRiskSums(carryOffset, chunks, terms int) riskSums {
	return riskSums{make([]float64, carryOffset+chunks), num.NewMatrix(carryOffset+chunks, terms), carryOffset}
}

// setRow sets row k to the total of positions [lo, hi).
func (s riskSums) setRow(k int, st *state, lo, hi int) {
	risk, x := 0.0, s.x.Row(k)
	clear(x)
	for i := lo; i < hi; i++ {
		risk += st.risk[i]
		num.Axpy(st.risk[i], st.x.Row(i), x)
	}
	s.risk[k] = risk
}

func (s riskSums) addRow(k int, from riskSums, row int) {
	s.risk[k] += from.risk[row]
	num.Axpy(1, from.x.Row(row), s.x.Row(k))
}

// sumByLastSet totals the positions [lo, hi) by their last set: tied events into
// tied, and all other rows into sets.
func (s *state) sumByLastSet(lo, hi int) {
	for k := int(s.lastSet[lo]); k <= int(s.lastSet[hi-1]); k++ {
		from, mid, to := s.Span(k)
		set, tie := k, int(s.tieIndex[k])
		if from < lo {
			set, tie = s.sets.carryOffset+lo/chunkSize, s.tied.carryOffset+lo/chunkSize
		}
		from, to = max(from, lo), min(to, hi)
		if s.tieIndex[k] >= 0 {
			mid = min(max(mid, from), to)
			s.tied.setRow(tie, s, from, mid)
			from = mid
		}
		s.sets.setRow(set, s, from, to)
	}
}

// mergeCarry adds the partial sum of the chunk at lo to the set that began before it.
func (s *state) mergeCarry(lo int) {
	k := int(s.lastSet[lo])
	if int(s.Bounds[k]) == lo {
		return
	}
	s.sets.addRow(k, s.sets, s.sets.carryOffset+lo/chunkSize)
	if tie := int(s.tieIndex[k]); tie >= 0 {
		s.tied.addRow(tie, s.tied, s.tied.carryOffset+lo/chunkSize)
	}
}

// subtractEntries subtracts from each set in [lo, hi) the rows that first enter in the next set.
func (s *state) subtractEntries(lo, hi int) {
	for k := lo; k < hi; k++ {
		s.maxEntryRisk[k] = 0
		for _, i := range s.EntriesAfter(k) {
			s.maxEntryRisk[k] = max(s.maxEntryRisk[k], s.risk[i])
			s.sets.risk[k] -= s.risk[i]
			num.Axpy(-s.risk[i], s.x.Row(int(i)), s.sets.x.Row(k))
		}
	}
}

// sumBackwards turns the differences between the sets of a run into their totals.
func (s *state) sumBackwards(first, end int) {
	for k := end - 1; k >= first; k-- {
		if tie := int(s.tieIndex[k]); tie >= 0 {
			s.sets.addRow(k, s.tied, tie)
		}
		if k+1 < end {
			s.sets.addRow(k, s.sets, k+1)
		}
	}
}
