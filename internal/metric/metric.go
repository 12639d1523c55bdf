// Package metric computes distances between the rows of a matrix without storing
// the distance matrix.
//
// Loops that only compare distances work on keys. A key is a cheaper number
// that orders pairs of rows as their distance does, such as the squared
// Euclidean distance; Space.Distance turns it into the distance.
package metric

import (
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A Metric names a distance between two rows x and y of p values.
type Metric string

// The metrics.
const (
	Euclidean   Metric = "euclidean"   // √Σ(x - y)²
	Cosine      Metric = "cosine"      // 1 - x·y / (|x| |y|), from 0 to 2
	Manhattan   Metric = "manhattan"   // Σ|x - y|
	Correlation Metric = "correlation" // 1 - Pearson's r of the two rows, from 0 to 2
	Jaccard     Metric = "jaccard"     // 1 - Σmin(x, y) / Σmax(x, y) on values from 0 to 1; two empty sets are at 0
	Gower       Metric = "gower"       // the mean of |x - y| / range, or of x ≠ y in a nominal column (Gower 1971)
)

// IsAngular reports whether m depends only on the directions of rows.
func (m Metric) IsAngular() bool { return m == Cosine || m == Correlation }

// MaxMagnitude is the maximum absolute input value. It keeps the squares of sums
// of squares finite.
const MaxMagnitude = 1e50

// A Reason is the reason why a metric is undefined on a row.
type Reason int

// The reasons.
const (
	OutOfRange          Reason = iota // a value is missing, infinite or exceeds MaxMagnitude
	OutsideUnitInterval               // Jaccard: a value is below 0 or above 1
	AllZero                           // Cosine: the row has no direction
	AllEqual                          // Correlation: the row has zero variance
)

// A RowError reports the first row on which a metric is undefined.
type RowError struct {
	Reason Reason
	Row    int
	Column int // for OutOfRange and OutsideUnitInterval
}

func (e *RowError) Error() string {
	return fmt.Sprintf("row %d %s", e.Row+1, [...]string{
		OutOfRange:          "has a value that is missing or too large",
		OutsideUnitInterval: "has a value below 0 or above 1",
		AllZero:             "is all zeros",
		AllEqual:            "has the same value in every column",
	}[e.Reason])
}

// A Space is a set of rows under a metric. It is safe for concurrent use.
type Space struct {
	metric           Metric
	points           *num.Matrix
	setSizes         []float64     // Jaccard: the size of each row's set
	scales           []columnScale // Gower: of each column
	nonconstantCount float64       // Gower: the number of nonconstant columns
}

// NewSpace returns the rows of x under m. nominal marks the columns of x that
// contain integer category codes; only Gower reads it, and nil means none.
// Gower excludes constant columns from its mean. The space may retain x, and does
// not modify it. A row on which m is undefined returns a *RowError.
func NewSpace(m Metric, x *num.Matrix, nominal []bool) (*Space, error) {
	template := &Space{metric: m}
	if m == Gower {
		template.scales, template.nonconstantCount = computeColumnScales(x, nominal)
	}
	return template.WithRows(x)
}

// WithRows returns the rows of x under the metric of s; Gower reuses the column
// ranges of s. [Block.KeysFrom] compares them with the rows of s.
func (s *Space) WithRows(x *num.Matrix) (*Space, error) {
	m := s.metric
	if err := checkValues(m, x); err != nil {
		return nil, err
	}
	s = &Space{metric: m, points: x, scales: s.scales, nonconstantCount: s.nonconstantCount}
	switch m {
	case Euclidean, Manhattan:
	case Cosine, Correlation:
		var err error
		if s.points, err = normalizeRows(x, m == Correlation); err != nil {
			return nil, err
		}
	case Jaccard:
		s.setSizes = make([]float64, x.Rows)
		for i := range s.setSizes {
			s.setSizes[i] = num.Sum(x.Row(i))
		}
	case Gower:
		s.points = scaleColumns(x, s.scales)
	default:
		return nil, fmt.Errorf("unknown metric %q", m)
	}
	return s, nil
}

// NewEuclideanSpace returns the rows of x, which must be finite, under the Euclidean metric.
func NewEuclideanSpace(x *num.Matrix) *Space { return &Space{metric: Euclidean, points: x} }

// Metric returns the metric of the space.
func (s *Space) Metric() Metric { return s.metric }

// Len returns the number of rows.
func (s *Space) Len() int { return s.points.Rows }

// Points returns the transformed rows: of unit length under Cosine, also centred
// under Correlation, and scaled by range under Gower. The caller must not modify them.
func (s *Space) Points() *num.Matrix { return s.points }

// Rows returns 0, …, Len()-1.
func (s *Space) Rows() []int32 {
	rows := make([]int32, s.Len())
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// Distance converts a key to a distance.
func (s *Space) Distance(key float64) float64 {
	switch s.metric {
	case Euclidean:
		return math.Sqrt(key)
	case Cosine, Correlation:
		// Between unit vectors 1 - cos is half the squared chord, which avoids
		// cancellation for close rows. A key below the tolerance is rounding error
		// from normalizing parallel rows.
		const tolerance = 1e-26
		if key < tolerance {
			return 0
		}
		return float64(key / 2)
	case Gower:
		return float64(key / s.nonconstantCount)
	}
	return key
}

func checkValues(m Metric, x *num.Matrix) error {
	for i, v := range x.Data {
		switch {
		case !(math.Abs(v) <= MaxMagnitude):
			return &RowError{OutOfRange, i / x.Cols, i % x.Cols}
		case m == Jaccard && (v < 0 || v > 1):
			return &RowError{OutsideUnitInterval, i / x.Cols, i % x.Cols}
		}
	}
	return nil
}

// normalizeRows returns the rows of x at unit length, after centering each if center is set.
func normalizeRows(x *num.Matrix, center bool) (*num.Matrix, error) {
	unit := num.NewMatrix(x.Rows, x.Cols)
	for i := range x.Rows {
		row, u := x.Row(i), unit.Row(i)
		low, high := slices.Min(row), slices.Max(row)
		origin := 0.0
		switch {
		case center && low == high:
			return nil, &RowError{Reason: AllEqual, Row: i}
		case center:
			origin = num.Mean(row)
		case low == 0 && high == 0:
			return nil, &RowError{Reason: AllZero, Row: i}
		}
		// Dividing by the largest value first keeps tiny rows from underflowing.
		largest := max(high-origin, origin-low)
		for j, v := range row {
			u[j] = (v - origin) / largest
		}
		length := math.Sqrt(num.Dot(u, u))
		for j := range u {
			u[j] /= length
		}
	}
	return unit, nil
}

// A columnScale maps x to (x - low)/span. The span of a constant column is 0.
type columnScale struct{ low, span float64 }

// computeColumnScales returns the scales that map the columns that are not nominal to [0, 1].
// Every column then adds min(|x - y|, 1) to Gower's sum. It also counts the
// columns that vary.
func computeColumnScales(x *num.Matrix, nominal []bool) (scales []columnScale, nonconstantCount float64) {
	scales = make([]columnScale, x.Cols)
	for j := range x.Cols {
		low, high := math.Inf(1), math.Inf(-1)
		for i := range x.Rows {
			low, high = min(low, x.At(i, j)), max(high, x.At(i, j))
		}
		if low >= high {
			continue
		}
		nonconstantCount++
		scales[j] = columnScale{low, high - low}
		if nominal != nil && nominal[j] {
			scales[j].span = 1
		}
	}
	return scales, max(nonconstantCount, 1)
}

func scaleColumns(x *num.Matrix, scales []columnScale) *num.Matrix {
	y := num.NewMatrix(x.Rows, x.Cols)
	for i := range x.Rows {
		for j, s := range scales {
			if s.span > 0 {
				y.Set(i, j, (x.At(i, j)-s.low)/s.span)
			}
		}
	}
	return y
}
