package alignment

// A Line is the weighted least-squares line through the points added so far. The zero value has no points.
type Line struct{ weight, x, y, xx, xy float64 }

// Add adds a point with a positive weight.
func (l *Line) Add(x, y, weight float64) {
	l.weight += weight
	fraction, dx, dy := weight/l.weight, x-l.x, y-l.y
	l.x += float64(fraction * dx)
	l.y += float64(fraction * dy)
	l.xx += float64(weight * dx * (x - l.x))
	l.xy += float64(weight * dx * (y - l.y))
}

// Slope returns the line's slope, which is NaN until two points differ in x.
func (l *Line) Slope() float64 { return l.xy / l.xx }
