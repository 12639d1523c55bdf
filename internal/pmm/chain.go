package pmm

import (
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// A chain is the state of the sampler, with buffers that are reused for every variable.
type chain struct {
	*designMatrix
	variables  []*variable
	donorCount int
	rng        *num.Rand

	predictions      []float64 // by row
	insertionIndex   []int32   // by row: the number of donors with a lower rank
	donorRows        []int32   // in ascending order of prediction
	donorPredictions []float64 // parallel to donorRows
	predicted        []float64 // the prediction for each missing row
	selectedRanks    []int32   // the rank of the donor of each missing row
	ranker           *ranker
}

// newChain initializes every missing value with a random observed value of its column.
func newChain(columns []Input, donorCount int, rng *num.Rand, w parallel.Workers) (*chain, error) {
	rowCount := len(columns[0].Values)
	c := &chain{
		donorCount: donorCount, rng: rng, ranker: newRanker(rowCount),
		predictions: make([]float64, rowCount), insertionIndex: make([]int32, rowCount),
		donorRows: make([]int32, rowCount), donorPredictions: make([]float64, rowCount),
		predicted: make([]float64, rowCount), selectedRanks: make([]int32, rowCount),
	}
	term := 1
	for _, column := range columns {
		v := newVariable(column, term)
		for i := range v.imputed {
			v.imputed[i] = v.values[v.observedRows[rng.IntN(len(v.observedRows))]]
		}
		c.variables, term = append(c.variables, v), v.End()
	}
	var err error
	c.designMatrix, err = newDesignMatrix(c.variables, w)
	return c, err
}

// imputeVariable draws new values for the missing rows of v.
func (c *chain) imputeVariable(v *variable, warmUp bool) error {
	r, observed, err := c.fitVariable(v)
	if err == nil && warmUp && r.isDeterministic() {
		err = r.refitWithoutProxies()
	}
	if err != nil {
		return err
	}
	if err := c.predict(c.predictions, r.estimateCoefficients()); err != nil {
		return err
	}
	predicted := c.predicted[:len(v.missingRows)]
	num.MulVec(predicted, c.gathered.Slice(0, len(predicted)), r.drawCoefficients(c.rng))
	for i, row := range v.missingRows {
		c.predictions[row] = predicted[i]
	}
	pool := c.rankDonors(v)
	for i, row := range v.missingRows {
		c.selectedRanks[i] = int32(pool.sampleDonor(predicted[i], int(c.insertionIndex[row]), c.donorCount, c.rng))
	}
	// These loads miss the cache. A separate loop lets the processor overlap them.
	for i := range v.imputed {
		v.imputed[i] = v.values[c.donorRows[c.selectedRanks[i]]]
	}
	c.updateVariable(v, observed)
	return nil
}

// fitVariable returns the regression of v, and the Gram matrix of its observed rows.
func (c *chain) fitVariable(v *variable) (*regression, *num.Matrix, error) {
	observed, err := c.computeObservedGram(v)
	if err != nil {
		return nil, nil, err
	}
	r, err := fitRegression(v.Coding, observed, c.gram)
	return r, observed, err
}

// rankDonors sorts the observed rows of v by prediction. The missing rows are ranked with them,
// which avoids a binary search for each.
func (c *chain) rankDonors(v *variable) Pool {
	donorCount := int32(0)
	for _, item := range c.ranker.sortValues(c.predictions) {
		// A missing row is written too and then overwritten, which is cheaper than a branch.
		row := item.index()
		c.donorPredictions[donorCount], c.donorRows[donorCount], c.insertionIndex[row] = c.predictions[row], row, donorCount
		donorCount += int32(v.isObserved[row])
	}
	return Pool{Predictions: c.donorPredictions[:donorCount], Seed: c.rng.Uint64()}
}
