package umap

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A Curve gives two embedded points at distance d the similarity 1/(1 + A·d^(2B)).
type Curve struct{ A, B float64 }

// FitCurve returns the least-squares fit, at 300 evenly spaced distances
// from 0 to 3·spread, to 1 below minDist and exp(-(d - minDist)/spread) beyond.
// minDist is at most spread.
func FitCurve(minDist, spread float64) Curve {
	// In units of the spread, Gauss-Newton converges from one start for every minDist.
	c := Curve{1, 1}
	for range 200 {
		da, db := c.computeNewtonStep(minDist / spread)
		c.A, c.B = c.A*num.Exp(da), c.B+db
		if math.Abs(da)+math.Abs(db) < 1e-10 {
			break
		}
	}
	c.A /= num.Pow(spread, 2*c.B)
	return c
}

// computeNewtonStep returns the Gauss-Newton step in log A and in B.
func (c Curve) computeNewtonStep(minDist float64) (da, db float64) {
	const points = 300
	var jacobianA, jacobianB, residuals [points]float64 // at d = 0 all three are 0
	for i := 1; i < points; i++ {
		d := 3 * float64(i) / (points - 1)
		logSquare := 2 * num.Log(d)
		p := float64(c.A * num.Exp(c.B*logSquare))
		similarity := 1 / (1 + p)
		residuals[i] = num.Exp(min(minDist-d, 0)) - similarity
		jacobianA[i] = -p * similarity * similarity
		jacobianB[i] = jacobianA[i] * logSquare
	}
	aa, ab, bb := num.Dot(jacobianA[:], jacobianA[:]), num.Dot(jacobianA[:], jacobianB[:]), num.Dot(jacobianB[:], jacobianB[:])
	ar, br := num.Dot(jacobianA[:], residuals[:]), num.Dot(jacobianB[:], residuals[:])
	determinant := float64(aa*bb) - float64(ab*ab)
	return (float64(bb*ar) - float64(ab*br)) / determinant, (float64(aa*br) - float64(ab*ar)) / determinant
}

// newAttraction returns the gradient of the log similarity, multiplied by strength.
func (c Curve) newAttraction(strength float64) num.Force {
	return num.Force{A: float32(c.A), B: float32(c.B), Attraction: float32(2 * c.B * strength)}
}

// newRepulsion returns the gradient of log(1 - similarity), regularized at distance 0.
func (c Curve) newRepulsion() num.Force {
	return num.Force{A: float32(c.A), B: float32(c.B), Repulsion: float32(2 * c.B), Softening: 0.001}
}
