package runner

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/engine/internal/compute"
	"github.com/phenoloom/phenoloom/engine/internal/plan"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// reportAbsentInputs reports each input for which the producing stage returned no value.
func (e *execution) reportAbsentInputs() {
	for _, input := range e.Inputs {
		for _, value := range input.Values {
			for _, part := range value.Parts {
				if producer := e.r.tasks[part.Task]; producer.HasResult() && producer.Outputs[part.Output].Artifact == nil {
					e.Reportf(input.Field.Key, "", "%s returns no %s with its current parameters", producer.Name(), producer.Step.Outputs()[part.Output].Key)
				}
			}
		}
	}
}

// loadTask sets the inputs of the stage, and returns it as a task that is ready to run.
func (e *execution) loadTask(session *artifact.Session, components []compute.KeyComponent) (compute.Task, error) {
	env := &stages.Env{Seed: e.Seed}
	session.LoadsLazily = e.Step.Definition.Streams
	for _, input := range e.Inputs {
		var value data.Value
		var err error
		switch {
		case input.Field == e.Step.Definition.ReducerInput():
			value, err = e.loadPoints(session, env, input)
		case input.Field.IsTable():
			value, err = e.loadTable(session, env, input.Field.Key, input.Values[0])
		default:
			part := input.Values[0].Parts[0]
			producer := e.r.tasks[part.Task]
			value, err = session.Load(producer.Outputs[part.Output].Artifact, producer.Step.Outputs()[part.Output].Type)
		}
		if err != nil {
			return compute.Task{}, err
		}
		input.Field.ValueIn(reflect.ValueOf(e.Stage)).Set(reflect.ValueOf(value))
	}
	return compute.Task{Definition: e.Step.Definition, Stage: e.Stage, Env: env, Components: components, AllowScripts: e.r.AllowScripts, Logger: e.r.Logger}, nil
}

func (e *execution) loadPoints(session *artifact.Session, env *stages.Env, input *plan.Input) (_ *stages.Points, err error) {
	points := &stages.Points{Axes: e.BuildAxisColumns(input)}
	for _, value := range input.Values {
		var table *data.Table
		if value.FitFailure.IsZero() {
			if table, err = e.loadTable(session, env, input.Field.Key, value); err != nil {
				return nil, err
			}
		}
		points.Tables, points.Reasons = append(points.Tables, table), append(points.Reasons, value.FitFailure.String())
	}
	return points, nil
}

// loadTable returns a value of the input with the given key. It has the columns that the task reads, in key order.
func (e *execution) loadTable(session *artifact.Session, env *stages.Env, key string, value *plan.InputValue) (*data.Table, error) {
	var names, namedByParams []string
	for _, read := range e.Check.Reads {
		if read.Input == key && !slices.Contains(names, read.Column) {
			names = append(names, read.Column)
		}
		if read.Input == key && read.Key != key {
			namedByParams = append(namedByParams, read.Column)
		}
	}
	artifacts := e.listArtifacts(value)
	if err := e.checkInputSize(session, artifacts, names); err != nil {
		return nil, err
	}
	if len(artifacts) == 1 {
		return session.LoadTable(artifacts[0], names)
	}
	joined, err := e.loadJoin(session, value, names)
	if err != nil {
		return nil, err
	}
	for _, name := range joined.Conflicts {
		if slices.Contains(namedByParams, name) {
			return nil, fmt.Errorf("the tables in %s have column %q with different values; rename one of them with derive", key, name)
		}
	}
	if joined.Table.Len == 0 && !slices.Contains(joined.UnmatchedCounts, 0) {
		return nil, stages.FitErrorf("the tables in %s share no row or subject; check that their ids have the same format", key)
	}
	warnAboutConflicts(env, key, joined.Conflicts)
	for i, count := range joined.UnmatchedCounts {
		if count > 0 {
			env.Warnf("table %v of %s: %d of its %d rows have no matching row in the others, and are dropped", float64(i+1), key, count, artifacts[i].RowCount)
		}
	}
	return joined.Table, nil
}

// checkInputSize rejects a task before it loads tables that alone exceed the memory budget. A worker has its own budget.
func (e *execution) checkInputSize(session *artifact.Session, artifacts []*artifact.Artifact, names []string) error {
	if session.LoadsLazily || session != e.session {
		return nil
	}
	size := session.LoadedBytes()
	for _, a := range artifacts {
		size += a.TableBytes(names)
	}
	return e.r.budget.CheckMemory(size, compute.DefaultMemoryHint)
}

func warnAboutConflicts(env *stages.Env, key string, columns []string) {
	if len(columns) > 0 {
		env.Warnf("the tables in %s have these columns with different values, so they are dropped: %s", key, strings.Join(columns, ", "))
	}
}

func (e *execution) loadJoin(session *artifact.Session, value *plan.InputValue, names []string) (data.JoinResult, error) {
	inputs := make([]data.JoinInput, len(value.Parts))
	for i, a := range e.listArtifacts(value) {
		table, err := session.LoadTable(a, names)
		if err != nil {
			return data.JoinResult{}, err
		}
		inputs[i] = data.JoinInput{Table: table, ByRow: value.Parts[i].JoinsByRow || i == value.BasePart}
	}
	return data.JoinColumns(session.Workers, inputs, value.BasePart)
}
