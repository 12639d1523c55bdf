package progression

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/phenoloom/phenoloom/internal/alignment"
	"github.com/phenoloom/phenoloom/internal/growth"
	"github.com/phenoloom/phenoloom/internal/suggest"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// AlignStage defines the stage align.
var AlignStage = stages.Define(stages.Info{
	Name: "align", Version: 2, AssignsLabels: true,
	Summary: "Clusters sparse series that have no common start, and aligns each with its cluster's curve.",
}, (*Align).Run)

// Align clusters and aligns series.
type Align struct {
	Data       *data.Table               `key:"data" doc:"The output of a series step."`
	Columns    stages.Features           `key:"columns" doc:"The measurements to model, which may have missing values." default:"*"`
	Clusters   int                       `key:"clusters" doc:"The number of clusters." min:"1" max:"100"`
	Starts     int                       `key:"starts" doc:"The number of consecutive curve points at which a subject's series can start." default:"20" min:"1" max:"200"`
	EdgeWeight float64                   `key:"edge_weight" doc:"The prior weight of each start in the first and last quarter, relative to 1 for the others. The paper uses a low weight." default:"1" min:"1e-6" max:"1"`
	Sigma      stages.PerColumn[float64] `key:"sigma" doc:"The standard deviation of a value about its curve; by default it is estimated. The paper fixes 1." optional:"true" above:"0"`
	PriorSD    stages.PerColumn[float64] `key:"prior_sd" doc:"The prior standard deviation of a curve's points about the overall mean; by default that of the column. The paper uses 30." optional:"true" above:"0"`
	Smoothing  float64                   `key:"smoothing" doc:"The prior correlation length of a curve, as a fraction of its length. The paper uses independent points, which is 0." default:"0.5" min:"0" max:"1"`
	Iterations int                       `key:"iterations" doc:"The number of Gibbs sweeps in each chain, of which the first quarter are discarded as warm-up." default:"200" min:"8" max:"1000000"`
	Chains     int                       `key:"chains" doc:"The number of independent chains. The one with the highest likelihood is reported; the others are used for convergence diagnostics." default:"4" min:"1" max:"64"`
	Moves      bool                      `key:"moves" doc:"Whether to use Metropolis-Hastings moves that shift, merge and split clusters. The paper's sampler has none." default:"true"`
	Holdout    float64                   `key:"holdout" doc:"The fraction of subjects held out from a second fit, to compute heldout. The other results use all subjects." default:"0" min:"0" max:"0.5"`
	Thresholds stages.Ordered[float64]   `key:"thresholds" doc:"Named slopes per year to draw as reference lines for the first column, as in {rapid: -5}." optional:"true"`
	stages.OutcomeAllowlist
}

// CurveResult holds the outputs and metrics that [Align] and [AlignGroups] have in common.
type CurveResult struct {
	Clusters *data.Table `key:"clusters" doc:"Each subject's most probable cluster, the most probable start in it (from 1), and the cluster's probability." subjects:"data" columns:"cluster start probability"`
	Model    *Model      `key:"model" doc:"The fitted model, for apply."`
	Curves   *data.Table `key:"curves" doc:"Each point of each curve, with its 95% credible interval and the number of subjects observed there. A point without observations is determined by the prior." columns:"column cluster years mean lower upper subjects" aggregate:"true"`
	Summary  *data.Table `key:"summary" doc:"For each column and cluster, the follow-up, first and last values and mean change per year of the subjects, and the same for the curve." columns:"column cluster subjects measured years_mean years_sd first_median first_iqr last_median last_iqr sloped slope local_slope curve_subjects curve_first curve_last curve_slope" aggregate:"true"`
	Accuracy *data.Table `key:"accuracy" doc:"For each column, the residual standard deviation and the median slope error of the subjects who have a slope." columns:"column subjects sloped sigma slope_error" aggregate:"true"`
	Slopes   *data.Table `key:"slopes" doc:"Each subject's change per year, and that of their curve at the same points." subjects:"data" columns:"column cluster slope local_slope"`
	Aligned  *data.Table `key:"aligned" doc:"The series, with each row's cluster and its years along the curve." rows:"data" columns:"cluster aligned_years" drawn:"true"`

	Subjects             int                `key:"subjects" doc:"The number of subjects assigned to a cluster."`
	SinglePeriodCount    int                `key:"single" doc:"The number of subjects with data in only one period, who are assigned by their level alone."`
	Unmeasured           int                `key:"unmeasured" doc:"The number of subjects excluded for having no value."`
	SlopeError           *float64           `key:"slope_error" doc:"The median absolute difference per year between a subject's slope and their local slope, in the first column."`
	Loglik               float64            `key:"loglik" doc:"The log likelihood of all values." likelihood:"true"`
	Sigma                map[string]float64 `key:"sigma" doc:"The standard deviation of each column about the curves."`
	Probability          float64            `key:"probability" doc:"The mean probability of a subject's cluster."`
	EmptyClusterCount    int                `key:"empty" doc:"The number of empty clusters." uncounted:"true"`
	UnobservedPointCount int                `key:"unreached" doc:"The number of curve points of nonempty clusters at which no subject is observed." uncounted:"true"`
	Outliers             int                `key:"outliers" doc:"The number of values more than 8 times sigma from their curve."`
}

// AlignResult holds the outputs and metrics of [Align].
type AlignResult struct {
	CurveResult
	Chains      *data.Table `key:"chains" doc:"Each chain's mean log likelihood, its adjusted Rand index with the best, and its moves proposed and accepted." columns:"chain loglik agreement best proposed shifts regroupings" aggregate:"true" uncounted:"chain proposed shifts regroupings"`
	Trace       *data.Table `key:"trace" doc:"The log likelihood at each kept draw of each chain." columns:"chain draw loglik" aggregate:"true" uncounted:"chain draw"`
	Convergence *data.Table `key:"convergence" doc:"The split R-hat of the likelihood, the noise, and each cluster's weight, level and slope." columns:"quantity column cluster rhat" aggregate:"true"`

	Heldout      *float64 `key:"heldout" doc:"With holdout, the mean log likelihood of a held-out subject; larger is better." likelihood:"true"`
	HeldOutCount int      `key:"held" doc:"The number of held-out subjects."`
	RHat         float64  `key:"rhat" doc:"The largest split R-hat."`
	Agreement    *float64 `key:"agreement" doc:"The minimum adjusted Rand index between the clusters of the best chain and another chain."`
	Converged    bool     `key:"converged" doc:"Whether there are several chains, and rhat is below 1.1."`
}

// Random implements [stages.Randomizer].
func (*Align) Random() bool { return true }

// Check implements [stages.Checker].
func (s *Align) Check(c *stages.Check) {
	in, names := c.Input("data"), selectVariables(s.Columns)
	if !checkSeries(c) {
		return
	}
	requireVariables(c, names)
	for _, setting := range []stages.Entry[map[string]float64]{{Name: "sigma", Value: s.Sigma.By}, {Name: "prior_sd", Value: s.PriorSD.By}} {
		for _, name := range slices.Sorted(maps.Keys(setting.Value)) {
			if !slices.Contains(names, name) && !in.IsOpen {
				c.Report(stages.Diagnostic{
					Key: setting.Name, Token: name, Hint: suggest.FormatHint(name, names),
					Message: fmt.Sprintf("%s names %q, which is not among columns", setting.Name, name),
				})
			}
		}
	}
	c.Emit("aligned", names...)
}

// Memory implements [stages.Sizer].
func (s *Align) Memory() (bytes int64, advice string) {
	const scratchCurveSets, perValue = 128, 200 // sets of curves allocated in addition to the draws; bytes of copies and outputs per value
	periods := 0.0
	for _, period := range s.Data.Column(periodColumn).Values {
		if period > periods {
			periods = min(period, maxPeriods)
		}
	}
	variables := int64(len(selectVariables(s.Columns)))
	curves := variables * int64(s.Clusters) * (int64(periods) + int64(s.Starts))
	draws := int64(s.Chains * (min(s.Iterations, alignment.MaxDraws) + scratchCurveSets))
	return 8*curves*draws + perValue*variables*int64(s.Data.Len), "use fewer chains, clusters, columns or periods"
}

// Run fits the model.
func (s *Align) Run(env *stages.Env) (*AlignResult, error) {
	names := selectVariables(s.Columns)
	c, err := readCohort(env, s.Data, names, maxPeriods)
	switch {
	case err != nil:
		return nil, err
	case c.periodCount < 2:
		return nil, newSinglePeriodError()
	case len(c.rows) < s.Clusters:
		return nil, stages.FitErrorf("%d subjects cannot form %v clusters; lower clusters", len(c.rows), float64(s.Clusters))
	}
	env.RecordObservationDigest(c.Value)
	options := alignment.Options{
		Clusters: s.Clusters, Starts: s.Starts, Periods: c.periodCount, EdgeWeight: s.EdgeWeight, Smoothing: s.Smoothing,
		Sigma: analysis.Map(names, s.Sigma.Get), PriorSD: analysis.Map(names, s.PriorSD.Get),
		Iterations: s.Iterations, Chains: s.Chains, Moves: s.Moves,
	}
	f := &fit{cohort: c}
	if f.result, err = alignment.Fit(env.Workers, env.Rand().Split(0), c.Series, options); err != nil {
		return nil, wrapFitError(err, names)
	}
	f.model = &Model{Columns: names, PeriodYears: c.periodYears, Curves: f.result.Model}
	if f.Assignment, err = f.result.Assign(env.Workers, c.Series); err != nil {
		return nil, err
	}
	r := &AlignResult{CurveResult: *f.buildResult(s.Data)}
	f.reportChains(r)
	if err := s.scoreHoldout(env, c, options, r); err != nil {
		return nil, wrapFitError(err, names)
	}
	s.emitWarnings(env, r)
	return r, nil
}

// scoreHoldout scores a random subset of the subjects under a fit to the others. The split does not depend on the number of clusters.
func (s *Align) scoreHoldout(env *stages.Env, c *cohort, o alignment.Options, r *AlignResult) error {
	if s.Holdout == 0 {
		return nil
	}
	order := env.Rand().Split(1).Perm(c.SubjectCount())
	heldOutCount := max(1, int(s.Holdout*float64(len(order))))
	env.RecordObservationDigest(analysis.Map(order[:heldOutCount], func(subject int) float64 { return float64(subject) }))
	o.Chains = (o.Chains + 1) / 2 // no diagnostics are computed, so extra chains only guard against poor initialization
	score, err := alignment.ComputeHeldOutLoglik(env.Workers, env.Rand().Split(2), c.Take(order[heldOutCount:]), c.Take(order[:heldOutCount]), o)
	r.Heldout, r.HeldOutCount = &score, heldOutCount
	return err
}

// wrapFitError rewrites the algorithms' errors in terms of the stage's parameters and column names.
func wrapFitError(err error, names []string) error {
	if constant, ok := errors.AsType[*alignment.ConstantVariableError](err); ok {
		return stages.FitErrorf("column %q has fewer than two distinct values; remove it from columns", names[constant.Variable])
	}
	if variable, ok := errors.AsType[*growth.VariableError](err); ok {
		return stages.FitErrorf("column %q %s", names[variable.Variable], variable.Reason)
	}
	if errors.Is(err, growth.ErrNotConverged) || errors.Is(err, alignment.ErrNotConverged) {
		return stages.FitErrorf("%v; filter out impossible values, or use fewer columns", err)
	}
	if scale, ok := errors.AsType[*alignment.ScaleError](err); ok {
		return fmt.Errorf("sigma or prior_sd of column %q: %w; specify it in the column's units, or omit it", names[scale.Variable], err)
	}
	return err
}

func (s *Align) emitWarnings(env *stages.Env, r *AlignResult) {
	const minAgreement = 0.9
	switch {
	case r.Converged:
	case r.Agreement == nil:
		env.Warnf("convergence cannot be assessed from one chain; raise chains")
	case *r.Agreement >= minAgreement:
		env.Warnf("the chains find nearly the same clusters (adjusted Rand index at least %.2f) but have not converged (R-hat %.2f), "+
			"so the credible bands are too narrow; raise iterations", *r.Agreement, r.RHat)
	default:
		env.Warnf("the chains find different clusters (adjusted Rand index down to %.2f, R-hat %.2f), and the one with the highest likelihood is reported; "+
			"raise iterations and chains, or lower clusters", *r.Agreement, r.RHat)
	}
	if r.EmptyClusterCount > 0 {
		env.Warnf("%v of the %v clusters are empty; the data support fewer", float64(r.EmptyClusterCount), float64(s.Clusters))
	}
	if r.Outliers > 0 {
		env.Warnf("%d values lie more than %v times sigma from their curve, and bias it; "+
			"filter out impossible values, or model the logarithm of a skewed column", r.Outliers, outlierThreshold)
	}
}
