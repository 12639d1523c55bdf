package prepare

import (
	"fmt"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// NormalizeStage is the normalize stage.
var NormalizeStage = stages.Define(stages.Info{
	Name: "normalize", Version: 1, Summary: "Scales numeric columns, and encodes categories as indicators.",
}, (*Normalize).Run)

// Normalize holds the inputs and parameters of the normalize stage.
type Normalize struct {
	Data      *data.Table     `key:"data" doc:"The rows to scale."`
	Columns   stages.Features `key:"columns" doc:"The columns to convert to features." default:"*"`
	Method    string          `key:"method" doc:"Scale by the mean and SD, to the range -1 to 1, or by the median and interquartile range." default:"zscore" oneof:"zscore range robust"`
	Log       stages.Columns  `key:"log" doc:"The columns whose natural logarithm is taken before scaling." optional:"true"`
	LogSkew   *float64        `key:"log_skew" doc:"Also take the logarithm of each positive column whose skewness exceeds this, if that reduces it." min:"0"`
	LogOffset float64         `key:"log_offset" doc:"The offset added before the logarithm, so that it is defined for zeros." default:"0" min:"0" max:"1e9"`
	Constant  string          `key:"constant" doc:"Whether a constant column is dropped, or kept without scaling." default:"drop" oneof:"drop keep"`
	stages.OutcomeAllowlist
}

// NormalizeResult holds the outputs and metrics of the normalize stage.
type NormalizeResult struct {
	Scaled  *data.Table `key:"scaled" doc:"The features: one for each number, and one named column=level for each level of a category." rows:"data"`
	Scaling *data.Table `key:"scaling" doc:"The shift and scale of each numeric column." columns:"column log shift scale"`
	Model   *Scaler     `key:"model" doc:"Scales another cohort in the same way, through apply."`

	FeatureCount int `key:"features" doc:"The number of features." uncounted:"true"`
	DroppedCount int `key:"dropped" doc:"The number of constant columns dropped." uncounted:"true"`
	MissingCount int `key:"missing" doc:"The number of missing values in the features."`
}

// Check implements [stages.Checker].
func (s *Normalize) Check(c *stages.Check) {
	in := c.Input("data")
	for _, name := range s.Log {
		if _, exists := in.FindColumn(name); exists && !in.IsOpen && !slices.Contains(s.Columns, name) {
			c.Report(stages.Diagnostic{
				Key: "log", Token: name,
				Message: fmt.Sprintf("%q is not among the columns", name), Hint: "add it to columns, or remove it from log",
			})
		}
	}
	for _, name := range s.Columns {
		columnSchema, _ := in.FindColumn(name)
		columnSchema.ExpandsByLevel, columnSchema.Fit = true, c.Task
		c.EmitSchemas("scaled", columnSchema)
	}
}

// Run fits the scale of each column, and applies it.
func (s *Normalize) Run(env *stages.Env) (*NormalizeResult, error) {
	if s.Data.Len == 0 {
		return nil, errNoRows
	}
	model, err := s.fitScaler(env)
	if err != nil {
		return nil, err
	}
	scaled, err := model.Apply(env, s.Data)
	if err != nil {
		return nil, err
	}
	r := &NormalizeResult{
		Scaled: scaled, Scaling: model.buildTable(), Model: model,
		FeatureCount: len(scaled.Columns), DroppedCount: len(s.Columns) - len(model.Columns),
	}
	for _, c := range scaled.Columns {
		r.MissingCount += c.CountMissing()
	}
	return r, nil
}

func (s *Normalize) fitScaler(env *stages.Env) (*Scaler, error) {
	model := &Scaler{Method: s.Method, LogOffset: s.LogOffset}
	var dropped, kept []string
	for _, name := range s.Columns {
		if err := env.Workers.Err(); err != nil {
			return nil, err
		}
		column, observed, err := s.readObserved(model, name)
		if err != nil {
			return nil, err
		}
		switch {
		case hasVariation(observed):
			if !column.Kind.IsDictionaryEncoded() {
				column.Shift, column.Scale = s.computeShiftAndScale(env, name, observed)
			}
		case s.Constant == "drop" || len(observed) == 0:
			dropped = append(dropped, name)
			continue
		default:
			kept, column.Shift = append(kept, name), observed[0]
		}
		model.Columns = append(model.Columns, column)
	}
	if len(model.Columns) == 0 {
		return nil, stages.FitErrorf("all columns are constant; list others under columns")
	}
	if len(dropped) > 0 {
		env.Warnf("dropped %v of %v columns that are constant or empty: %s", float64(len(dropped)), float64(len(s.Columns)), formatNames(dropped))
	}
	if len(kept) > 0 {
		env.Warnf("constant columns were not scaled: %s", formatNames(kept))
	}
	return model, nil
}

// readObserved returns a column's Scaling without Shift and Scale, and its observed values after any logarithm.
func (s *Normalize) readObserved(model *Scaler, name string) (Scaling, []float64, error) {
	v, err := newSample(s.Data, name)
	if err != nil {
		return Scaling{}, nil, err
	}
	column := Scaling{Variable: v.Variable, Log: slices.Contains(s.Log, name) || !v.Kind.IsDictionaryEncoded() && s.needsLogTransform(v.observed)}
	if !column.Log {
		return column, v.observed, nil
	}
	if len(v.Levels) > 0 {
		return column, nil, fmt.Errorf("column %q is a category, which has no logarithm; remove it from log", name)
	}
	logs, err := model.takeLogarithms(s.Data, name, v.values)
	return column, slices.DeleteFunc(logs, math.IsNaN), err
}

// needsLogTransform reports whether log_skew selects the logarithm for values.
func (s *Normalize) needsLogTransform(values []float64) bool {
	if s.LogSkew == nil || !hasVariation(values) || slices.Min(values)+s.LogOffset <= 0 {
		return false
	}
	logs := make([]float64, len(values))
	for i, v := range values {
		logs[i] = num.Log(v + s.LogOffset)
	}
	skew := num.Skewness(values)
	return skew > *s.LogSkew && math.Abs(num.Skewness(logs)) < 0.99*skew // with only two distinct values, skewness is unchanged up to rounding
}

// hasVariation reports whether values differ by more than rounding error, which scaling would amplify.
func hasVariation(values []float64) bool {
	return len(values) > 1 && exceedsRoundingError(slices.Min(values), slices.Max(values))
}

func exceedsRoundingError(low, high float64) bool {
	return high-low > max(1e-14*max(-low, high), 1/maxMagnitude)
}

// computeShiftAndScale returns the shift and the scale of non-constant values. It may reorder them.
func (s *Normalize) computeShiftAndScale(env *stages.Env, name string, values []float64) (shift, scale float64) {
	switch s.Method {
	case "range":
		minValue := slices.Min(values)
		return minValue, slices.Max(values) - minValue
	case "robust":
		slices.Sort(values)
		shift = num.Quantile(values, 0.5)
		if low, high := num.Quantile(values, 0.25), num.Quantile(values, 0.75); exceedsRoundingError(low, high) {
			return shift, high - low
		}
		env.Warnf("the interquartile range of %q is zero, so it is divided by its SD instead", name)
	default:
		shift = num.Mean(values)
	}
	return shift, math.Sqrt(num.Variance(values))
}
