package expression

import (
	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/num"
)

// evalEGFR evaluates egfr(creatinine, age, female): the CKD-EPI 2021 creatinine equation, in mL/min/1.73 m²
// (Inker et al. 2021, New England Journal of Medicine 385, 1737–1749). It is undefined outside the equation's
// domain: for an age under 18, and for a creatinine that is not a plausible value in mg/dL.
func evalEGFR(c *call) (value, error) {
	const minAge, maxCreatinine = 18, 40
	for i, arg := range c.args[:2] {
		if !isNumeric(arg.Kind) {
			return value{}, c.newKindError(i, numberArgument)
		}
	}
	if !isLogical(c.args[2].Kind) {
		return value{}, c.newKindError(2, booleanArgument)
	}
	unadjusted, err := c.combine(column.Number, c.args[0], c.args[2], func(creatinine, female float64) float64 {
		if creatinine <= 0 || creatinine > maxCreatinine {
			return nan
		}
		kappa, alpha, factor := 0.9, -0.302, 142.0
		if female == 1 {
			kappa, alpha, factor = 0.7, -0.241, 142*1.012
		}
		if creatinine > kappa {
			alpha = -1.2
		}
		return factor * num.Pow(creatinine/kappa, alpha)
	})
	if err != nil {
		return value{}, err
	}
	return c.combine(column.Number, unadjusted, c.args[1], func(rate, age float64) float64 {
		if age < minAge {
			return nan
		}
		return rate * num.Pow(0.9938, age)
	})
}
