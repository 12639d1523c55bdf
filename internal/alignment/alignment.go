// Package alignment clusters sparse series that have no common start, by the model of Huopaniemi et al.
// (2014), "Disease progression subtype discovery from longitudinal EMR data with a majority of missing
// values and unknown initial time points".
//
// Subject i belongs to a cluster k, and enters its curves at a start m. The observation of variable v at period t is
//
//	x[i,v,t] ~ Normal(θ[k,v,m+t], σ[v]²)
//
// and missing values are ignored. Each curve of θ has a Gaussian Markov random field prior about the variable's
// mean (field.go), the cluster weights have a flat Dirichlet prior, and the starts have fixed weights.
//
// A chain is initialized by stochastic EM (initialize.go). It then alternates the paper's Gibbs steps (gibbs.go)
// with Metropolis-Hastings moves of entire clusters (moves.go).
package alignment

import (
	"cmp"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/internal/partition"
)

// Options holds the priors and the sampler settings of a fit.
type Options struct {
	Clusters, Starts int
	// Periods must exceed every period in the series.
	Periods int
	// EdgeWeight is the prior weight of each of the first and last quarter of the starts, where the others have 1.
	EdgeWeight float64
	// Sigma is each variable's standard deviation about its curves, or 0 to estimate it.
	Sigma []float64
	// PriorSD is the prior standard deviation of each variable's curve points, or 0 for the sample standard deviation.
	PriorSD []float64
	// Smoothing is the prior correlation length as a fraction of the curve length, at most 1.
	// The paper uses independent points, which is 0.
	Smoothing float64
	// Iterations counts the Gibbs sweeps of each chain, and is at least 8.
	Iterations, Chains int
	// Moves enables the shift and split-merge moves.
	Moves bool
}

// A Result is the posterior from the chain with the highest mean likelihood. The other chains serve only
// for diagnostics: pooling would average curves that lie at different shifts, or in different modes.
type Result struct {
	// Model numbers the clusters by descending mean of the first variable. Empty clusters come last.
	*Model
	// Lower and Upper bound the 95% credible interval of Model.Mean.
	Lower, Upper []float64
	Chains       []Chain
	Best         int
	Diagnostics  []Diagnostic
}

// A Chain summarizes one MCMC chain.
type Chain struct {
	// Logliks has the log likelihood at each kept draw.
	Logliks []float64
	// Agreement is the adjusted Rand index between its clusters and the best chain's.
	Agreement float64
	MoveCounts
}

// Fit samples the posterior, with the chains in parallel. It may return a [*ConstantVariableError] or a [*ScaleError].
func Fit(w parallel.Workers, r *num.Rand, s *Series, o Options) (*Result, error) {
	p, err := newPosterior(s, o)
	if err != nil {
		return nil, err
	}
	chains := make([]*chain, o.Chains)
	err = w.For(o.Chains, 1, func(i, _ int) {
		chains[i] = (&sampler{posterior: p, workers: w, rand: r.Split(uint64(i))}).runChain(o)
	})
	if err != nil {
		return nil, err
	}
	return p.summarizeChains(w, chains)
}

// ComputeHeldOutLoglik fits a model to training, and returns the mean log likelihood of the subjects of heldOut.
func ComputeHeldOutLoglik(w parallel.Workers, r *num.Rand, training, heldOut *Series, o Options) (float64, error) {
	fit, err := Fit(w, r, training, o)
	if err != nil {
		return 0, err
	}
	a, err := fit.Assign(w, heldOut)
	return num.Mean(a.Loglik), err
}

func (p *posterior) summarizeChains(w parallel.Workers, chains []*chain) (*Result, error) {
	r, means, labels := &Result{}, make([]float64, len(chains)), make([][]int32, len(chains))
	for i, c := range chains {
		r.Chains = append(r.Chains, Chain{Logliks: c.extractLogliks(), MoveCounts: c.MoveCounts})
		a, err := p.buildModel(c).Assign(w, p.series)
		if err != nil {
			return nil, err
		}
		means[i], labels[i] = num.Mean(r.Chains[i].Logliks), a.Cluster
	}
	r.Best = stridedArgmax(means, 0, 1)
	best := chains[r.Best]
	order := p.orderByLevel(best, labels[r.Best])
	for i, c := range chains {
		r.Chains[i].Agreement = partition.AdjustedRand(labels[r.Best], labels[i])
		if c != best {
			c.reorderClusters(matchLabels(labels[r.Best], labels[i], p.Clusters))
		}
		c.reorderClusters(order)
	}
	r.Model, r.Diagnostics = p.buildModel(best), p.computeDiagnostics(chains)
	r.Lower, r.Upper = p.computeCredibleBand(best)
	return r, nil
}

// orderByLevel orders a chain's clusters by descending mean of the first variable, with the clusters
// that do not occur in labels last.
func (p *posterior) orderByLevel(c *chain, labels []int32) []int {
	order, levels := newIndexRange(p.Clusters), slices.Repeat([]float64{math.Inf(-1)}, p.Clusters)
	for k := range levels {
		if slices.Contains(labels, int32(k)) {
			levels[k] = num.Mean(c.extractTrace(func(d *draw) float64 { return d.levels[k] }))
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(levels[b], levels[a]) })
	return order
}
