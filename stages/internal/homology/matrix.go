package homology

import (
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/rips"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// readMatrixPoints reads a square distance table. The column names are the point names.
func readMatrixPoints(t *data.Table) (*pointSet, error) {
	if t.Len < 2 {
		return nil, geometry.NewTooFewRowsError()
	}
	columns, labels := t.Columns, t.Subject
	if len(columns) == t.Len+1 && columns[0].Kind.IsDictionaryEncoded() {
		columns, labels = columns[1:], columns[0]
	}
	if len(columns) != t.Len {
		return nil, fmt.Errorf("distances has %d rows and %d columns, and must be square; "+
			"name a column of labels as the subject when it is read, and pass a table of features as data", t.Len, len(columns))
	}
	m := num.NewMatrix(t.Len, t.Len)
	p := newRowPoints(&t.Rows, rips.NewMatrixDistances(m), 8*int64(len(m.Data)))
	for j, c := range columns {
		values, err := t.NumericValues(c.Name)
		if err != nil {
			return nil, err
		}
		p.names[j] = c.Name
		copy(m.Row(j), values)
	}
	if err := checkLabelOrder(t, labels, p.names); err != nil {
		return nil, err
	}
	return p, checkDistances(t, m, p.names)
}

// checkLabelOrder returns an error if the row labels are the column names in a different order.
func checkLabelOrder(t *data.Table, labels *data.Column, names []string) error {
	for i := 0; labels != nil && i < t.Len; i++ {
		if label := labels.At(i).String(); label != names[i] && slices.Contains(names, label) {
			return fmt.Errorf("the label in %s of distances names a column at a different index; put rows and columns in the same order", t.FormatRowNumbers(i))
		}
	}
	return nil
}

// checkDistances returns an error for the first invalid cell in row-major order. The rows of m are the
// columns of t. Deviations within rounding error are corrected in m.
func checkDistances(t *data.Table, m *num.Matrix, names []string) error {
	const relativeTolerance = 1e-12
	tolerance := 0.0
	for _, d := range m.Data {
		if d > tolerance && !math.IsInf(d, 1) {
			tolerance = d
		}
	}
	tolerance *= relativeTolerance
	for i := range m.Rows {
		for j, name := range names {
			if violation := describeViolation(m, i, j, tolerance); violation != "" {
				return fmt.Errorf("in %s of distances, column %q %s", t.FormatRowNumbers(i), name, violation)
			}
		}
	}
	for i := range m.Rows {
		for j := range i {
			d := max(m.At(j, i), 0)
			m.Set(i, j, d)
			m.Set(j, i, d)
		}
		m.Set(i, i, 0)
	}
	return nil
}

func describeViolation(m *num.Matrix, i, j int, tolerance float64) string {
	switch d := m.At(j, i); {
	case math.IsNaN(d):
		return "is missing; specify both triangles of the matrix"
	case math.IsInf(d, 0):
		return "is infinite; for points that are never connected, use a finite distance above threshold"
	case i == j && math.Abs(d-1) <= tolerance:
		return "is 1 on the diagonal, as in a matrix of correlations or similarities; convert it to a distance such as 1 - r"
	case i == j && math.Abs(d) > tolerance:
		return "is on the diagonal and is not 0; the distance from a point to itself must be 0"
	case d < -tolerance:
		return "is negative; distances must be non-negative"
	case j < i && math.Abs(d-m.At(i, j)) > tolerance:
		return "differs from the transposed element; the matrix must be symmetric"
	}
	return ""
}
