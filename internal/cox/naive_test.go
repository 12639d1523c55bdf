package cox

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/phenoloom/phenoloom/internal/followup"
)

// This file is a naive reference implementation, computed directly from the definitions.

func isAtRisk(p *Problem, row, event int) bool {
	t, time := p.Timeline, p.Timeline.Stop[event]
	return p.Strata.Codes[row] == p.Strata.Codes[event] && t.Stop[row] >= time && (t.Start == nil || t.Start[row] < time)
}

func isTiedWith(p *Problem, row, event int) bool {
	return p.Timeline.Event[row] && isAtRisk(p, row, event) && p.Timeline.Stop[row] == p.Timeline.Stop[event]
}

func getRow(p *Problem, row int) []float64 {
	x := make([]float64, len(p.Terms))
	for j, term := range p.Terms {
		x[j] = term[row]
	}
	return x
}

func computePredictor(p *Problem, beta []float64, row int) (eta float64) {
	for j, x := range getRow(p, row) {
		eta += beta[j] * x
	}
	return eta
}

// naiveLikelihood is the likelihood of the model extended by x·time, with a zero coefficient for that term.
type naiveLikelihood struct {
	loglik      float64
	information *mat.Dense
	residuals   *mat.Dense // the score, by cluster
}

func computeNaiveLikelihood(p *Problem, beta []float64) naiveLikelihood {
	n, width := len(p.Weights), 2*len(beta)
	s := naiveLikelihood{information: mat.NewDense(width, width, nil), residuals: mat.NewDense(p.Clusters.Levels, width, nil)}
	for event := range n {
		tied := slices.DeleteFunc(followup.Indices(n), func(i int32) bool { return !isTiedWith(p, int(i), event) })
		if p.Timeline.Event[event] {
			s.addStep(p, beta, event, tied)
		}
	}
	return s
}

// addStep adds one of the steps in which tied events leave their risk set.
func (s *naiveLikelihood) addStep(p *Problem, beta []float64, event int, tied []int32) {
	n, terms, d := len(p.Weights), len(beta), float64(len(tied))
	time := p.Timeline.Times[p.Timeline.Stop[event]]
	x, risk, observed := mat.NewDense(n, 2*terms, nil), make([]float64, n), make([]float64, n)
	var total, weight float64
	for i := range n {
		for j, v := range getRow(p, i) {
			x.Set(i, j, v)
			x.Set(i, terms+j, v*time)
		}
		if isAtRisk(p, i, event) {
			risk[i] = p.Weights[i] * math.Exp(computePredictor(p, beta, i))
		}
		if isTiedWith(p, i, event) {
			observed[i] = p.Weights[i] / d
			if !p.Breslow {
				risk[i] *= 1 - float64(slices.Index(tied, int32(event)))/d
			}
		}
		total, weight = total+risk[i], weight+observed[i]
	}
	s.loglik += p.Weights[event]*computePredictor(p, beta, event) - weight*math.Log(total)

	var mean, centred mat.VecDense
	mean.MulVec(x.T(), mat.NewVecDense(n, risk))
	for i := range n {
		centred.AddScaledVec(x.RowView(i), -1/total, &mean)
		expected := weight * risk[i] / total
		s.information.RankOne(s.information, expected, &centred, &centred)
		sum := s.residuals.RowView(int(p.Clusters.Codes[i])).(*mat.VecDense)
		sum.AddScaledVec(sum, observed[i]-expected, &centred)
	}
}

func (s naiveLikelihood) sumScore() *mat.VecDense {
	clusters, _ := s.residuals.Dims()
	var score mat.VecDense
	score.MulVec(s.residuals.T(), mat.NewVecDense(clusters, slices.Repeat([]float64{1}, clusters)))
	return &score
}

func computeNaiveConcordance(p *Problem, beta []float64) Concordance {
	var c Concordance
	concordant, pairs := make([]float64, p.Clusters.Levels), make([]float64, p.Clusters.Levels)
	for event, isEvent := range p.Timeline.Event {
		for row := range p.Weights {
			if !isEvent || row == event || !isAtRisk(p, row, event) {
				continue
			}
			weight := p.Weights[event] * p.Weights[row]
			order := cmp.Compare(computePredictor(p, beta, event), computePredictor(p, beta, row))
			if isTiedWith(p, row, event) {
				*[]*float64{&c.TiedTime, &c.TiedBoth, &c.TiedTime}[order+1] += weight / 2
				continue
			}
			*[]*float64{&c.Discordant, &c.TiedPredictor, &c.Concordant}[order+1] += weight
			for _, i := range []int{event, row} {
				concordant[p.Clusters.Codes[i]] += weight * float64(order+1) / 2
				pairs[p.Clusters.Codes[i]] += weight
			}
		}
	}
	all := c.Concordant + c.Discordant + c.TiedPredictor
	c.C = (c.Concordant + c.TiedPredictor/2) / all
	for cluster := range concordant {
		c.SE = math.Hypot(c.SE, (concordant[cluster]-c.C*pairs[cluster])/all)
	}
	return c
}
