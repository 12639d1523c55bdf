package mixture

import (
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
)

// An emRun is one resumable run of EM.
type emRun struct {
	emState
	steps         int
	converged     bool
	maxStepLength float64 // upper bound on the SQUAREM step length
}

func (p *problem) newEMRun(sums *num.Matrix) (*emRun, error) {
	s, err := p.runEMStep(sums)
	return &emRun{emState: s, steps: 1, maxStepLength: 1}, err
}

// iterateEM continues c until it has taken steps iterations, or the log likelihood gain per row is
// below tolerance. After every two iterations it tries a SQUAREM extrapolation, which is accepted
// only if it increases the likelihood (Varadhan and Roland 2008).
func (p *problem) iterateEM(c *emRun, steps int, tolerance float64) error {
	history := []*num.Matrix{c.sums}
	for !c.converged && c.steps < steps {
		next, err := p.runEMStep(c.sums)
		if err != nil {
			return err
		}
		c.converged = next.loglik-c.loglik < tolerance*float64(p.rows)
		c.emState, history = next, append(history, next.sums)
		if c.steps++; len(history) < 3 || c.converged || c.steps == steps {
			continue
		}
		if err := p.extrapolateSQUAREM(c, history); err != nil {
			return err
		}
		history = append(history[:0], c.sums)
	}
	return nil
}

func (p *problem) extrapolateSQUAREM(c *emRun, history []*num.Matrix) error {
	const growthFactor = 3
	firstDifference, secondDifference := slices.Clone(history[1].Data), slices.Clone(history[2].Data)
	num.Axpy(-1, history[0].Data, firstDifference)
	num.Axpy(-1, history[1].Data, secondDifference)
	num.Axpy(-1, firstDifference, secondDifference)
	length := math.Sqrt(num.Dot(firstDifference, firstDifference) / num.Dot(secondDifference, secondDifference))
	if length >= c.maxStepLength {
		length, c.maxStepLength = c.maxStepLength, c.maxStepLength*growthFactor
	}
	if !(length > 1) {
		return nil // a step length of 1 is the current iterate
	}
	sums := &num.Matrix{Rows: c.sums.Rows, Cols: c.sums.Cols, Data: slices.Clone(history[0].Data)}
	num.Axpy(2*length, firstDifference, sums.Data)
	num.Axpy(length*length, secondDifference, sums.Data)
	// Infeasible statistics produce a degenerate mixture.
	if _, degenerate, err := p.runMStep(sums); err == nil && !degenerate {
		extrapolated, err := p.runEMStep(sums)
		if c.steps++; err != nil || extrapolated.loglik > c.loglik {
			c.emState = extrapolated
			return err
		}
	}
	c.maxStepLength = max(1, length/growthFactor)
	return nil
}
