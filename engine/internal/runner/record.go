package runner

import (
	"slices"

	"github.com/phenoloom/phenoloom/engine/internal/plan"
	"github.com/phenoloom/phenoloom/engine/internal/runrecord"
	"github.com/phenoloom/phenoloom/schema"
	"github.com/phenoloom/phenoloom/stages/data"
)

// initRecord creates the record with all that the plan determines, and every task pending.
func (r *runner) initRecord() {
	study := r.plan.Study
	r.record = &runrecord.Record{
		Name: study.Name, Title: study.Title, Seed: study.Seed, Labels: study.Labels,
		MinCount: study.Report.MinCount, RoundTo: study.Report.RoundTo, RowLevel: study.Report.RowLevel, HasOverrides: study.Overridden,
		ReportFormats: study.Report.Formats, FigureFormats: study.Report.Figures, IncludedSteps: study.Report.Include,
	}
	r.tasks = make([]taskState, r.plan.TaskCount())
	for _, s := range r.plan.Steps {
		step := r.describeStep(s)
		step.Tasks = make([]runrecord.Task, s.Grid.Len())
		for i := range step.Tasks {
			step.Tasks[i] = runrecord.Task{Step: step, Point: s.Grid.Point(i).Indices()}
			r.tasks[s.FirstTask+i].Task = &step.Tasks[i]
		}
		r.record.Steps = append(r.record.Steps, step)
	}
}

func (r *runner) describeStep(s *plan.Step) *runrecord.Step {
	step := &runrecord.Step{
		Name: s.Name, Title: s.Title, Definition: s.Definition, Producer: s.Definition,
		Export: s.Export, Disabled: s.Disabled, Excluded: r.Selected != nil && !r.Selected[s],
		Dependencies: listIndices(s.Dependencies), MetricDependencies: listIndices(s.MetricDependencies), Axes: describeAxes(s, s.Grid.Axes),
	}
	for user := s.Scope.Caller; user != nil; user = user.Scope.Caller {
		step.Parent = user.Name
	}
	switch s.Kind {
	case plan.PipelineStep:
		step.Pipeline = r.describePipeline(s)
		return step
	case plan.SelectStep:
		step.Select = &runrecord.Select{Source: -1, IsIntermediate: s.IsIntermediate, ReducedAxes: describeAxes(s, s.ReducedAxes)}
		if s.Source != nil {
			step.Select.Source, step.Producer = s.Source.Index, r.record.Steps[s.Source.Index].Producer
		}
		if s.Reference != nil {
			step.Select.Reference = s.Reference.Name
		}
	}
	step.Stage, step.Inputs = s.Definition.Name, map[string][]runrecord.InputRef{}
	for _, f := range s.Definition.Inputs {
		for name, output := range r.plan.InputRefs(s, f) {
			if ref := (runrecord.InputRef{Name: name, Output: output}); !slices.Contains(step.Inputs[f.Key], ref) {
				step.Inputs[f.Key] = append(step.Inputs[f.Key], ref)
			}
		}
	}
	for _, f := range s.Definition.Params {
		if s.Sweep.Axis(s.Scope.Prefix+f.Key) != nil {
			step.SweptParams = append(step.SweptParams, f.Key)
		}
	}
	return step
}

func (r *runner) describePipeline(s *plan.Step) *runrecord.Pipeline {
	pipeline := &runrecord.Pipeline{Title: s.Inner.Info.Title, Citation: s.Inner.Info.Citation}
	for _, name := range s.Inner.Outputs.Keys() {
		if inner, output, _, err := r.plan.FindOutput(s.Name + "." + name); err == nil {
			pipeline.Outputs = append(pipeline.Outputs, runrecord.PipelineOutput{Name: name, Step: inner.Index, Output: output})
		}
	}
	return pipeline
}

func listIndices(steps []*plan.Step) (indices []int) {
	for _, s := range steps {
		indices = append(indices, s.Index)
	}
	return indices
}

func describeAxes(s *plan.Step, axes []*schema.Axis) (described []runrecord.Axis) {
	for _, axis := range axes {
		values := make([]data.Scalar, len(axis.Values))
		for i, n := range axis.Values {
			values[i] = n.Scalar()
		}
		described = append(described, runrecord.Axis{
			Key: axis.Key.Text, MetricName: s.AxisMetricName(axis), Labels: axis.Labels, Values: values,
			IsInherited: slices.ContainsFunc(s.Dependencies, func(d *plan.Step) bool { return d.Grid.Axis(axis.Name) != nil }),
			IsDeclared:  s.Sweep.Axis(axis.Name) != nil,
		})
	}
	return described
}

// completeRecord sets the fields of each step that depend on its tasks, and updates or consults the history.
func (r *runner) completeRecord() error {
	for i, step := range r.record.Steps {
		s := r.plan.Steps[i]
		if first := slices.IndexFunc(step.Tasks, func(t runrecord.Task) bool { return t.HasKey() }); first >= 0 {
			step.MetricParams = s.FindParamsFromMetrics(s.Grid.Point(first))
			step.IsSource = len(s.Definition.Inputs) == 0 && r.history.steps[s].hasSources
		}
		update := r.saveHistory
		if r.Selected == nil {
			update = r.explainReruns
		}
		if err := update(s, step); err != nil {
			return err
		}
	}
	return nil
}

// recordReads records the columns that the task reads, for disclosure control.
func (e *execution) recordReads() {
	t := e.task
	t.ReadsIdentifier = e.Check.InputLineage().IsIdentifier
	for _, read := range e.Check.Reads {
		input := e.Check.Input(read.Input)
		column, _ := input.FindColumn(read.Column)
		if column.IsIdentifier || read.Column == input.Subject {
			t.Identifiers = append(t.Identifiers, read.Column)
		}
		for _, value := range e.Input(read.Input).Values {
			for _, a := range e.listArtifacts(value) {
				if blob := a.Column(read.Column); blob.IsStored() {
					t.Reads = append(t.Reads, runrecord.ColumnRead{Column: &a.Columns[a.ColumnIndex(read.Column)], Subject: &a.Subject, IsFitted: column.Fit != ""})
				} else if a != nil && a.Subject.IsStored() && a.Subject.Name == read.Column {
					t.Reads = append(t.Reads, runrecord.ColumnRead{Column: &a.Subject, Subject: &a.Subject})
				}
			}
		}
	}
}

func (r *runner) newTaskRef(id int) runrecord.TaskRef {
	s := r.plan.StepOf(id)
	return runrecord.TaskRef{Step: s.Index, Task: id - s.FirstTask}
}
