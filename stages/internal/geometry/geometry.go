// Package geometry is shared by the stages that work on distances between rows and on graphs of rows.
// It reads the features of a table as points under a metric, and defines the values that they exchange.
package geometry

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// Geometry is the inputs and parameters that define the distance between rows.
type Geometry struct {
	Data    *data.Table     `key:"data" doc:"The rows, with their features on a common scale."`
	Columns stages.Features `key:"columns" doc:"The features." default:"*"`
	Metric  metric.Metric   `key:"metric" doc:"The distance between two rows. Only gower accepts categories." default:"euclidean" oneof:"euclidean cosine manhattan correlation jaccard gower"`
	stages.OutcomeAllowlist
}

// EstimateFeatureMemory returns the bytes for the features as columns, as rows, transformed
// for the metric, and in distance blocks.
func (g *Geometry) EstimateFeatureMemory() int64 {
	return 5 * 8 * int64(g.Data.Len) * int64(len(g.Columns))
}

// Features are the nonconstant columns of a Geometry.
type Features struct {
	rows    *data.Rows
	metric  metric.Metric
	Columns []*data.Column
	Matrix  *num.Matrix // categories appear as their codes
}

// ReadFeatures validates the columns, and excludes the constant ones with a warning.
func (g *Geometry) ReadFeatures(env *stages.Env) (*Features, error) {
	if g.Data.Len < 2 {
		return nil, NewTooFewRowsError()
	}
	f := &Features{rows: &g.Data.Rows, metric: g.Metric}
	var values [][]float64
	var constant []string
	for _, name := range g.Columns {
		v, err := g.readFeature(name)
		switch {
		case err != nil:
			return nil, err
		case !slices.ContainsFunc(v, func(x float64) bool { return x != v[0] }):
			constant = append(constant, fmt.Sprintf("%q", name))
		default:
			f.Columns, values = append(f.Columns, g.Data.Column(name)), append(values, v)
		}
	}
	if len(values) == 0 {
		return nil, stages.FitErrorf("every feature is constant; list other features under columns")
	}
	if len(constant) > 0 {
		env.Warnf("excluded %v of %v features because they are constant: %s",
			float64(len(constant)), float64(len(g.Columns)), strings.Join(constant, ", "))
	}
	f.Matrix = stackColumns(values)
	return f, nil
}

func stackColumns(columns [][]float64) *num.Matrix {
	x := num.NewMatrix(len(columns[0]), len(columns))
	for i := range x.Rows {
		for j, column := range columns {
			x.Set(i, j, column[i])
		}
	}
	return x
}

// NewTooFewRowsError returns the fit error for a table with fewer than 2 rows.
func NewTooFewRowsError() error {
	return stages.FitErrorf("data has fewer than 2 rows; check the filters before this step")
}

func (g *Geometry) readFeature(name string) ([]float64, error) {
	c := g.Data.Column(name)
	switch {
	case c.Kind == data.Category && g.Metric == metric.Gower:
		return ReadNumbers(g.Data.With(codesToIntegers(c)), name)
	case c.Kind == data.Category:
		return nil, fmt.Errorf("column %q is a category, and the %s metric requires numbers; "+
			"encode it with a normalize step, remove it from columns, or use metric: gower", name, g.Metric)
	}
	return ReadNumbers(g.Data, name)
}

func codesToIntegers(c *data.Column) *data.Column {
	codes := data.Integers(c.Name, c.Codes)
	for i := range c.Codes {
		if c.IsMissing(i) {
			codes.Values[i] = math.NaN()
		}
	}
	return codes
}

// ReadNumbers returns a column's values, which must be non-missing and within ±metric.MaxMagnitude.
func ReadNumbers(t *data.Table, name string) ([]float64, error) {
	values, err := t.Complete(name)
	if i := slices.IndexFunc(values, func(v float64) bool { return math.Abs(v) > metric.MaxMagnitude }); i >= 0 {
		return nil, fmt.Errorf("column %q exceeds ±%g in %s; rescale it with a normalize step", name, metric.MaxMagnitude, t.FormatRowNumbers(i))
	}
	return values, err
}

// NewSpace returns the features under their metric.
func (f *Features) NewSpace() (*metric.Space, error) {
	if f.metric.IsAngular() && len(f.Columns) < 2 {
		return nil, fmt.Errorf("the %s metric requires at least 2 nonconstant features, and %q is the only one; "+
			"add columns, or use metric: euclidean", f.metric, f.Columns[0].Name)
	}
	space, err := f.Schema().NewSpace(f.Matrix)
	return space, f.wrapRowError(err)
}

func (f *Features) wrapRowError(err error) error {
	rowErr, ok := errors.AsType[*metric.RowError](err)
	if !ok {
		return err
	}
	const hint = "filter such rows out first, or use another metric"
	row := f.rows.FormatRowNumbers(rowErr.Row)
	switch rowErr.Reason {
	case metric.AllZero:
		return fmt.Errorf("every feature is 0 in %s, so its cosine distance is undefined; %s", row, hint)
	case metric.AllEqual:
		return fmt.Errorf("every feature has the same value in %s, so its correlation with other rows is undefined; %s", row, hint)
	case metric.OutsideUnitInterval:
		return fmt.Errorf("column %q is outside 0 to 1 in %s, and the jaccard metric requires 0 for absent and 1 for present; "+
			"recode it with a derive step, or use metric: gower", f.Columns[rowErr.Column].Name, row)
	}
	return rowErr
}
