package runrecord

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/engine/internal/compute"
	"github.com/phenoloom/phenoloom/engine/internal/source"
	"github.com/phenoloom/phenoloom/internal/shift"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// A Task is the record of one point of one step.
type Task struct {
	_    struct{} `cbor:",toarray"`
	Step *Step    `cbor:"-"`
	// Point holds the index of its value on each of Step.Axes.
	Point  []int
	Status Status
	// Reason explains the statuses Unfit, Failed and Blocked. FitFailure is the maskable form of the first.
	Reason     string
	FitFailure figure.Text

	// Key is zero if the task did not get as far as its key. Then Params, Seed and Sources are not set.
	Key     cache.Key
	Params  compute.Params
	Seed    *uint64 // nil unless it draws random numbers
	Sources []*source.Fingerprint
	// Reads lists the stored columns that it reads. Key covers their digests.
	Reads []ColumnRead `cbor:"-"`
	// Identifiers names the subject column and the columns derived from it, among those that it reads.
	// ReadsIdentifier is set if any input, apart from the subject column, is derived from it.
	Identifiers     []string
	ReadsIdentifier bool

	// Outputs is nil if the task has no result.
	Outputs      []Output
	Metrics      Metrics
	Warnings     []figure.Text
	Expectations []Expectation
	Selection    *Selection // nil unless it is a select with a result
	// Flow counts the subjects that it loses, other than by the conditions of a filter. It is nil if there are none.
	Flow *figure.Flow
	// Shifts lists the columns of its data that deviate from the training distribution of the model that it applies.
	Shifts []shift.Difference
}

// A ColumnRead is a column that a task reads, with the subject column of its table.
type ColumnRead struct {
	Column, Subject *artifact.Blob
	// IsFitted is set if the column is the output of a fit.
	IsFitted bool
}

// An Output is one output of a task.
type Output struct {
	_ struct{} `cbor:",toarray"`
	// Artifact is nil if the stage returned no value.
	Artifact *artifact.Artifact
	// Schema is nil for a table, which its artifact describes.
	Schema *data.Schema
}

// ColumnNames returns the names of a table's columns, or of those that another value declares.
func (o Output) ColumnNames() []string {
	if o.Schema != nil {
		return o.Schema.ColumnNames()
	}
	return o.Artifact.ColumnNames()
}

// A Selection is the choice of a select.
type Selection struct {
	// Ranking lists the best eligible candidates. The first was chosen.
	Ranking []Candidate `cbor:"Ranking"`
	// Path lists the chosen task, and the tasks that it depends on along the reduced axes.
	Path []TaskRef `cbor:"Path"`
}

// A Candidate is a point that a select could choose.
type Candidate struct {
	_    struct{} `cbor:",toarray"`
	Task TaskRef
	// Point holds the index of its value on each of Select.ReducedAxes.
	Point []int
}

// An Expectation is one evaluated condition under expect.
type Expectation struct {
	Condition string `cbor:"Condition"`
	// Position is the condition's file, line and column.
	Position string `cbor:"-"`
	Passed   bool   `cbor:"Passed"`
	// Actual holds the metrics that the condition read, under the names that it uses, and Origins their origins.
	Actual  Metrics     `cbor:"Actual"`
	Origins []MetricRef `cbor:"Origins"`
}

// A MetricRef identifies a metric by its index in the Metrics of a task.
type MetricRef struct {
	_     struct{} `cbor:",toarray"`
	Task  TaskRef
	Index int
}

// String returns "events > 50 (events = 42)".
func (e Expectation) String() string {
	if len(e.Actual) == 0 {
		return e.Condition
	}
	parts := make([]string, len(e.Actual))
	for i, m := range e.Actual {
		if parts[i] = m.Name + " = " + m.Value.String(); m.Value.IsMissing() {
			parts[i] = m.Name + " is missing"
		}
	}
	return fmt.Sprintf("%s (%s)", e.Condition, strings.Join(parts, ", "))
}

// Metrics is a list of metrics that is written as one flat JSON object, in order.
type Metrics []stages.Metric

// Index returns the index of the named metric, or -1.
func (metrics Metrics) Index(name string) int {
	return slices.IndexFunc(metrics, func(m stages.Metric) bool { return m.Name == name })
}

// MarshalJSON implements json.Marshaler.
func (metrics Metrics) MarshalJSON() ([]byte, error) {
	b := []byte{'{'}
	for i, m := range metrics {
		if i > 0 {
			b = append(b, ',')
		}
		b = m.Value.AppendJSON(append(data.String(m.Name).AppendJSON(b), ':'))
	}
	return append(b, '}'), nil
}

// Metric returns the value of a metric.
func (t *Task) Metric(name string) (data.Scalar, bool) {
	if i := t.Metrics.Index(name); i >= 0 {
		return t.Metrics[i].Value, true
	}
	return data.MissingScalar(data.Number), false
}

// Name returns "shapes" or "shapes[bins=8]".
func (t *Task) Name() string {
	if !t.Step.IsSwept() {
		return t.Step.Name
	}
	return t.Step.Name + "[" + t.FormatPoint() + "]"
}

// FormatPoint returns "intervals=7, overlap=0.6", or the empty string if the step is not swept.
func (t *Task) FormatPoint() string {
	parts := make([]string, len(t.Point))
	for a, axis := range t.Step.Axes {
		parts[a] = axis.Key + "=" + axis.Labels[t.Point[a]]
	}
	return strings.Join(parts, ", ")
}

// Directory returns the task's directory within the output directory, such as shapes/bins=8,overlap=0.5.
// The name is valid on every file system.
func (t *Task) Directory() string {
	const maxLength = 120
	parts := make([]string, len(t.Point))
	for a, axis := range t.Step.Axes {
		parts[a] = axis.Key + "=" + url.QueryEscape(axis.Labels[t.Point[a]])
	}
	name := strings.Join(parts, ",")
	if len(name) > maxLength || strings.HasSuffix(name, ".") {
		name = fmt.Sprintf("%s-%.12s", name[:min(len(name), maxLength)], cache.Sum([]byte(name)))
	}
	return path.Join(t.Step.Name, name)
}

// HasKey reports whether the task got as far as its key.
func (t *Task) HasKey() bool { return t.Key != cache.Key{} }

// HasResult reports whether the task has outputs and metrics.
func (t *Task) HasResult() bool { return t.Outputs != nil }

// DecodeStage returns the stage of a task that has a key, with its parameters set and its inputs nil.
func (t *Task) DecodeStage() stages.Stage { return t.Params.Decode(t.Step.Definition) }

// FormatWarnings returns the warnings, unmasked.
func (t *Task) FormatWarnings() (warnings []string) {
	for _, w := range t.Warnings {
		warnings = append(warnings, w.String())
	}
	return warnings
}

// LoadOutput returns the output with the given index, or nil if the stage returned none.
func (t *Task) LoadOutput(store *artifact.Store, index int) (data.Value, error) {
	if t.Outputs[index].Artifact == nil {
		return nil, nil
	}
	return store.Load(t.Outputs[index].Artifact, t.Step.Outputs()[index].Type)
}

// Err returns an error if this task alone fails the run.
func (t *Task) Err() error {
	for _, e := range t.Expectations {
		if !e.Passed {
			return fmt.Errorf("step %s: expected %s", t.Name(), e)
		}
	}
	if t.Status == Failed || t.Status == Unfit && !t.Step.IsSwept() {
		return t.newReasonError()
	}
	return nil
}

func (t *Task) newReasonError() error { return fmt.Errorf("step %s: %s", t.Name(), t.Reason) }

// Verdict returns the text of the task's metric named verdict, which precedes all other findings, or the empty string.
func (t *Task) Verdict() string {
	value, _ := t.Metric("verdict")
	return value.Text
}
