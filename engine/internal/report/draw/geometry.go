package draw

import (
	"math"

	"gonum.org/v1/plot/vg"
)

// Lengths are in points, and y increases downward. [Drawing.Encode] converts to the upward y of [vg.Canvas].

func newPoint(x, y float64) vg.Point { return vg.Point{X: vg.Length(x), Y: vg.Length(y)} }

func newPolarPoint(radius vg.Length, angle float64) vg.Point {
	return newPoint(math.Cos(angle), math.Sin(angle)).Scale(radius)
}

func norm(p vg.Point) vg.Length { return vg.Length(math.Sqrt(float64(p.Dot(p)))) }

func angleOf(p vg.Point) float64 { return math.Atan2(float64(p.Y), float64(p.X)) }

func centerOf(r vg.Rectangle) vg.Point { return r.Min.Add(r.Max).Scale(0.5) }

// newCenteredRect returns the rectangle with center c and the given size.
func newCenteredRect(c vg.Point, width, height vg.Length) vg.Rectangle {
	half := vg.Point{X: width / 2, Y: height / 2}
	return vg.Rectangle{Min: c.Sub(half), Max: c.Add(half)}
}

func intersects(a, b vg.Rectangle) bool {
	return a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
}

func union(a, b vg.Rectangle) vg.Rectangle {
	return vg.Rectangle{
		Min: vg.Point{X: min(a.Min.X, b.Min.X), Y: min(a.Min.Y, b.Min.Y)},
		Max: vg.Point{X: max(a.Max.X, b.Max.X), Y: max(a.Max.Y, b.Max.Y)},
	}
}

func computeBounds(points []vg.Point) (box vg.Rectangle) {
	for i, p := range points {
		if i == 0 {
			box = newCenteredRect(p, 0, 0)
		}
		box = union(box, newCenteredRect(p, 0, 0))
	}
	return box
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// isFinitePoint reports whether both coordinates of p are finite.
func isFinitePoint(p vg.Point) bool { return isFinite(float64(p.X + p.Y)) }
