package draw

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"
)

type tick struct {
	position vg.Length
	label    string
}

// computeTicks returns the densest candidate set of ticks whose labels are sufficiently spaced.
func (s *scale) computeTicks(horizontal bool) []tick {
	if s.fixedTicks != nil {
		return s.formatTicks(slices.DeleteFunc(slices.Clone(s.fixedTicks), func(v float64) bool { return !s.isInDomain(v) || s.isOutOfRange(v) }))
	}
	var best []tick
	for _, values := range s.generateTickCandidates() {
		if ticks := s.formatTicks(values); len(ticks) > len(best) && (len(best) < 2 || s.hasSufficientSpacing(ticks, horizontal)) {
			best = ticks
		}
	}
	return best
}

func (s *scale) hasSufficientSpacing(ticks []tick, horizontal bool) bool {
	for i := 1; i < len(ticks); i++ {
		minSpacing := 11 + s.length/16
		if horizontal {
			minSpacing = max(minSpacing, (smallText.measureWidth(ticks[i-1].label)+smallText.measureWidth(ticks[i].label))/(2*regularWidthFactor)+8) // without the width factor, since 8 points are added
		}
		if math.Abs(float64(ticks[i].position-ticks[i-1].position)) < float64(minSpacing) {
			return false
		}
	}
	return true
}

// generateTickCandidates returns sets of tick values, sparsest first.
func (s *scale) generateTickCandidates() (sets [][]float64) {
	if s.Log && s.high/s.low >= 4 {
		low, high := math.Log10(s.low), math.Log10(s.high)
		for _, step := range generateNiceSteps(high-low, true) {
			powers := listMultiples(low, high, step)
			for i, exponent := range powers {
				powers[i] = math.Pow10(int(exponent))
			}
			sets = append(sets, powers)
		}
		return append(sets, s.listDecadeMultiples(1, 3), s.listDecadeMultiples(1, 2, 5), s.listDecadeMultiples(1, 1.5, 2, 3, 5, 7))
	}
	for _, step := range generateNiceSteps(s.high-s.low, s.IntegerTicks) {
		sets = append(sets, listMultiples(s.low, s.high, step))
	}
	return sets
}

// generateNiceSteps returns the steps of 1, 2 or 5 times a power of ten for a range of length span, largest first.
func generateNiceSteps(span float64, integersOnly bool) (steps []float64) {
	top := int(math.Ceil(math.Log10(span)))
	for exponent := top; exponent >= top-2; exponent-- {
		for _, factor := range []float64{1, 0.5, 0.2} {
			if step := factor * math.Pow10(exponent); !integersOnly || step >= 1 {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

func listMultiples(low, high, step float64) (values []float64) {
	const tolerance, maxCount = 1e-9, 30
	first, last := math.Ceil(low/step-tolerance), math.Floor(high/step+tolerance)
	for i := 0.0; i <= last-first && last-first < maxCount; i++ {
		values = append(values, (first+i)*step)
	}
	return values
}

func (s *scale) listDecadeMultiples(factors ...float64) (values []float64) {
	for exponent := int(math.Floor(math.Log10(s.low))); math.Pow10(exponent) <= s.high; exponent++ {
		for _, factor := range factors {
			if v := factor * math.Pow10(exponent); !s.isOutOfRange(v) && (!s.IntegerTicks || v == math.Trunc(v)) {
				values = append(values, v)
			}
		}
	}
	return values
}

// formatTicks formats values consistently: on a linear axis, all with the same number of decimals.
func (s *scale) formatTicks(values []float64) []tick {
	factor, unit := 1.0, ""
	if s.Percent {
		factor, unit = 100, "%"
	}
	decimals, largest := 0, 0.0
	for _, v := range values {
		decimals, largest = max(decimals, countDecimals(v*factor)), max(largest, math.Abs(v*factor))
	}
	scientific := largest >= 1e7 || largest < 1e-4 || s.Log && decimals > 4
	ticks := make([]tick, len(values))
	for i, v := range values {
		if s.Log {
			decimals = countDecimals(v * factor)
		}
		text := strconv.FormatFloat(v*factor, 'f', decimals, 64)
		if v == 0 && scientific {
			text = "0"
		} else if scientific {
			text = formatScientific(v * factor)
		}
		ticks[i] = tick{s.project(v), strings.ReplaceAll(text, "-", "−") + unit}
	}
	return ticks
}

// splitDecimal returns the mantissa of v, rounded to 14 significant digits, and its decimal exponent.
func splitDecimal(v float64) (mantissa string, exponent int) {
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(v, 'e', 13, 64), "e")
	exponent, _ = strconv.Atoi(power) // FormatFloat's exponent always parses
	return strings.TrimSuffix(strings.TrimRight(mantissa, "0"), "."), exponent
}

func countDecimals(v float64) int {
	mantissa, exponent := splitDecimal(v)
	_, fraction, _ := strings.Cut(mantissa, ".")
	return max(0, len(fraction)-exponent)
}

// formatScientific formats v as in 2×10⁻⁵.
func formatScientific(v float64) string {
	mantissa, exponent := splitDecimal(v)
	superscript := strings.Map(func(r rune) rune {
		return []rune("⁻⁰¹²³⁴⁵⁶⁷⁸⁹")[strings.IndexRune("-0123456789", r)]
	}, strconv.Itoa(exponent))
	return strings.TrimPrefix(mantissa+"×10", "1×") + superscript
}
