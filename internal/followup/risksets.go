package followup

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
)

// RiskSets lists the rows at risk at each event time. The sets are numbered by
// stratum and then by time, so each row belongs to a consecutive range of them
// and sums over all the sets take one pass.
//
// Rows are referred to by their position in Rows. Those that belong to no set
// have no position.
type RiskSets struct {
	// Rows lists the rows by the last set they belong to. Those whose last set is
	// k have positions Bounds[k] to Bounds[k+1], and the first Events[k] of them
	// have their event then.
	Rows, Bounds, Events []int32

	Rank   []int32 // per set, its time as an index into Timeline.Times
	Strata []int32 // stratum s has sets Strata[s] to Strata[s+1]

	// Run r has sets Runs[r] to Runs[r+1]. No row belongs to two runs: a run
	// ends with its stratum, or when no row remains at risk.
	Runs []int32

	// LastSetBeforeEntry holds, per position, the last set of its run that precedes
	// the row's entry, or -1; DelayedEntries groups the positions by it. Both are
	// empty if the timeline has no start times.
	LastSetBeforeEntry []int32
	DelayedEntries     column.Groups
}

// BuildRiskSets finds the risk sets within each stratum.
func (t *Timeline) BuildRiskSets(strata Factor) *RiskSets {
	s := &RiskSets{Strata: []int32{0}}
	last := slices.Repeat([]int32{-1}, len(t.Stop))
	byStop := strata.Split(t.ByStop)
	for stratum := range byStop.Len() {
		current := int32(-1)
		for tied, events := range t.groupTies(byStop.Rows(stratum)) {
			if events > 0 {
				current = int32(len(s.Rank))
				s.Rank, s.Events = append(s.Rank, t.Stop[tied[0]]), append(s.Events, int32(events))
			}
			for _, row := range tied {
				last[row] = current
			}
		}
		s.Strata = append(s.Strata, int32(len(s.Rank)))
	}

	if t.Start == nil {
		s.sortRows(last, t.Event)
		s.Runs = slices.Compact(slices.Clone(s.Strata))
		return s
	}
	first := s.findFirstSets(t, strata)
	for row := range last {
		if first[row] > last[row] {
			last[row] = -1
		}
	}
	s.sortRows(last, t.Event)
	s.findRuns(first)
	return s
}

// Len returns the number of sets.
func (s *RiskSets) Len() int { return len(s.Rank) }

// Span returns the positions of the rows whose last set is k: from lo to mid
// those that have their event, and from mid to hi the others.
func (s *RiskSets) Span(k int) (lo, mid, hi int) {
	return int(s.Bounds[k]), int(s.Bounds[k] + s.Events[k]), int(s.Bounds[k+1])
}

// HasDelayedEntry reports whether the row at position enters after the first set of its run.
func (s *RiskSets) HasDelayedEntry(position int) bool {
	return s.LastSetBeforeEntry != nil && s.LastSetBeforeEntry[position] >= 0
}

// EntriesAfter returns the positions of the rows that belong to set k+1 and not to
// set k of the same run.
func (s *RiskSets) EntriesAfter(k int) []int32 {
	if s.LastSetBeforeEntry == nil {
		return nil
	}
	return s.DelayedEntries.Rows(k)
}

// sortRows fills Rows and Bounds from the last set of each row, with events first.
func (s *RiskSets) sortRows(last []int32, event []bool) {
	eventsFirst := make([]int32, 0, len(event))
	for _, isEvent := range []bool{true, false} {
		for row, e := range event {
			if e == isEvent {
				eventsFirst = append(eventsFirst, int32(row))
			}
		}
	}
	groups := column.GroupRows(eventsFirst, last, s.Len())
	s.Rows, s.Bounds = groups.Members, groups.Bounds
}

// findFirstSets returns, per row, the first set of its stratum after its start.
func (s *RiskSets) findFirstSets(t *Timeline, strata Factor) []int32 {
	first := make([]int32, len(t.Start))
	byStart := strata.Split(t.ByStart)
	for stratum := range byStart.Len() {
		k, end := s.Strata[stratum], s.Strata[stratum+1]
		for _, row := range byStart.Rows(stratum) {
			for k < end && s.Rank[k] <= t.Start[row] {
				k++
			}
			first[row] = k
		}
	}
	return first
}

// findRuns fills Runs, LastSetBeforeEntry and DelayedEntries from the first set of each row.
func (s *RiskSets) findRuns(first []int32) {
	s.LastSetBeforeEntry = make([]int32, len(s.Rows))
	for i, row := range s.Rows {
		s.LastSetBeforeEntry[i] = first[row] - 1
	}
	// Iterating backward, a run begins at the first set whose lower boundary no row spans.
	end := int32(s.Len())
	s.Runs = []int32{end}
	earliest := end
	for k := end - 1; k >= 0; k-- {
		earliest = min(earliest, slices.Min(s.LastSetBeforeEntry[s.Bounds[k]:s.Bounds[k+1]]))
		if earliest < k-1 {
			continue
		}
		for i := s.Bounds[k]; i < s.Bounds[end]; i++ {
			if s.LastSetBeforeEntry[i] == earliest {
				s.LastSetBeforeEntry[i] = -1
			}
		}
		s.Runs, end = append(s.Runs, k), k
	}
	slices.Reverse(s.Runs)
	s.DelayedEntries = column.GroupRows(Indices(len(s.Rows)), s.LastSetBeforeEntry, s.Len())
}
