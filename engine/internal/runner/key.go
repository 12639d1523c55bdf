package runner

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/engine/internal/compute"
	"github.com/phenoloom/phenoloom/engine/internal/plan"
	"github.com/phenoloom/phenoloom/stages"
)

// buildParamComponents sets the task's parameters and seed, and returns the key components that the study determines.
func (e *execution) buildParamComponents() []compute.KeyComponent {
	definition := e.Step.Definition
	e.task.Params = compute.EncodeParams(definition, e.Stage)
	components := make([]compute.KeyComponent, 1, len(definition.Params)+len(e.Inputs)+4)
	components[0] = compute.KeyComponent{Kind: compute.StageComponent, Name: definition.Name, Value: strconv.Itoa(definition.Version)}
	for i, f := range definition.Params {
		if f.OmitEmpty && f.ValueIn(reflect.ValueOf(e.Stage)).IsZero() {
			continue
		}
		components = append(components, compute.KeyComponent{Kind: compute.ParamComponent, Key: f.Key, Name: f.Key, Value: e.task.Params.Values[i]})
	}
	if e.IsRandom {
		e.task.Seed = new(e.Seed)
		components = append(components, compute.KeyComponent{Kind: compute.SeedComponent, Key: "seed", Value: strconv.FormatUint(e.Seed, 16)})
	}
	return components
}

// appendContentComponents appends the digests of the sources, rows and columns that the task reads.
func (e *execution) appendContentComponents(components []compute.KeyComponent) []compute.KeyComponent {
	for i, fingerprint := range e.task.Sources {
		components = append(components, compute.KeyComponent{Kind: compute.SourceComponent, Name: strconv.Itoa(i), Value: fingerprint.Digest.String()})
	}
	for _, input := range e.Inputs {
		key := input.Field.Key
		components = append(components, compute.KeyComponent{Kind: compute.InputComponent, Key: key, Name: key, Value: e.hashRows(input)})
	}
	for _, read := range e.Check.Reads {
		name := strconv.Quote(read.Column) + " of " + read.Input
		components = append(components, compute.KeyComponent{Kind: compute.ColumnComponent, Key: read.Key, Name: name, Value: e.hashColumn(read)})
	}
	return components
}

// hashColumn returns the raw digest of a column in every table of an input.
func (e *execution) hashColumn(read stages.ColumnRead) string {
	var digests []byte
	for _, value := range e.Input(read.Input).Values {
		for _, a := range e.listArtifacts(value) {
			digest := a.Column(read.Column).Digest
			digests = append(digests, digest[:]...)
		}
	}
	digest := cache.Sum(digests)
	return string(digest[:])
}

// hashRows returns the raw digest of an input without its columns.
func (e *execution) hashRows(input *plan.Input) string {
	var encoded []byte
	if input.Field == e.Step.Definition.ReducerInput() {
		encoded = artifact.MustEncode(e.BuildAxisColumns(input))
	}
	for _, value := range input.Values {
		encoded = append(encoded, artifact.MustEncode(e.describeRows(value))...)
	}
	digest := cache.Sum(encoded)
	return string(digest[:])
}

// listArtifacts returns the artifact of each part of value. Those from the first unfit part on are nil.
func (e *execution) listArtifacts(value *plan.InputValue) []*artifact.Artifact {
	artifacts := make([]*artifact.Artifact, len(value.Parts))
	for i, part := range value.Parts {
		producer := e.r.tasks[part.Task]
		if !producer.HasResult() {
			break
		}
		artifacts[i] = producer.Outputs[part.Output].Artifact
	}
	return artifacts
}

// A rowIdentity is an input value without its columns. Its encoding enters keys.
type rowIdentity struct {
	FitFailure string              `cbor:"Unfit"`
	BasePart   int                 `cbor:"Base"`
	JoinsByRow []bool              `cbor:"ByRow"`
	Parts      []artifact.Artifact `cbor:"Parts"`
}

func (e *execution) describeRows(value *plan.InputValue) rowIdentity {
	rows := rowIdentity{FitFailure: value.FitFailure.String(), BasePart: value.BasePart}
	for i, a := range e.listArtifacts(value) {
		if a != nil {
			withoutColumns := *a
			withoutColumns.Columns = nil
			rows.JoinsByRow, rows.Parts = append(rows.JoinsByRow, value.Parts[i].JoinsByRow), append(rows.Parts, withoutColumns)
		}
	}
	return rows
}

// logCacheDecision logs the task's key with its components, at debug level.
func (e *execution) logCacheDecision(components []compute.KeyComponent, decision string) {
	event := e.r.Logger.Debug()
	if !event.Enabled() {
		return
	}
	texts := make([]string, len(components))
	for i, c := range components {
		if c.Kind == compute.InputComponent || c.Kind == compute.ColumnComponent {
			c.Value = fmt.Sprintf("%.6x", c.Value)
		}
		texts[i] = strings.TrimSpace(c.Kind.String()+" "+c.Name) + " = " + c.Value
	}
	event.Str("task", e.task.Name()).Stringer("key", e.task.Key).Strs("components", texts).Msg("cache " + decision)
}
