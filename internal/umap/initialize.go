package umap

import (
	"cmp"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// extent is the width of the initial layout of a connected graph, along every axis.
const extent = 10

// maxUnsparsifiedRows is the maximum row count for which the initialization uses every edge.
const maxUnsparsifiedRows = 20_000

// InitializeLayout embeds each connected component by its leading eigenvectors, or at random
// if it has too few rows. Each component fills a square with area proportional to its row count.
// The squares are packed in rows by descending size, because the graph does not determine
// the relative positions of components.
func (g *Graph) InitializeLayout(w parallel.Workers, components [][]int32, dimensions int, rng *num.Rand) (*num.Matrix, error) {
	components = slices.Clone(components)
	slices.SortStableFunc(components, func(a, b []int32) int { return cmp.Compare(len(b), len(a)) })
	if g.rowCount() > maxUnsparsifiedRows {
		g = g.sparsifyEdges()
	}
	start, localIndex := num.NewMatrix(g.rowCount(), dimensions), make([]int32, g.rowCount())
	var packer squarePacker
	for p, rows := range components {
		if err := w.Err(); err != nil {
			return nil, err
		}
		rng := rng.Split(uint64(p))
		axes := sampleUniformAxes(len(rows), dimensions, rng)
		if len(rows) > dimensions+1 {
			component, err := g.normalizeComponent(w, rows, localIndex)
			if err != nil {
				return nil, err
			}
			if axes, err = component.computeEigenmap(w, dimensions, rng); err != nil {
				return nil, err
			}
		}
		side := float64(extent * math.Sqrt(float64(len(rows))/float64(g.rowCount())))
		corner := packer.allocateCube(side, dimensions)
		for k, axis := range axes {
			rescaleWithJitter(axis, corner[k], side, rng)
			for i, row := range rows {
				start.Set(int(row), k, axis[i])
			}
		}
	}
	return start, nil
}

func sampleUniformAxes(rows, dimensions int, rng *num.Rand) [][]float64 {
	axes := make([][]float64, dimensions)
	for k := range axes {
		axes[k] = make([]float64, rows)
		for i := range rows {
			axes[k][i] = rng.Float64()
		}
	}
	return axes
}

// rescaleWithJitter maps values onto [from, from+length], adding noise to separate equal values.
func rescaleWithJitter(values []float64, from, length float64, rng *num.Rand) {
	const noise = 1e-4
	low, high := slices.Min(values), slices.Max(values)
	span := max(high-low, math.SmallestNonzeroFloat64)
	for i, v := range values {
		values[i] = from + float64(length*((v-low)/span+float64(noise*rng.Float64())))
	}
}

// A squarePacker packs squares, given by descending size, into rows (next-fit decreasing height).
type squarePacker struct{ x, y, height float64 }

// allocateCube returns the minimum corner of a cube that is centred on all axes but the first two.
func (s *squarePacker) allocateCube(side float64, dimensions int) []float64 {
	const margin = 1.2
	if dimensions > 1 && s.x >= margin*extent {
		s.x, s.y, s.height = 0, s.y+s.height, 0
	}
	corner := slices.Repeat([]float64{(extent - side) / 2}, dimensions)
	copy(corner, []float64{s.x, s.y})
	s.x, s.height = s.x+float64(margin*side), max(s.height, margin*side)
	return corner
}
