package stages

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// Info describes a stage.
type Info struct {
	Name    string // the value of a step's stage key
	Version int    // incremented whenever the output of an unchanged task changes
	Summary string // one sentence
	// TestsHypotheses is set if the stage tests hypotheses about outcomes. The engine flags its
	// results if those outcomes were used in an earlier selection.
	TestsHypotheses bool
	// AssignsLabels is set if the stage numbers groups arbitrarily, so that the labels of two fits are not comparable.
	AssignsLabels bool
	// RunsScripts is set if the stage executes code supplied with the study, which requires the user's permission.
	RunsScripts bool
	// PropagatesPlaceholders is set if the stage only reshapes tables, and its output columns record the
	// placeholders of its inputs. Any other stage fails on them; see [RejectPlaceholders].
	PropagatesPlaceholders bool
	// Streams is set if Run accepts lazy columns in its input tables, and stays within [Env.MemoryLimit] by itself.
	Streams bool
	// AcceptsEmptyTable is set if the first input may have no rows. Otherwise such a task has a fit failure.
	AcceptsEmptyTable bool
}

// A Stage is a pointer to a stage's struct of inputs and parameters.
type Stage any

// A Checker is a stage with constraints beyond its tags, or with output columns that depend on its parameters.
// When Check is called the parameters are set and the inputs are nil.
type Checker interface {
	Check(c *Check)
}

// A Randomizer is a stage that may use [Env.Rand]. The seed is part of a task's key only if Random returns true.
// When Random is called the parameters are set and the inputs are nil.
type Randomizer interface {
	Random() bool
}

// A MemoryEstimator is a stage whose peak memory can exceed a small multiple of the size of its inputs.
// When Memory is called the inputs are set. advice tells users how to reduce the memory usage.
type MemoryEstimator interface {
	Memory() (bytes int64, advice string)
}

// A ColumnNameResolver is a stage that reads its column names from a file. If the study refers to columns that
// no table has, ResolveColumnNames is called with their names before Check, and may adopt their letter case.
// It must do so by changing a parameter, so that the change is part of the task's key.
type ColumnNameResolver interface {
	ResolveColumnNames(requested []string)
}

// A Model is a fitted stage that can be applied to another cohort.
// Its output for a row depends only on that row.
type Model interface {
	data.Value
	// Apply returns the columns of the fitted stage's main output, over the rows of t.
	Apply(env *Env, t *data.Table) (*data.Table, error)
}

// A ShareableModel is a [Model] that may leave the site where it was fitted. No other model is packed.
type ShareableModel interface {
	Model
	// IsShareable reports whether the stored fields hold only aggregate parameters: no row, id or
	// extreme value of a subject, and no count of subjects.
	IsShareable() bool
}

// IsShareable reports whether value is a [ShareableModel] whose IsShareable method returns true.
func IsShareable(value data.Value) bool {
	model, ok := value.(ShareableModel)
	return ok && model.IsShareable()
}

// A Definition is the engine's description of a stage, created by [Define].
type Definition struct {
	Info
	Inputs, Params   []*contract.Field
	Outputs, Metrics []*contract.Field

	stageType, resultType reflect.Type
	run                   func(Stage, *Env) (reflect.Value, error)
	present               func(s Stage, result reflect.Value) figure.Section
}

// Define derives a definition from a stage's structs S and R. It panics if their tags are invalid.
func Define[S, R any](info Info, run func(*S, *Env) (*R, error)) *Definition {
	d := &Definition{Info: info, stageType: reflect.TypeFor[S](), resultType: reflect.TypeFor[R]()}
	d.run = func(s Stage, env *Env) (reflect.Value, error) {
		result, err := run(s.(*S), env)
		return reflect.ValueOf(result), err
	}
	d.present = func(s Stage, result reflect.Value) figure.Section {
		if presenter, ok := s.(Presenter[R]); ok {
			return presenter.Present(result.Interface().(*R))
		}
		return figure.Section{}
	}
	d.Inputs, d.Params = partitionFields(contract.Fields(d.stageType))
	d.Outputs, d.Metrics = partitionFields(contract.Fields(d.resultType))
	for _, f := range slices.Concat(d.Inputs, d.Params, d.Outputs, d.Metrics) {
		if f.Doc == "" {
			panic(fmt.Sprintf("stage %s: field %s has no doc tag", info.Name, f.Key))
		}
	}
	if d.modelField() != nil {
		modelStages.Store(d.Name, d)
	}
	return d
}

// partitionFields separates the fields that implement [data.Value] from the others.
func partitionFields(fields []*contract.Field) (values, others []*contract.Field) {
	for _, f := range fields {
		if !f.Type.Implements(reflect.TypeFor[data.Value]()) {
			others = append(others, f)
			continue
		}
		value := *f // fields is shared with other callers
		if f.Type.Implements(reflect.TypeFor[Model]()) {
			value.ValueKind = contract.ModelValue
		} else if f.Type == reflect.TypeFor[*data.Table]() || f.Type == reflect.TypeFor[*Points]() {
			value.ValueKind = contract.TableValue
		}
		values = append(values, &value)
	}
	return values, others
}

// New returns a pointer to the stage's struct with its default values set.
func (d *Definition) New() Stage {
	s := reflect.New(d.stageType)
	contract.SetDefaults(s.Elem())
	return s.Interface()
}

// Intercept returns a copy of d that calls before at the start of each run.
func (d *Definition) Intercept(before func(Stage, *Env)) *Definition {
	intercepted := *d
	intercepted.run = func(s Stage, env *Env) (reflect.Value, error) {
		before(s, env)
		return d.run(s, env)
	}
	return &intercepted
}

// ReducerInput returns the input of type *[Points], or nil if the stage is not a reducer.
func (d *Definition) ReducerInput() *contract.Field {
	for _, f := range d.Inputs {
		if f.Type == reflect.TypeFor[*Points]() {
			return f
		}
	}
	return nil
}

// IsRandom reports whether s draws random numbers with its current parameters.
func IsRandom(s Stage) bool {
	r, ok := s.(Randomizer)
	return ok && r.Random()
}

// A Result holds the outputs and metrics of one run of a stage.
type Result struct {
	Outputs []data.Value // in the order of Definition.Outputs; nil for an omitted output
	Metrics []Metric
}

// Run runs s, whose inputs and parameters are set.
func (d *Definition) Run(s Stage, env *Env) (*Result, error) {
	if err := env.Workers.Err(); err != nil {
		return nil, err
	}
	if !d.PropagatesPlaceholders {
		if err := RejectPlaceholders(d.listInputColumns(s)...); err != nil {
			return nil, err
		}
	}
	returned, err := d.run(s, env)
	if err != nil {
		return nil, err
	}
	result := &Result{Outputs: make([]data.Value, len(d.Outputs))}
	for i, f := range d.Outputs {
		if v := f.ValueIn(returned); !v.IsNil() {
			result.Outputs[i] = v.Interface().(data.Value)
		}
	}
	for _, f := range d.Metrics {
		if result.Metrics, err = appendMetrics(result.Metrics, f.Key, f.ValueIn(returned)); err != nil {
			return nil, err
		}
	}
	for i, m := range result.Metrics {
		result.Metrics[i].Support = env.metricSupport[m.Name]
	}
	return result, nil
}
