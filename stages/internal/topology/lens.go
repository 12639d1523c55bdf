package topology

import (
	"errors"
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/internal/lens"
	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/internal/suggest"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// LensStage is the lens stage.
var LensStage = stages.Define(stages.Info{
	Name: "lens", Version: 1, Summary: "Computes the lenses (filter functions) whose ranges mapper covers with intervals.",
}, (*Lens).Run)

// Lens is the inputs and parameters of the lens stage.
type Lens struct {
	geometry.Geometry
	Functions []string `key:"functions" doc:"The lenses: svd1, svd2…, pca1…, mds1…, linf-centrality, mean-distance, density, or the name of a column."`
	Bandwidth *float64 `key:"bandwidth" doc:"The kernel bandwidth of density, as a distance. By default, the radius that contains √n of the n rows." above:"0"`
}

// LensResult is the outputs and metrics of the lens stage.
type LensResult struct {
	Lenses    *data.Table `key:"lenses" doc:"One column for each function, under its name." rows:"data"`
	Bandwidth *float64    `key:"bandwidth" doc:"The bandwidth that density used."`
}

// Check implements [stages.Checker].
func (s *Lens) Check(c *stages.Check) {
	if len(s.Functions) == 0 {
		c.Errorf("functions", "functions is empty; try [svd1, linf-centrality]")
	}
	for i, name := range s.Functions {
		diagnostic := stages.Diagnostic{Key: "functions", Token: name}
		f, builtIn := lens.Parse(name)
		_, isColumn := c.Input("data").FindColumn(name)
		switch {
		case slices.Index(s.Functions, name) < i:
			diagnostic.Message = fmt.Sprintf("functions lists %q twice", name)
		case f.Axis > lens.MaxAxis:
			diagnostic.Message = fmt.Sprintf("%q exceeds the highest supported axis, %s%d", name, f.Kind, lens.MaxAxis)
		case !builtIn && !isColumn:
			diagnostic.Message = fmt.Sprintf("%q is neither a lens function nor a column of data", name)
			known := []string{"svd1", "pca1", "mds1", string(lens.Centrality), string(lens.MeanDistance), string(lens.Density)}
			diagnostic.Hint = suggest.FormatHint(name, append(known, c.Input("data").ColumnNames()...))
		case !builtIn:
			c.ReadFeatures("functions", "data", name)
		}
		if diagnostic.Message != "" {
			c.Report(diagnostic)
		}
	}
	if s.Bandwidth != nil && !slices.Contains(s.Functions, string(lens.Density)) {
		c.Errorf("bandwidth", "bandwidth applies only to the function density, which functions does not list")
	}
	c.Emit("lenses", s.Functions...)
}

// Memory implements [stages.Sizer].
func (s *Lens) Memory() (bytes int64, advice string) {
	vectors := 2*len(s.Functions) + lens.EstimateMDSVectors(s.findMaxAxis(lens.MDS))
	return s.EstimateFeatureMemory() + 8*int64(vectors)*int64(s.Data.Len), "use fewer features or fewer mds axes"
}

// findMaxAxis returns the highest axis of kind among the functions, or 0.
func (s *Lens) findMaxAxis(kind lens.Kind) (last int) {
	for _, name := range s.Functions {
		if f, _ := lens.Parse(name); f.Kind == kind {
			last = max(last, f.Axis)
		}
	}
	return last
}

// Run computes the lenses.
func (s *Lens) Run(env *stages.Env) (*LensResult, error) {
	r := lensRun{Lens: s, env: env, axes: map[lens.Kind][][]float64{}}
	lenses := s.Data.With()
	for _, name := range s.Functions {
		values, err := r.computeLens(name)
		if err != nil {
			return nil, err
		}
		if lens.IsConstant(values) {
			return nil, newConstantLensError(name, "functions")
		}
		lenses.Columns = append(lenses.Columns, data.Numbers(name, values))
	}
	return &LensResult{Lenses: lenses, Bandwidth: r.bandwidth}, nil
}

func newConstantLensError(name, key string) error {
	return stages.FitErrorf("the lens %q is constant, so it cannot be divided into intervals; choose another under %s", name, key)
}

// A lensRun caches the intermediate results that several functions share.
type lensRun struct {
	*Lens
	env       *stages.Env
	features  *geometry.Features
	space     *metric.Space
	axes      map[lens.Kind][][]float64
	bandwidth *float64
}

func (r *lensRun) computeLens(name string) ([]float64, error) {
	f, builtIn := lens.Parse(name)
	if !builtIn {
		if r.Data.Len < 2 {
			return nil, geometry.NewTooFewRowsError()
		}
		return geometry.ReadNumbers(r.Data, name)
	}
	if r.Data.Column(name) != nil {
		r.env.Warnf("the lens %q refers to the built-in function, not the column of that name; to use the column, list it under lenses in mapper", name)
	}
	if err := r.prepareFeatures(f.Kind); err != nil {
		return nil, err
	}
	switch w := r.env.Workers; f.Kind {
	case lens.Centrality:
		return r.space.Eccentricities(w)
	case lens.MeanDistance:
		return lens.ComputeMeanDistances(w, r.space)
	case lens.Density:
		if r.bandwidth = r.Bandwidth; r.bandwidth == nil {
			r.bandwidth = new(lens.EstimateBandwidth(r.space))
		}
		return lens.EstimateDensities(w, r.space, *r.bandwidth)
	}
	return r.computeAxis(f)
}

// prepareFeatures reads the features and, except for svd and pca, builds the metric space.
func (r *lensRun) prepareFeatures(kind lens.Kind) (err error) {
	if r.features == nil {
		if r.features, err = r.ReadFeatures(r.env); err != nil {
			return err
		}
	}
	if kind == lens.SVD || kind == lens.PCA {
		if j := slices.IndexFunc(r.features.Columns, func(c *data.Column) bool { return c.Kind.IsDictionaryEncoded() }); j >= 0 {
			return fmt.Errorf("column %q is a category, and %s requires numbers; use mds1 instead, "+
				"or encode it with a normalize step", r.features.Columns[j].Name, kind)
		}
	} else if r.space == nil {
		r.space, err = r.features.NewSpace()
	}
	return err
}

func (r *lensRun) computeAxis(f lens.Function) ([]float64, error) {
	if r.axes[f.Kind] == nil {
		last := r.findMaxAxis(f.Kind)
		axes, err := r.computeAxes(r.env.Workers, f.Kind, last)
		if _, isRankError := errors.AsType[*lens.RankError](err); isRankError || errors.Is(err, lens.ErrNoConvergence) {
			return nil, stages.FitErrorf("cannot compute %s%v: %v; request fewer axes, or check that the features are on a common scale", f.Kind, float64(last), err)
		} else if err != nil {
			return nil, err
		}
		r.axes[f.Kind] = axes
	}
	return r.axes[f.Kind][f.Axis-1], nil
}

func (r *lensRun) computeAxes(w parallel.Workers, kind lens.Kind, axes int) ([][]float64, error) {
	switch {
	case kind == lens.SVD:
		return lens.ComputeSVDScores(w, r.features.Matrix, axes)
	case kind == lens.PCA:
		return lens.ComputePCAScores(w, r.features.Matrix, axes)
	case lens.UsesLandmarks(r.space):
		r.env.Warnf("mds is approximate: it uses %d of the %d rows as landmarks and triangulates the others", lens.MaxLandmarks, r.space.Len())
	}
	return lens.ComputeMDS(w, r.space, axes)
}
