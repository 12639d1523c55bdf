package num

import "github.com/phenoloom/phenoloom/internal/num/kernel"

// PointBatchSize is the number of points in a PointBatch.
const PointBatchSize = kernel.BatchSize

// A Force acts along the line between two points at squared distance s. With
// p = A·sᴮ, it moves the first point by their difference times
//
//	(Repulsion - Attraction·p) / ((Softening + s)(1 + p)),
//
// clipped to ±4 along each axis. Both gradients of UMAP have this form.
// B is in [0, 2], and A in [10⁻⁶, 10⁶].
type Force struct{ A, B, Repulsion, Attraction, Softening float32 }

// A PointBatch holds PointBatchSize points that are updated together, one per SIMD lane.
type PointBatch struct {
	// Axes holds the first coordinate of every point, then their second, and so on.
	Axes [][PointBatchSize]float32
	// Rates holds the learning rate of each point.
	Rates *[PointBatchSize]float32

	scratch *[PointBatchSize]float32
}

// NewPointBatch returns points at the origin with a learning rate of zero.
func NewPointBatch(dimensions int) *PointBatch {
	// A single cache-line-aligned allocation ensures that no vector spans two cache lines.
	lines := make([][PointBatchSize]float32, dimensions+2)
	return &PointBatch{lines[2:], &lines[0], &lines[1]}
}

// ApplyForce applies f between each point i and the point whose coordinate k is
// others[k*stride+i]. The power in f has a relative error below 10⁻³.
func (s *PointBatch) ApplyForce(f Force, others []float32, stride int) {
	others = others[:(len(s.Axes)-1)*stride+PointBatchSize]
	kernel.ApplyForce(s.Axes, others, stride, s.Rates, s.scratch, f.A, f.B, f.Repulsion, f.Attraction, f.Softening)
}

// Gather transposes four-dimensional points into the layout of a PointBatch: it sets dst[k*PointBatchSize+i]
// to points[indices[i]][k]. An out-of-range index selects the last point.
func Gather(dst *[4 * PointBatchSize]float32, points [][4]float32, indices *[PointBatchSize]int32) {
	_ = points[0]
	kernel.Gather(dst, points, indices)
}
