package engine

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/engine/internal/disclosure"
	"github.com/phenoloom/phenoloom/engine/internal/export"
	"github.com/phenoloom/phenoloom/engine/internal/plan"
	"github.com/phenoloom/phenoloom/engine/internal/runrecord"
	"github.com/phenoloom/phenoloom/engine/lock"
	"github.com/phenoloom/phenoloom/stages/data"
)

// The parts of a run record. They must not be modified.
type (
	// A StepResult holds a step's Name, Stage and Tasks and, after a dry run, its RerunReasons.
	StepResult = runrecord.Step
	// A Task holds the Status, Reason, Metrics, Warnings and Expectations of one point of a step.
	Task = runrecord.Task
	// Metrics is a list of metrics that is written as one flat JSON object, in order.
	Metrics = runrecord.Metrics
	// Status is the state of a task.
	Status = runrecord.Status
	// StatusCounts counts tasks by status.
	StatusCounts = runrecord.StatusCounts
)

// The statuses.
const (
	Pending   = runrecord.Pending   // its key depends on a task without a result
	CacheMiss = runrecord.CacheMiss // it is not cached, and its step is lookup-only
	Computed  = runrecord.Computed  // in this run
	Cached    = runrecord.Cached    // by an earlier run or task
	Unfit     = runrecord.Unfit     // its method could not be fitted, or that of a point that it reads
	Failed    = runrecord.Failed    // it has an error
	Blocked   = runrecord.Blocked   // a dependency failed
	Skipped   = runrecord.Skipped   // by when
)

// A Result is the record of a run, with access to its outputs until it is closed.
type Result struct {
	// Name is the name of the study, and Out the output directory.
	Name, Out string
	// Steps is in topological order.
	Steps []*StepResult
	// Findings holds, after [Plan.Run], the verdicts, then the choice of each select and the tables that stages tag as findings.
	Findings []Finding
	// Summary holds, after [Plan.Run], the summary of the report as plain text. It is masked.
	Summary string
	// LockUpdate describes what [Plan.Run] did to the study's lock.
	LockUpdate LockUpdate

	compiled    *plan.Plan
	options     Options
	record      *runrecord.Record
	cache       *cache.Store
	store       *artifact.Store
	digest      func() cache.Digest
	publication func() (*disclosure.Publication, error)
	lock        *lock.Lock
}

// A Finding is a result that is small enough to print at the end of a run.
type Finding struct {
	Step string
	// Verdict is the step's metric of that name, and Choice the name of the task that a select chose.
	// If both are empty, Output and Table are set.
	Verdict, Choice string
	Output          string
	Table           *data.Table
}

func (r *Result) loadFindings() error {
	verdictCount := 0
	for _, s := range r.Steps {
		t := &s.Tasks[0]
		if s.Excluded || s.IsSwept() || !t.HasResult() {
			continue
		}
		if verdict := t.Verdict(); verdict != "" && !s.IsIntermediate() {
			r.Findings = slices.Insert(r.Findings, verdictCount, Finding{Step: s.Name, Verdict: verdict})
			verdictCount++
		}
		if t.Selection != nil && len(s.Select.ReducedAxes) > 0 {
			r.Findings = append(r.Findings, Finding{Step: s.Name, Choice: r.record.Task(t.Selection.Ranking[0].Task).Name()})
		}
		for i, f := range s.Outputs() {
			if !f.Finding || s.IsIntermediate() {
				continue
			}
			value, err := t.LoadOutput(r.store, i)
			if err != nil {
				return err
			}
			if table, ok := value.(data.Tabular); ok {
				r.Findings = append(r.Findings, Finding{Step: s.Name, Output: f.Key, Table: table.Table()})
			}
		}
	}
	return nil
}

// Err returns one error for each step that failed or has a failed expectation, or nil.
func (r *Result) Err() error { return r.record.Err() }

// Close flushes and releases the cache.
func (r *Result) Close() error { return r.cache.Close() }

// An Output is one output of a step, as [Result.FindOutput] resolves it.
type Output struct {
	Step *StepResult
	// Key is the name of the output. IsMain is set if it was named by its step alone.
	Key    string
	IsMain bool

	result *Result
	step   *plan.Step
	index  int
}

// FindOutput resolves a name such as risk, risk.coefficients or study.groups.
func (r *Result) FindOutput(name string) (*Output, error) {
	step, index, isMain, err := r.compiled.FindOutput(name)
	if err != nil {
		return nil, err
	}
	output := &Output{Step: r.Steps[step.Index], IsMain: isMain, result: r, step: step, index: index}
	if index >= 0 {
		output.Key = step.Outputs()[index].Key
	}
	return output, nil
}

// FindTasks returns the tasks of the step that match every setting, each of the form axis=value.
func (o *Output) FindTasks(settings ...string) (tasks []*Task) {
	for i := range o.Step.Tasks {
		differs := func(setting string) bool {
			axis, value, _ := strings.Cut(setting, "=")
			return !o.step.Grid.Point(i).HasValue(axis, value)
		}
		if !slices.ContainsFunc(settings, differs) {
			tasks = append(tasks, &o.Step.Tasks[i])
		}
	}
	return tasks
}

// Load returns the output of one of the step's tasks.
func (o *Output) Load(t *Task) (data.Value, error) {
	switch {
	case o.index < 0:
		return nil, fmt.Errorf("step %s has no outputs", o.Step.Name)
	case t.Status == Skipped:
		return nil, fmt.Errorf("%s has no result: it is skipped by when", t.Name())
	case !t.HasResult():
		return nil, fmt.Errorf("%s has no result: %s", t.Name(), cmp.Or(t.Reason, ErrNotRun.Error()))
	case t.Outputs[o.index].Artifact == nil:
		return nil, fmt.Errorf("step %s returns no %s with its current parameters", o.Step.Name, o.Key)
	}
	return t.LoadOutput(o.result.store, o.index)
}

// ListColumns returns the columns of a loaded table, as they are exported.
func (o *Output) ListColumns(table *data.Table) []*data.Column {
	return export.ListColumns(o.Step.Outputs()[o.index], table)
}

// WriteValue writes a value of the output in its default format.
func (o *Output) WriteValue(w io.Writer, value data.Value) error {
	return export.WriteValue(w, o.Step.Outputs()[o.index], value)
}

// BuildSweepTable returns a row for each point of a swept step, with its axis values, metrics and status.
func BuildSweepTable(s *StepResult) *data.Table { return export.BuildSweepTable(s) }

// Task returns the task of a step that is not swept.
func (r *Result) Task(name string) (*Task, error) {
	output, err := r.FindOutput(name)
	if err != nil {
		return nil, err
	}
	if output.Step.IsSwept() {
		return nil, fmt.Errorf("step %s is swept; name a step that selects or collects its points", output.Step.Name)
	}
	return &output.Step.Tasks[0], nil
}

// Table loads the table with a name such as risk or risk.coefficients.
func (r *Result) Table(name string) (*data.Table, error) {
	task, err := r.Task(name)
	if err != nil {
		return nil, err
	}
	output, _ := r.FindOutput(name) // Task has resolved the name
	value, err := output.Load(task)
	if err != nil {
		return nil, err
	}
	table, ok := value.(data.Tabular)
	if !ok {
		return nil, fmt.Errorf("%s is not a table", name)
	}
	return table.Table(), nil
}
