package umap

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/neighbors"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// An Embedding is the indexed training rows and their embedded positions.
type Embedding struct {
	Index     *neighbors.Index
	Positions *num.Matrix
	// Neighbors is the size of a neighbourhood, which counts the row itself.
	Neighbors int
}

// Transform embeds new rows in m, which stays fixed. A row equal to a training row gets that row's
// position. Any other starts at the weighted mean of its neighbours and is optimized against them,
// with random numbers seeded by its nearest neighbour. Its position is therefore independent of
// the other new rows, and similar rows get similar positions.
func (l Layout) Transform(w parallel.Workers, m Embedding, rows *metric.Space) (*num.Matrix, error) {
	p := &transformer{
		Layout:        l,
		positions:     num.NewMatrix(rows.Len(), m.Positions.Cols),
		isTrainingRow: make([]bool, rows.Len()),
		fixed:         newSnapshotFromMatrix(m.Positions),
		neighborhoods: Neighborhoods{neighborCount: m.Neighbors - 1, links: make([]link, rows.Len()*(m.Neighbors-1))},
		nearest:       make([]int32, rows.Len()),
	}
	err := m.Index.SearchSpace(w, rows, p.neighborhoods.neighborCount, func(i int, nearest []int32, distances []float64) {
		p.nearest[i], p.isTrainingRow[i] = nearest[0], distances[0] == 0
		p.neighborhoods.setNeighbors(i, nearest, distances)
	})
	if err != nil {
		return nil, err
	}
	return p.positions, w.For(rows.Len(), laneCount, func(lo, hi int) {
		batch := p.initializeBatch(lo, hi)
		p.optimizeBatch(w, batch, lo, hi)
		for i := lo; i < hi; i++ {
			for k := range batch.Axes {
				p.positions.Set(i, k, float64(batch.Axes[k][i-lo]))
			}
			if p.isTrainingRow[i] {
				copy(p.positions.Row(i), m.Positions.Row(int(p.nearest[i])))
			}
		}
	})
}

type transformer struct {
	Layout
	positions     *num.Matrix
	fixed         snapshot
	neighborhoods Neighborhoods // of the new rows
	nearest       []int32
	isTrainingRow []bool // whether the row equals a training row
}

func (p *transformer) initializeBatch(lo, hi int) *num.PointBatch {
	batch := num.NewPointBatch(p.positions.Cols)
	for k := range batch.Axes {
		axis := p.fixed.axis(k)
		for i := lo; i < hi; i++ {
			var sum, total float32
			for _, l := range p.neighborhoods.getLinks(i) {
				sum, total = sum+float32(l.weight()*axis[l.to()]), total+l.weight()
			}
			batch.Axes[k][i-lo] = sum / total
		}
	}
	return batch
}

func (p *transformer) optimizeBatch(w parallel.Workers, batch *num.PointBatch, lo, hi int) {
	steps := int(math.Ceil(num.Log2(float64(p.neighborhoods.neighborCount + 1))))
	streams := make([]*num.Rand, hi-lo)
	for lane := range streams {
		streams[lane] = num.NewRand(uint64(p.nearest[lo+lane]))
	}
	schedule, buffer := newSchedule(steps), p.fixed.newBuffer()
	targets, weights := make([]int32, p.neighborhoods.neighborCount), make([]float32, p.neighborhoods.neighborCount)
	var negativeSamples [laneCount]int32
	for epoch := 0; epoch < p.Epochs && w.Err() == nil; epoch++ {
		for lane := 0; epoch%roundEpochs == 0 && lane < len(streams); lane++ {
			for j, l := range p.neighborhoods.getLinks(lo + lane) {
				targets[j], weights[j] = l.to(), l.weight()
			}
			schedule.sampleNeighbors(lane, targets, weights, streams[lane].Float64())
		}
		for lane := range streams {
			batch.Rates[lane] = p.computeLearningRate(epoch)
		}
		for step := range steps {
			p.fixed.gatherRows(buffer, schedule.getNeighbors(epoch, step))
			batch.ApplyForce(p.newAttraction(attractionFactor), buffer, laneCount)
			for range p.NegativeSamples {
				for lane, stream := range streams {
					negativeSamples[lane] = int32(stream.IntN(p.fixed.rows))
				}
				p.fixed.gatherRows(buffer, &negativeSamples)
				batch.ApplyForce(p.newRepulsion(), buffer, laneCount)
			}
		}
	}
}
