package alignment

import (
	"cmp"
	"slices"
)

// Series holds the sparse series of some subjects. A subject's values of one variable are a track,
// and tracks are stored by subject and then by variable.
type Series struct {
	Variables int
	// Bounds holds the start index of each track in Period and Value, and finally their length.
	Bounds []int32
	// Period counts from the subject's first measurement.
	Period []int32
	Value  []float64
}

// NewSeries returns an empty Series.
func NewSeries(variables int) *Series { return &Series{Variables: variables, Bounds: []int32{0}} }

// Add adds a value to the open track.
func (s *Series) Add(period int32, value float64) {
	s.Period, s.Value = append(s.Period, period), append(s.Value, value)
}

// EndTrack closes the open track, which may be empty, and opens the next.
func (s *Series) EndTrack() { s.Bounds = append(s.Bounds, int32(len(s.Value))) }

// SubjectCount returns the number of subjects.
func (s *Series) SubjectCount() int { return (len(s.Bounds) - 1) / s.Variables }

// Track returns one subject's values of one variable.
func (s *Series) Track(subject, variable int) (periods []int32, values []float64) {
	lo, hi := s.trackBounds(subject, variable)
	return s.Period[lo:hi], s.Value[lo:hi]
}

func (s *Series) trackBounds(subject, variable int) (lo, hi int32) {
	track := subject*s.Variables + variable
	return s.Bounds[track], s.Bounds[track+1]
}

// ValueCount returns the number of values that a subject has, of all variables.
func (s *Series) ValueCount(subject int) int {
	return int(s.Bounds[(subject+1)*s.Variables] - s.Bounds[subject*s.Variables])
}

// Take returns the series of the given subjects.
func (s *Series) Take(subjects []int) *Series {
	taken := NewSeries(s.Variables)
	for _, i := range subjects {
		for v := range s.Variables {
			periods, values := s.Track(i, v)
			taken.Period, taken.Value = append(taken.Period, periods...), append(taken.Value, values...)
			taken.EndTrack()
		}
	}
	return taken
}

// collectValues returns every value of one variable.
func (s *Series) collectValues(variable int) []float64 {
	var all []float64
	for i := range s.SubjectCount() {
		_, values := s.Track(i, variable)
		all = append(all, values...)
	}
	return all
}

// sortByValueCount returns a copy sorted by ascending series length, which makes the loop bounds predictable for the processor.
func (s *Series) sortByValueCount() *Series {
	order := newIndexRange(s.SubjectCount())
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(s.ValueCount(a), s.ValueCount(b)) })
	return s.Take(order)
}

func newIndexRange(n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = i
	}
	return s
}
