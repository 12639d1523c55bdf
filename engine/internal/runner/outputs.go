package runner

import (
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/engine/internal/runrecord"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// setOutputs records the outputs in entry, with their actual schemas.
func (e *execution) setOutputs(entry *artifact.Entry) (err error) {
	definition := e.Step.Definition
	outputs, schemas := make([]runrecord.Output, len(definition.Outputs)), make([]*data.Schema, len(definition.Outputs))
	for i, f := range definition.Outputs {
		a, declared := entry.Outputs[i], e.Check.Output(f.Key)
		if !a.IsTable() {
			outputs[i].Artifact, schemas[i] = a, new(*declared) // a copy, so that the rest of e.Check can be freed
			if f.IsModel() && a != nil {
				if err = e.summarizeTraining(schemas[i]); err != nil {
					return err
				}
			}
			continue
		}
		if key := e.Check.ExtendedInput(f.Key); key != "" {
			if a, err = e.extendInput(key, a); err != nil {
				return err
			}
		}
		if schemas[i], err = buildActualSchema(declared, a); err != nil {
			return fmt.Errorf("output %s: %w", f.Key, err)
		}
		outputs[i].Artifact = a
	}
	if e.SetResult(schemas, &e.r.schemas); definition.TestsHypotheses {
		err = e.setInformedMetric()
	}
	e.attachOutputs(outputs)
	return err
}

// attachOutputs sets the task's outputs, and the schemas of those that are not tables.
func (e *execution) attachOutputs(outputs []runrecord.Output) {
	for i := range outputs {
		if !outputs[i].Artifact.IsTable() {
			outputs[i].Schema = e.r.results[e.id].Schemas[i]
		}
	}
	e.task.Outputs = outputs
}

func buildActualSchema(declared *data.Schema, a *artifact.Artifact) (*data.Schema, error) {
	declared = declared.WithNameIndex()
	actual := &data.Schema{Lineage: declared.Lineage, Selection: declared.Selection, Origin: declared.Origin, Subject: a.Subject.Name, HasDuplicateSubjects: a.HasDuplicateSubjects}
	actual.Columns = make([]data.ColumnSchema, 0, len(a.Columns))
	for _, blob := range a.Columns {
		column, ok := declared.FindColumn(blob.Name)
		if !ok {
			return nil, fmt.Errorf("internal error: the stage did not declare its column %q", blob.Name)
		}
		actual.Columns = append(actual.Columns, data.ColumnSchema{Name: blob.Name, Lineage: column.Lineage})
	}
	return actual, nil
}

// extendInput returns the input with the given key, with the computed columns added or replaced.
// It copies only digests, so a column that the stage does not read can change without a rerun.
func (e *execution) extendInput(key string, computed *artifact.Artifact) (*artifact.Artifact, error) {
	artifacts := e.listArtifacts(e.Input(key).Values[0])
	base := artifacts[0]
	if len(artifacts) > 1 {
		entry, err := e.materializeJoin(key, computed.ColumnNames())
		if err != nil {
			return nil, err
		}
		base = entry.Outputs[0]
		e.task.addWarnings(entry.Warnings...)
	}
	if computed.RowCount != base.RowCount || computed.Index != base.Index {
		return nil, fmt.Errorf("internal error: the stage changed the rows of %s, which it must only extend", key)
	}
	extended := *base
	extended.Columns = append(make([]artifact.Blob, 0, len(base.Columns)+len(computed.Columns)), base.Columns...)
	for _, column := range computed.Columns {
		if i := base.ColumnIndex(column.Name); i >= 0 {
			extended.Columns[i] = column
		} else {
			extended.Columns = append(extended.Columns, column)
		}
	}
	return &extended, nil
}

// materializeJoin stores the join of an input's tables. Conflicts in the replaced columns cause no warning.
func (e *execution) materializeJoin(key string, replaced []string) (*artifact.Entry, error) {
	input := e.Input(key)
	value := input.Values[0]
	identity := struct {
		Input    string            `cbor:"Input"`
		Rows     rowIdentity       `cbor:"Rows"`
		Columns  [][]artifact.Blob `cbor:"Columns"`
		Replaced []string          `cbor:"Replaced"`
	}{Input: key, Rows: e.describeRows(value), Replaced: replaced}
	for _, a := range e.listArtifacts(value) {
		identity.Columns = append(identity.Columns, a.Columns)
	}
	entry, _, err := e.r.store.LoadOrCompute(artifact.NewKey("beside", identity), e.r.budget.ReleaseCoreWhile, func() (*artifact.Entry, error) {
		if !e.mayCompute() {
			return nil, errCacheMiss
		}
		e.session.LoadsLazily = true
		joined, err := e.loadJoin(e.session, value, input.Schema.ColumnNames())
		if err != nil {
			return nil, err
		}
		var env stages.Env
		warnAboutConflicts(&env, key, slices.DeleteFunc(joined.Conflicts, func(name string) bool { return slices.Contains(replaced, name) }))
		a, err := e.session.Save(joined.Table)
		return &artifact.Entry{Outputs: []*artifact.Artifact{a}, Warnings: env.Messages}, err
	})
	return entry, err
}
