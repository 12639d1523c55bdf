// Package pmm imputes missing values by chained equations with predictive mean matching
// (van Buuren 2018, "Flexible Imputation of Missing Data", algorithms 3.1, 3.3 and 4.3).
//
// Missing values are initialized with random observed values. Each iteration then regresses each
// column, from left to right, on all the others, over the rows in which it is observed. Those rows,
// the donors, are predicted with the least-squares coefficients, and the missing rows with a draw
// from the posterior (type 1 matching). A missing value is copied from one of the nearest donors,
// so every imputed value has been observed.
//
// The regressions do not rescan the table: one Gram matrix is updated incrementally, and the
// products of the missing rows are subtracted from it.
package pmm

import (
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// An Input is one variable. NaN is a missing value; at least one value is observed, and all are finite.
type Input struct {
	Values []float64
	// LevelCount is 0 for a number. The values of a category are 0 to LevelCount-1, and each occurs.
	LevelCount int
}

// Options are the settings of a chain.
type Options struct {
	Donors     int // the number of nearest donors to sample from; at least 1
	Iterations int // at least 1
	// Trace, if not nil, is called with each column's newly imputed values. It must not retain them.
	Trace func(iteration, column int, imputed []float64)
}

// isWarmUp reports whether iteration is in the first half of the chain; see [regression.isDeterministic].
func isWarmUp(iteration, iterationCount int) bool { return iteration < iterationCount/2 }

// A Result is the output of one chain.
type Result struct {
	Completed [][]float64 // each column, without missing values
	Fits      []Fit       // each column's regression on the completed table
	Model     *Model
}

// A Fit describes the regression of one column on the others.
type Fit struct {
	// R2 is the fraction of variance explained. For a category it is that of the first canonical variate.
	R2 float64
	// Redundant lists the columns that were dropped, entirely or for some level, because over this
	// column's observed rows they are constant or collinear with earlier predictors.
	Redundant []int
	// HasTooFewRows is set if terms were dropped because there are too few observed rows.
	HasTooFewRows bool
	// DroppedTermCount is the number of terms that were dropped for either reason.
	DroppedTermCount int
}

// Impute runs one chain over columns of equal length.
func Impute(columns []Input, options Options, rng *num.Rand, w parallel.Workers) (*Result, error) {
	c, err := newChain(columns, options.Donors, rng, w)
	if err != nil {
		return nil, err
	}
	for iteration := range options.Iterations {
		for j, v := range c.variables {
			if len(v.missingRows) == 0 {
				continue
			}
			if err := c.imputeVariable(v, isWarmUp(iteration, options.Iterations)); err != nil {
				return nil, err
			}
			if options.Trace != nil {
				options.Trace(iteration, j, v.imputed)
			}
		}
	}
	result := &Result{Model: &Model{Donors: options.Donors, Iterations: options.Iterations}}
	for _, v := range c.variables {
		fitted, fit, err := c.fitFinalModel(v)
		if err != nil {
			return nil, err
		}
		result.Completed = append(result.Completed, v.completed())
		result.Fits = append(result.Fits, fit)
		result.Model.Variables = append(result.Model.Variables, fitted)
	}
	return result, nil
}
