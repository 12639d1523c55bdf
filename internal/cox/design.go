package cox

import (
	"slices"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/followup"
	"github.com/phenoloom/phenoloom/internal/mle"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// chunkSize is the number of rows or risk sets per parallel work item. A chunk
// stays in the CPU cache between the steps of a pass.
const chunkSize = 1024

// design is the working layout of a Problem: rows are sorted by risk set, and
// terms are centred and scaled to a range of 1.
type design struct {
	*followup.RiskSets
	workers parallel.Workers

	x       *num.Matrix
	center  []float64 // per term, the value that was subtracted
	scale   []float64 // per term, the factor that it was multiplied by
	weight  []float64 // per position
	lastSet []int32   // per position, its last set

	eventWeight []float64 // per set, the weight of its events
	tieIndex    []int32   // per set, its index among the sets with Efron's correction, or -1
	tieCount    int

	clusters column.Groups // of positions
}

func newDesign(w parallel.Workers, p *Problem) *design {
	d := &design{workers: w, center: make([]float64, len(p.Terms)), scale: make([]float64, len(p.Terms))}
	d.forEachChunk(1+len(p.Terms), 1, func(taskIndex, _ int) {
		if taskIndex == 0 {
			d.indexRows(p)
		} else {
			d.center[taskIndex-1], d.scale[taskIndex-1] = mle.ComputeScaling(p.Terms[taskIndex-1])
		}
	})
	if w.Err() == nil {
		d.fillMatrix(p)
	}
	return d
}

// forEachChunk calls Workers.For and discards its error. After cancellation the buffers
// are allocated but invalid, later loops return immediately, and Fit returns the error.
func (d *design) forEachChunk(n, size int, body func(lo, hi int)) { _ = d.workers.For(n, size, body) }

// sumChunks returns the sum of partialSum over the chunks of [0, n), in a fixed order.
func (d *design) sumChunks(n int, partialSum func(lo, hi int) float64) float64 {
	parts := make([]float64, n/chunkSize+1)
	d.forEachChunk(n, chunkSize, func(lo, hi int) { parts[lo/chunkSize] = partialSum(lo, hi) })
	return num.Sum(parts)
}

// sumChunkMatrices calls add with a zero matrix for each chunk of [0, n), and
// returns the sum of those matrices in a fixed order.
func (d *design) sumChunkMatrices(n, rows int, add func(sum *num.Matrix, lo, hi int)) *num.Matrix {
	total, err := parallel.Reduce(d.workers, n, chunkSize, func(lo, hi int) *num.Matrix {
		sum := num.NewMatrix(rows, d.x.Cols)
		add(sum, lo, hi)
		return sum
	}, func(a, b *num.Matrix) *num.Matrix {
		num.Axpy(1, b.Data, a.Data)
		return a
	})
	if err != nil || n == 0 {
		return num.NewMatrix(rows, d.x.Cols)
	}
	return total
}

// indexRows builds the risk sets and the weights, ties and clusters that depend only on them.
func (d *design) indexRows(p *Problem) {
	d.RiskSets = p.Timeline.BuildRiskSets(p.Strata)
	n := len(d.Rows)
	d.weight, d.lastSet = slices.Repeat([]float64{1}, n), make([]int32, n)
	if p.Weights != nil {
		for i, row := range d.Rows {
			d.weight[i] = p.Weights[row]
		}
	}

	d.eventWeight, d.tieIndex = make([]float64, d.Len()), make([]int32, d.Len())
	for k := range d.Len() {
		lo, mid, hi := d.Span(k)
		for i := lo; i < hi; i++ {
			d.lastSet[i] = int32(k)
		}
		d.eventWeight[k], d.tieIndex[k] = num.Sum(d.weight[lo:mid]), -1
		if mid-lo > 1 && !p.Breslow {
			d.tieIndex[k] = int32(d.tieCount)
			d.tieCount++
		}
	}

	if p.Clusters.Codes == nil {
		identity := followup.Indices(n + 1)
		d.clusters = column.Groups{Members: identity[:n], Bounds: identity}
		return
	}
	cluster := make([]int32, n)
	for i, row := range d.Rows {
		cluster[i] = p.Clusters.Codes[row]
	}
	d.clusters = column.GroupRows(followup.Indices(n), cluster, p.Clusters.Levels)
}

// fillMatrix copies the terms into x. It reads columns sequentially and scatters
// entire rows, which causes far fewer cache misses than gathering elements.
func (d *design) fillMatrix(p *Problem) {
	position := slices.Repeat([]int32{-1}, len(p.Timeline.Stop))
	for i, row := range d.Rows {
		position[row] = int32(i)
	}
	d.x = num.NewMatrix(len(d.Rows), len(p.Terms))
	// Fresh memory is mapped much faster when it is first touched in order.
	d.forEachChunk(d.x.Rows, chunkSize, func(lo, hi int) { clear(d.x.Slice(lo, hi).Data) })
	d.forEachChunk(len(position), chunkSize, func(lo, hi int) {
		const tileRows = 64
		tile := num.NewMatrix(tileRows, len(p.Terms))
		for ; lo < hi; lo += tileRows {
			end := min(lo+tileRows, hi)
			for j, term := range p.Terms {
				mle.SetScaledColumn(tile, j, term[lo:end], d.center[j], d.scale[j])
			}
			for i, to := range position[lo:end] {
				if to >= 0 {
					copy(d.x.Row(int(to)), tile.Row(i))
				}
			}
		}
	})
}

// hasEvent reports whether the row at position i ends in an event.
func (d *design) hasEvent(i int) bool {
	k := d.lastSet[i]
	return int32(i) < d.Bounds[k]+d.Events[k]
}

// runBounds returns the range of sets of run r.
func (d *design) runBounds(r int) (first, end int) { return int(d.Runs[r]), int(d.Runs[r+1]) }

// forEachRun calls visit on the sets of every run, in parallel.
func (d *design) forEachRun(visit func(first, end int)) {
	runs := len(d.Runs) - 1
	d.forEachChunk(runs, runs/64+1, func(lo, hi int) {
		for r := lo; r < hi; r++ {
			visit(d.runBounds(r))
		}
	})
}
