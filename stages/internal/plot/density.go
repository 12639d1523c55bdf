package plot

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages/data"
)

const gridPoints = 256

// A grid is the equally spaced points at which every density of a figure is estimated.
type grid struct{ low, step float64 }

func newGrid(values []float64) grid {
	low, high := num.MinMax(values)
	if !(high-low > 1e-300) {
		margin := max(math.Abs(low), 1)
		low, high = low-margin, high+margin
	}
	// The points are multiples of a power of two, so that neither their spacing nor their ends disclose an extreme value.
	_, exponent := math.Frexp((high - low) / (gridPoints - 2))
	step := math.Ldexp(1, exponent)
	return grid{math.Floor(low/step) * step, step}
}

// estimateDensities estimates the density of x in each cell. On a logarithmic axis it is that of log10 x.
func (f *frame) estimateDensities() *data.Table {
	x, c := data.Numbers("x", slices.Clone(f.Column("x").Values)), f.groupCells()
	if f.logX {
		for i, v := range x.Values {
			x.Values[i] = num.Log10(v)
		}
	}
	g := newGrid(x.Values)
	var cell []int32
	var points, density []float64
	var subjects []int
	for i, rows := range c.rows {
		values := x.Take(rows).Values
		width := max(estimateBandwidth(values)/g.step, 1)
		density = append(density, g.estimateDensity(values, width)...)
		subjects = append(subjects, g.countNearbySubjects(f.Select(rows), values, int(min(2*width, gridPoints)))...)
		for k := range gridPoints {
			point := g.low + float64(float64(k)*g.step)
			if f.logX {
				point = num.Pow(10, point)
			}
			cell, points = append(cell, int32(i)), append(points, point)
		}
	}
	var columns []*data.Column
	for _, key := range c.keys.Columns {
		columns = append(columns, key.Take(cell))
	}
	return data.NewTable(append(columns, data.Numbers("x", points), data.Numbers("density", density), data.Integers("subjects", subjects))...)
}

// estimateBandwidth is Silverman's rule of thumb, 0.9 min(SD, IQR / 1.34) n^(-1/5), as in R's bw.nrd0.
func estimateBandwidth(values []float64) float64 {
	if len(values) < 2 {
		return 0
	}
	sorted, spread := slices.Sorted(slices.Values(values)), math.Sqrt(num.Variance(values))
	if iqr := num.Quantile(sorted, 0.75) - num.Quantile(sorted, 0.25); iqr > 0 {
		spread = min(spread, iqr/1.34)
	}
	return 0.9 * spread * num.Pow(float64(len(values)), -0.2)
}

// estimateDensity applies linear binning to values, and convolves the bins with a Gaussian kernel
// whose width is in grid steps.
func (g grid) estimateDensity(values []float64, width float64) []float64 {
	var mass, kernel [gridPoints]float64
	for _, v := range values {
		position := (v - g.low) / g.step
		k := min(int(position), gridPoints-2)
		mass[k] += float64(k+1) - position
		mass[k+1] += position - float64(k)
	}
	scale := float64(len(values)) * width * g.step * math.Sqrt(2*math.Pi)
	for k := range kernel {
		z := float64(k) / width
		kernel[k] = num.Exp(float64(-0.5*z*z)) / scale
	}
	density := make([]float64, gridPoints)
	for k := range density {
		for j, m := range mass {
			density[k] += float64(m * kernel[max(j-k, k-j)])
		}
	}
	return density
}

// countNearbySubjects counts the subjects with a value within radius of each grid point, since a mode
// in a tail can come from one subject.
func (g grid) countNearbySubjects(rows data.Rows, values []float64, radius int) []int {
	nearest := make([]int32, len(values))
	for i, v := range values {
		nearest[i] = int32(math.Round((v - g.low) / g.step))
	}
	bins, windowCounts, subjects := column.GroupBy(nearest, nil), map[int32]int{}, make([]int, gridPoints)
	updateWindow := func(k, delta int) {
		if k < 0 || k >= bins.Len() {
			return
		}
		for _, subject := range bins.Rows(k) {
			if rows.Subject != nil {
				subject = rows.Subject.Codes[subject]
			}
			if windowCounts[subject] += delta; windowCounts[subject] == 0 {
				delete(windowCounts, subject)
			}
		}
	}
	for k := -radius; k < gridPoints; k++ {
		updateWindow(k+radius, +1)
		if updateWindow(k-radius-1, -1); k >= 0 {
			subjects[k] = len(windowCounts)
		}
	}
	return subjects
}
