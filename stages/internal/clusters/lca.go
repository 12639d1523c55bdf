package clusters

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/lca"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// LCAStage is the lca stage.
var LCAStage = stages.Define(stages.Info{
	Name: "lca", Version: 1, AssignsLabels: true, Summary: "Fits latent classes to continuous and categorical features, which may have missing values.",
}, (*LCA).Run)

// LCA holds the inputs and parameters of the lca stage.
type LCA struct {
	Data          *data.Table     `key:"data" doc:"The rows, in any units."`
	Columns       stages.Features `key:"columns" doc:"The features. Categories, text and numbers with two distinct values are categorical; other numbers are continuous." default:"*"`
	Categorical   stages.Columns  `key:"categorical" doc:"The numeric features that are categorical, such as coded grades." optional:"true"`
	ClassCount    int             `key:"classes" doc:"The number of latent classes." min:"1" max:"100"`
	Variance      string          `key:"variance" doc:"Whether a continuous feature has a separate variance in each class, or one shared by all." default:"separate" oneof:"separate shared"`
	RestartCount  int             `key:"restarts" doc:"The number of random initializations." default:"20" min:"1" max:"1000"`
	MaxIterations int             `key:"iterations" doc:"The maximum number of EM iterations per initialization." default:"20000" min:"1"`
	Tolerance     float64         `key:"tolerance" doc:"EM has converged when the log likelihood gain per row is below this value." default:"1e-10" min:"0"`
	stages.OutcomeAllowlist
}

// LCAResult holds the outputs and metrics of the lca stage.
type LCAResult struct {
	Clusters   *data.Table    `key:"clusters" doc:"Each row's most probable class; missing if the row has no observed feature. Classes are numbered by descending weight." rows:"data" columns:"cluster probability"`
	Posteriors *data.Table    `key:"posteriors" doc:"Each row's probability of each class, as probability_1 and so on." rows:"data"`
	Sizes      *data.Table    `key:"sizes" doc:"Each class's row count and mixing weight." aggregate:"true" columns:"cluster n weight"`
	Profiles   *data.Table    `key:"profiles" doc:"In each class, the probability of each level, or a continuous feature's mean and sd. n is the expected number of such rows." aggregate:"true" columns:"cluster feature level n estimate sd"`
	Model      *LatentClasses `key:"model" doc:"The fitted classes, with which apply classifies another cohort."`

	Loglik         float64  `key:"loglik" doc:"The log likelihood." likelihood:"true"`
	BIC            float64  `key:"bic" doc:"2 loglik - parameters log(rows), of which larger is better." likelihood:"true"`
	Entropy        *float64 `key:"entropy" doc:"The relative entropy: 1 if every row's class is certain, and 0 if all are equally probable. Absent for one class."`
	ParameterCount int      `key:"parameters" doc:"The number of free parameters." uncounted:"true"`
	MinClusterSize int      `key:"smallest" doc:"The row count of the smallest class."`
}

const maxLevelCount = 100

// Random implements [stages.Randomizer].
func (*LCA) Random() bool { return true }

// Check implements [stages.Checker].
func (s *LCA) Check(c *stages.Check) {
	for _, name := range s.Categorical {
		if !slices.Contains(s.Columns, name) && !c.Input("data").IsOpen {
			c.Report(stages.Diagnostic{Key: "categorical", Token: name, Message: fmt.Sprintf("categorical lists %q, which is not in columns", name)})
		}
	}
	c.Emit("posteriors", analysis.Map(data.NumberedLevels(s.ClassCount), formatPosteriorName)...)
}

func formatPosteriorName(class string) string { return "probability_" + class }

// Memory implements [stages.MemoryEstimator].
func (s *LCA) Memory() (bytes int64, advice string) {
	features, _ := s.describeFeatures(new(stages.Env)) // Run reports the error
	return 8 * int64(s.Data.Len) * int64(lca.CountStatistics(features)+4*len(s.Columns)+s.ClassCount), "merge rare levels, or use fewer features"
}

// Run fits the classes.
func (s *LCA) Run(env *stages.Env) (*LCAResult, error) {
	features, err := s.describeFeatures(env)
	if err != nil {
		return nil, err
	}
	x, err := readMixedFeatures(env, s.Data, features)
	if err != nil {
		return nil, err
	}
	options := lca.Options{
		ClassCount: s.ClassCount, RestartCount: s.RestartCount, MaxIterations: s.MaxIterations, Tolerance: s.Tolerance, SharesVariance: s.Variance == "shared",
	}
	fit, err := lca.Fit(env.Workers, env.Rand(), features, x, options)
	switch {
	case errors.Is(err, lca.ErrTooFewRows):
		return nil, stages.FitErrorf("%v; set classes below %v", err, float64(s.ClassCount))
	case errors.Is(err, lca.ErrDegenerate):
		return nil, stages.FitErrorf("%v; list features with few values under categorical, set variance: shared, or use fewer classes", err)
	case err != nil:
		return nil, err
	case !fit.Converged:
		return nil, stages.FitErrorf("EM did not converge in %v iterations; raise iterations, or use fewer classes", float64(s.MaxIterations))
	}
	env.RecordObservationDigest(x.Data, analysis.Map(features, func(f lca.Feature) float64 { return float64(len(f.Levels)) }))
	r := &LCAResult{Model: &LatentClasses{Model: fit.Model}, Loglik: fit.Loglik, ParameterCount: options.CountParameters(features)}
	if limit := countIdentifiableParameters(features); float64(r.ParameterCount) > limit {
		env.Warnf("the model has %v parameters and the features can identify only %v, so its classes are not unique; use fewer classes or more features",
			float64(r.ParameterCount), limit)
	}
	var posteriors *num.Matrix
	if r.Clusters, posteriors, err = r.Model.classifyRows(env, &s.Data.Rows, x); err != nil {
		return nil, err
	}
	r.summarize(x, posteriors)
	return r, nil
}

// countIdentifiableParameters returns the degrees of freedom of the features' contingency table, or +Inf if one is continuous.
func countIdentifiableParameters(features []lca.Feature) float64 {
	cellCount := 1.0
	for _, f := range features {
		if f.IsContinuous() {
			return math.Inf(1)
		}
		cellCount = float64(cellCount * float64(len(f.Levels)))
	}
	return cellCount - 1
}

// describeFeatures returns the type and levels of each feature, and excludes the constant ones with a warning.
func (s *LCA) describeFeatures(env *stages.Env) (features []lca.Feature, err error) {
	for _, name := range s.Columns {
		column := s.Data.Column(name)
		if !column.Kind.IsDictionaryEncoded() && !slices.Contains(s.Categorical, name) && hasThreeValues(column.Values) {
			features = append(features, lca.Feature{Name: name})
			continue
		}
		switch levels := column.AsCategory().Levels; {
		case len(levels) > maxLevelCount:
			return nil, fmt.Errorf("categorical feature %q has %d levels, and the limit is %d; merge levels, or remove it from columns", name, len(levels), maxLevelCount)
		case len(levels) < 2:
			env.Warnf("excluded feature %q because it is constant or entirely missing", name)
		default:
			features = append(features, lca.Feature{Name: name, Levels: levels})
		}
	}
	if len(features) == 0 {
		return nil, stages.FitErrorf("every feature is constant or entirely missing; list other features under columns")
	}
	return features, nil
}

// hasThreeValues reports whether values has at least three distinct values other than NaN.
func hasThreeValues(values []float64) bool {
	var distinct []float64
	return slices.ContainsFunc(values, func(v float64) bool {
		if !math.IsNaN(v) && !slices.Contains(distinct, v) {
			distinct = append(distinct, v)
		}
		return len(distinct) == 3
	})
}

// Present implements [stages.Presenter].
func (s *LCA) Present(r *LCAResult) figure.Section {
	return figure.Section{
		Method: figure.Textf("A latent class model with %d classes was fitted by EM from %d random initializations. Within a class the features were independent, "+
			"and multinomial or normal. Missing values were assumed to be missing at random, and each row was assigned to its most probable class.", s.ClassCount, s.RestartCount),
		Citations: []string{"Goodman LA. Exploratory latent structure analysis using both identifiable and unidentifiable models. Biometrika 1974;61:215–31."},
		Figures:   []figure.Figure{buildSizeFigure(r.Sizes)},
	}
}
