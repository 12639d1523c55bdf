package hypothesis

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/num"
)

// Fourfold is the 2 × 2 table with rows A, B and C, D. [Greater] means that A is larger than expected.
type Fourfold struct{ A, B, C, D int }

const (
	// tieTolerance is the relative difference up to which two tables are equally probable.
	tieTolerance = 1e-7
	// negligibleWeight truncates a sum of decreasing weights that began at 1.
	negligibleWeight = 1e-22
	// Weights are kept in range by factors of scaleFactor = 2^scaleBits.
	scaleBits   = 500
	scaleFactor = 0x1p500
)

// swapColumns swaps the columns, which turns the lower tail into the upper one.
func (t Fourfold) swapColumns() Fourfold { return Fourfold{t.B, t.A, t.D, t.C} }

// maxIncrease returns the largest possible increase of A with the margins fixed.
func (t Fourfold) maxIncrease() int { return min(t.B, t.C) }

// probabilityRatio returns P(A+k+1) / P(A+k) under independence.
func (t Fourfold) probabilityRatio(k int) float64 {
	return float64(t.B-k) * float64(t.C-k) / (float64(t.A+k+1) * float64(t.D+k+1))
}

// tailSums holds the probabilities of the tables on one side of the observed table, relative to its probability.
type tailSums struct {
	tail  float64 // of the tables that are no more probable
	body  float64 // of the others, divided by scaleFactor^scale
	scale int
}

// sumUpperTail sums the tables with a larger A. The weights follow a recurrence, so no factorial is needed.
func (t Fourfold) sumUpperTail() tailSums {
	var s tailSums
	weight, scale := 1.0, 0
	for k := 0; k < t.maxIncrease() && weight > negligibleWeight; k++ {
		weight = float64(weight * t.probabilityRatio(k))
		if weight > scaleFactor {
			weight, s.body = float64(weight/scaleFactor), float64(s.body/scaleFactor)
			scale, s.scale = scale+1, scale+1
		} else if weight < 1 && scale > 0 {
			weight, scale = float64(weight*scaleFactor), scale-1
		}
		switch {
		case scale == 0 && weight <= 1+tieTolerance:
			s.tail += weight
		case scale == s.scale:
			s.body += weight
		case scale == s.scale-1:
			s.body += float64(weight / scaleFactor)
		}
	}
	return s
}

// Fisher returns the p-value of the exact test (Fisher 1935, "The logic of inductive inference"), and its
// decimal logarithm, which stays accurate where p itself underflows to 0. The two-sided test sums the
// tables that are no more probable than t. With an empty row or column, p is 1.
func (t Fourfold) Fisher(alternative Alternative) (p, log10 float64) {
	up, down := t.sumUpperTail(), t.swapColumns().sumUpperTail()
	if alternative == Less {
		up, down = down, up
	}
	scale := max(up.scale, down.scale) // only one side has a body
	rescale := func(x float64) float64 { return math.Ldexp(x, -scaleBits*scale) }
	total := rescale(1+up.tail+down.tail) + up.body + down.body
	extreme := 1 + up.tail
	switch {
	case alternative == TwoSided:
		extreme += down.tail
	case up.body > 0:
		p = min(1, (rescale(extreme)+up.body)/total)
		return p, num.Log10(p)
	}
	fraction := extreme / total
	return rescale(fraction), num.Log10(fraction) - float64(float64(scaleBits*scale)*(math.Ln2/math.Ln10))
}
