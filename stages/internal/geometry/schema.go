package geometry

import (
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// A FeatureSchema is the metric and features that a model stores to read another cohort.
type FeatureSchema struct {
	Metric   metric.Metric `json:"metric"`
	Features []Feature     `json:"features"`
}

// A Feature is a column of a FeatureSchema. The values of a category are indices into Levels.
type Feature struct {
	Name   string   `json:"name"`
	Levels []string `json:"levels,omitempty"`
}

// Schema returns the schema of the features.
func (f *Features) Schema() FeatureSchema {
	schema := FeatureSchema{Metric: f.metric}
	for _, c := range f.Columns {
		schema.Features = append(schema.Features, Feature{c.Name, c.Levels})
	}
	return schema
}

// NewSpace returns the rows of x, which has a column for each feature, under the metric.
func (f FeatureSchema) NewSpace(x *num.Matrix) (*metric.Space, error) {
	nominal := make([]bool, len(f.Features))
	for j, feature := range f.Features {
		nominal[j] = len(feature.Levels) > 0
	}
	return metric.NewSpace(f.Metric, x, nominal)
}

// ReadSpace returns the rows of t under the metric and column ranges of reference.
func (f FeatureSchema) ReadSpace(env *stages.Env, t *data.Table, reference *metric.Space) (*metric.Space, error) {
	x, err := f.ReadMatrix(env, t)
	if err != nil {
		return nil, err
	}
	features := &Features{rows: &t.Rows, metric: f.Metric}
	for _, feature := range f.Features {
		features.Columns = append(features.Columns, t.Column(feature.Name))
	}
	space, err := reference.WithRows(x)
	return space, features.wrapRowError(err)
}

// ReadMatrix returns the features of t.
func (f FeatureSchema) ReadMatrix(env *stages.Env, t *data.Table) (*num.Matrix, error) {
	var values [][]float64
	for _, feature := range f.Features {
		v, err := feature.readValues(env, t)
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return stackColumns(values), nil
}

func (f Feature) readValues(env *stages.Env, t *data.Table) ([]float64, error) {
	c := t.Column(f.Name)
	switch {
	case c == nil:
		return nil, fmt.Errorf("the model requires column %q, which is not in data; apply the same preprocessing as for the training cohort", f.Name)
	case len(f.Levels) == 0:
		return ReadNumbers(t, f.Name)
	}
	// Level codes differ between tables, so levels are matched by label.
	codes, unseen := make([]int32, t.Len), 0
	for i := range codes {
		if c.IsMissing(i) {
			codes[i] = -1
		} else if codes[i] = int32(slices.Index(f.Levels, c.At(i).String())); codes[i] < 0 {
			codes[i], unseen = int32(len(f.Levels)), unseen+1
		}
	}
	if unseen > 0 {
		env.Warnf("in %d of %d rows %q has a level that is not in the model, and is treated as a new category; "+
			"check that both cohorts use the same labels", unseen, t.Len, f.Name)
	}
	return ReadNumbers(t.With(codesToIntegers(data.Categories(f.Name, codes, nil))), f.Name)
}
