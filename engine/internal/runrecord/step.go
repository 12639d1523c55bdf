package runrecord

import (
	"cmp"

	"github.com/phenoloom/phenoloom/engine/internal/source"
	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// A Step is the record of one step. It refers to other steps by their index in Record.Steps.
type Step struct {
	Name  string `cbor:"Name"`
	Title string `cbor:"Title"`
	// Stage is the name of Definition. It is empty if the step uses a pipeline.
	Stage      string             `cbor:"Stage"`
	Definition *stages.Definition `cbor:"-"`
	// Producer defines the step's outputs. It differs from Definition for a select.
	Producer *stages.Definition `cbor:"-"`
	Pipeline *Pipeline          `cbor:"Pipeline"` // nil unless the step uses one
	Select   *Select            `cbor:"Select"`   // nil unless the step is one
	// Parent is the name of the top-level step whose pipeline contains this step, if any.
	Parent string `cbor:"Parent"`

	Export   bool `cbor:"Export"`
	Disabled bool `cbor:"Disabled"`
	// Excluded is set if the run was limited to other steps. The step was only looked up, and cannot fail the run.
	Excluded bool `cbor:"Excluded"`
	// IsSource is set if the step reads external data and has no inputs.
	IsSource bool `cbor:"IsSource"`

	Dependencies       []int `cbor:"Dependencies"`
	MetricDependencies []int `cbor:"MetricDependencies"`
	// Inputs maps the key of each input to the distinct outputs that it names at any point.
	Inputs map[string][]InputRef `cbor:"Inputs"`
	// SweptParams and MetricParams list the parameters that are set by an axis of the step's own, or from a metric.
	SweptParams  []string `cbor:"SweptParams"`
	MetricParams []string `cbor:"MetricParams"`

	Axes  []Axis `cbor:"Axes"`
	Tasks []Task `cbor:"Tasks"`
	// RerunReasons explains, after a dry run, why tasks will or may run.
	RerunReasons []string `cbor:"RerunReasons"`
}

// A Pipeline describes the pipeline that a step uses.
type Pipeline struct {
	Title    string           `cbor:"Title"`
	Citation string           `cbor:"Citation"`
	Outputs  []PipelineOutput `cbor:"Outputs"`
}

// A PipelineOutput is an output of an inner step that a pipeline exposes.
type PipelineOutput struct {
	_            struct{} `cbor:",toarray"`
	Name         string
	Step, Output int
}

// A Select describes a select step.
type Select struct {
	// Source is the step that it chooses from, or -1 if that is disabled.
	Source int `cbor:"Source"`
	// Reference is the name of the select that its at names, if any.
	Reference string `cbor:"Reference"`
	// IsIntermediate is set if another select in its pipeline refers to it, or if it reduces no axis. Its outputs are omitted from the findings.
	IsIntermediate bool   `cbor:"IsIntermediate"`
	ReducedAxes    []Axis `cbor:"ReducedAxes"`
}

// An InputRef names an output that an input reads.
type InputRef struct {
	_      struct{} `cbor:",toarray"`
	Name   string   // if the input is a mapping
	Output string   // step or step.output
}

// An Axis is one dimension of a sweep.
type Axis struct {
	// Key is the name as it is declared, and MetricName the name among the step's metrics.
	Key        string `cbor:"Key"`
	MetricName string `cbor:"MetricName"`
	// Labels holds the text of each of Values.
	Labels []string      `cbor:"Labels"`
	Values []data.Scalar `cbor:"Values"`
	// IsInherited is set if a dependency has the axis, and IsDeclared if the step's own sweep has it.
	IsInherited bool `cbor:"IsInherited"`
	IsDeclared  bool `cbor:"IsDeclared"`
}

// IsSwept reports whether the step has axes.
func (s *Step) IsSwept() bool { return len(s.Axes) > 0 }

// IsIntermediate reports whether the step is a select whose outputs are omitted from the findings.
func (s *Step) IsIntermediate() bool { return s.Select != nil && s.Select.IsIntermediate }

// Outputs returns the fields that declare the step's outputs.
func (s *Step) Outputs() []*contract.Field {
	if s.Producer == nil {
		return nil
	}
	return s.Producer.Outputs
}

// MetricField returns the field that declares a metric, or nil if the engine adds the metric.
func (s *Step) MetricField(name string) *contract.Field {
	if s.Definition == nil {
		return nil
	}
	return cmp.Or(s.Definition.MetricField(name), s.Producer.MetricField(name))
}

// Count returns the number of tasks that have any of the statuses.
func (s *Step) Count(statuses ...Status) (count int) {
	counts := s.CountStatuses()
	for _, status := range statuses {
		count += counts[status]
	}
	return count
}

// CountStatuses returns the number of tasks with each status.
func (s *Step) CountStatuses() (counts StatusCounts) {
	for i := range s.Tasks {
		counts[s.Tasks[i].Status]++
	}
	return counts
}

// FormatStatus returns the statuses of the step's tasks, as [StatusCounts.Format] does.
func (s *Step) FormatStatus() string { return s.CountStatuses().Format(s.IsSwept()) }

// FindTask returns the first task that satisfies match, or nil.
func (s *Step) FindTask(match func(*Task) bool) *Task {
	for i := range s.Tasks {
		if match(&s.Tasks[i]) {
			return &s.Tasks[i]
		}
	}
	return nil
}

// IsUnfit reports whether the step has tasks that are not skipped, and none of them could be fitted.
func (s *Step) IsUnfit() bool { return s.Count(Unfit) > 0 && s.Count(Unfit, Skipped) == len(s.Tasks) }

// Err returns the error of the first task that fails the run or, if no point could be fitted, the first fit failure.
func (s *Step) Err() error {
	if t := s.FindTask(func(t *Task) bool { return t.Err() != nil }); t != nil {
		return t.Err()
	}
	if s.IsUnfit() {
		return s.FindTask(func(t *Task) bool { return t.Status == Unfit }).newReasonError()
	}
	return nil
}

// ListSources returns the distinct fingerprinted sources of the step's tasks, in task order.
func (s *Step) ListSources() (sources []*source.Fingerprint) {
	seen := map[string]bool{}
	for i := range s.Tasks {
		for _, f := range s.Tasks[i].Sources {
			if id := cmp.Or(f.Path, f.Digest.String()); !seen[id] {
				seen[id], sources = true, append(sources, f)
			}
		}
	}
	return sources
}
