// Package som trains self-organizing maps (Kohonen 1982), with the default schedule of R's kohonen package:
// codebook vectors start at sampled rows, and a row updates every unit within a radius of its best matching
// unit. The radius decreases linearly to 0, so the last updates affect only the best matching unit.
package som

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

const rowsPerChunk = 1024

// A Trainer trains one map.
type Trainer struct {
	// Codes is the codebook, with a row for each unit.
	Codes *num.Matrix

	x             *num.Matrix
	rand          *num.Rand
	gridDistances *num.Matrix // the distances between units on the grid
	radius        float64     // the initial neighborhood radius
}

// NewTrainer returns an untrained map of x, which must have at least one row per unit.
func NewTrainer(x *num.Matrix, g Grid, r *num.Rand) *Trainer {
	t := &Trainer{Codes: num.NewMatrix(g.UnitCount(), x.Cols), x: x, rand: r}
	t.gridDistances, t.radius = g.computeDistanceMatrix()
	for unit, row := range r.Perm(x.Rows)[:g.UnitCount()] {
		copy(t.Codes.Row(unit), x.Row(row))
	}
	return t
}

// TrainBatch runs the batch algorithm. Each epoch sets a unit to the mean of the rows in its neighborhood.
func (t *Trainer) TrainBatch(w parallel.Workers, epochs int) error {
	d := t.x.Cols
	for epoch := range epochs {
		sums, err := t.sumByUnit(w)
		if err != nil {
			return err
		}
		radius, neighborhoodSum := t.radius*float64(epochs-1-epoch)/float64(epochs), make([]float64, d+1)
		for unit := range t.Codes.Rows {
			clear(neighborhoodSum)
			for other, distance := range t.gridDistances.Row(unit) {
				if distance <= radius {
					num.Axpy(1, sums.Row(other), neighborhoodSum)
				}
			}
			for j := 0; j < d && neighborhoodSum[d] > 0; j++ {
				t.Codes.Set(unit, j, neighborhoodSum[j]/neighborhoodSum[d])
			}
		}
	}
	return nil
}

// sumByUnit returns, for each unit, the sum of the rows that it best matches, followed by their count.
func (t *Trainer) sumByUnit(w parallel.Workers) (*num.Matrix, error) {
	d, codes := t.x.Cols, tileCodes(t.Codes)
	return parallel.Reduce(w, t.x.Rows, rowsPerChunk, func(lo, hi int) *num.Matrix {
		sums, f := num.NewMatrix(t.Codes.Rows, d+1), newUnitFinder(codes, t.Codes.Rows)
		for i := lo; i < hi; i++ {
			unit, _ := f.findBestUnit(t.x.Row(i))
			num.Axpy(1, t.x.Row(i), sums.Row(unit)[:d])
			sums.Row(unit)[d]++
		}
		return sums
	}, func(a, b *num.Matrix) *num.Matrix {
		num.Axpy(1, b.Data, a.Data)
		return a
	})
}

// TrainOnline runs epochs × rows updates, each on one random row. The learning rate
// decreases linearly from 0.05 to 0.01.
func (t *Trainer) TrainOnline(w parallel.Workers, epochs int) error {
	const firstRate, lastRate = 0.05, 0.01
	steps, f := epochs*t.x.Rows, newUnitFinder(tileCodes(t.Codes), t.Codes.Rows)
	for step := range steps {
		if step%rowsPerChunk == 0 && w.Err() != nil {
			return w.Err()
		}
		remainingFraction := float64(steps-step) / float64(steps)
		radius, rate := t.radius*remainingFraction, lastRate+float64((firstRate-lastRate)*remainingFraction)
		row := t.x.Row(t.rand.IntN(t.x.Rows))
		best, _ := f.findBestUnit(row)
		for unit, distance := range t.gridDistances.Row(best) {
			if distance <= radius {
				code := t.Codes.Row(unit)
				for j, v := range row {
					code[j] += float64(rate * (v - code[j]))
				}
				f.codes.Set(unit, code)
			}
		}
	}
	return nil
}

// An Assignment is each row's best and second-best matching unit. Ties are broken by the lower unit.
type Assignment struct {
	Best, Second []int32
	Distance     []float64 // Euclidean, to the best unit
}

// AssignUnits finds the two nearest codebook vectors for each row of x. codes must have at least two rows.
func AssignUnits(w parallel.Workers, codes, x *num.Matrix) (*Assignment, error) {
	p, tiled := &Assignment{make([]int32, x.Rows), make([]int32, x.Rows), make([]float64, x.Rows)}, tileCodes(codes)
	return p, w.For(x.Rows, rowsPerChunk, func(lo, hi int) {
		f := newUnitFinder(tiled, codes.Rows)
		for i := lo; i < hi; i++ {
			best, square := f.findBestUnit(x.Row(i))
			f.squares[best] = math.Inf(1)
			second, _ := f.findMinimum()
			p.Best[i], p.Second[i], p.Distance[i] = int32(best), int32(second), math.Sqrt(square)
		}
	})
}

// TopographicError returns the fraction of rows whose two nearest units are not adjacent.
func (p *Assignment) TopographicError(g Grid) float64 {
	errorCount := 0
	for i, best := range p.Best {
		if !g.AreAdjacent(int(best), int(p.Second[i])) {
			errorCount++
		}
	}
	return float64(errorCount) / float64(len(p.Best))
}

// ComputeCodeDistances returns the Euclidean distances between codes.
func ComputeCodeDistances(codes *num.Matrix) *num.Matrix {
	all, f := num.NewMatrix(codes.Rows, codes.Rows), newUnitFinder(tileCodes(codes), codes.Rows)
	for unit := range codes.Rows {
		f.findBestUnit(codes.Row(unit))
		copy(all.Row(unit), f.squares)
	}
	num.SqrtSlice(all.Data)
	return all
}

func tileCodes(codes *num.Matrix) *num.Tiles {
	units := make([]int32, codes.Rows)
	for i := range units {
		units[i] = int32(i)
	}
	return num.NewTiles(codes, units)
}

// A unitFinder computes the distances from one row at a time to all codebook vectors.
type unitFinder struct {
	codes   *num.Tiles
	squares []float64 // from the last row to each unit; the capacity is a multiple of num.TileWidth
}

func newUnitFinder(codes *num.Tiles, units int) *unitFinder {
	return &unitFinder{codes, make([]float64, units, (units+num.TileWidth-1)/num.TileWidth*num.TileWidth)}
}

func (f *unitFinder) findBestUnit(row []float64) (unit int, square float64) {
	f.codes.SquaredDifferences(f.squares[:cap(f.squares)], row, 0)
	return f.findMinimum()
}

func (f *unitFinder) findMinimum() (unit int, square float64) {
	square, _ = num.MinMax(f.squares)
	return num.Index(f.squares, square), square
}
