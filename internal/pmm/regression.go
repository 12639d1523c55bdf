package pmm

import (
	"cmp"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/design"
	"github.com/phenoloom/phenoloom/internal/num"
)

const (
	// A predictor is redundant if the earlier ones leave less than this fraction of its variance unexplained.
	collinearityTolerance = 1e-4
	// A sum of squares below this fraction of the entire table's is cancellation error, and treated as zero.
	roundingTolerance = 1e-11
	// A column is deterministic if the others leave less than this fraction of its variance unexplained.
	determinismTolerance = 5e-3
)

// A regression is the fit of one column on the others, over the rows in which it is observed.
//
// The response is the score of the column's terms that the predictors explain best, their first
// canonical variate, with mean 0 and a sum of squares of 1. For a number that is an affine
// transformation of the number, to which matching is invariant.
type regression struct {
	rowCount    int
	means       []float64
	scatter     *num.Matrix // centered products of the predictors; the diagonal is 0 for dropped terms
	cross       *num.Matrix // centered products of all terms (rows) with the target's orthonormalized terms
	excessTerms []int       // the terms dropped because there are too few rows
	factor      *num.Cholesky
	effects     []float64 // L⁻¹Xᵀy, for the factor L of the scatter
	rSquared    float64
}

// fitRegression fits the terms of target, given the Gram matrices of its observed rows and of all rows.
func fitRegression(target design.Coding, observed, all *num.Matrix) (*regression, error) {
	r := &regression{rowCount: int(observed.At(0, 0))}
	r.centerProducts(observed, all)
	r.extractResponse(target)
	r.dropExcessTerms()
	return r, r.solve()
}

func (r *regression) centerProducts(observed, all *num.Matrix) {
	sums := observed.Row(0)
	r.means = make([]float64, len(sums))
	for k, sum := range sums {
		r.means[k] = sum / float64(r.rowCount)
	}
	r.scatter = &num.Matrix{Rows: observed.Rows, Cols: observed.Cols, Data: slices.Clone(observed.Data)}
	for k, sum := range sums {
		num.Axpy(-sum, r.means, r.scatter.Row(k))
		if r.scatter.At(k, k) <= roundingTolerance*all.At(k, k) {
			r.dropTerm(k)
		}
	}
}

func (r *regression) dropTerm(term int) { r.scatter.Set(term, term, 0) }

// extractResponse moves the target's terms from the predictors to cross.
func (r *regression) extractResponse(target design.Coding) {
	r.cross = num.NewMatrix(r.scatter.Rows, target.TermCount)
	for k := range r.cross.Rows {
		copy(r.cross.Row(k), r.scatter.Row(k)[target.First:])
	}
	responseFactor := num.NewSemidefiniteCholesky(r.cross.Slice(target.First, target.End()), roundingTolerance)
	for k := range r.cross.Rows {
		responseFactor.SolveLower(r.cross.Row(k))
	}
	for t := target.First; t < target.End(); t++ {
		r.dropTerm(t)
	}
}

// dropExcessTerms keeps fewer predictors than half the rows: those most correlated with the target.
func (r *regression) dropExcessTerms() {
	limit := (r.rowCount - 1) / 2
	if r.scatter.Rows <= limit {
		return
	}
	var terms []int
	association := make([]float64, r.scatter.Rows)
	for k := range association {
		if squares := r.scatter.At(k, k); squares > 0 {
			terms, association[k] = append(terms, k), num.Dot(r.cross.Row(k), r.cross.Row(k))/squares
		}
	}
	slices.SortStableFunc(terms, func(a, b int) int { return cmp.Compare(association[b], association[a]) })
	r.excessTerms = terms[min(limit, len(terms)):]
	for _, k := range r.excessTerms {
		r.dropTerm(k)
	}
}

func (r *regression) solve() error {
	r.factor = num.NewSemidefiniteCholesky(r.scatter, collinearityTolerance)
	terms, responseCount := r.cross.Rows, r.cross.Cols
	r.effects = make([]float64, terms)
	if responseCount == 0 {
		return nil
	}
	byTerm := num.NewMatrix(terms, responseCount)
	for t := range responseCount {
		for k := range terms {
			r.effects[k] = r.cross.At(k, t)
		}
		r.factor.SolveLower(r.effects)
		for k, effect := range r.effects {
			byTerm.Set(k, t, effect)
		}
	}
	explained := num.NewMatrix(responseCount, responseCount)
	num.Gram(explained, byTerm, nil)
	eigenvalues, eigenvectors, err := num.EigenSym(explained)
	if err != nil {
		return err
	}
	num.MulVec(r.effects, byTerm, eigenvectors.Row(0))
	r.rSquared = min(eigenvalues[0], 1)
	return nil
}

// isDeterministic reports whether the other columns almost determine this one, as with a weight in
// kilograms and in pounds. In a row that lacks both, each would reproduce the other's random initial
// value indefinitely, regardless of the remaining columns. So the first half of a chain uses
// [regression.refitWithoutProxies].
func (r *regression) isDeterministic() bool { return 1-r.rSquared < determinismTolerance }

// refitWithoutProxies refits without the predictors that the target and earlier predictors determine.
func (r *regression) refitWithoutProxies() error {
	responseCount := r.cross.Cols
	bordered := num.NewMatrix(responseCount+r.scatter.Rows, responseCount+r.scatter.Rows)
	for t := range responseCount {
		bordered.Set(t, t, 1)
	}
	for k := range r.scatter.Rows {
		copy(bordered.Row(responseCount+k), r.cross.Row(k))
		copy(bordered.Row(responseCount + k)[responseCount:], r.scatter.Row(k))
	}
	for _, k := range num.NewSemidefiniteCholesky(bordered, determinismTolerance).SkippedColumns {
		r.dropTerm(k - responseCount)
	}
	return r.solve()
}

// estimateCoefficients returns the least-squares coefficients.
func (r *regression) estimateCoefficients() []float64 {
	return r.computeCoefficients(slices.Clone(r.effects), 0)
}

// drawCoefficients samples the coefficients from their posterior under a flat prior.
func (r *regression) drawCoefficients(rng *num.Rand) []float64 {
	predictors := len(r.effects) - len(r.factor.SkippedColumns)
	sigma := math.Sqrt((1 - r.rSquared) / rng.ChiSquare(float64(max(r.rowCount-1-predictors, 1))))
	effects := slices.Clone(r.effects)
	for k := range effects {
		effects[k] += float64(sigma * rng.Normal())
	}
	return r.computeCoefficients(effects, sigma*rng.Normal()/math.Sqrt(float64(r.rowCount)))
}

// computeCoefficients converts effects to slopes, and adds the intercept that predicts mean at the centroid.
func (r *regression) computeCoefficients(effects []float64, mean float64) []float64 {
	r.factor.SolveUpper(effects)
	effects[0] = mean - num.Dot(effects, r.means)
	return effects
}

func (r *regression) summarizeFit(target *variable, variables []*variable) Fit {
	if target.TermCount == 0 {
		return Fit{}
	}
	// The factor also skips the intercept and the target itself.
	fit := Fit{R2: r.rSquared, HasTooFewRows: len(r.excessTerms) > 0, DroppedTermCount: len(r.factor.SkippedColumns) - 1 - target.TermCount}
	for j, v := range variables {
		redundant := func(k int) bool { return v.First <= k && k < v.End() && !slices.Contains(r.excessTerms, k) }
		if v != target && slices.ContainsFunc(r.factor.SkippedColumns, redundant) {
			fit.Redundant = append(fit.Redundant, j)
		}
	}
	return fit
}
