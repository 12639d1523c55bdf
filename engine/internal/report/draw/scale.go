package draw

import (
	"math"

	"gonum.org/v1/plot/vg"

	"github.com/phenoloom/phenoloom/stages/figure"
)

// A scale maps values to positions along one axis.
type scale struct {
	figure.Axis
	low, high     float64   // range of the data, or of the axis after setLength; low > high if there are no data
	bandCount     int       // if not 0, the axis has this many equal bands, with value i at the center of band i
	startsAtZero  bool      // no padding below zero, for bars
	fixedTicks    []float64 // if set, replaces the computed ticks
	needsClipping bool      // the data exceed the fixed limits

	length        vg.Length
	origin, slope float64 // position = origin + slope*transform(value)
}

func newScale(axis figure.Axis) *scale {
	return &scale{Axis: axis, low: math.Inf(1), high: math.Inf(-1), bandCount: len(axis.Levels)}
}

// isInDomain reports whether v can be mapped to a position. The bound keeps differences finite.
func (s *scale) isInDomain(v float64) bool { return math.Abs(v) < 1e300 && (!s.Log || v > 1e-300) }

func (s *scale) include(values ...float64) {
	for _, v := range values {
		if (v < s.low || v > s.high) && s.isInDomain(v) {
			s.low, s.high = min(s.low, v), max(s.high, v)
		}
	}
}

func (s *scale) isEmpty() bool { return s.low > s.high }

func (s *scale) transform(v float64) float64 {
	if s.Log {
		return math.Log10(v)
	}
	return v
}

func (s *scale) invertTransform(v float64) float64 {
	if s.Log {
		return math.Pow(10, v)
	}
	return v
}

// setLength finalizes the range and maps it to length. If up is set, numeric values increase upward; levels never do.
func (s *scale) setLength(length vg.Length, up bool) {
	s.length = length
	if s.bandCount > 0 {
		s.Log, s.low, s.high = false, -0.5, float64(s.bandCount)-0.5
		s.slope = float64(length) / float64(s.bandCount)
		s.origin = s.slope / 2
		return
	}
	s.finalizeRange()
	const padding = 6
	from, to := float64(padding), float64(length-padding)
	if s.startsAtZero && s.low == 0 {
		from = 0
	}
	if up {
		from, to = float64(length)-from, float64(length)-to
	}
	s.slope = (to - from) / (s.transform(s.high) - s.transform(s.low))
	s.origin = from - s.slope*s.transform(s.low)
}

func (s *scale) finalizeRange() {
	switch {
	case s.Min < s.Max && s.isInDomain(s.Min) && s.isInDomain(s.Max):
		s.needsClipping = s.low < s.Min || s.high > s.Max
		s.low, s.high = s.Min, s.Max
	case s.isEmpty():
		s.low, s.high = s.invertTransform(0), s.invertTransform(1)
	}
	switch magnitude := math.Abs(s.high); {
	case s.high-s.low > max(1e-12*magnitude, 1e-290):
	case s.Log:
		s.low, s.high = s.low/2, s.high*2
	case magnitude < 1e-290 && s.startsAtZero:
		s.low, s.high = 0, 1
	case magnitude < 1e-290 || s.IntegerTicks && magnitude < 1e9:
		s.low, s.high = s.low-1, s.high+1
	default:
		s.low, s.high = s.low-magnitude/10, s.high+magnitude/10
	}
}

// project returns the position of v, or NaN if v is outside the domain.
func (s *scale) project(v float64) vg.Length {
	if !s.isInDomain(v) {
		return vg.Length(math.NaN())
	}
	const maxPosition = 1e6
	return vg.Length(clamp(s.origin+s.slope*s.transform(v), -maxPosition, maxPosition))
}

// projectBound is like project, but maps a value outside the domain, such as an infinite bound, to the end of the axis.
func (s *scale) projectBound(v float64) vg.Length {
	if s.isInDomain(v) {
		return s.project(v)
	}
	return s.projectClamped(v)
}

// projectClamped is like project, but maps any value outside the range to the end of the axis.
func (s *scale) projectClamped(v float64) vg.Length {
	if !s.isOutOfRange(v) {
		return s.project(v)
	}
	if (v > s.high) == (s.slope > 0) {
		return s.length
	}
	return 0
}

func (s *scale) isOutOfRange(v float64) bool { return v < s.low || v > s.high }

// getBandWidth returns the length of one band.
func (s *scale) getBandWidth() vg.Length { return vg.Length(math.Abs(s.slope)) }
