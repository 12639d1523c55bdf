package clusters

import (
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/silhouette"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// SilhouetteStage is the silhouette stage.
var SilhouetteStage = stages.Define(stages.Info{
	Name: "silhouette", Version: 1, Summary: "Computes silhouette widths: how much closer each row is to its own group than to the nearest other.",
}, (*Silhouette).Run)

// Silhouette holds the inputs and parameters of the silhouette stage.
type Silhouette struct {
	geometry.Geometry
	Groups *data.Table   `key:"groups" doc:"The table with the group of each row of data." rows:"data"`
	By     stages.Column `key:"by" doc:"The column of groups that contains the group label." of:"groups" default:"cluster"`
	Unit   string        `key:"unit" doc:"The unit of independence: subject, or row even if a subject has several." default:"subject" oneof:"subject row"`
}

// SilhouetteResult holds the outputs and metrics of the silhouette stage.
type SilhouetteResult struct {
	Summary *data.Table `key:"summary" doc:"The mean width in each group and, in the last row, overall, with its standard error." aggregate:"true" columns:"group n silhouette se"`
	Widths  *data.Table `key:"widths" doc:"Each row's width, from -1 to 1, and its nearest other group." rows:"data" columns:"silhouette neighbor"`

	Silhouette         float64 `key:"silhouette" doc:"The mean width."`
	SE                 float64 `key:"se" doc:"The standard error of the mean width."`
	GroupCount         int     `key:"groups" doc:"The number of nonempty groups." uncounted:"true"`
	NegativeWidthCount int     `key:"misplaced" doc:"The number of rows with a negative width, which are closer to another group than to their own."`
}

// Check implements [stages.Checker].
func (s *Silhouette) Check(c *stages.Check) {
	s.newSubjects().CheckRows(c)
	if slices.Contains(s.Columns, string(s.By)) {
		c.Report(stages.Diagnostic{
			Key: "columns", Token: string(s.By), Message: fmt.Sprintf("%q is the grouping column, so it cannot also be a feature", s.By),
			Hint: "list the features under columns",
		})
	}
}

func (s *Silhouette) newSubjects() *analysis.Subjects {
	return &analysis.Subjects{Data: s.Data, Unit: s.Unit}
}

// Memory implements [stages.Sizer].
func (s *Silhouette) Memory() (bytes int64, advice string) {
	const partialSums = 64 // vectors of one value per row that await reduction
	return s.EstimateFeatureMemory() + partialSums*8*int64(s.Data.Len), "use a sample of the rows"
}

// Run computes the widths.
func (s *Silhouette) Run(env *stages.Env) (*SilhouetteResult, error) {
	if _, err := s.newSubjects().SelectCompleteCases(env); err != nil {
		return nil, err
	}
	labeled, groups := s.selectLabeledRows(env)
	names := groups.Labels()
	if len(names) < 2 || labeled.Data.Len == 0 {
		return nil, stages.FitErrorf("silhouette requires at least 2 nonempty groups")
	}
	features, err := labeled.ReadFeatures(env)
	if err != nil {
		return nil, err
	}
	space, err := features.NewSpace()
	if err != nil {
		return nil, err
	}
	widths, err := silhouette.ComputeWidths(env.Workers, space, groups.Codes)
	if err != nil {
		return nil, err
	}

	byGroup := make([][]float64, len(names), len(names)+1)
	r := &SilhouetteResult{GroupCount: len(names), Silhouette: num.Mean(widths.Width), SE: computeStandardError(widths.Width)}
	for i, width := range widths.Width {
		if byGroup[groups.Codes[i]] = append(byGroup[groups.Codes[i]], width); width < 0 {
			r.NegativeWidthCount++
		}
	}
	r.Widths = labeled.Data.With(data.Numbers("silhouette", widths.Width), data.Categories("neighbor", widths.Neighbor, names))
	builder := analysis.NewTableBuilder(append(byGroup, widths.Width))
	builder.Columns = append(builder.Columns, data.Texts("group", append(slices.Clip(names), allGroups)).AsCategory())
	builder.AddIntegers("n", func(widths []float64) int { return len(widths) })
	builder.AddNumbers("silhouette", num.Mean)
	builder.AddNumbers("se", computeStandardError)
	r.Summary = builder.Build()
	return r, nil
}

const allGroups = "(all)"

// selectLabeledRows excludes the rows with a missing group, and returns the groups of the others.
func (s *Silhouette) selectLabeledRows(env *stages.Env) (geometry.Geometry, analysis.Factor) {
	labeled, labels := s.Geometry, s.Groups.Column(string(s.By)).Take(s.Data.Locate(&s.Groups.Rows))
	var kept []int32
	for i := range s.Data.Len {
		if !labels.IsMissing(i) {
			kept = append(kept, int32(i))
		}
	}
	if len(kept) < s.Data.Len {
		env.Warnf("%d of %d rows have no group, and are excluded", s.Data.Len-len(kept), s.Data.Len)
		labeled.Data, labels = s.Data.Take(kept), labels.Take(kept)
	}
	return labeled, analysis.NewFactor(data.NewTable(labels), labels.Name)
}

// computeStandardError returns the standard error of the mean, or NaN for a single value.
func computeStandardError(x []float64) float64 { return math.Sqrt(num.Variance(x) / float64(len(x))) }
