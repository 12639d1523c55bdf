package progression

import (
	"github.com/phenoloom/phenoloom/internal/alignment"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// AlignGroupsStage defines the stage align-groups.
var AlignGroupsStage = stages.Define(stages.Info{
	Name: "align-groups", Version: 1,
	Summary: "Fits a curve to each group or stratum of a growth step, and aligns each series with its curve.",
}, (*AlignGroups).Run)

// AlignGroups aligns series within given groups.
type AlignGroups struct {
	Data       *data.Table             `key:"data" doc:"The output of a series step."`
	Model      *GrowthModel            `key:"model" doc:"The model of a growth step, which assigns the subjects of data."`
	Starts     int                     `key:"starts" doc:"The number of consecutive curve points at which a subject's series can start. Strata have one start." default:"20" min:"1" max:"200"`
	EdgeWeight float64                 `key:"edge_weight" doc:"The prior weight of each start in the first and last quarter, relative to 1 for the others." default:"1" min:"1e-6" max:"1"`
	Smoothing  float64                 `key:"smoothing" doc:"The prior correlation length of a curve, as a fraction of its length." default:"0.5" min:"0" max:"1"`
	Thresholds stages.Ordered[float64] `key:"thresholds" doc:"Named slopes per year to draw as reference lines for the first column, as in {rapid: -5}." optional:"true"`
}

// AlignGroupsResult holds the outputs and metrics of [AlignGroups].
type AlignGroupsResult struct {
	CurveResult
	ClusterCount int  `key:"clusters" doc:"The number of groups or strata." uncounted:"true"`
	IsStratified bool `key:"stratified" doc:"Whether the clusters are strata of a continuum."`
	Converged    bool `key:"converged" doc:"Always true, since the step fails if EM does not converge."`
}

// Random implements [stages.Randomizer].
func (*AlignGroups) Random() bool { return true }

// Check implements [stages.Checker].
func (s *AlignGroups) Check(c *stages.Check) {
	var columns []string
	for _, required := range c.Input("model").RequiredColumns {
		columns = append(columns, required.Name)
	}
	names := selectVariables(columns)
	c.Read("data", "data", names...)
	checkSeries(c)
	c.Emit("aligned", names...)
}

// Run fits the curves.
func (s *AlignGroups) Run(env *stages.Env) (*AlignGroupsResult, error) {
	c, groups, err := s.Model.assignCohort(env, s.Data)
	if err != nil {
		return nil, err
	}
	if c.periodCount < 2 {
		return nil, newSinglePeriodError()
	}
	env.RecordObservationDigest(c.Value)
	f := &fit{cohort: c, model: &Model{Columns: s.Model.Columns, PeriodYears: s.Model.PeriodYears, Growth: s.Model.Mixture}}
	options := alignment.Options{Clusters: s.Model.Mixture.LabelCount(), Starts: s.Starts, Periods: c.periodCount, EdgeWeight: s.EdgeWeight, Smoothing: s.Smoothing}
	isStratified := s.Model.Mixture.Groups == nil
	if isStratified { // within a continuum, shifts would align the subjects' fluctuations into a spurious wave
		options.Starts = 1
	}
	if f.result, f.model.Effects, err = alignment.FitGroups(env.Workers, env.Rand(), c.Series, groups.Labels, options); err != nil {
		return nil, wrapFitError(err, s.Model.Columns)
	}
	f.model.Curves = f.result.Model
	if f.Assignment, err = f.result.AssignStarts(env.Workers, c.Series, groups.Labels, f.model.Effects); err != nil {
		return nil, err
	}
	f.Probability = groups.Probability
	return &AlignGroupsResult{*f.buildResult(s.Data), options.Clusters, isStratified, true}, nil
}

// Present implements [stages.Presenter], with table 2 and figures 2 and 3 of the paper.
func (s *AlignGroups) Present(r *AlignGroupsResult) figure.Section {
	labels, starts := curveLabels{"Group", "Estimates with approximate 95% bands"}, s.Starts
	if r.IsStratified {
		labels, starts = curveLabels{"Stratum", labels.bands + ". The strata are cut from these values, so the curves differ by construction"}, 1
	}
	section := figure.Section{
		Method: figure.Textf("The series of %v subjects were aligned with a smooth curve for each label, by the model of Huopaniemi et al. (2014) (possible starts: %d), "+
			"to which a random level and slope per subject were added. The labels were fixed, and EM was run to convergence.", figure.NewCount(r.Subjects), starts),
		Citations: []string{figure.Huopaniemi2014},
	}
	addCurves(&section, &r.CurveResult, s.Thresholds, labels)
	return section
}
