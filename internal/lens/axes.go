package lens

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// ComputeSVDScores returns the coordinates of the rows of x along its first k right
// singular vectors: the columns of UΣ. Nothing is centred or scaled.
func ComputeSVDScores(w parallel.Workers, x *num.Matrix, k int) ([][]float64, error) {
	gram := func(vectors [][]float64) ([][]float64, error) {
		return mapVectors(w, vectors, func(v []float64) []float64 {
			image := make([]float64, x.Cols)
			for i := range x.Rows {
				num.Axpy(num.Dot(x.Row(i), v), x.Row(i), image)
			}
			return image
		})
	}
	_, directions, err := findLeadingEigenpairs(gram, x.Cols, k)
	if err != nil {
		return nil, err
	}
	return mapVectors(w, directions, func(v []float64) []float64 {
		scores := make([]float64, x.Rows)
		num.MulVec(scores, x, v)
		normalizeSign(scores)
		return scores
	})
}

// ComputePCAScores returns the scores of the rows of x on its first k principal
// components. The columns are centred and not scaled.
func ComputePCAScores(w parallel.Workers, x *num.Matrix, k int) ([][]float64, error) {
	return ComputeSVDScores(w, centerColumns(x), k)
}

// MaxLandmarks is the maximum number of rows whose distance matrix ComputeMDS
// decomposes if the metric has no low-rank form.
const MaxLandmarks = 4000

// maxAngularColumns is the column count above which the low-rank form of an angular metric is slower.
const maxAngularColumns = 250

// UsesLandmarks reports whether ComputeMDS uses the landmark approximation on s.
func UsesLandmarks(s *metric.Space) bool {
	return s.Len() > MaxLandmarks && s.Metric() != metric.Euclidean && !isLowRank(s)
}

// EstimateMDSVectors bounds the number of values per row that ComputeMDS allocates
// for k axes: a basis and its images, before and after a restart.
func EstimateMDSVectors(k int) int {
	if k == 0 {
		return 0
	}
	return 4 * maxBasisSize(k)
}

func isLowRank(s *metric.Space) bool {
	return s.Metric().IsAngular() && s.Points().Cols <= maxAngularColumns
}

// ComputeMDS returns the first k coordinates of classical multidimensional scaling
// (Torgerson 1952): the leading eigenvectors of -½ J D² J, where J is the centering
// matrix, each scaled by the square root of its eigenvalue.
//
// If UsesLandmarks, only a sample of the rows is decomposed, and every row is
// triangulated from its distances to the sample (de Silva and Tenenbaum 2004).
func ComputeMDS(w parallel.Workers, s *metric.Space, k int) ([][]float64, error) {
	switch {
	case s.Metric() == metric.Euclidean:
		return ComputePCAScores(w, s.Points(), k)
	case isLowRank(s):
		squares := newAngularOperator(w, s)
		return computeCoordinates(squares, squares, s.Len(), k)
	}
	return computeLandmarkMDS(w, s, sampleRows(s.Len(), MaxLandmarks), k)
}

func computeLandmarkMDS(w parallel.Workers, s *metric.Space, landmarks []int32, k int) ([][]float64, error) {
	block := s.Block(landmarks)
	return computeCoordinates(newSquaredDistanceOperator(w, block, landmarks), newSquaredDistanceOperator(w, block, s.Rows()), block.Len(), k)
}

// computeCoordinates runs MDS on n landmarks. landmarkSquares multiplies by the squared distances among
// them, and rowSquares by those from the rows to project. Projecting the landmarks themselves
// returns their coordinates, and gives bit-identical results for equal rows.
func computeCoordinates(landmarkSquares, rowSquares operator, n, k int) ([][]float64, error) {
	values, vectors, err := findLeadingEigenpairs(doubleCenter(landmarkSquares), n, k)
	if err != nil {
		return nil, err
	}
	axes, err := doubleCenter(rowSquares)(vectors)
	for i, axis := range axes {
		scaleVector(axis, 1/math.Sqrt(values[i]))
		normalizeSign(axis)
	}
	return axes, err
}

// doubleCenter turns D² into -½ J D² J.
func doubleCenter(squares operator) operator {
	center := func(vectors [][]float64, factor float64) [][]float64 {
		out := make([][]float64, len(vectors))
		for i, v := range vectors {
			out[i] = make([]float64, len(v))
			mean := num.Mean(v)
			for j := range v {
				out[i][j] = factor * (v[j] - mean)
			}
		}
		return out
	}
	return func(vectors [][]float64) ([][]float64, error) {
		images, err := squares(center(vectors, 1))
		if err != nil {
			return nil, err
		}
		return center(images, -0.5), nil
	}
}

// newSquaredDistanceOperator multiplies by the squared distances from rows to block,
// which it recomputes on each call.
func newSquaredDistanceOperator(w parallel.Workers, block *metric.Block, rows []int32) operator {
	return func(vectors [][]float64) ([][]float64, error) {
		images := make([][]float64, len(vectors))
		for v := range images {
			images[v] = make([]float64, len(rows))
		}
		return images, block.Scan(w, rows, func(i, lo int, distances []float64) {
			squareAndScale(distances, 1)
			for v, vector := range vectors {
				images[v][i] += num.Dot(distances, vector[lo:lo+len(distances)])
			}
		})
	}
}

// newAngularOperator multiplies by the squared distances between unit vectors without
// computing them. With c a mean-centered vector and q = |c|²/2, a distance
// is qᵢ + qⱼ - cᵢ·cⱼ = aᵢ·bⱼ, for a = (c, q, 1) and b = (-c, 1, q). So element i
// of D²v is aᵢᵀ (Σⱼ vⱼ bⱼ bⱼᵀ) aᵢ. Centering avoids cancellation for close directions.
func newAngularOperator(w parallel.Workers, s *metric.Space) operator {
	c, p := centerDirections(s), s.Points().Cols
	a, b := num.NewMatrix(c.Rows, p+2), num.NewMatrix(c.Rows, p+2)
	for i := range c.Rows {
		q := num.Dot(c.Row(i), c.Row(i)) / 2
		copy(a.Row(i), c.Row(i))
		num.Axpy(-1, c.Row(i), b.Row(i)[:p])
		a.Row(i)[p], a.Row(i)[p+1] = q, 1
		b.Row(i)[p], b.Row(i)[p+1] = 1, q
	}
	return func(vectors [][]float64) ([][]float64, error) {
		return mapVectors(w, vectors, func(v []float64) []float64 {
			moments := num.NewMatrix(b.Cols, b.Cols)
			num.Gram(moments, b, v)
			image, product := make([]float64, a.Rows), make([]float64, a.Cols)
			for i := range image {
				num.MulVec(product, moments, a.Row(i))
				image[i] = num.Dot(a.Row(i), product)
			}
			return image
		})
	}
}

// centerDirections returns the mean-centered unit vectors of an angular space. Vectors within
// the metric's rounding tolerance are set to zero, so that parallel rows have zero variance.
func centerDirections(s *metric.Space) *num.Matrix {
	c := centerColumns(s.Points())
	for i := range c.Rows {
		if s.Distance(num.Dot(c.Row(i), c.Row(i))) == 0 {
			clear(c.Row(i))
		}
	}
	return c
}

func mapVectors(w parallel.Workers, vectors [][]float64, f func([]float64) []float64) ([][]float64, error) {
	out := make([][]float64, len(vectors))
	if err := w.For(len(vectors), 1, func(i, _ int) { out[i] = f(vectors[i]) }); err != nil {
		return nil, err
	}
	return out, nil
}

// squareAndScale replaces each x by factor·x².
func squareAndScale(x []float64, factor float64) {
	for i, v := range x {
		x[i] = factor * (v * v)
	}
}
