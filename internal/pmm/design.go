package pmm

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/design"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A variable is a column with the current imputations of its missing values.
type variable struct {
	design.Coding
	values       []float64 // the input, with NaN for missing values
	observedRows []int32
	missingRows  []int32
	isObserved   []uint8   // 1 or 0 by row
	imputed      []float64 // parallel to missingRows
}

func newVariable(c Input, firstTerm int) *variable {
	v := &variable{values: c.Values, isObserved: make([]uint8, len(c.Values))}
	observed := make([]float64, 0, len(c.Values))
	v.observedRows = make([]int32, 0, len(c.Values))
	for i, value := range c.Values {
		if math.IsNaN(value) {
			v.missingRows = append(v.missingRows, int32(i))
		} else {
			v.observedRows, v.isObserved[i], observed = append(v.observedRows, int32(i)), 1, append(observed, value)
		}
	}
	v.Coding = design.NewCoding(firstTerm, c.LevelCount, observed)
	v.imputed = make([]float64, len(v.missingRows))
	return v
}

func (v *variable) completed() []float64 {
	completed := slices.Clone(v.values)
	for i, row := range v.missingRows {
		completed[row] = v.imputed[i]
	}
	return completed
}

// A designMatrix holds the terms of the imputed table, and their Gram matrix.
type designMatrix struct {
	x, gram  *num.Matrix
	gathered *num.Matrix // a contiguous copy of the rows in which the current variable is missing
	workers  parallel.Workers
}

const (
	gramChunkSize    = 512
	predictChunkSize = 4096
)

func newDesignMatrix(variables []*variable, w parallel.Workers) (*designMatrix, error) {
	rows, terms := len(variables[0].values), variables[len(variables)-1].End()
	maxMissingCount := 0
	completed := make([][]float64, len(variables))
	for j, v := range variables {
		completed[j], maxMissingCount = v.completed(), max(maxMissingCount, len(v.missingRows))
	}
	d := &designMatrix{x: num.NewMatrix(rows, terms), gathered: num.NewMatrix(maxMissingCount, terms), workers: w}
	for i := range rows {
		row := d.x.Row(i)
		row[0] = 1
		for j, v := range variables {
			v.WriteTerms(row, completed[j][i])
		}
	}
	var err error
	d.gram, err = d.computeGram(rows, d.x.Slice)
	return d, err
}

// computeGram returns the Gram matrix of n rows, which block returns one chunk at a time.
func (d *designMatrix) computeGram(n int, block func(lo, hi int) *num.Matrix) (*num.Matrix, error) {
	if n == 0 {
		return num.NewMatrix(d.x.Cols, d.x.Cols), d.workers.Err()
	}
	return parallel.Reduce(d.workers, n, gramChunkSize, func(lo, hi int) *num.Matrix {
		part := num.NewMatrix(d.x.Cols, d.x.Cols)
		num.Gram(part, block(lo, hi), nil)
		return part
	}, func(sum, part *num.Matrix) *num.Matrix {
		num.Axpy(1, part.Data, sum.Data)
		return sum
	})
}

// gatherRows copies rows[lo:hi] of d.x to rows lo to hi-1 of d.gathered, and returns that block.
func (d *designMatrix) gatherRows(rows []int32, lo, hi int) *num.Matrix {
	for i := lo; i < hi; i++ {
		copy(d.gathered.Row(i), d.x.Row(int(rows[i])))
	}
	return d.gathered.Slice(lo, hi)
}

func (d *designMatrix) computeGramOfRows(rows []int32) (*num.Matrix, error) {
	return d.computeGram(len(rows), func(lo, hi int) *num.Matrix { return d.gatherRows(rows, lo, hi) })
}

// computeObservedGram gathers the rows in which v is missing, and returns the Gram matrix of the
// observed rows. It computes the products of whichever set is smaller.
func (d *designMatrix) computeObservedGram(v *variable) (*num.Matrix, error) {
	if len(v.observedRows) <= len(v.missingRows) {
		gram, err := d.computeGramOfRows(v.observedRows)
		d.gatherRows(v.missingRows, 0, len(v.missingRows))
		return gram, err
	}
	gram, err := d.computeGramOfRows(v.missingRows)
	if err != nil {
		return nil, err
	}
	for i, all := range d.gram.Data {
		gram.Data[i] = all - gram.Data[i]
	}
	return gram, nil
}

// updateVariable stores the newly imputed values of v. It overwrites observed, the result of computeObservedGram.
func (d *designMatrix) updateVariable(v *variable, observed *num.Matrix) {
	for i, missingRow := range v.missingRows {
		v.WriteTerms(d.gathered.Row(i), v.imputed[i])
		v.WriteTerms(d.x.Row(int(missingRow)), v.imputed[i])
	}
	for i := range v.missingRows {
		row := d.gathered.Row(i)
		for t := v.First; t < v.End(); t++ {
			if row[t] != 0 {
				num.Axpy(row[t], row, observed.Row(t))
			}
		}
	}
	for t := v.First; t < v.End(); t++ {
		for k, product := range observed.Row(t) {
			d.gram.Set(t, k, product)
			d.gram.Set(k, t, product)
		}
	}
}

// predict sets dst to the product of the design and the coefficients.
func (d *designMatrix) predict(dst, coefficients []float64) error {
	return d.workers.For(len(dst), predictChunkSize, func(lo, hi int) {
		num.MulVec(dst[lo:hi], d.x.Slice(lo, hi), coefficients)
	})
}
