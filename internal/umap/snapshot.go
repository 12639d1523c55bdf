package umap

import "github.com/phenoloom/phenoloom/internal/num"

// A snapshot stores all positions in two layouts: for contiguous reads, and for random access.
type snapshot struct {
	rows int
	// values is axis-major. Each axis is followed by a copy of its start, so that
	// a read of laneCount values can begin at any slot.
	values []float32
	// quads holds the first four coordinates of each row, then the next four, and so on.
	quads [][][4]float32
}

func newSnapshot(rows, dimensions int) snapshot {
	s := snapshot{rows: rows, values: make([]float32, (rows+laneCount)*dimensions)}
	for k := 0; k < dimensions; k += 4 {
		s.quads = append(s.quads, make([][4]float32, rows))
	}
	return s
}

func newSnapshotFromMatrix(positions *num.Matrix) snapshot {
	s, axes := newSnapshot(positions.Rows, positions.Cols), make([][laneCount]float32, positions.Cols)
	for first := 0; first < s.rows; first += laneCount {
		count := min(laneCount, s.rows-first)
		for lane := range count {
			setLane(axes, lane, positions.Row(first+lane))
		}
		s.storeBatch(first, count, axes)
	}
	return s
}

func setLane(axes [][laneCount]float32, lane int, position []float64) {
	for k, v := range position {
		axes[k][lane] = float32(v)
	}
}

func (s snapshot) stride() int          { return s.rows + laneCount }
func (s snapshot) axis(k int) []float32 { return s.values[k*s.stride():][:s.stride()] }

// fillWraparound repeats the start of each axis after its end.
func (s snapshot) fillWraparound() {
	for k := range len(s.values) / s.stride() {
		axis := s.axis(k)
		for i := range laneCount {
			axis[s.rows+i] = axis[i]
		}
	}
}

// storeBatch writes the first count lanes of axes to the slots from first onwards.
func (s snapshot) storeBatch(first, count int, axes [][laneCount]float32) {
	for k := range axes {
		copy(s.axis(k)[first:], axes[k][:count])
	}
	for q, quads := range s.quads {
		// Past the last axis a quad repeats it.
		getLanes := func(k int) []float32 { return axes[min(4*q+k, len(axes)-1)][:count] }
		x, y, z, w, quads := getLanes(0), getLanes(1), getLanes(2), getLanes(3), quads[first:][:count]
		for lane := range quads {
			quad := &quads[lane]
			quad[0], quad[1], quad[2], quad[3] = x[lane], y[lane], z[lane], w[lane]
		}
	}
}

// newBuffer allocates a destination for gatherRows.
func (s snapshot) newBuffer() []float32 { return make([]float32, 4*laneCount*len(s.quads)) }

// gatherRows copies the rows at slots into buffer, in axis-major order.
func (s snapshot) gatherRows(buffer []float32, slots *[laneCount]int32) {
	for q, quads := range s.quads {
		num.Gather((*[4 * laneCount]float32)(buffer[4*laneCount*q:]), quads, slots)
	}
}
