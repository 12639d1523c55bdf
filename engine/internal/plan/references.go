package plan

import (
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/internal/suggest"
	"github.com/phenoloom/phenoloom/schema"
	"github.com/phenoloom/phenoloom/stages/data"
)

// A refGroup lists the outputs that form one value of an input: a single output, or tables to be joined.
type refGroup struct {
	name string // set if the input is a mapping
	refs []schema.OutputRef
}

// resolveInputs adds the steps that the inputs of s name at any point as dependencies. It returns the axes that
// determine those names, which come from its own sweep, from outside its pipeline, or from another dependency.
func (c *compiler) resolveInputs(s *Step) (axes []string) {
	if s.Definition == nil {
		return nil
	}
	s.constantInputs = map[*contract.Field][]refGroup{}
	var varying []*contract.Field
	for _, f := range s.Definition.Inputs {
		readsAxis := false
		values := &schema.Interpolator{Axis: func(string) *schema.Node { readsAxis = true; return nil }}
		groups, err := s.resolveRefs(f, values)
		if readsAxis {
			varying = append(varying, f)
			continue
		}
		if err == nil {
			s.constantInputs[f] = groups
		}
		s.Disabled = !c.resolveInput(s, f, values) || s.Disabled
	}
	if len(varying) == 0 || s.Disabled {
		return nil
	}
	grids := append(slices.Clip(s.Scope.Sweeps), s.Sweep)
	for _, dependency := range s.Dependencies {
		grids, s.hasUnresolvedAxes = append(grids, dependency.Grid), s.hasUnresolvedAxes || dependency.mayHideAxes()
	}
	grid, err := joinGrids(grids)
	if c.invalidateStep(s, s.Key, err); err != nil {
		return nil
	}
	s.Disabled = true
	for i := 0; i < grid.Len() && !c.isOverLimit(); i++ {
		values := &schema.Interpolator{Axis: func(name string) *schema.Node {
			if !slices.Contains(axes, name) {
				axes = append(axes, name)
			}
			return s.newAxisLookup(grid.Point(i))(name)
		}}
		runnable := true
		for _, f := range varying {
			runnable = c.resolveInput(s, f, values) && runnable
		}
		s.Disabled = s.Disabled && !runnable
	}
	return axes
}

// resolveInput validates one input at one point, and reports whether the step can run there.
func (c *compiler) resolveInput(s *Step, f *contract.Field, values *schema.Interpolator) (runnable bool) {
	n := s.Settings.Get(f.Key)
	groups, err := s.resolveRefs(f, values)
	// In a pipeline, an optional input that the user omits disables the steps that require it.
	omitted := s.Scope.Caller != nil && n != nil && (n.Kind == schema.Scalar || len(n.Items)+len(n.Entries) > 0)
	if err == nil && len(groups) == 0 && f.Required && !omitted {
		err = s.Key.Errorf("%s is required", f.Key).WithHint(f.Key + ": " + f.Doc)
	}
	if c.invalidateInput(s, f, err); err != nil {
		return true
	}
	runnable = len(groups) == 0 && !f.Required
	for _, group := range groups { // a reducer ignores named tables that are disabled
		if len(group.refs) > 1 && (!f.IsTable() || s.Kind == SelectStep) {
			c.invalidateInput(s, f, n.Errorf("%s takes one step, not several", f.Key))
			return true
		}
		runnable = c.resolveRefGroup(s, f, group) || runnable
	}
	return runnable
}

// resolveRefGroup adds the steps in group as dependencies, and reports whether all of them are enabled.
func (c *compiler) resolveRefGroup(s *Step, f *contract.Field, group refGroup) (enabled bool) {
	enabled = true
	for _, ref := range group.refs {
		producer := c.addDependency(s, ref.Step, ref.At)
		if producer == nil {
			continue
		}
		if !producer.Invalid && !producer.Disabled {
			c.invalidateInput(s, f, s.validateRef(f, ref, producer))
		}
		if enabled = enabled && !producer.Disabled; f != s.Definition.ReducerInput() {
			s.unreducedInputSteps = append(s.unreducedInputSteps, producer)
		}
	}
	return enabled
}

// invalidateInput reports err, if it is not nil. The step's other keys are still checked, unless its grid depends on f.
func (c *compiler) invalidateInput(s *Step, f *contract.Field, err error) {
	if err == nil {
		return
	}
	c.diagnostics.Add(s.Name, s.Key, err)
	if s.invalidInputs == nil {
		s.invalidInputs = map[*contract.Field]bool{}
	}
	s.invalidInputs[f], s.Invalid = true, s.Invalid || f == s.Definition.ReducerInput()
}

// validatePipelines checks the inputs and outputs of each pipeline, which no step may refer to.
func (c *compiler) validatePipelines() {
	for _, s := range c.plan.Steps {
		if s.Inner == nil || s.Disabled {
			continue
		}
		for _, e := range slices.Concat(s.Inner.Inputs.Entries, s.Inner.Outputs.Entries) {
			refs, err := schema.NewStaticInterpolator().ResolveOutputs(e.Value)
			c.diagnostics.Add(s.Name, e.Key, err)
			for _, ref := range refs {
				if producer := c.plan.stepOf[ref.Step]; !producer.Invalid && !producer.Disabled && producer.outputIndex(ref.Output) < 0 {
					c.diagnostics.Add(s.Name, nil, newUnknownOutputError(ref, producer))
				}
			}
		}
	}
}

func newUnknownOutputError(ref schema.OutputRef, producer *Step) error {
	return ref.At.Errorf("step %s has no output %q", producer.Name, ref.Output).WithHint(suggest.FormatHint(ref.Output, contract.Keys(producer.Outputs())))
}

// resolveRefs returns the outputs that an input names at a point. Only a [stages.Points] input can be a mapping.
func (s *Step) resolveRefs(f *contract.Field, values *schema.Interpolator) ([]refGroup, error) {
	if groups, ok := s.constantInputs[f]; ok {
		return groups, nil
	}
	n := s.Settings.Get(f.Key)
	if n == nil {
		return nil, nil
	}
	entries := []schema.Entry{{Key: &schema.Node{}, Value: n}}
	if f == s.Definition.ReducerInput() && s.hasNamedPoints() {
		entries = n.Entries
	}
	var groups []refGroup
	for _, e := range entries {
		refs, err := values.ResolveOutputs(e.Value)
		if err != nil {
			return nil, err
		}
		if len(refs) > 0 {
			groups = append(groups, refGroup{e.Key.Text, refs})
		}
	}
	return groups, nil
}

// hasNamedPoints reports whether a reducer's input is a mapping from names to tables instead of a swept step.
func (s *Step) hasNamedPoints() bool {
	n := s.Settings.Get(s.Definition.ReducerInput().Key)
	return s.Kind != SelectStep && n != nil && n.Kind == schema.Mapping
}

// validateRef checks that the output exists and has the input's type. For a select it also sets Source.
func (s *Step) validateRef(f *contract.Field, ref schema.OutputRef, producer *Step) error {
	i := producer.outputIndex(ref.Output)
	if i < 0 {
		return newUnknownOutputError(ref, producer)
	}
	if s.Kind == SelectStep {
		if s.Source != nil && (s.Source.Definition != producer.Definition || s.MainOutput != i) {
			return ref.At.Errorf("select chooses among points of one stage, but %s and %s differ", s.Source.Name, producer.Name)
		}
		s.Source, s.MainOutput = producer, i
		return nil
	}
	isAssignable := func(output *contract.Field) bool {
		return output.Type.AssignableTo(f.Type) || f.IsTable() && output.Type == reflect.TypeFor[*data.Table]()
	}
	if isAssignable(producer.Outputs()[i]) {
		return nil
	}
	diagnostic := ref.At.Errorf("%s must be a %s, but %s is a %s", f.Key, f.TypeName(), ref.At.Text, producer.Outputs()[i].TypeName())
	if j := slices.IndexFunc(producer.Outputs(), isAssignable); j >= 0 {
		diagnostic.Hint = "did you mean " + strings.TrimPrefix(producer.Name, ref.At.Scope.Prefix) + "." + producer.Outputs()[j].Key + "?"
	}
	return diagnostic
}

// InputRefs yields the outputs that an input of s names at any point, each with its name in a mapping, if any.
// The main output of a step is named by the step alone. An output may be yielded more than once.
func (p *Plan) InputRefs(s *Step, f *contract.Field) iter.Seq2[string, string] {
	return func(yield func(name, output string) bool) {
		grid := s.Grid
		if _, isConstant := s.constantInputs[f]; isConstant {
			grid = schema.NewUnitGrid()
		} else if f == s.Definition.ReducerInput() && s.inputGrid != nil {
			grid = s.inputGrid
		}
		for i := range grid.Len() {
			groups, _ := s.resolveRefs(f, &schema.Interpolator{Axis: grid.Point(i).Value}) // the check has reported any error
			for _, group := range groups {
				for _, ref := range group.refs {
					if !yield(group.name, p.stepOf[ref.Step].formatOutputName(ref.Output)) {
						return
					}
				}
			}
		}
	}
}

func (s *Step) formatOutputName(output string) string {
	if s.outputIndex(output) == s.MainOutput {
		return s.Name
	}
	return s.Name + "." + output
}
