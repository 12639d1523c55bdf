package num

import "github.com/phenoloom/phenoloom/internal/num/kernel"

// Matrix is a dense matrix stored row by row: element (i, j) is Data[i*Cols+j].
type Matrix struct {
	Rows int       `cbor:"Rows"`
	Cols int       `cbor:"Cols"`
	Data []float64 `cbor:"Data"`
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) *Matrix {
	return &Matrix{Rows: rows, Cols: cols, Data: make([]float64, rows*cols)}
}

// At returns element (i, j).
func (m *Matrix) At(i, j int) float64 { return m.Data[i*m.Cols+j] }

// Set sets element (i, j).
func (m *Matrix) Set(i, j int, v float64) { m.Data[i*m.Cols+j] = v }

// Row returns row i, sharing the matrix's memory.
func (m *Matrix) Row(i int) []float64 { return m.Data[i*m.Cols : (i+1)*m.Cols : (i+1)*m.Cols] }

// Slice returns rows lo to hi-1, sharing the matrix's memory.
func (m *Matrix) Slice(lo, hi int) *Matrix {
	return &Matrix{Rows: hi - lo, Cols: m.Cols, Data: m.Data[lo*m.Cols : hi*m.Cols]}
}

// MulVec sets dst to m·v: dst[i] is bit-identical to Dot(m.Row(i), v). dst must not
// overlap m or v.
func MulVec(dst []float64, m *Matrix, v []float64) {
	checkEqualLength(len(dst), m.Rows)
	checkEqualLength(len(v), m.Cols)
	kernel.MulVec(dst, m.Data[:m.Rows*m.Cols], v)
}

// copyUpperToLower copies the upper triangle of a square matrix to the lower.
func (m *Matrix) copyUpperToLower() {
	for i := range m.Rows {
		for j := range i {
			m.Set(i, j, m.At(j, i))
		}
	}
}
