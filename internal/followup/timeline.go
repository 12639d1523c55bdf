// Package followup orders time-to-event data and finds its risk sets: what
// Kaplan–Meier curves, log-rank tests and Cox models have in common.
//
// A row is at risk over (start, stop], so a row censored at the time of an
// event is at risk for that event, and one that enters at that time is not.
package followup

import (
	"iter"
	"math"
	"slices"
	"sort"
)

// Tolerance is the largest difference between tied times, as a fraction of the mean
// distinct time. It is 2⁻²⁶: half of a float64's digits, far more than the rounding
// error of a unit conversion or a date subtraction.
const Tolerance = 0x1p-26

// MaxMagnitude bounds times and covariates, so that no sum or variance overflows.
const MaxMagnitude = 1e100

// Timeline is follow-up with each time replaced by its rank.
type Timeline struct {
	Times  []float64 `cbor:"Times"`  // the distinct times, ascending
	Start  []int32   `cbor:"Start"`  // per row, an index into Times; nil without delayed entry
	Stop   []int32   `cbor:"Stop"`   // per row, an index into Times
	Event  []bool    `cbor:"Event"`  // per row, whether it ends in the event
	Merged int       `cbor:"Merged"` // the number of times merged with an earlier time within Tolerance

	// ByStart and ByStop list the rows in order of time. Both leave out rows
	// that stop when they start, which are never at risk.
	ByStart []int32 `cbor:"ByStart"`
	ByStop  []int32 `cbor:"ByStop"`

	tolerance float64 // Tolerance in the unit of Times
}

// NewTimeline ranks finite times. start may be nil; otherwise no row may start
// after it stops. Times within Tolerance of an earlier one take its value, so
// that the unit of time does not decide which events are tied.
func NewTimeline(start, stop []float64, event []bool) *Timeline {
	n := len(stop)
	order, sorted := Sort(slices.Concat(stop, start))
	t := &Timeline{Event: event, tolerance: float64(Tolerance * meanDistinctMagnitude(sorted))}

	ranks := make([]int32, len(order))
	last := math.Inf(-1)
	for i, time := range sorted {
		if time-last > t.tolerance {
			last = time
			t.Times = append(t.Times, time)
		} else if time != last {
			t.Merged++
		}
		ranks[order[i]] = int32(len(t.Times) - 1)
	}

	t.Stop = ranks[:n]
	if start == nil {
		t.ByStop = order
		return t
	}
	t.Start = ranks[n:]
	for _, i := range order {
		switch row := i % int32(n); {
		case t.Start[row] == t.Stop[row]:
		case row == i:
			t.ByStop = append(t.ByStop, row)
		default:
			t.ByStart = append(t.ByStart, row)
		}
	}
	return t
}

// meanDistinctMagnitude returns the mean magnitude of the distinct values of sorted.
func meanDistinctMagnitude(sorted []float64) float64 {
	var sum, count float64
	for i, x := range sorted {
		if i == 0 || x != sorted[i-1] {
			sum += math.Abs(x)
			count++
		}
	}
	return sum / max(count, 1)
}

// Snap returns the element of Times that ties with time, or else time itself.
func (t *Timeline) Snap(time float64) float64 {
	i := sort.SearchFloat64s(t.Times, time-t.tolerance)
	if i < len(t.Times) && t.Times[i] <= time+t.tolerance {
		return t.Times[i]
	}
	return time
}

// FindOverlap returns two rows of one subject that are at risk at the same time, if
// there are any. subject holds a code below subjectCount per row, or -1. The
// timeline must have start times.
func (t *Timeline) FindOverlap(subject []int32, subjectCount int) (earlier, later int, found bool) {
	previous := slices.Repeat([]int32{-1}, subjectCount)
	for _, row := range t.ByStart {
		s := subject[row]
		if s < 0 {
			continue
		}
		if p := previous[s]; p >= 0 && t.Stop[p] > t.Start[row] {
			return int(p), int(row), true
		}
		previous[s] = row
	}
	return 0, 0, false
}

// groupTies splits rows, which are sorted by Stop, into runs with equal stop times,
// and yields each with its event count.
func (t *Timeline) groupTies(rows []int32) iter.Seq2[[]int32, int] {
	return func(yield func([]int32, int) bool) {
		for lo, hi := 0, 0; lo < len(rows); lo = hi {
			events := 0
			for ; hi < len(rows) && t.Stop[rows[hi]] == t.Stop[rows[lo]]; hi++ {
				if t.Event[rows[hi]] {
					events++
				}
			}
			if !yield(rows[lo:hi], events) {
				return
			}
		}
	}
}

// EventCounts holds the numbers at risk, with an event and censored at one time.
type EventCounts struct {
	Time                     float64
	AtRisk, Events, Censored int
}

// CountEvents yields the counts at each time at which one of the given rows stops.
// The rows are passed as subsequences of both ByStart and ByStop.
func (t *Timeline) CountEvents(byStart, byStop []int32) iter.Seq[EventCounts] {
	return func(yield func(EventCounts) bool) {
		notEntered, remaining := byStart, len(byStop)
		for tied, events := range t.groupTies(byStop) {
			rank := t.Stop[tied[0]]
			for len(notEntered) > 0 && t.Start[notEntered[0]] < rank {
				notEntered = notEntered[1:]
			}
			if !yield(EventCounts{t.Times[rank], remaining - len(notEntered), events, len(tied) - events}) {
				return
			}
			remaining -= len(tied)
		}
	}
}
