package glm

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/num"
)

// Family is the distribution of the outcome, with its canonical link.
type Family string

// The families.
const (
	Binomial Family = "binomial" // 0 or 1, with the logit link
	Poisson  Family = "poisson"  // counts, with the log link
	Gaussian Family = "gaussian" // with the identity link
)

// InvertLink returns the mean at the linear predictor eta.
func (f Family) InvertLink(eta float64) float64 {
	switch f {
	case Binomial:
		return 1 / (1 + num.Exp(-eta))
	case Poisson:
		return num.Exp(eta)
	default:
		return eta
	}
}

// evaluate returns the part of the log-likelihood that depends on the predictors eta, for at most
// chunkSize rows. It replaces eta with the weighted residuals, and stores the weighted variances.
func (f Family) evaluate(eta, variances, y, weights []float64) (loglik float64) {
	switch f {
	case Binomial:
		return evaluateBinomial(eta, variances, y, weights)
	case Poisson:
		num.ExpSlice(variances, eta)
		for i, w := range weights {
			mean := variances[i]
			loglik += float64(w * (float64(y[i]*eta[i]) - mean))
			eta[i], variances[i] = w*(y[i]-mean), w*mean
		}
	case Gaussian:
		for i, w := range weights {
			residual := y[i] - eta[i]
			loglik -= float64(w * residual * residual / 2)
			eta[i], variances[i] = w*residual, w
		}
	}
	return loglik
}

// evaluateBinomial uses the odds of the less likely outcome, which neither overflow nor cancel.
func evaluateBinomial(eta, variances, y, weights []float64) (loglik float64) {
	for i, x := range eta {
		variances[i] = -math.Abs(x)
	}
	num.ExpSlice(variances, variances)
	product := 1.0 // at most 2^chunkSize; logarithms are slow, so rows of weight 1 share one
	for i, w := range weights {
		odds := variances[i]
		if w == 1 {
			product *= 1 + odds
		} else {
			loglik -= float64(w * num.Log1p(odds))
		}
		// The sign selects the more likely outcome without a branch.
		sign, larger := math.Copysign(1, eta[i]), 1/(1+odds)
		excess, smaller := y[i]-float64((1+sign)/2), float64(odds*larger)
		loglik += float64(w * excess * eta[i])
		eta[i], variances[i] = w*(excess+float64(sign*smaller)), w*smaller*larger
	}
	return loglik - num.Log(product)
}

// normalizeLoglik returns the log-likelihood and the deviance for a value of the objective.
func (s *objective) normalizeLoglik(value float64) (loglik, deviance float64) {
	var constant, saturated float64
	switch s.Family {
	case Gaussian:
		for _, w := range s.Weights {
			constant += float64(num.Log(w) / 2)
		}
		n := float64(len(s.y))
		deviance = -2 * value * s.outcomeScale * s.outcomeScale
		return constant - float64(n/2*(num.Log(2*math.Pi*deviance/n)+1)), deviance
	case Poisson:
		for i, y := range s.y {
			if y > 0 {
				constant -= float64(s.weights[i] * num.Lgamma(y+1))
				saturated += float64(s.weights[i] * y * (num.Log(y) - 1))
			}
		}
	case Binomial:
	}
	return value + constant, 2 * (saturated - value)
}
