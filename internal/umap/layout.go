package umap

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A Layout is the settings of the stochastic gradient descent.
//
// In an epoch, a row takes about as many steps as its weighted degree. Each step applies the
// attraction of one neighbour, sampled by weight, and the repulsion of several negative samples.
// The attraction is doubled, because in the published algorithm an edge moves both endpoints.
// Here a row updates only itself and reads the other positions from the start of the epoch, so
// the result is independent of row order, and a batch of rows is updated with vector instructions.
type Layout struct {
	Curve
	Epochs int
	// Rate is the learning rate of the first epoch. It decays to 0 as the square of the
	// fraction of epochs remaining, which converges better than linear decay.
	Rate float64
	// NegativeSamples is the number of repulsive updates per attractive update.
	NegativeSamples int
}

const (
	laneCount        = num.PointBatchSize
	attractionFactor = 2
)

func (l Layout) computeLearningRate(epoch int) float32 {
	remainingFraction := float64(l.Epochs-epoch) / float64(l.Epochs)
	return float32(l.Rate * remainingFraction * remainingFraction)
}

// Optimize updates positions, the initial embedding of g, in place.
func (l Layout) Optimize(w parallel.Workers, g *Graph, positions *num.Matrix, rng *num.Rand) error {
	d := newOptimizer(l, g, positions, rng)
	buffers := sync.Pool{New: func() any { return new(d.current.newBuffer()) }}
	for epoch := range l.Epochs {
		d.current.fillWraparound()
		err := w.For(len(d.batches), 2, func(lo, hi int) {
			buffer := buffers.Get().(*[]float32)
			defer buffers.Put(buffer)
			for t := lo; t < hi; t++ {
				d.runEpoch(&d.batches[t], epoch, *buffer)
			}
		})
		if err != nil {
			return err
		}
		d.current, d.next = d.next, d.current
	}
	for row, slot := range d.slots {
		for k := range positions.Cols {
			positions.Set(row, k, float64(d.current.axis(k)[slot]))
		}
	}
	return nil
}

// An optimizer stores the rows in a permuted order, grouped by number of steps per epoch.
type optimizer struct {
	Layout
	graph         Graph   // its edge targets are slots
	slots         []int32 // each row's index in the permuted order
	batches       []rowBatch
	current, next snapshot
}

// A rowBatch is the rows that are updated together with vector instructions.
type rowBatch struct {
	*num.PointBatch
	first      int // the slot of its first row
	rows       []int32
	steps      int                // in an epoch
	rateScales [laneCount]float32 // each row's degree divided by steps, which scales its updates
	rng        *num.Rand

	schedule schedule
}

func newOptimizer(l Layout, g *Graph, positions *num.Matrix, rng *num.Rand) *optimizer {
	n := g.rowCount()
	d := &optimizer{
		Layout: l, graph: Graph{g.starts, make([]int32, len(g.targets)), g.weights}, slots: make([]int32, n),
		current: newSnapshot(n, positions.Cols), next: newSnapshot(n, positions.Cols),
	}
	order, degrees := make([]int32, n), make([]float64, n)
	for slot, row := range rng.Perm(n) {
		order[slot], degrees[row] = int32(row), g.degree(int32(row))
	}
	steps := func(row int32) int { return int(math.Ceil(degrees[row])) }
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(steps(b), steps(a)) })

	for rows := range slices.Chunk(order, laneCount) {
		t := rowBatch{first: len(d.batches) * laneCount, rows: rows, steps: steps(rows[0]), rng: rng.Split(uint64(len(d.batches)))}
		t.PointBatch, t.schedule = num.NewPointBatch(positions.Cols), newSchedule(t.steps)
		for lane, row := range rows {
			d.slots[row], t.rateScales[lane] = int32(t.first+lane), float32(degrees[row]/float64(t.steps))
			setLane(t.Axes, lane, positions.Row(int(row)))
		}
		d.current.storeBatch(t.first, len(rows), t.Axes)
		d.batches = append(d.batches, t)
	}
	for e, row := range g.targets {
		d.graph.targets[e] = d.slots[row]
	}
	return d
}

// runEpoch runs one epoch for batch t. It overwrites buffer.
func (d *optimizer) runEpoch(t *rowBatch, epoch int, buffer []float32) {
	if epoch%resampleInterval == 0 {
		for lane, row := range t.rows {
			targets, weights := d.graph.edges(row)
			t.schedule.sampleNeighbors(lane, targets, weights, t.rng.Float64())
		}
	}
	rate := d.computeLearningRate(epoch)
	for lane, scale := range &t.rateScales {
		t.Rates[lane] = rate * scale
	}
	attraction, repulsion, n := d.newAttraction(attractionFactor), d.newRepulsion(), len(d.slots)
	for step := range t.steps {
		d.current.gatherRows(buffer, t.schedule.getNeighbors(epoch, step))
		t.ApplyForce(attraction, buffer, laneCount)
		// A contiguous range of slots at a random offset gives each row a uniform negative sample. The
		// slots are shuffled, so the next offset gives another random sample from the same cache lines.
		offset := t.rng.IntN(n - 1)
		for range d.NegativeSamples {
			if offset++; offset == n {
				offset = 1
			}
			from := t.first + offset
			if from >= n {
				from -= n
			}
			t.ApplyForce(repulsion, d.current.values[from:], d.current.stride())
		}
	}
	d.next.storeBatch(t.first, len(t.rows), t.Axes)
}
