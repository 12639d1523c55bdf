// Package clusters provides the stages that cluster rows and evaluate clusterings.
package clusters

import (
	"errors"
	"slices"

	"github.com/phenoloom/phenoloom/internal/mixture"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// GMMStage is the gmm stage.
var GMMStage = stages.Define(stages.Info{
	Name: "gmm", Version: 1, AssignsLabels: true, Summary: "Clusters rows with a Gaussian mixture model.",
}, (*GMM).Run)

// GMM holds the inputs and parameters of the gmm stage.
type GMM struct {
	Data       *data.Table        `key:"data" doc:"The rows, such as an embedding."`
	Columns    stages.Features    `key:"columns" doc:"The features." default:"*"`
	Components int                `key:"components" doc:"The number of mixture components." min:"1" max:"1000"`
	Covariance mixture.Covariance `key:"covariance" doc:"The covariance model of the components." default:"full" oneof:"full diagonal tied spherical"`
	Restarts   int                `key:"restarts" doc:"The number of seeded initializations." default:"5" min:"1" max:"1000"`
	Iterations int                `key:"iterations" doc:"The maximum number of EM iterations per initialization." default:"500" min:"1"`
	Tolerance  float64            `key:"tolerance" doc:"EM has converged when the log likelihood gain per row is below this value." default:"0.0001" min:"0"`
	stages.OutcomeAllowlist
}

// GMMResult holds the outputs and metrics of the gmm stage.
type GMMResult struct {
	Clusters *data.Table `key:"clusters" doc:"Each row's most probable cluster. Clusters are numbered by descending weight." rows:"data" columns:"cluster probability"`
	Sizes    *data.Table `key:"sizes" doc:"Each cluster's row count, mixing weight and mean posterior probability." aggregate:"true" columns:"cluster n weight probability"`
	Model    *Mixture    `key:"model" doc:"The fitted mixture, with which apply assigns another cohort to the same clusters."`

	Loglik         *float64 `key:"loglik" doc:"The log likelihood; absent if the fit is degenerate." likelihood:"true"`
	BIC            *float64 `key:"bic" doc:"2 loglik - parameters log(rows), of which larger is better; absent if the fit is degenerate." likelihood:"true"`
	ParameterCount int      `key:"parameters" doc:"The number of free parameters." uncounted:"true"`
	Degenerate     bool     `key:"degenerate" doc:"Whether a component has collapsed onto a few or duplicate points."`
	Converged      bool     `key:"converged" doc:"Whether EM met the tolerance."`
	IterationCount int      `key:"steps" doc:"The number of EM iterations of the best initialization." uncounted:"true"`
	MinClusterSize int      `key:"smallest" doc:"The row count of the smallest cluster."`
}

// Random implements [stages.Randomizer].
func (*GMM) Random() bool { return true }

// Memory implements [stages.Sizer].
func (s *GMM) Memory() (bytes int64, advice string) {
	dims := int64(len(s.Columns))
	features := int64(s.Covariance.FeatureCount(len(s.Columns)))
	const copiesOfRows, copiesOfSums = 5, 40
	return 8 * (int64(s.Data.Len)*(features+copiesOfRows*dims+int64(s.Restarts)) + features*int64(s.Components*(copiesOfSums+3*s.Restarts))),
		"embed the rows in fewer dimensions first, or use covariance: diagonal"
}

// Run fits the mixture.
func (s *GMM) Run(env *stages.Env) (*GMMResult, error) {
	features, err := readNumericFeatures(env, s.Data, s.Columns)
	if err != nil {
		return nil, err
	}
	x := features.Matrix
	fit, err := mixture.Fit(env.Workers, env.Rand(), x, mixture.Options{
		Components: s.Components, Covariance: s.Covariance, Restarts: s.Restarts, MaxIterations: s.Iterations, Tolerance: s.Tolerance,
	})
	if errors.Is(err, mixture.ErrTooFewRows) {
		return nil, stages.FitErrorf("%v; set components below %v", err, float64(s.Components))
	} else if err != nil {
		return nil, err
	}
	env.RecordObservationDigest(x.Data)

	r := &GMMResult{
		Model: &Mixture{Mixture: fit.Mixture}, ParameterCount: s.Covariance.ParameterCount(s.Components, x.Cols),
		Degenerate: fit.Degenerate, Converged: fit.Converged, IterationCount: fit.Iterations,
	}
	for _, c := range features.Columns {
		r.Model.Features = append(r.Model.Features, c.Name)
	}
	if fit.Degenerate {
		env.Warnf("in every restart a component collapsed onto a few or duplicate points, or a hyperplane, so this fit has no loglik or bic; " +
			"use fewer components, covariance: tied, or continuous features")
	} else {
		r.Loglik, r.BIC = &fit.Loglik, new(fit.BIC(x.Rows))
	}
	if !fit.Converged {
		env.Warnf("EM did not converge in %v iterations; raise iterations", float64(s.Iterations))
	}
	if r.Clusters, err = r.Model.assignClusters(env, &s.Data.Rows, x); err != nil {
		return nil, err
	}
	r.Sizes = r.Model.buildSizeTable(r.Clusters)
	r.MinClusterSize = int(slices.Min(r.Sizes.Column("n").Values))
	return r, nil
}

// Mixture is the model of the gmm stage.
type Mixture struct {
	Features []string `json:"features"`
	mixture.Mixture
}

// TypeName implements [data.Value].
func (*Mixture) TypeName() string { return "mixture model" }

// IsShareable implements [stages.ShareableModel].
func (*Mixture) IsShareable() bool { return true }

// Apply implements [stages.Model].
func (m *Mixture) Apply(env *stages.Env, t *data.Table) (*data.Table, error) {
	x := num.NewMatrix(t.Len, len(m.Features))
	for j, name := range m.Features {
		values, err := geometry.ReadNumbers(t, name)
		if err != nil {
			return nil, err
		}
		for i, v := range values {
			x.Set(i, j, v)
		}
	}
	return m.assignClusters(env, &t.Rows, x)
}

func (m *Mixture) assignClusters(env *stages.Env, rows *data.Rows, x *num.Matrix) (*data.Table, error) {
	labels, probabilities, err := m.Classify(env.Workers, x)
	return rows.With(geometry.NewNumberedCategory("cluster", labels, len(m.Components)), data.Numbers("probability", probabilities)), err
}

func (m *Mixture) buildSizeTable(clusters *data.Table) *data.Table {
	k := len(m.Components)
	codes, counts, weights, probabilities := make([]int32, k), make([]int, k), make([]float64, k), make([]float64, k)
	for i, p := range clusters.Column("probability").Values {
		label := clusters.Columns[0].Codes[i]
		counts[label]++
		probabilities[label] += p
	}
	for label, c := range m.Components {
		codes[label], weights[label] = int32(label), c.Weight
		probabilities[label] /= float64(counts[label]) // missing if the cluster is empty
	}
	return data.NewTable(geometry.NewNumberedCategory("cluster", codes, k), data.Integers("n", counts),
		data.Numbers("weight", weights), data.Numbers("probability", probabilities))
}
